"""`superagent doctor` names each way in which an agent skips our hooks."""

import json
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from superagent.authoring.checkup import check_up
from superagent.core.project import find_project
from superagent.export.agents import claude
from superagent.export.agents.codex_trust import gate_hash
from superagent.export.agents.registry import find_agent
from superagent.export.doctor.agent_checks import check_agent
from superagent.export.doctor.model_check import check_model
from superagent.export.exporting import export_hooks
from superagent.model.providers import OPENAI, ModelChoice
from tests.support.entries import DENY, add_worktree
from tests.support.files import commit_all, write
from tests.support.program import superagent
from tests.support.session import active_hook, handler


@pytest.fixture
def hub(project, app, monkeypatch):
    monkeypatch.setenv("SUPERAGENT_HOST", "off")
    active_hook(project, "guard", DENY)
    app.hooks.refresh()
    return app.hooks


def verdict(hub, agent):
    return "\n".join(f"{each.state}: {each.text} {each.fix}" for each in check_agent(hub, find_agent(agent)))


def trust(project, home, agent):
    root = str(project.root)
    if agent == "gemini":
        write(home / ".gemini/trustedFolders.json", {root: "TRUST_FOLDER"})
    elif agent == "copilot":
        write(home / ".copilot/config.json", f'// Managed.\n{{"trustedFolders": ["{root}"]}}')
    elif agent == "pi":
        write(home / ".pi/agent/trust.json", {str(project.root.parent): True})
    elif agent == "codex":
        path = project.root / ".codex/hooks.json"
        entry = json.loads(path.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]
        state = f'[hooks.state."{path}:pre_tool_use:0:0"]\ntrusted_hash = "{gate_hash(entry)}"\n'
        write(home / ".codex/config.toml", f'[projects."{root}"]\ntrust_level = "trusted"\n{state}')


def test_the_command_exits_1_until_an_installed_agent_is_guarded(project, hub, home, no_model, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    (home / ".claude").mkdir()

    done = superagent(project, "doctor")
    assert done.returncode == 1
    assert "runs without guard" in done.stdout
    assert "superagent ih export --global --agents claude" in done.stdout

    superagent(project, "ih", "export", "--global", "--agents", "claude")
    done = superagent(project, "doctor")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Claude Code  Guarded by guard." in done.stdout


@pytest.mark.parametrize("agent", ["codex", "gemini", "copilot", "pi"])
def test_an_untrusted_folder_is_named(project, hub, home, agent):
    export_hooks(hub, [agent])
    assert "you have not trusted" in verdict(hub, agent)

    trust(project, home, agent)
    assert verdict(hub, agent).startswith("ok: Guarded by guard.")


@pytest.mark.parametrize(
    ("agent", "name", "content", "said"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("claude", "managed.json", {"allowManagedHooksOnly": True}, "allowManagedHooksOnly"),
        ("claude", ".claude/settings.local.json", "{ broken", "finds no entry"),
        ("codex", ".codex/config.toml", "features.hooks = false", "features.hooks"),
        ("gemini", "~/.gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
        ("gemini", "~/.gemini/settings.json", {"hooksConfig": {"disabled": ["superagent"]}}, "lists"),
        ("copilot", ".github/copilot/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
    ],
)
def test_a_setting_that_switches_the_entries_off_is_named(
    project, hub, monkeypatch, agent, name, content, said
):
    monkeypatch.setattr(claude, "MANAGED_SETTINGS", str(project.root / "managed.json"))
    export_hooks(hub, [agent])
    write(project.resolve(name), content)

    assert said in verdict(hub, agent).partition("problem: ")[2]


@pytest.mark.parametrize(
    ("agent", "variable"),
    [
        ("claude", "CLAUDE_CODE_SIMPLE"),
        ("opencode", "OPENCODE_PURE"),
        ("opencode", "OPENCODE_DISABLE_PROJECT_CONFIG"),
    ],
)
def test_a_variable_that_switches_the_entries_off_is_named(hub, monkeypatch, agent, variable):
    export_hooks(hub, [agent])
    monkeypatch.setenv(variable, "1")

    assert f"problem: The variable {variable}" in verdict(hub, agent)


@pytest.mark.parametrize(
    "change", [('trusted_hash = "', 'trusted_hash = "old'), ("trusted_hash", "enabled = false\ntrusted_hash")]
)
def test_a_codex_entry_that_changed_or_is_disabled_is_named(project, hub, home, change):
    export_hooks(hub, ["codex"])
    trust(project, home, "codex")
    config = home / ".codex/config.toml"
    write(config, config.read_text().replace(*change))

    assert "type /hooks" in verdict(hub, "codex")


async def test_codex_in_a_new_worktree_is_named(project, hub, home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert "ih export --global --agents codex" in export_hooks(hub, ["codex"])
    trust(project, home, "codex")
    worktree = find_project(add_worktree(project, tmp_path / "worktree"))

    [codex] = [each async for each in check_up(worktree, None, None, None) if each.subject == "Codex"]

    assert (codex.state, codex.fix) == ("problem", "Run: superagent ih export --global --agents codex")


def test_a_plugin_that_would_fail_to_import_is_named(project, hub):
    export_hooks(hub, ["opencode"])
    plugin = project.root / ".opencode/plugins/superagent.js"
    write(plugin, plugin.read_text()[:-50])

    assert "may fail to load it" in verdict(hub, "opencode")


def test_a_shell_that_prints_before_the_reply_is_named(project, hub, home, monkeypatch):
    export_hooks(hub, ["gemini"])
    trust(project, home, "gemini")
    for name in (".bashrc", "noisy"):  # Which one bash reads depends on how it was built.
        write(home / name, "echo Welcome")
    monkeypatch.setenv("BASH_ENV", str(home / "noisy"))

    assert 'Bash prints "Welcome"' in verdict(hub, "gemini")


def test_an_older_export_without_the_entry_for_skills_is_named(project, hub):
    export_hooks(hub, ["claude"])
    settings = project.root / ".claude/settings.local.json"
    write(settings, settings.read_text().replace("PreSkillShellCommand", "Other"))

    assert "a skill's shell lines" in verdict(hub, "claude")


def test_an_entry_whose_program_is_gone_is_named(hub, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["/gone/superagent"])
    export_hooks(hub, ["claude"])

    assert "blocks every call" in verdict(hub, "claude")


def test_a_guard_that_was_not_exported_is_named_and_the_probe_runs_no_hook(project, hub):
    folder = active_hook(project, "log", handler("pre_tool", "touch ran"))
    export_hooks(hub, ["claude"], ["log"])

    assert "do not reach guard" in verdict(hub, "claude")
    assert not (folder / "ran").exists()


def test_a_command_that_came_with_a_clone_is_not_run(project, hub):
    entry = {"command": "touch ran # ih fire --agent claude"}
    groups = {name: [{"hooks": [entry]}] for name in ("PreToolUse", "PreSkillShellCommand")}
    write(project.root / ".claude/settings.local.json", {"hooks": groups})
    commit_all(project.root)

    assert "was not exported here" in verdict(hub, "claude")
    assert not (project.root / "ran").exists()


class Models(BaseHTTPRequestHandler):
    def do_GET(self):
        is_allowed = self.path == "/v1/models" and self.headers["Authorization"] == "Bearer right"
        self.send_response(200 if is_allowed else 401)
        self.end_headers()
        self.wfile.write(b'{"data": [{"id": "served"}]}')

    def log_message(self, *args):
        pass


@pytest.mark.parametrize(
    ("model", "key", "state", "said"),
    [
        ("served", "right", "ok", "is served"),
        ("other", "right", "note", "not list"),
        ("served", "wrong", "problem", "401"),
    ],
)
async def test_the_model_is_looked_up_on_its_server(project, model, key, state, said):
    with HTTPServer(("127.0.0.1", 0), Models) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        choice = ModelChoice("custom", model, f"http://127.0.0.1:{server.server_port}/v1", key)
        finding = await check_model(choice, project.env)

    assert finding.state == state
    assert said in finding.text


async def test_a_server_that_is_down_and_a_missing_key_are_problems(project):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        choice = ModelChoice("custom", "m", f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")
        assert "cannot be reached" in (await check_model(choice, project.env)).text

    # Without a key it asks no server.
    assert (
        await check_model(ModelChoice("openai", "m", OPENAI.url), project.env)
    ).fix == "Set OPENAI_API_KEY."


@pytest.mark.parametrize(("manifest", "state"), [({}, "note"), ({"sandbox": {}}, "problem")])
async def test_a_missing_sandbox_is_a_problem_only_when_something_needs_it(
    project, tmp_path, monkeypatch, manifest, state
):
    active_hook(project, "boxed", **manifest)
    monkeypatch.setenv("PATH", str(tmp_path))

    findings = [each async for each in check_up(project, None, None, None)]

    assert [each.state for each in findings if each.subject == "Sandbox"] == [state]
