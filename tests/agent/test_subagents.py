import pytest

from superagent.agent.conversation import list_conversations
from superagent.core.console import AnswerText
from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, says, switch_on

DELEGATE = call("subagent", name="helper", prompt="Do the part.")


def define(project, front="description: Helps."):
    write(project.root / ".agent/agents/helper.md", f"---\n{front}\n---\nYou help.")
    switch_on(project, ".agent/agents")


async def inner_result(start, server, step, **config):
    server.script(DELEGATE, step, "Part done.")
    await enter(await start(server, **config), "go")
    return server.requests[2]["messages"][-1]["content"]


async def test_a_projects_definitions_are_offered_only_once_activated(project, start, model_server):
    write(project.root / ".agent/agents/helper.md", "You help.")
    app = await start(model_server)
    await enter(app, "go")
    assert "- general-purpose:" in str(model_server.requests[-1]["tools"])
    assert "- helper:" not in str(model_server.requests[-1]["tools"])
    await enter(app, "/ih activate .agent/agents")
    await enter(app, "go")
    assert "- helper:" in str(model_server.requests[-1]["tools"])


async def test_it_has_its_own_history_prompt_model_and_tools(project, start, console, model_server):
    define(project, "model: small\ntools: grep, read_file, cron_create")
    model_server.script(DELEGATE, "Part done.")
    assert (await enter(await start(model_server), "the whole task")).text == "Done."
    inner = model_server.requests[1]
    system, user = (message["content"] for message in inner["messages"])
    assert (inner["model"], system.split("\n")[0], user) == ("small", "You help.", "Do the part.")
    assert {tool["function"]["name"] for tool in inner["tools"]} == {"grep", "read_file"}
    assert model_server.tool_results == ["Part done."] and len(list_conversations(project)) == 1
    assert "".join(each.text for each in console.of(AnswerText)) == "Done."


@pytest.mark.parametrize("step", [DELEGATE, call("cron_create", prompt="x", every_seconds=60)])
async def test_it_cannot_nest_or_schedule(project, start, model_server, step):
    define(project)
    assert "There is no tool" in await inner_result(start, model_server, step)


@pytest.mark.parametrize(("mode", "cause"), [("plan", "Plan mode"), ("default", "nobody answered")])
async def test_it_has_no_more_permission_than_its_parent(project, start, model_server, mode, cause):
    define(project)
    assert cause in await inner_result(
        start, model_server, call("bash", command="touch ran"), permission_mode=mode
    )
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("follows", [True, False])
async def test_the_parents_guard_sees_its_calls_unless_it_opts_out(project, start, model_server, follows):
    define(project)
    wall = handler("pre_tool", "exit 2", matches={"tool_name": "system_date"}, subagents=follows)
    folder = active_hook(project, "wall", wall, handler("stop", "echo x >> stops"))
    assert ("denied" in await inner_result(start, model_server, call("system_date"))) == follows
    assert (folder / "stops").read_text() == "x\n"


async def test_a_hook_tool_gets_the_sub_agents_session_id(project, start, model_server):
    define(project)
    active_hook(
        project, "probe", tools=[{"name": "whoami", "description": "Shows the id.", "command": "env"}]
    )
    variables = await inner_result(start, model_server, call("whoami"))
    (own,) = (project.state_folder / "conversations/subagents").glob("*.jsonl")
    (parent,) = list_conversations(project)
    assert own.stem in variables and parent.id not in variables


async def test_the_parents_redactor_masks_its_results(project, start, model_server):
    define(project)
    active_hook(project, "mask", handler("post_tool", says({"result": "masked"}), rewrites=True))
    assert await inner_result(start, model_server, call("system_date")) == "masked"


async def test_its_own_handlers_are_its_alone_and_cecli_hooks_never_follow(project, start, model_server):
    own = "hooks:\n  pre_tool:\n    - command: echo own {tool_name} >> log\n  end:\n    - command: echo end >> log"
    define(project, own)
    model_server.script(DELEGATE, call("system_date"), "Part done.", call("echo", text="x"))
    await enter(
        await start(model_server, hooks="pre_tool: [{command: 'echo main {tool_name} >> log'}]"), "go"
    )
    assert (project.root / "log").read_text().splitlines() == [
        "main subagent",
        "own system_date",
        "end",
        "main echo",
    ]


async def test_what_a_sub_agent_reads_does_not_count_as_read_by_its_parent(project, start, model_server):
    define(project)
    path, read = write(project.root / "f", "one"), call("read_file", file_path="f")

    def edit_then_delegate(_):
        write(path, "the user's edit")
        return DELEGATE

    model_server.script(
        read, edit_then_delegate, read, "Read.", call("file_write", file_path="f", content="x")
    )
    await enter(await start(model_server, permission_mode="acceptEdits"), "go")
    assert "has changed since it was read" in model_server.tool_results[-1]
