"""Claude Code's agents, the names of skills, and the hooks in their front matter."""

import pytest
import yaml

from superagent.tools.listing_budget import MAX_LISTING_CHARACTERS
from tests.support.files import write
from tests.support.formats import group, model_read
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler, switch_on

NO_SHELL = {"PreToolUse": group("echo Not while in use. >&2; exit 2", "Bash")}


def markdown(body="Do it.", **front_matter):
    return f"---\n{yaml.safe_dump(front_matter)}---\n{body}\n"


def plugin(project, files):
    write(project.hooks_folder / "folder/.claude-plugin/plugin.json", {"name": "kit"})
    for name, content in files.items():
        write(project.hooks_folder / "folder" / name, content)


def tools_of(request):
    return sorted(tool["function"]["name"] for tool in request.get("tools", []))


@pytest.mark.parametrize(
    ("front_matter", "tools"),
    [
        ({"tools": "Read, Grep, WebFetch", "model": "opus"}, ["grep", "read_file"]),
        ({"tools": ["Bash(git log *)"], "model": "claude-sonnet-4-5"}, ["bash", "bash_output", "bash_stop"]),
        (
            {"tools": "Read Edit Write", "disallowedTools": "Write", "model": "inherit"},
            ["file_edit", "read_file"],
        ),
    ],
)
async def test_an_agent_gets_our_tools_and_the_parents_model(
    project, start, model_server, console, front_matter, tools
):
    plugin(
        project, {"agents/deep/x.md": markdown("You review.", name="reviewer", color="red", **front_matter)}
    )
    model_server.script(call("subagent", name="kit:reviewer", prompt="Look."), "Fine.")
    await enter(await start(model_server, activate=["folder"]), "go")
    request = model_server.requests[1]
    assert (tools_of(request), request["model"]) == (tools, "scripted")
    assert request["messages"][0]["content"].startswith("You review.")
    assert model_server.tool_results == ["Fine."]
    assert "cannot have" not in console.text


async def test_agents_load_from_both_folders_and_a_broken_one_is_named(project, home, start, console):
    write(project.root / ".claude/agents/a.md", "---\ndescription: Use for: this\n---\nA.")
    write(project.root / ".claude/agents/broken.md", "---\nname: broken\n")
    write(home / ".claude/agents/b.md", "B.")
    assert list((await start()).hooks.offers.agents) == ["general-purpose"]
    app = await start(activate=[".claude/agents", "~/.claude/agents"])
    assert sorted(app.hooks.offers.agents) == ["a", "b", "general-purpose"]
    assert "broken.md:1: the front matter is never closed" in console.text


async def test_only_agents_that_can_change_nothing_run_side_by_side(project, start):
    plugin(
        project,
        {"agents/reader.md": markdown(tools="Read, Glob"), "agents/writer.md": markdown(tools="Edit")},
    )
    pipeline = (await start(activate=["folder"])).agent.pipeline
    names = ["reader", "writer", "general-purpose"]
    assert [pipeline.only_reads("subagent", {"name": name}) for name in names] == [True, False, False]


async def test_an_agents_hooks_guard_only_its_own_calls(project, start, model_server):
    hooks = NO_SHELL | {"Stop": group("touch stopped")}
    plugin(project, {"agents/a.md": markdown(hooks=hooks, skills=["tidy"]), "skills/tidy/SKILL.md": "TIDY"})
    model_server.script(call("subagent", name="a", prompt="p"), call("bash", command="touch child"), "Done.")
    model_server.script(call("bash", command="touch parent"))
    await enter(await start(model_server, activate=["folder"], allow=["bash"]), "go")
    assert [(project.root / name).exists() for name in ("child", "parent", "stopped")] == [False, True, True]
    assert "TIDY" in model_server.requests[1]["messages"][1]["content"]


@pytest.mark.parametrize("use", ["tool", "/careful", "/kit:careful", "/skill kit:careful", "/command"])
async def test_front_matter_hooks_run_from_the_first_use_and_after_a_resume(
    project, start, model_server, use
):
    plugin(
        project,
        {
            "skills/careful/SKILL.md": markdown(hooks=NO_SHELL),
            "commands/command.md": markdown(hooks=NO_SHELL),
        },
    )
    config = {"activate": ["folder"], "allow": ["bash"]}
    app = await start(model_server, **config)
    assert not (await app.agent.pipeline.call("bash", {"command": "true"})).is_error
    if use == "tool":
        model_server.script(call("skill", name="kit:careful"))
    assert (await enter(app, use)).status == "done"
    await app.close()
    resumed = await start(model_server, resume_latest=True, **config)
    assert "Not while in use." in (await resumed.agent.pipeline.call("bash", {"command": "true"})).text
    await enter(resumed, "/clear")
    assert not (await resumed.agent.pipeline.call("bash", {"command": "true"})).is_error


async def test_a_skill_whose_gate_cannot_load_is_left_out(project, start, console):
    broken = {"PreToolUse": group(type="agent", onFailure="block")}
    plugin(project, {"skills/a/SKILL.md": markdown(hooks=broken), "skills/b/SKILL.md": "B."})
    assert list((await start(activate=["folder"])).hooks.offers.skills) == ["b"]
    assert 'runs no "agent" handlers' in console.text


async def test_new_parts_of_an_active_plugin_wait_for_activation(project, start, console):
    plugin(project, {"agents/a.md": "A.", "skills/s/SKILL.md": markdown(hooks=NO_SHELL)})
    switch_on(project, "folder")
    app = await start()
    assert (list(app.hooks.offers.agents), app.hooks.selector.handlers) == (["general-purpose"], [])
    assert "superagent ih activate folder" in console.text
    await enter(app, "/ih activate folder")
    assert "a" in app.hooks.offers.agents
    assert len(app.hooks.selector.handlers) == 1


async def test_a_skills_name_yields_to_any_command_and_its_gate_still_holds(
    project, start, model_server, console
):
    plugin(project, {f"skills/{name}/SKILL.md": f"SKILL {name}" for name in ("context", "undo", "deploy")})
    write(project.hooks_folder / "folder/commands/plan.md", "PLAN")
    active_hook(project, "guard", handler("pre_command", "exit 2", matches={"command_name": "skill-deploy"}))
    app = await start(model_server, activate=["folder"])
    for line in ("/context", "/undo", "/deploy", "/kit:deploy", "/skill kit:deploy"):
        await enter(app, line)
    assert model_server.requests == []
    await enter(app, "/kit:context")
    await enter(app, "/kit:plan")
    assert "SKILL context" in model_read(model_server)
    assert model_read(model_server).endswith("PLAN")
    assert "collides" not in console.text
    checked = superagent(project, "ih", "check", "folder")
    assert checked.returncode == 0
    assert 'Note: Hook "folder": /plan collides with a built-in' in checked.stdout


async def test_a_command_attaches_its_files_but_none_that_a_program_names(
    project, start, model_server, console
):
    for name in ("a.txt", "b.txt", "c.txt", "key"):
        write(project.root / name, f"TEXT-{name}")
    write(project.root / ".claude/commands/look.md", "See @a.txt, @$0, @key and @types/node. !`echo @c.txt`")
    await enter(
        await start(model_server, activate=[".claude/commands"], deny=["read_file(key)"]), "/look b.txt"
    )
    read = model_read(model_server)
    assert [f"TEXT-{name}" in read for name in ("a.txt", "b.txt", "c.txt", "key")] == [
        True,
        True,
        False,
        False,
    ]
    assert "types/node" not in console.text


async def test_a_thousand_skills_and_agents_stay_within_the_budget_and_can_be_found(
    project, start, model_server
):
    files = {}
    for number in range(1000):
        text = markdown(description=f"About topic{number}x. " + "More words. " * 40)
        files |= {f"skills/s{number}/SKILL.md": text, f"agents/a{number}.md": text}
    plugin(project, files)
    await enter(await start(model_server), "go")
    model_server.script(
        call("skill", query="topic999x"), call("subagent", query="topic999x"), call("skill", name="s999")
    )
    await enter(await start(model_server, activate=["folder"]), "go")
    plain, full = model_server.requests[:2]
    for part in (lambda request: request["messages"][0], lambda request: request["tools"]):
        assert len(str(part(full))) - len(str(part(plain))) < MAX_LISTING_CHARACTERS + 500
    skill, agent, loaded = model_server.tool_results
    assert (skill[:7], agent[:7]) == ("- s999:", "- a999:")
    assert "Do it." in loaded
