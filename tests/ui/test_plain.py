import json
import subprocess
import sys

from superagent.core.console import (
    Activity,
    AnswerEnded,
    AnswerText,
    Choice,
    Note,
    Output,
    Table,
    ToolFinished,
    ToolStarted,
)
from superagent.ui.plain import PlainConsole

RESULT = {"status": "done", "exit_code": 0, "result": "All good.", "from_model": True}
TURN = [
    Activity("Thinking", True),
    AnswerText("Lost."),
    AnswerEnded(discarded=True),
    AnswerText("Let me look."),
    AnswerEnded(),
    ToolStarted("1", "bash", {"command": "ls", "timeout": 5}),
    ToolFinished("1", "bash", "Denied by guard.", True),
    Note("Something broke.", "error"),
    AnswerText("All "),
    AnswerText("good."),
    AnswerEnded(),
]


def shown(capsys, notices, *arguments, result=None, **options):
    console = PlainConsole(*arguments, **options)
    for notice in notices:
        console.show(notice)
    if result:
        console.finish(result)
    return capsys.readouterr()


def test_text_puts_only_the_answer_on_stdout(capsys):
    out, err = shown(capsys, TURN, result=RESULT)
    assert out == "All good.\n"
    assert err == "Let me look.\n● bash ls\n  ✗ Denied by guard.\nSomething broke.\n"


def test_a_commands_output_is_printed_once_and_without_control_sequences(capsys):
    notices = [Output("\x1b[2J\x1b[31mhi\n"), Table([], [["a", "x" * 200], ["bcd", "y"]])]
    out, _ = shown(capsys, notices, result=RESULT | {"from_model": False})
    assert out == f"hi\na    {'x' * 200}\nbcd  y\n"


def test_json_is_one_object(capsys):
    out, err = shown(capsys, [*TURN, Output("aside")], "json", result=RESULT)
    assert json.loads(out) == {"type": "result", "version": 1} | RESULT
    assert "Something broke." in err


def test_a_commands_json_result_is_all_that_it_showed(capsys):
    out, _ = shown(capsys, [Output("one"), Output("two")], "json", result=RESULT | {"from_model": False})
    assert json.loads(out)["result"] == "one\ntwo"


def test_stream_json_is_a_line_for_each_notice(capsys):
    out, err = shown(capsys, TURN[3:], "stream-json", result=RESULT)
    lines = [json.loads(line) for line in out.splitlines()]
    kinds = ["text", "text_end", "tool_call", "tool_result", "note", "text", "text", "text_end", "result"]
    assert [line["type"] for line in lines] == kinds
    assert lines[2]["args"] == {"command": "ls", "timeout": 5}
    assert err == "Something broke.\n"


def test_each_answer_can_be_shown_when_it_ends(capsys):
    assert shown(capsys, TURN, show_answers=True).out == "Let me look.\nAll good.\n"


async def test_without_a_terminal_nobody_answers(capsys):
    console = PlainConsole()
    assert not console.interactive
    assert await console.choose("Go?", [Choice("yes", "Yes")]) is None


PRINTER = """
import sys
from superagent.core.console import Table
from superagent.ui.plain import PlainConsole
sys.stdin.read()
for _ in range(3):
    PlainConsole().show(Table(["é"], [["b"]]))
assert not {"rich", "prompt_toolkit", "questionary"} & set(sys.modules)
"""


def test_a_closed_pipe_is_no_error_and_nothing_heavy_is_imported():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PRINTER], **pipes) as process:
        process.stdout.close()
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
