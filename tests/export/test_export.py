import json
import os
import subprocess
import sys
import tomllib

import pytest

from superagent.authoring.switching import activate
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import find_project
from superagent.export.agents.adapter import FIRE_SECONDS
from superagent.export.exporting import export_hooks, remove_exports, unexport_hooks
from superagent.export.record import record_path
from tests.support.files import write, write_hook
from tests.support.session import active_hook, enter, handler, says

ALL = ["claude", "codex", "gemini"]
GATES = {
    "claude": (".claude/settings.local.json", "PreToolUse"),
    "codex": (".codex/hooks.json", "PreToolUse"),
    "gemini": (".gemini/settings.json", "BeforeTool"),
}
TOOL = {"name": "shout", "description": "Shout.", "command": "cat"}
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./mine.sh"}]}


def full_hook(project, name="guard"):
    gate = handler("pre_tool", says({"decision": "deny", "reason": "not today"}))
    return active_hook(project, name, gate, files={f"skills/{name}-tips/SKILL.md": "Tips."}, tools=[TOOL])


def tree(project):
    return {
        str(path.relative_to(project.root)): os.readlink(path)
        if path.is_symlink()
        else path.is_file() and path.read_bytes()
        for path in project.root.rglob("*")
        if path.relative_to(project.root).parts[0] not in (".git", "internal-hooks")
    }


def read(project, name):
    return json.loads((project.root / name).read_text())


def gate_entry(project, agent):
    name, event = GATES[agent]
    return read(project, name)["hooks"][event][-1]["hooks"][0]


def run_entry(entry, agent, folder):
    payload = {"hook_event_name": GATES[agent][1], "tool_name": "anything", "tool_input": {}}
    return subprocess.run(
        ["/bin/sh", "-c", entry["command"]],
        input=json.dumps(payload),
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        capture_output=True,
        text=True,
    )


@pytest.fixture
async def hub(project, start):
    full_hook(project)
    return (await start()).hooks


def test_each_agent_gets_events_tools_and_skills(project, hub):
    export_hooks(hub, ALL)

    for agent in ALL:
        entry = gate_entry(project, agent)
        assert f" ih fire --agent {agent} " in entry["command"]
        assert entry["timeout"] > FIRE_SECONDS * (1000 if agent == "gemini" else 1)
        assert (project.root / f".{agent}/skills/guard-tips/SKILL.md").read_text() == "Tips."
    servers = (
        read(project, ".mcp.json")["mcpServers"],
        tomllib.loads((project.root / ".codex/config.toml").read_text())["mcp_servers"],
        read(project, ".gemini/settings.json")["mcpServers"],
    )
    for agent, table in zip(ALL, servers, strict=True):
        assert os.path.isabs(table["superagent"]["command"])
        assert table["superagent"]["args"][-5:] == ["--cwd", str(project.root), "mcp", "--agent", agent]


def test_codex_is_told_the_tools_variables_and_gemini_not_to_report_each_compaction_check(project, hub):
    active_hook(project, "more", handler("pre_compact", "true"), env={"KEY": "${MY_KEY}"})

    export_hooks(hub, ALL)

    server = tomllib.loads((project.root / ".codex/config.toml").read_text())["mcp_servers"]["superagent"]
    assert server["env_vars"] == ["MY_KEY", "SUPERAGENT_DEPTH"]
    assert server["tool_timeout_sec"] > 600
    assert read(project, ".gemini/settings.json")["hooks"]["PreCompress"][0]["matcher"] == "manual"


@pytest.mark.parametrize(
    ("agent", "name", "content"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}),
    ],
)
def test_the_user_hears_that_the_agents_hooks_are_switched_off(hub, home, agent, name, content):
    assert "switches all hooks off" not in export_hooks(hub, [agent])
    write(home / name, content)

    assert f"~/{name} switches all hooks off" in export_hooks(hub, [agent])


def test_a_second_export_changes_nothing(project, hub):
    export_hooks(hub, ALL)
    first, written = tree(project), (project.root / ".mcp.json").stat().st_mtime_ns

    assert export_hooks(hub, ALL).count("up to date") == 3
    assert tree(project) == first
    assert (project.root / ".mcp.json").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    "files",
    [
        {},
        {".claude/settings.local.json": "", ".mcp.json": '{"mcpServers":{}}', ".codex/config.toml": ""},
        {".codex/hooks.json": json.dumps({"hooks": {"PreToolUse": [THEIRS], "Stop": []}})},
        {".gemini/settings.json": '\ufeff{\r\n\t"ui": {"theme": "é"}\r\n}'},
        {".gemini/settings.json": '{"a": 1.50}'.encode("utf-16")},
        {".codex/config.toml": '# Mine.\r\n[mcp_servers.other]\r\ncommand = "x"  # Kept.'},
        {".claude/skills/mine/SKILL.md": "Mine."},
    ],
)
def test_remove_restores_every_byte(project, hub, files):
    for name, content in files.items():
        write(project.root / name, content)
    before = tree(project)

    export_hooks(hub, ALL)
    export_hooks(hub, ALL)
    assert tree(project) != before
    remove_exports(hub, ALL)

    assert tree(project) == before


def test_what_the_user_has_or_adds_is_kept(project, hub):
    path = write(project.root / ".claude/settings.local.json", {"hooks": {"PreToolUse": [THEIRS]}})
    toml = write(project.root / ".codex/config.toml", '# Mine.\nmodel = "m"\n')
    export_hooks(hub, ALL)
    document = json.loads(path.read_text())
    assert document["hooks"]["PreToolUse"][0] == THEIRS
    assert toml.read_text().startswith('# Mine.\nmodel = "m"\n')

    write(path, document | {"model": "later"})
    write(toml, toml.read_text() + "[tui]\nlater = true\n")
    remove_exports(hub, ALL)

    assert json.loads(path.read_text()) == {"hooks": {"PreToolUse": [THEIRS]}, "model": "later"}
    assert toml.read_text() == '# Mine.\nmodel = "m"\n[tui]\nlater = true\n'


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (".gemini/settings.json", '{\n  // Why.\n  "ui": {}\n}', "comments"),
        (".gemini/settings.json", '{"//": "one", "//": "two"}', "comments"),
        (".gemini/settings.json", '{\n  "ui": }', "settings.json:2:"),
        (".gemini/settings.json", "[]", "must be an object"),
        (".gemini/settings.json", '{"hooks": {"BeforeTool": {"a": 1}}}', '"hooks.BeforeTool" must be a list'),
        (".gemini/settings.json", '{"mcpServers": {"superagent": {"command": "x"}}}', "MCP server"),
        (".codex/config.toml", "a = 1\nmodel = ", "invalid TOML"),
        (".codex/config.toml", '[mcp_servers.superagent]\ncommand = "x"', "MCP server"),
        (".codex/config.toml", 'mcp_servers = { other = { command = "x" } }', "inline table"),
        (".gemini/skills/guard-tips/SKILL.md", "Mine.", "guard-tips exists"),
        (".gemini/skills", "A file, so that the very last step fails.", "Nothing changed"),
    ],
)
def test_a_config_that_cannot_be_merged_leaves_every_agent_as_it_was(project, hub, name, content, said):
    write(project.root / name, content)
    before = tree(project)

    with pytest.raises(SuperagentError, match=said):
        export_hooks(hub, ALL)

    assert tree(project) == before
    assert not record_path(project).exists()


async def test_an_entry_works_from_an_awkward_path_in_another_environment(tmp_path, start):
    root = tmp_path / 'my proj\'s $HOME "é"'
    root.mkdir()
    project = find_project(root)
    full_hook(project)
    export_hooks((await start(project=project)).hooks, ["gemini"])

    done = run_entry(gate_entry(project, "gemini"), "gemini", tmp_path)

    assert json.loads(done.stdout) == {"decision": "deny", "reason": 'Hook "guard" denied this: not today'}
    assert "$HOME" not in (root / ".gemini/settings.json").read_text()


async def test_with_the_program_gone_a_gate_blocks_and_a_stop_entry_only_warns(project, hub, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(project.root / "gone/superagent")])
    active_hook(project, "nag", handler("stop", "true"))
    export_hooks(hub, ["codex"])
    stop = read(project, ".codex/hooks.json")["hooks"]["Stop"][0]["hooks"][0]

    done = run_entry(gate_entry(project, "codex"), "codex", project.root)

    assert (done.returncode, done.stdout) == (2, "")
    assert "could not run" in done.stderr
    assert run_entry(stop, "codex", project.root).returncode == 1


def test_hooks_are_added_and_taken_out_by_name(project, hub):
    full_hook(project, "second")
    export_hooks(hub, ["claude"], ["guard"])
    assert os.listdir(project.root / ".claude/skills") == ["guard-tips"]

    assert "runs guard, second" in export_hooks(hub, ["claude"], ["second"])
    assert "runs second" in unexport_hooks(hub, ["guard"])
    assert os.listdir(project.root / ".claude/skills") == ["second-tips"]
    assert unexport_hooks(hub, ["guard"]) == ""

    unexport_hooks(hub, ["second"])
    assert tree(project) == {}
    assert (project.hooks_folder / "second/skills/second-tips/SKILL.md").exists()


def test_a_broken_hook_stops_an_export_but_not_its_removal(project, hub):
    export_hooks(hub, ALL)
    write(project.hooks_folder / "guard/hook.json", "{")

    with pytest.raises(ConfigError, match=r"hook\.json:1"):
        export_hooks(hub, ALL)
    remove_exports(hub, ALL)

    assert tree(project) == {}


def test_a_skill_that_is_hidden_from_the_model_goes_only_where_it_stays_hidden(project, hub):
    skill = "---\ndisable-model-invocation: true\n---\nShip."
    active_hook(project, "ship", files={"skills/ship/SKILL.md": skill})

    assert export_hooks(hub, ALL).count("left out: skill ship") == 2
    assert [agent for agent in ALL if (project.root / f".{agent}/skills/ship").exists()] == ["claude"]


@pytest.mark.parametrize(
    ("agents", "names", "said"),
    [
        (["claude,gemni"], None, "Did you mean gemini"),
        ([""], None, "at least one agent"),
        (["claude"], ["idle"], "ih activate idle"),
        (["claude"], ["gaurd"], "Did you mean guard"),
    ],
)
def test_wrong_names_are_refused(project, hub, agents, names, said):
    write_hook(project, "idle", {})

    with pytest.raises(SuperagentError, match=said):
        export_hooks(hub, agents, names)
    assert tree(project) == {}


def test_a_record_of_a_newer_version_is_refused_and_kept(project, hub):
    path = write(record_path(project), '{"version": 2}')

    with pytest.raises(ConfigError, match="Upgrade"):
        export_hooks(hub, ALL)
    assert path.read_text() == '{"version": 2}'


async def test_superagent_does_not_run_its_own_entries(project, start, console):
    log = project.root / "runs"
    active_hook(project, "count", handler("pre_tool", f"echo run >> {log}"))
    await enter(await start(), "/ih export --agents claude")

    app = await start(activate=["all"])
    await app.agent.pipeline.call("list_files", {})

    assert "ih fire" in gate_entry(project, "claude")["command"]
    assert log.read_text() == "run\n"


async def test_fire_points_to_the_shell_from_the_repl(start):
    outcome = await enter(await start(), "/ih fire --agent claude")

    assert outcome.exit_code == 2
    assert "In a shell" in outcome.text


MINE = '[mcp_servers.mine]  # Mine.\ncommand = """\n[mcp_servers.superagent]\n"""\nargs = [\n["a"],\n]\n'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "added"),
    [("# END", MINE), ("[mcp_servers.superagent]", MINE), ("# END", "# A note.\n"), ("[mcp_s", "b = nan\n")],
)
@pytest.mark.parametrize("rewritten", [False, True])
def test_what_the_user_put_between_our_marks_is_kept(project, hub, before, added, newline, rewritten):
    path = write(project.root / ".codex/config.toml", "a = 1\n")
    export_hooks(hub, ["codex"])
    text = path.read_text().replace(before, added + before).replace("= 960", "= 1" if rewritten else "= 960")
    write(path, text.replace("\n", newline))

    export_hooks(hub, ["codex"])
    assert added in path.read_text()
    remove_exports(hub, ["codex"])

    assert path.read_bytes().decode() == f"a = 1\n\n{added}".replace("\n", newline)


def test_a_key_below_our_marks_is_not_handed_to_another_table(project, hub):
    path = write(project.root / ".codex/config.toml", "[mcp_servers.mine]\n")
    export_hooks(hub, ["codex"])
    write(path, text := path.read_text() + "enabled = false\n")

    with pytest.raises(ConfigError, match="belong to our table"):
        remove_exports(hub, ["codex"])

    assert path.read_text() == text


def test_a_config_that_leads_outside_the_project_is_refused_by_its_target(project, hub, home):
    shared = write(home / "shared.json", "{}")
    (project.root / ".claude").mkdir()
    (project.root / ".claude/settings.local.json").symlink_to(shared)
    before = tree(project)

    with pytest.raises(SuperagentError, match=f"outside the project, to {shared}"):
        export_hooks(hub, ALL)

    assert (tree(project), shared.read_text()) == (before, "{}")


def test_a_skills_folder_outside_the_project_is_named(project, hub, home):
    (project.root / ".codex").mkdir()
    (project.root / ".codex/skills").symlink_to(home)

    assert f"outside the project, so {home} changed" in export_hooks(hub, ["codex"])


def test_our_own_write_keeps_a_pin_but_accepts_no_other_change(project, hub):
    name = ".claude/settings.local.json"
    write(project.root / name, {"permissions": {"deny": ["Bash(rm *)"]}})
    activate(hub, [name], pin=True)

    for change in (export_hooks, remove_exports):
        change(hub, ["claude"])
        hub.refresh()
        assert not hub.problems and hub.is_pinned(name)

    write(project.root / name, {"permissions": {"deny": ["Bash(ls *)"]}})
    export_hooks(hub, ["claude"])
    hub.refresh()
    assert "is pinned" in hub.problems[0]


async def test_a_hook_that_the_entries_do_not_reach_is_named_until_the_next_export(project, ih):
    active_hook(project, "nag", handler("stop", "true"))
    await ih("export --agents codex")
    full_hook(project)
    said = "for pre_tool, its tools, its skills. Run: superagent ih export --agents codex"

    for line in ("activate guard", "list", "check guard"):
        assert said in (await ih(line)).text
    assert "not in force in Codex" in (await ih("init fresh --lang sh --no-git")).text

    await ih("export --agents codex")
    assert "not in force" not in (await ih("list")).text


FIRST_RELEASE_BLOCK = """
# BEGIN superagent: `superagent ih export` rewrites this block.
[mcp_servers.superagent]
command = "/old/bin/superagent"
args = ["--cwd", "/old/project", "mcp", "--agent", "codex"]
env = { SUPERAGENT_HOME = "/old/home" }
tool_timeout_sec = 960
env_vars = ["SUPERAGENT_DEPTH"]
# END superagent
"""


@pytest.mark.parametrize("inside", ["", '[mcp_servers.superagent.tools.shout]\napproval_mode = "approve"\n'])
def test_a_block_of_the_first_release_is_replaced_and_removed(project, hub, monkeypatch, inside):
    mine = "# Mine.\nmodel   =  'm'  # Aligned.\n"
    path = write(
        project.root / ".codex/config.toml", mine + FIRST_RELEASE_BLOCK.replace("# END", inside + "# END")
    )
    old_text = path.read_text()
    remove_exports(hub, ["codex"])
    assert path.read_text() == mine

    write(path, old_text)
    monkeypatch.setattr(sys, "argv", ["/new/bin/superagent"])
    export_hooks(hub, ["codex"])

    block = FIRST_RELEASE_BLOCK.replace("/old/bin", "/new/bin").replace("/old/project", str(project.root))
    assert path.read_text() == mine + block.replace("/old/home", str(project.settings_folder))


def test_a_comment_between_our_marks_stays_above_the_table_that_it_describes(project, hub):
    mine = "# About mine.\n[mcp_servers.mine]\ncommand = 'x'\n"
    path = write(project.root / ".codex/config.toml", FIRST_RELEASE_BLOCK.replace("# END", mine + "# END"))

    remove_exports(hub, ["codex"])

    assert path.read_text() == "\n" + mine


async def test_remove_with_no_agents_undoes_every_export(project, start):
    full_hook(project)
    app = await start()
    before = tree(project)
    assert "Name the agents" in (await enter(app, "/ih export")).text
    await enter(app, "/ih export --agents claude,gemini")
    assert tree(project) != before
    await enter(app, "/ih export --remove")
    assert tree(project) == before
    assert "No export is recorded" in (await enter(app, "/ih export --remove")).text
