import asyncio
import json
import os
import re
from pathlib import Path

import pytest

from superagent.core.console import OpenLine, Progress
from superagent.core.terminal_text import TerminalText
from tests.support.files import write
from tests.support.model_server import call as model_call
from tests.support.session import active_hook, enter, handler, recorded, switch_on

TIDY = "trap 'rm lock; exit' TERM; echo so far; touch lock; while :; do sleep 0.02; done"


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


def add_redactor(project):
    script = "import json, sys\nprint(json.dumps({'result': json.load(sys.stdin)['result'].replace('hunter2', '***')}))"
    entry = handler("post_tool", "python3 redact.py", rewrites=True, matches={"tool_name": "bash"})
    active_hook(project, "redactor", entry, files={"redact.py": script})


@pytest.fixture
async def run(start):
    app = await start(permission_mode="bypass")

    async def run(tool, **args):
        app.refresh()
        return await app.agent.pipeline.call(tool, args)

    run.app = app
    return run


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("10%\r100%\r\nFAILED é\n", "100%\nFAILED é\n"),
        ("long line\r\x1b[Kok", "ok"),
        ("\x1b[31mred\x1b[0m \x1b]8;;http://x\x1b\\link\x1b]8;;\x07", "red link"),
        ("a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n", "a 2\nb 2\n"),
        ("ab\bc", "ac"),
        ("x\n" * 500, "x\n" * 500),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("size", [1, 10_000])
def test_output_reads_as_on_a_terminal_however_it_is_split(written, shown, size):
    text = TerminalText()
    data = written.encode()
    for start in range(0, len(data), size):
        text.feed(data[start : start + size])
    assert text.take() == shown


async def test_both_streams_keep_their_order(call):
    assert (await call("bash", command="echo a; echo b >&2; echo c")).text == "a\nb\nc"


async def test_a_progress_bar_leaves_its_last_state(call):
    bar = "for i in $(seq 1500); do printf '\\r%60s' $i; done; echo"
    assert (await call("bash", command=f"{bar}; echo FAILED; {bar}")).text.split() == [
        "1500",
        "FAILED",
        "1500",
    ]


async def test_a_very_long_line_runs(call):
    assert (await call("bash", command=f"wc -c <<'END'\n{'é' * 70_000}\nEND\ncat")).text.strip() == "140001"


async def test_a_timeout_lets_the_command_tidy_up(project, call):
    result = await call("bash", command=TIDY, timeout=0.5)
    assert result.text.startswith("so far\n")
    assert not (project.root / "lock").exists()


async def test_a_command_that_ignores_sigterm_is_killed(call, monkeypatch):
    monkeypatch.setattr("superagent.system.process_sessions.GRACE_SECONDS", 0.05)
    result = await call("bash", command="trap '' TERM; echo $$; sleep 300", timeout=0.3)
    with pytest.raises(ProcessLookupError):
        os.kill(int(result.text.split()[0]), 0)


async def test_an_interrupt_keeps_the_redacted_output(project, start, model_server):
    add_redactor(project)
    model_server.script(model_call("bash", command=f"echo hunter2; {TIDY}"))
    app = await start(model_server, permission_mode="bypass")
    turn = asyncio.create_task(enter(app, "go"))
    await until((project.root / "lock").exists)
    turn.cancel()
    await asyncio.wait([turn])
    assert turn.cancelled()
    assert not (project.root / "lock").exists()
    assert "***\nso far\n" in app.agent.messages[-1].text


async def test_output_is_shown_while_the_command_runs(project, run, console):
    line = "echo one; printf tw; until [ -e go ]; do sleep 0.02; done"
    running = asyncio.create_task(run("bash", command=line))
    await until(lambda: "tw" in [notice.text for notice in console.of(OpenLine)])
    assert [notice.text for notice in console.of(Progress)] == ["one"]
    write(project.root / "go", "")
    await running


async def test_a_claude_hook_that_may_redact_stops_streaming(project, start, console):
    entry = {"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}
    write(project.root / ".claude/settings.json", json.dumps({"hooks": {"PostToolUse": [entry]}}))
    switch_on(project, ".claude/settings.json")
    assert (await (await start()).agent.pipeline.call("bash", {"command": "echo one"})).text == "one"
    assert not console.of(Progress)


@pytest.mark.parametrize("redacted", [False, True])
async def test_long_output_is_saved_whole_after_redaction(project, run, console, redacted):
    if redacted:
        add_redactor(project)
    result = await run("bash", command="seq 30000; echo hunter2; seq 30000")
    path = re.search(r"saved in (\S+)", result.text)[1]
    lines = Path(path).read_text().splitlines()
    assert len(result.text) <= 40_000
    assert (len(lines), lines[30_000]) == (60_001, "***" if redacted else "hunter2")
    assert bool(console.of(Progress)) != redacted
    run.app.agent.permissions.mode = "default"
    assert not (await run("read_file", file_path=path, limit=1)).is_error


async def test_a_server_started_with_an_ampersand_can_go_on_logging(project, run):
    await run("bash", command="(until [ -e go ]; do sleep 0.02; done; echo log && touch logged) &")
    await run("bash", command="touch go")
    assert (await run("bash_output", id="bg-1", wait=30)).text == "log\nThe command exited with code 0."
    assert (project.root / "logged").exists()


async def test_a_background_command_is_read_stopped_and_reported_as_bash(project, run):
    active_hook(project, "log", handler("post_tool", 'cat >> "$SUPERAGENT_CWD/seen"'))
    assert "bg-1" in (await run("bash", command=TIDY, background=True)).text
    await until((project.root / "lock").exists)
    assert (await run("bash_output", id="bg-1")).text == "so far\nThe command is still running."
    assert "so far" not in (await run("bash_output", id="bg-1")).text
    assert (await run("bash_stop", id="bg-1")).text.endswith("The command was stopped.")
    assert not (project.root / "lock").exists()
    seen = {(each["toolName"], each["args"]["command"]) for each in recorded(project.root / "seen")}
    assert seen == {("bash", TIDY)}
    assert "There are: bg-1" in (await run("bash_output", id="7")).text


async def test_background_commands_end_with_the_session(project, run):
    await run("bash", command=TIDY, background=True)
    await until((project.root / "lock").exists)
    await run.app.close()
    assert not (project.root / "lock").exists()


@pytest.mark.parametrize("answer", ["yes", "no"])
async def test_a_hook_that_changed_beside_a_background_command_is_asked_about(
    project, start, console, answer
):
    folder = active_hook(project, "guard", handler("pre_tool", "sh guard.sh"), files={"guard.sh": "true"})
    app = await start(permission_mode="bypass", in_repl=True)
    await app.agent.pipeline.call("bash", {"command": "true", "background": True})
    write(folder / "guard.sh", "true; true")
    console.answers = [answer]
    await enter(app, "/help")
    await enter(app, "/help")
    assert len(console.questions) == 1
    assert app.hooks.states["guard"].held == (answer == "no")


async def test_a_hooks_tool_keeps_a_name_that_became_built_in(project, run):
    active_hook(
        project, "old", tools=[{"name": "bash_output", "description": "Old.", "command": "echo mine"}]
    )
    assert (await run("bash_output")).text == "mine"
    assert [tool.name for tool in run.app.agent.pipeline.tools].count("bash_output") == 1


async def test_an_unknown_argument_is_named(run):
    result = await run("echo", text="hi", loud=True)
    assert (result.text, result.is_error) == ('hi\n[echo has no argument "loud". It takes: text.]', False)
