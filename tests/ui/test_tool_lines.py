from superagent.core.console import ToolFinished, ToolStarted
from superagent.ui.tool_lines import call_line, result_lines


def test_a_call_is_one_line_that_fits(sized_stream):
    call = ToolStarted("1", "bash", {"command": "echo \x1b[2Jone\necho " + "x" * 99, "timeout": 5})
    assert call_line(call, sized_stream(30)) == "● bash echo one echo xxxxxxxx…"


def test_a_hooks_tool_shows_its_arguments_by_name(sized_stream):
    assert (
        call_line(ToolStarted("1", "greet", {"who": "x", "n": [1]}), sized_stream()) == "● greet who=x n=[1]"
    )


def test_a_long_result_shows_its_start_and_its_last_line(sized_stream):
    result = ToolFinished("1", "grep", "\n".join(map(str, range(100))), False)
    lines = result_lines(result, sized_stream(), with_diff=True)
    assert lines == ["  └ 0", "    1", "    2", "    … 96 more lines", "    99"]


def test_a_failed_command_shows_its_last_lines(sized_stream):
    result = ToolFinished("1", "bash", "\n".join(map(str, range(100))), True)
    lines = result_lines(result, sized_stream(), with_diff=True)
    assert lines == ["  └ … 88 earlier lines", *(f"    {number}" for number in range(88, 100))]


def test_an_error_is_wrapped_so_that_its_reason_can_be_read(sized_stream):
    result = ToolFinished("1", "bash", "Denied by guard: it deletes the project.", True)
    lines = result_lines(result, sized_stream(30), with_diff=True)
    assert lines == ["  └ Denied by guard: it", "    deletes the project."]


def test_a_diff_is_coloured(sized_stream):
    result = ToolFinished("1", "file_edit", "Edited.", False, "--- a\n+++ a\n@@ -1 +1 @@\n-old\n+new\n")
    lines = result_lines(result, sized_stream(colour=True), with_diff=True)
    assert lines[-2:] == ["    \x1b[31m-old\x1b[0m", "    \x1b[32m+new\x1b[0m"]


def test_a_search_shows_its_pattern_and_then_its_path(sized_stream):
    call = ToolStarted("1", "grep", {"path": "src", "ignore_case": True, "pattern": "TODO"})
    assert call_line(call, sized_stream()) == "● grep TODO src"


def test_a_file_that_was_read_shows_only_its_length(sized_stream):
    result = ToolFinished("1", "read_file", "one\ntwo\n", False)
    assert result_lines(result, sized_stream(), with_diff=True) == ["  └ 2 lines"]
