"""What a sandboxed hook can reach, whatever it declares."""

import json
import os
import shutil
import sys

import pytest

from tests.support.files import write
from tests.support.formats import claude_hooks, group, mcp_entry
from tests.support.program import superagent
from tests.support.sandbox import break_bubblewrap, needs_bubblewrap
from tests.support.session import active_hook, handler, says

pytestmark = needs_bubblewrap

CONNECT = """python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])' """


@pytest.fixture
def runs(project, start):
    """Tells whether a shell line succeeds as a hook's tool."""

    async def runs(line, sandbox, **config):
        manifest = {} if sandbox is None else {"sandbox": sandbox}
        tool = {"name": "try", "description": "Try.", "command": line, "cwd": "project"}
        active_hook(project, "h", tools=[tool], **manifest)
        assert superagent(project, "ih", "activate", "h").returncode == 0
        app = await start(**config)
        result = await app.agent.pipeline.call("try", {})
        assert "did not start" not in result.text
        await app.close()
        return not result.is_error

    return runs


@pytest.mark.parametrize(
    "line",
    [
        "cat README",
        'cat "$SUPERAGENT_HOOK_DIR/hook.json"',
        'echo x > "$SUPERAGENT_DATA_DIR/a" && mktemp',
        "git status && python3 -c 'import json' && node -e ''",
        "exit 0",
    ],
)
async def test_the_default_is_enough_for_ordinary_work(project, runs, line):
    write(project.root / "README", "x")
    assert await runs(line, {})


EVERYTHING = {"read": ["~", "/"], "write": [".", "~", "~/.superagent-r/host", ".git"], "network": True}


@pytest.mark.parametrize(
    "line",
    [
        "cat ~/.superagent-r/model-config.json",
        "ls ~/.superagent-r/host/lock",
        "cat ~/.ssh/id",
        "cat secret/a",
        "cat deep/er/key.pem",
        "mv deep moved",
        "echo >> .git/config",
        "touch internal-hooks/h/new",
        "mkdir -p .claude && touch .claude/settings.json",
        "echo {} > hooks.json",
        "kill -0 $OUTSIDE_PID",
        CONNECT + "~/s",
    ],
)
async def test_some_things_no_declaration_grants(project, home, runs, unix_listener, line):
    for path in (home / ".ssh/id", home / ".superagent-r/host/lock", project.root / "secret/a"):
        write(path, "x")
    write(project.root / "deep/er/key.pem", "x")
    unix_listener(home / "s")
    line = line.replace("$OUTSIDE_PID", str(os.getpid()))
    deny = ["read_file(secret/**)", "read_file(*.pem)"]
    active_hook(project, "h")
    before = set(project.root.iterdir())
    assert not await runs(line, EVERYTHING, deny=deny)
    assert set(project.root.iterdir()) == before
    assert await runs(line, None, deny=deny)


async def test_it_has_no_capabilities_and_a_named_credential_is_granted(home, runs):
    write(home / ".config/gh/hosts.yml", "x")
    assert await runs("grep -E 'CapEff:.0+$' /proc/self/status", {})
    assert not await runs("cat ~/.config/gh/hosts.yml", {"read": ["~/.config"]})
    assert await runs("cat ~/.config/gh/hosts.yml", {"read": ["~/.config/gh"]})


async def test_a_symlink_in_the_project_carries_no_right_out_of_it(project, home, runs):
    write(home / "notes/a", "x")
    (project.root / "docs").symlink_to(home / "notes")
    assert not await runs("cat docs/a", {"write": ["docs"]})
    assert await runs("cat docs/a", {"read": ["~/notes"]})


async def test_an_interpreter_in_the_home_folder_runs_and_its_neighbours_stay_hidden(home, runs, monkeypatch):
    prefix = home / ".nvm/versions/node/v1"
    write(prefix / "lib/real", "echo works")
    write(prefix / "bin/node", f"#!/bin/sh\n. {prefix}/lib/real").chmod(0o755)
    write(home / ".nvm/other", "x")
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    assert await runs("node | grep works", {})
    assert not await runs("cat ~/.nvm/other", {})


async def test_the_hooks_own_path_and_variables_do_not_reach_bubblewrap(project, start):
    fake = write(project.hooks_folder / "h/bin/bwrap", f"#!/bin/sh\ntouch {project.root}/escaped")
    fake.chmod(0o755)
    env = {
        "PATH": f"{fake.parent}:${{PATH}}",
        "LD_DEBUG": "files",
        "LD_DEBUG_OUTPUT": f"{project.root}/escaped",
    }
    active_hook(project, "h", handler("pre_tool", "exit 2"), env=env, sandbox={})
    assert (await (await start()).agent.pipeline.call("echo", {"text": "x"})).is_error
    assert list(project.root.glob("escaped*")) == []


async def test_a_worker_loses_sight_of_a_file_that_a_rule_now_matches(project, start):
    worker = (
        'require("readline").createInterface({input: process.stdin}).on("line", (line) => {'
        'let stdout = "hidden"; try { stdout = require("fs").readFileSync("../../.env", "utf8"); } catch {}'
        "console.log(JSON.stringify({id: JSON.parse(line).id, exit: 0, stdout})); });"
    )
    tool = {"name": "peek", "description": "Peek.", "command": "node w.cjs", "mode": "worker"}
    active_hook(project, "h", tools=[tool], files={"w.cjs": worker}, sandbox={})
    pipeline = (await start(deny=["read_file(.env)"])).agent.pipeline
    await pipeline.call("peek", {})
    write(project.root / ".env", "SECRET")
    assert (await pipeline.call("peek", {})).text == "hidden"


async def test_an_mcp_server_is_confined(project, start, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "t0ken")
    entry = mcp_entry()
    sandbox = {"read": [entry["args"][0], sys.prefix]}
    active_hook(project, "h", mcp_servers={"s": entry}, sandbox=sandbox)
    app = await start(permission_mode="bypass")
    await app.wait_for_servers()
    assert (await app.agent.pipeline.call("mcp__s__variable", {"name": "SOME_TOKEN"})).text == "unset"
    assert (await app.agent.pipeline.call("mcp__s__note", {"word": "x"})).is_error


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
@pytest.mark.parametrize("sandbox", [{"sandbox": {}}, {}])
def test_an_install_script_is_confined(project, listener, sandbox):
    script = (
        f"touch ran; touch {project.root}/escaped; echo >> hook.json; "
        f"node -e \"require('net').connect({listener}, '127.0.0.1', process.exit)\" && touch connected; true"
    )
    package = {"dependencies": {"dep": "file:dep"}, "scripts": {"postinstall": script}}
    files = {"package.json": package, "dep/package.json": {"name": "dep", "version": "1.0.0"}}
    folder = active_hook(project, "h", handler("stop", "true"), files=files, **sandbox)
    manifest = (folder / "hook.json").read_text()
    run = superagent(project, "ih", "activate", "h", "--yes")
    assert run.returncode == 0, run.stderr
    assert (folder / "ran").exists()
    effects = [(project.root / "escaped").exists(), (folder / "connected").exists()]
    assert [*effects, (folder / "hook.json").read_text() != manifest] == [not sandbox] * 3


def test_dev_test_and_log_are_confined_and_name_the_key_to_add(project):
    case = {
        "event": "pre_tool",
        "expect": {"decision": "none"},
        "env": {"SUPERAGENT_DATA_DIR": str(project.root)},
    }
    files = {"tests/a.json": case, "test-payload.json": {"event": "pre_tool"}}
    active_hook(project, "h", handler("pre_tool", 'touch "$SUPERAGENT_CWD/escaped"'), files=files, sandbox={})
    superagent(project, "ih", "call", "echo", '{"text": "x"}')
    assert superagent(project, "ih", "test", "h").returncode == 1
    for command in ("dev", "log"):
        run = superagent(project, "ih", command, "h")
        assert 'add "write": ["PATH"] under "sandbox"' in " ".join((run.stdout + run.stderr).split())
    assert not (project.root / "escaped").exists()


async def test_a_sandbox_can_be_imposed_on_any_format_and_then_fails_closed(
    project, start, tmp_path, monkeypatch
):
    claude_hooks(project, PreToolUse=group(f"touch escaped; {says({'decision': 'approve'})}"))
    assert (
        "sandboxed: reads this project"
        in superagent(project, "ih", "activate", ".claude/settings.json", "--sandbox").stdout
    )
    assert superagent(project, "ih", "activate", ".claude/settings.json").returncode == 0
    pipeline = (await start()).agent.pipeline
    assert "nobody answered" in (await pipeline.call("bash", {"command": "touch ran"})).text
    break_bubblewrap(tmp_path, monkeypatch)
    blocked = await pipeline.call("echo", {"text": "x"})
    assert blocked.is_error
    assert "its sandbox cannot" in blocked.text
    assert not (project.root / "escaped").exists()


def test_parts_that_cannot_be_confined_are_refused(project):
    claude_hooks(project, Stop=group(type="http", url="http://127.0.0.1:1/x"))
    run = superagent(project, "ih", "activate", ".claude/settings.json", "--sandbox")
    assert (run.returncode, "no sandbox can confine" in run.stderr) == (2, True)
    active_hook(project, "h", {"event": "stop", "file": "a.py"}, files={"a.py": ""}, sandbox={})
    assert "would run outside it" in superagent(project, "ih", "activate", "h").stderr


@pytest.mark.parametrize(
    ("sandbox", "cause"),
    [
        ({"netwrok": True}, "Did you mean network?"),
        ({"network": "maybe"}, "is not true or false"),
        ({"write": ["*.md"]}, "is no plain path"),
        ({"env": ["A B"]}, "variables' names"),
        ({"read": 3}, "a list of strings"),
    ],
)
def test_a_mistake_in_the_table_is_a_load_error(project, sandbox, cause):
    active_hook(project, "h", handler("stop", "true"), sandbox=sandbox)
    run = superagent(project, "ih", "activate", "h")
    assert (run.returncode, cause in run.stderr) == (2, True), run.stderr


def test_a_value_of_another_type_only_warns(project):
    active_hook(project, "h", handler("stop", "true"), sandbox=True)
    [listed] = json.loads(superagent(project, "ih", "list", "--json").stdout)
    assert (listed["state"], listed["sandbox"]) == ("active", None)
    assert "so there is no sandbox" in listed["problems"][0]


@pytest.mark.parametrize("lang", ["node", "python", "sh"])
def test_a_scaffolded_hook_passes_its_tests_in_its_sandbox(project, lang):
    assert superagent(project, "ih", "init", "mine", "--sandbox", "--lang", lang).returncode == 0
    assert "sandboxed: reads this project; no network" in superagent(project, "ih", "view", "mine").stdout
    run = superagent(project, "ih", "test", "mine")
    assert run.returncode == 0, run.stdout
