"""Case files that hold a list, set `env`, or expect `args` and `result`."""

import json

import pytest

from tests.support.files import write_hook
from tests.support.session import handler, says

BASH = {"event": "pre_tool", "payload": {"toolName": "bash", "args": {"command": "npm i"}}}
ECHO = {"event": "pre_tool", "payload": {"toolName": "echo", "args": {"text": "a"}}}
RESULT = {"event": "post_tool", "payload": {"result": "raw"}}


def hook_with(project, cases):
    manifest = {
        "name": "site",
        "description": "Name the site.",
        "command": 'echo "$SITE $COPY"',
        "env": {"COPY": "${SITE}"},
        "config": {"SITE": {}},
        "event_hooks": [
            handler(
                "pre_tool",
                says({"args": {"command": "pnpm i"}}),
                rewrites=True,
                matches={"tool_name": "bash"},
            ),
            handler("post_tool", says({"result": ""}), rewrites=True),
        ],
    }
    write_hook(project, "sample", manifest, {"tests/a.json": cases})


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        (BASH | {"expect": {"args": {"command": "pnpm i"}}}, ""),
        (BASH | {"expect": {"args": {"command": "npm i"}}}, 'got {"command":"pnpm i"}'),
        (BASH | {"expect": {"args": {}}}, "Expected the args {}"),
        (ECHO | {"expect": {"args": {"text": "a"}}}, ""),
        (RESULT | {"expect": {"result": ""}}, ""),
        (RESULT | {"expect": {"result": "raw"}}, 'Expected the result "raw", got ""'),
        ({"tool": "site", "expect": {"result": "test test"}}, ""),
        ({"tool": "site", "expect": {"result": "test"}}, 'got "test test"'),
        (RESULT | {"expect": {"args": {}}}, "only with the event pre_tool"),
        (BASH | {"expect": {"result": "a"}}, "only with a tool"),
        (BASH | {"env": {"SITE": []}, "expect": {"exit": 0}}, "env.SITE"),
    ],
)
async def test_env_args_and_result(project, ih, case, complaint):
    hook_with(project, {"env": {"SITE": "test"}} | case)
    await ih("config sample SITE stored")
    ran = await ih("test sample")
    assert ran.code == bool(complaint)
    assert (complaint or "1 case passed") in ran.text


async def test_each_case_of_a_list_is_named_and_has_its_own_env(project, ih):
    case = {"tool": "site", "expect": {"output": "one"}}
    hook_with(project, [case | {"env": {"SITE": "one"}}, case])
    text = (await ih("test sample --json")).text
    results, _ = json.JSONDecoder().raw_decode(text)
    assert [(result["case"], result["passed"]) for result in results] == [("a#1", True), ("a#2", False)]
    assert "needs a value for SITE" in results[1]["message"]


@pytest.mark.parametrize(
    ("cases", "complaint"),
    [
        ([], "holds no case"),
        ([BASH | {"expect": {"exit": 0}}, "text"], "[1]: it is not a case"),
        ([BASH | {"expect": {"exit": 0}}, BASH | {"expekt": {}}], "[1].expekt: unknown key"),
    ],
)
async def test_a_mistake_in_a_list_is_placed(project, ih, cases, complaint):
    hook_with(project, cases)
    for command in ("test", "check"):
        ran = await ih(f"{command} sample")
        assert ran.code == 1
        assert complaint in ran.text
