"""The handlers in a sub-agent's definition, through the commands that show and try a hook."""

import json

import pytest

from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import enter, switch_on

HOOK = ".agent/agents"
CASES = "internal-hooks/.tests/agent-agents"


def define(project, name, command, event="pre_tool"):
    hooks = json.dumps({event: [{"command": command}]})
    write(project.root / HOOK / f"{name}.md", f"---\nhooks: {hooks}\n---\nWork.\n")
    switch_on(project, HOOK)


async def test_they_are_listed(project, ih, app, console):
    define(project, "worker", "exit 1")

    assert "sub-agents: worker (pre_tool)" in (await ih("list")).text
    [listed] = json.loads((await ih("list --json")).text)
    assert (listed["events"], listed["subagents"]) == (["pre_tool"], ["worker"])
    await enter(app, "/hooks")
    assert "in sub-agent worker" in console.text


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"subagent": "strict"}, "1 case passed"),
        ({"subagent": "lax"}, "Expected the decision deny, got none"),
        ({"subagent": "strikt"}, "Did you mean strict?"),
        ({}, "The sub-agents lax, strict each handle pre_tool"),
    ],
)
async def test_a_case_runs_the_handlers_of_one_sub_agent(project, ih, more, said):
    define(project, "strict", "exit 1")
    define(project, "lax", "true")
    write(project.root / CASES / "a.json", {"event": "pre_tool", "expect": {"decision": "deny"}} | more)

    assert said in (await ih(f"test {HOOK}")).text


async def test_a_run_is_replayed_and_saved_for_its_sub_agent(project, ih, start, model_server):
    define(project, "strict", "echo Not here.; exit 1")
    define(project, "lax", "true")
    model_server.script(call("echo", text="x"), "Done.")
    await (await start(model_server)).agent.run_subagent("strict", "Go.")

    ran = await ih(f"replay {HOOK} --save")

    assert ran.code == 0 and "the same as then" in ran.text
    [case] = (project.root / CASES).iterdir()
    assert json.loads(case.read_text())["subagent"] == "strict"
    assert (await ih(f"test {HOOK}")).code == 0


async def test_the_only_sub_agent_needs_no_naming_and_its_handler_sees_its_name(project, ih):
    define(project, "worker", "echo I am {coder_type}", "start")
    write(project.root / CASES / "a.json", {"event": "session_start", "expect": {"output": "I am worker"}})

    assert "1 case passed" in (await ih(f"test {HOOK}")).text
