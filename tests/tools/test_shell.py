import pytest

from superagent.core.tool import ToolError


async def test_a_command_runs_in_the_project_with_its_input_closed(project, call):
    result = await call("bash", command="cat; pwd -P")
    assert (result.text, result.is_error) == (str(project.root), False)


async def test_a_failure_carries_both_streams_and_the_code(call):
    result = await call("bash", command="echo out; echo err >&2; exit 3")
    assert (result.text, result.is_error) == ("out\nerr\nThe command exited with code 3.", True)
    assert result.details == {"stdout": "out\nerr\n", "stderr": "", "exit_code": 3}


async def test_a_command_is_ended_at_its_timeout(call):
    result = await call("bash", command="sleep 300", timeout=0.05)
    assert (result.text, result.is_error) == ("The command timed out after 0.05 s.", True)


async def test_a_silent_command_still_has_a_result(call):
    assert (await call("bash", command="true")).text == "(no output)"


async def test_an_empty_command_is_refused(call):
    with pytest.raises(ToolError, match="empty"):
        await call("bash", command=" ")


async def test_sh_stands_in_where_there_is_no_bash(call, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await call("bash", command="echo $0")).text == "/bin/sh"
