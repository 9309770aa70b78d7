import json

import pytest

from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook


@pytest.fixture(autouse=True)
def failing_hook(project):
    entry = {"name": "fail", "description": "Fails.", "command": "echo partial; echo kaboom >&2; exit 3"}
    active_hook(project, "a", slash_commands=[entry], tools=[entry])


@pytest.mark.parametrize("words", [["/fail"], ["ih", "call", "fail"]])
def test_a_failures_stderr_is_shown_once(project, words):
    shown = superagent(project, *words).stderr
    assert (shown.count("kaboom"), shown.count("partial"), shown.count("exited with code 3")) == (1, 1, 1)


def test_the_model_still_gets_a_tools_stderr(project, model_server):
    model_server.script(call("fail"))
    assert superagent(project, *model_server.flags, "-p", "go").stderr.count("kaboom") == 1
    assert "kaboom" in model_server.tool_results[0]


def test_a_json_result_still_has_it(project):
    assert (
        "kaboom" in json.loads(superagent(project, "--output-format", "json", "-p", "/fail").stdout)["error"]
    )
