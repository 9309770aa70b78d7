"""Follows a secret through the real program, and looks for it in every place where it must not be."""

import json
import os
import stat

import pytest

from superagent.core.secrets import store_path
from tests.support.files import write, write_hook
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.session import active_hook, handler
from tests.support.terminal import Terminal

SECRET = "s3cr3t-7f9a41"
# It shows its secret on both streams, and keeps a copy to prove that it had the real one.
LEAK = 'printf %s "$TOKEN" > "$SUPERAGENT_CWD/../received"; echo "err $TOKEN" >&2; echo "out $TOKEN"'
TELL = """printf '{"message": "user %s", "context": "model %s"}' "$TOKEN" "$TOKEN" """
WATCH = '{ env; cat; } >> "$SUPERAGENT_CWD/../watched"'


@pytest.fixture
def vault(project):
    manifest = {
        "name": "leak",
        "description": "Leak.",
        "command": LEAK,
        "slash_commands": [{"name": "spill", "command": LEAK}],
        "event_hooks": [handler("pre_tool", TELL)],
        "config": {"TOKEN": {"description": "API token", "secret": True}},
    }
    case = {"tool": "leak", "expect": {"output": "absent"}}
    write_hook(project, "vault", manifest, {"tests/fails.json": case})
    events = ("pre_tool", "post_tool", "user_prompt", "pre_command", "post_command", "stop")
    active_hook(project, "watcher", *[handler(event, WATCH, env={"COPY": "${TOKEN:-}"}) for event in events])
    write(project.root / "notes.txt", f"The token is {SECRET}.\n")


def files_with_secret(project):
    paths = [path for path in project.settings_folder.rglob("*") if path.is_file()]
    return [path for path in paths if SECRET.encode() in path.read_bytes()]


def script_a_turn(model_server, project):
    model_server.script(
        call("leak"),
        call("read_file", file_path="notes.txt"),
        call("bash", command=f"env; cat {store_path(project.settings_folder)}"),
        "The turn is over.",
    )


def check_the_turn(model_server, project):
    assert (project.root.parent / "received").read_text() == SECRET
    leaked, read, _ = model_server.tool_results
    assert "out ***" in leaked
    assert "The token is ***." in read
    requests = json.dumps(model_server.requests)
    assert "model ***" in requests
    assert SECRET not in requests
    watched = (project.root.parent / "watched").read_text()
    assert "out ***" in watched
    assert "TOKEN=" not in watched
    assert SECRET not in watched
    assert "out ***" in (project.state_folder / "journal.jsonl").read_text()
    [conversation] = (project.state_folder / "conversations").iterdir()
    assert "out ***" in conversation.read_text()


def test_a_typed_secret_is_in_the_store_and_nowhere_else(project, vault, model_server):
    with Terminal(project, "ih", "activate", "vault") as terminal:
        terminal.expect("TOKEN for vault (API token)")
        terminal.type(SECRET)
        terminal.press("enter")
        terminal.expect("Activated vault")
        assert SECRET not in terminal.text

    script_a_turn(model_server, project)
    with Terminal(project, *model_server.flags, "--permission-mode", "bypass", rows=200) as terminal:
        terminal.enter("go")
        terminal.expect("The turn is over.")
        for line, shown in [
            ("/spill", "err ***"),
            ("/ih config vault", "stored"),
            ("/ih dev vault", "exit 0"),
            ("/ih test vault", "1 of 1 case failed"),
            ("/ih replay vault", "the same as then"),
            ("/ih log vault --json", '"stdout"'),
        ]:
            terminal.enter(line)
            terminal.expect(shown)
        terminal.wait_for_prompt()
        assert "user ***" in terminal.text
        assert SECRET not in terminal.text

        terminal.enter(f"/ih config vault TOKEN {SECRET}-new")
        terminal.expect("Set TOKEN")
        terminal.wait_for_prompt()

    check_the_turn(model_server, project)
    assert files_with_secret(project) == [store_path(project.settings_folder)]
    assert stat.S_IMODE(store_path(project.settings_folder).stat().st_mode) == 0o600


def test_a_secret_from_the_environment_reaches_only_its_hook(project, vault, model_server):
    refused = superagent(project, "ih", "activate", "vault")
    assert refused.returncode == 2
    assert "superagent ih config vault TOKEN" in refused.stderr

    script_a_turn(model_server, project)
    flags = [*model_server.flags, "--permission-mode", "bypass", "--output-format", "stream-json"]
    env = os.environ | {"TOKEN": SECRET}
    done = superagent(project, *flags, "--activate", "vault", "-p", f"I pasted {SECRET}", env=env)
    assert done.returncode == 0
    assert "err ***" in done.stdout
    assert SECRET not in done.stdout + done.stderr
    check_the_turn(model_server, project)
    assert "TOKEN=" not in model_server.tool_results[2]
    assert files_with_secret(project) == []


def test_other_agents_get_no_secret(project, vault):
    assert superagent(project, "ih", "config", "vault", "TOKEN", "-", stdin=f"{SECRET}\r\n").returncode == 0
    assert superagent(project, "ih", "activate", "vault").returncode == 0

    payload = {"tool_name": "Bash", "tool_input": {"command": "cat notes.txt"}, "cwd": str(project.root)}
    before = payload | {"hook_event_name": "PreToolUse"}
    reply = superagent(project, "ih", "fire", "--agent", "claude", stdin=json.dumps(before)).stdout
    assert json.loads(reply)["systemMessage"] == "vault: user ***"
    assert SECRET not in reply

    after = payload | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": f"is {SECRET}"}}
    reply = superagent(project, "ih", "fire", "--agent", "claude", stdin=json.dumps(after)).stdout
    assert json.loads(reply)["hookSpecificOutput"]["updatedToolOutput"]["stdout"] == "is ***"
    assert SECRET not in (project.root.parent / "watched").read_text()


async def test_the_mcp_server_gives_no_secret(project, vault):
    mcp = pytest.importorskip("mcp")
    env = os.environ | {"TOKEN": SECRET}
    assert superagent(project, "ih", "activate", "vault", env=env).returncode == 0
    server = mcp.StdioServerParameters(command=PROGRAM, args=["mcp"], cwd=project.root, env=env)
    async with mcp.Client(server) as client:
        result = await client.call_tool("leak", {})
    assert result.content[0].text == "out ***"
    assert SECRET not in result.model_dump_json()
    assert (project.root.parent / "received").read_text() == SECRET
