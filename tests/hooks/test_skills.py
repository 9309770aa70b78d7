import pytest

from superagent.hooks.skills import read_skills
from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import active_hook, enter

FILES = {
    "skills/ship/SKILL.md": "---\ndescription: Use for: releases\nargument-hint: [a] [b]\n---\nTAG FIRST",
    ".agents/skills/quiet/SKILL.md": "---\ndisable-model-invocation: true\n---\nHUSH $ARGUMENTS!",
}


async def test_the_model_sees_descriptions_and_loads_a_body(project, start, model_server, home):
    active_hook(project, "h", files=FILES)
    write(home / ".agents/skills/own/SKILL.md", "Mine.")
    notes = write(home / ".agents/skills/own/notes.md", "BESIDE")
    write(project.root / ".claude/skills/cloned/SKILL.md", "Not activated.")
    model_server.script(
        [call("skill", name="ship"), call("skill", name="quiet"), call("read_file", file_path=str(notes))]
    )
    await enter(await start(model_server), "go")
    system = model_server.requests[0]["messages"][0]["content"]
    assert system.endswith("- ship: Use for: releases\n- own: Mine.")
    loaded, hidden, beside = model_server.tool_results
    assert "TAG FIRST" in loaded and "no skill" in hidden and "BESIDE" in beside


@pytest.mark.parametrize("line", ["/skill quiet now", "/skill-quiet now"])
async def test_a_user_only_skill_runs_by_command_but_not_from_a_schedule(project, start, model_server, line):
    active_hook(project, "h", files=FILES)
    app = await start(model_server)
    assert (await enter(app, line, "schedule")).status == "blocked"
    await enter(app, line)
    (request,) = model_server.requests
    assert request["messages"][-1]["content"].endswith("HUSH now!")


async def test_a_new_or_changed_skill_applies_at_the_next_input(project, start):
    folder = active_hook(project, "h", files=FILES)
    app = await start()
    write(folder / "skills/fresh/SKILL.md", "Brand new.")
    write(folder / "skills/ship/SKILL.md", "Reworded.")
    listing = (await enter(app, "/skills")).text
    assert "Brand new." in listing and "Reworded." in listing


def test_the_hooks_of_a_skill_are_not_dropped_in_silence(tmp_path):
    write(tmp_path / "guarded/SKILL.md", "---\nhooks:\n  PreToolUse: []\n---\nBody")
    write(tmp_path / "lower/skill.md", "Body")
    write(tmp_path / "other/notes.md", "No skill.")
    shelf = read_skills(tmp_path)
    assert [skill.name for skill in shelf.skills] == ["guarded", "lower"]
    assert [skill.has_hooks for skill in shelf.skills] == [True, False]
