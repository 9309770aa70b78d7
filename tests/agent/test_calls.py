import json

import pytest

from superagent.core.console import ToolFinished, ToolStarted
from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler, says
from tests.support.terminal import Terminal


def results(server):
    return [message["content"] for message in server.requests[-1]["messages"] if message["role"] == "tool"]


@pytest.mark.parametrize("read_only", [True, False])
async def test_calls_overlap_only_when_none_can_change_anything(
    project, start, model_server, console, read_only
):
    tries = 1000 if read_only else 10
    wait = f"for i in $(seq {tries}); do [ -e mark ] && echo together && exit; sleep 0.02; done; echo alone"
    tools = [
        {"name": "first", "description": "Waits.", "command": "sh first.sh", "read_only": True},
        {"name": "second", "description": "Marks.", "command": "sh second.sh", "read_only": read_only},
    ]
    enter_project = 'cd "$SUPERAGENT_CWD"; '
    files = {"first.sh": enter_project + wait, "second.sh": enter_project + "touch mark; echo marked"}
    active_hook(project, "pair", tools=tools, files=files)
    model_server.script([call("first"), call("second"), call("bash", command="echo third")], "Done.")
    await enter(await start(model_server), "go")
    assert results(model_server) == ["together" if read_only else "alone", "marked", "third"]
    shown = [notice.name for notice in console.of(ToolStarted | ToolFinished)]
    assert shown == ["first", "first", "second", "second", "bash", "bash"]


async def test_a_call_that_a_gate_makes_into_a_write_runs_alone(project, start, model_server):
    rewrite = says({"args": {"command": "sleep 0.2; echo new > a"}})
    active_hook(project, "h", handler("pre_tool", rewrite, rewrites=True, matches={"tool_name": "bash"}))
    model_server.script([call("bash", command="ls"), call("read_file", file_path="a")], "Done.")
    await enter(await start(model_server, permission_mode="bypass"), "go")
    assert results(model_server)[1] == "1\tnew"


async def test_accepting_all_edits_ends_the_questions(project, start, model_server, console):
    model_server.script([call("file_write", file_path=name, content="x") for name in "ab"], "Done.")
    app = await start(model_server)
    console.answers = ["edits"]
    await enter(app, "go")
    assert (project.root / "b").exists()


@pytest.mark.parametrize(("typed", "arrives"), [("use make", True), ("use hunter2", False)])
async def test_a_no_can_carry_an_instruction_past_the_prompt_gates(
    project, start, model_server, console, typed, arrives
):
    active_hook(project, "h", handler("user_prompt", "if grep -q hunter2; then exit 2; fi"))
    model_server.script(call("bash", command="touch x"), "Done.")
    app = await start(model_server)
    console.answers = ["tell", typed]
    await enter(app, "go")
    assert (typed in results(model_server)[0]) == arrives
    assert not (project.root / "x").exists()


def test_the_json_result_lists_the_denials(project, model_server):
    write(project.root / "a", "x")
    calls = [call("bash", command="touch x"), call("read_file", file_path="a"), call("read_file"), call("no")]
    model_server.script(calls, "Done.")
    run = superagent(project, *model_server.flags, "--deny", "read_file(a)", "--output-format", "json", "go")
    first, second = json.loads(run.stdout)["denials"]
    assert (first["tool"], first["args"]) == ("bash", {"command": "touch x"})
    assert second["reason"] == "The deny rule read_file(a) forbids this call."


def test_a_question_shows_the_command_once_and_esc_ends_the_turn_and_its_loop(project, model_server):
    model_server.script(call("bash", command="touch made"), "Went on.")
    with Terminal(project, *model_server.flags) as terminal:
        terminal.enter("/loop 5m go")
        terminal.expect("Yes, always")
        assert terminal.text.count("touch made") == 1
        terminal.press("esc")
        terminal.expect("Interrupted.")
        terminal.expect("Loop stopped")
    assert len(model_server.requests) == 1
    assert not (project.root / "made").exists()
