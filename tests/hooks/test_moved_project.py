import shutil

import pytest

from superagent.core.project import find_project
from superagent.settings import Settings
from tests.support.files import write
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler


@pytest.fixture
def guarded(project):
    active_hook(project, "sentry", handler("pre_tool", "true"))
    with Settings.of(project).editing_section() as section:
        section["projects"] = {str(project.root): {"deny": ["bash(rm *)"], "allow": ["bash"]}}


def move(project, target):
    target.parent.mkdir(exist_ok=True)
    return find_project(project.root.rename(target))


@pytest.mark.parametrize("words", [["/context"], ["ih", "call", "system_date", "{}"], ["mcp"]])
def test_a_rename_is_reported(project, guarded, tmp_path, words):
    stderr = superagent(move(project, tmp_path / "renamed"), *words).stderr
    assert f"moved from {project.root}" in stderr and "bash(rm *)" in stderr
    assert "Inactive hooks: sentry" in stderr


@pytest.mark.parametrize(
    ("answer", "rules", "hooks"),
    [("no", [], []), ("rules", ["bash(rm *)"], []), ("all", ["bash(rm *)"], ["sentry"])],
)
async def test_only_what_was_agreed_is_carried_over(
    project, guarded, start, console, tmp_path, answer, rules, hooks
):
    await start()
    moved = move(project, tmp_path / "elsewhere/renamed")
    console.answers = [answer, []]
    await start(project=moved)
    app = await start(project=moved)
    assert [str(rule) for rule in app.runtime.permissions.deny] == rules
    assert not app.runtime.permissions.allow
    assert list(app.hooks.active) == hooks
    assert console.text.count("moved from") == 1


async def test_a_pin_moves_with_its_hook(project, guarded, start, console, tmp_path):
    (await start()).hooks.activate(["sentry"], pin=True)
    moved = move(project, tmp_path / "renamed")
    write(moved.hooks_folder / "sentry/hook.json", {"description": "Another"})
    console.answers = ["all"]
    assert not (await start(project=moved, in_repl=True)).hooks.active
    assert "is pinned" in console.text


async def test_a_copy_is_no_move(project, guarded, start, console, tmp_path):
    await start()
    copy = find_project(shutil.copytree(project.root, tmp_path / "copy"))
    await start(project=copy)
    shutil.rmtree(project.root)
    assert not (await start(project=copy)).hooks.active
    assert "moved from" not in console.text


async def test_an_id_resumes_from_anywhere(project, start, model_server, tmp_path):
    model_server.script("First answer.", "Second answer.")
    first = await start(model_server)
    await enter(first, "Remember this.")
    conversation = first.agent.conversation
    conversation.close()
    moved = move(project, tmp_path / "renamed")
    second = await start(model_server, project=moved, resume=conversation.id)
    await enter(second, "Go on.")
    assert second.agent.conversation.id == conversation.id
    assert "First answer." in str(model_server.requests[-1])
