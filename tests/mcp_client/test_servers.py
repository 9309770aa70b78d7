"""The MCP client, against real servers."""

import json
import os
import socket
import subprocess
import time

import pytest

from superagent.mcp_client import servers
from tests.support.files import write
from tests.support.formats import activated, mcp_entry, model_read
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.session import active_hook, enter, switch_on
from tests.support.terminal import Terminal

TOUCH = {"command": "sh", "args": ["-c", "touch started; exec sleep 60"]}


def with_servers(project, **entries):
    return activated(project, ".mcp.json", {"mcpServers": entries})


async def use(app, tool, **args):
    await app.wait_for_servers()
    return await app.agent.pipeline.call(tool, args)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return (
        "Z"
        not in subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    )


async def test_the_model_uses_a_tool_once_it_is_allowed(project, start, model_server, console):
    with_servers(project, notes=mcp_entry())
    model_server.script(
        call("mcp__notes__note", word="a"), call("mcp__notes__picture"), call("mcp__notes__pid")
    )
    app = await start(model_server, allow=["mcp__notes__picture", "mcp__notes__pid"])
    assert (await enter(app, "go")).status == "done"
    denied, picture, pid = model_server.tool_results
    assert "--allow mcp__notes__note" in denied
    assert not (project.root / "ran").exists()
    assert "[An image]" in picture
    assert "data:image/png" in json.dumps(model_server.requests[-1])
    assert "names no known tool" not in console.text
    assert [entry["name"] for entry in app.hooks.journal.entries()] == [
        "mcp__notes__picture",
        "mcp__notes__pid",
    ]
    await app.close()
    assert not is_running(int(pid))


@pytest.mark.parametrize("rule", ["mcp__notes", "mcp__notes__*"])
async def test_one_rule_covers_a_whole_server_and_no_other(project, start, rule):
    with_servers(project, notes=mcp_entry(), notes2=mcp_entry())
    app = await start(permission_mode="bypass", deny=[rule])
    assert "deny rule" in (await use(app, "mcp__notes__pid")).text
    assert not (await use(app, "mcp__notes2__pid")).is_error


async def test_every_source_gives_its_servers_their_names_and_variables(project, start, monkeypatch):
    monkeypatch.setenv("GIVEN", "a b")
    entry = mcp_entry(env={"SEEN": "${GIVEN} ${ABSENT:-usual}"})
    write(project.settings_folder / "mcp.json", {"mcpServers": {"mine": entry}})
    active_hook(project, "native", mcp_servers={"own": entry})
    write(project.hooks_folder / "folder/.claude-plugin/plugin.json", {"name": "kit"})
    write(project.hooks_folder / "folder/.mcp.json", {"db": mcp_entry(env={"SEEN": "${CLAUDE_PLUGIN_ROOT}"})})
    app = await start(permission_mode="bypass", activate=["folder"])
    for server, expected in [("mine", "a b usual"), ("own", "a b usual"), ("plugin_kit_db", "/folder")]:
        assert (await use(app, f"mcp__{server}__variable", name="SEEN")).text.endswith(expected)


async def test_streamable_http_gets_its_headers(project, start, monkeypatch, console, dead_end):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    monkeypatch.setenv("TOKEN", "t0ken")
    entry = mcp_entry()
    with subprocess.Popen([entry["command"], *entry["args"], str(port)], cwd=project.root) as process:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert process.poll() is None
                time.sleep(0.05)
            url = f"http://127.0.0.1:{port}/mcp"
            web = {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${TOKEN}"}}
            with_servers(project, web=web, gone={"url": dead_end})
            app = await start(permission_mode="bypass")
            assert (await use(app, "mcp__web__header", name="authorization")).text == "Bearer t0ken"
            assert 'MCP server "gone" of .mcp.json failed' in console.text
            await app.close()
        finally:
            process.kill()


async def test_broken_servers_are_named_and_the_rest_works(project, start, console, monkeypatch):
    monkeypatch.setattr(servers, "WAIT_SECONDS", 6)
    with_servers(
        project,
        good=mcp_entry(),
        crashes={"command": "sh", "args": ["-c", "echo No database. >&2; exit 7"]},
        hangs={"command": "sh", "args": ["-c", "echo Waiting. >&2; sleep 60"]},
        absent={"command": "no-such-program"},
        unset={"command": "sh", "env": {"KEY": "${NOT_SET}"}},
        old={"type": "sse", "url": "http://127.0.0.1:1"},
        empty={},
    )
    app = await start(permission_mode="bypass")
    assert not (await use(app, "mcp__good__pid")).is_error
    for cause in (
        '"crashes" of .mcp.json exited with code 7.\nNo database.',
        '"hangs" of .mcp.json has not answered in 6 s. Its tools are left out until it does.\nWaiting.',
        '"absent" of .mcp.json did not start',
        "needs the variable NOT_SET",
        '"sse" is not supported',
        "empty.command: missing",
    ):
        assert cause in console.text


async def test_a_server_that_dies_or_hangs_costs_one_call(project, start):
    with_servers(project, notes=mcp_entry(timeout=2000))
    app = await start(permission_mode="bypass")
    first = (await use(app, "mcp__notes__pid")).text
    assert (await use(app, "mcp__notes__die")).text.endswith("exited with code 3.\nOut of luck.")
    second = await use(app, "mcp__notes__pid")
    assert not second.is_error
    assert second.text != first
    assert "did not answer in 2 s" in (await use(app, "mcp__notes__hang")).text


async def test_a_server_lives_as_long_as_its_hook(project, start):
    with_servers(project, notes=mcp_entry())
    app = await start(permission_mode="bypass", in_repl=True)
    pid = (await use(app, "mcp__notes__pid")).text
    active_hook(project, "other")
    await enter(app, "/help")
    assert (await use(app, "mcp__notes__pid")).text == pid
    await enter(app, "/ih deactivate .mcp.json")
    assert "There is no tool" in (await use(app, "mcp__notes__pid")).text
    await app.close()
    assert not is_running(int(pid))


async def test_a_prompt_is_a_slash_command(project, start, model_server):
    with_servers(project, notes=mcp_entry())
    app = await start(model_server)
    assert "/mcp__notes__review PATH [FOCUS]" in (await enter(app, "/mcp__notes__review")).text
    await enter(app, "/mcp__notes__review a.py dead code")
    assert model_read(model_server) == "Review a.py for dead code."


def test_ih_list_and_ih_call_reach_its_tools(project):
    with_servers(project, notes=mcp_entry())
    assert "mcp__notes__note" in superagent(project, "ih", "list").stdout
    run = superagent(project, "--allow", "mcp__notes", "ih", "call", "mcp__notes__variable", '{"name": "X"}')
    assert (run.stdout, run.stderr) == ("unset\n", "")


def test_nothing_starts_unasked_or_for_a_local_command(project, model_server):
    write(project.root / ".mcp.json", {"mcpServers": {"s": TOUCH}})
    superagent(project, *model_server.flags, "--activate", "all", "go")
    superagent(project, "ih", "list")
    switch_on(project, ".mcp.json")
    assert superagent(project, "/help").returncode == 0
    assert not (project.root / "started").exists()


def test_a_plugin_that_was_active_before_waits_for_approval_of_its_server(project, model_server):
    write(project.hooks_folder / "kit/.claude-plugin/plugin.json", {"mcpServers": {"s": mcp_entry()}})
    switch_on(project, "kit")
    assert "superagent ih activate kit" in superagent(project, *model_server.flags, "go").stderr
    assert "mcp__plugin_kit_s__pid" not in model_server.tool_names
    assert "starts the MCP server" in superagent(project, "ih", "activate", "kit").stdout
    superagent(project, *model_server.flags, "go")
    assert "mcp__plugin_kit_s__pid" in model_server.tool_names


def test_the_prompt_does_not_wait_and_a_killed_session_leaves_no_server(project):
    with_servers(project, s={"command": "sh", "args": ["-c", "echo $$ > pid; mv pid started; exec sleep 60"]})
    with Terminal(project, program=PROGRAM) as terminal:
        terminal.enter("/permissions")
        terminal.expect("permission: default")
        terminal.wait_until((project.root / "started").exists)
        terminal.process.kill(9)
    pid = int((project.root / "started").read_text())
    for _ in range(200):
        if not is_running(pid):
            return
        time.sleep(0.05)
    pytest.fail("The server outlived the session.")
