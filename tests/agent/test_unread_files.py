"""The model replaces only what it has read, and its own hooks do not get in its way."""

import pytest

from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, switch_on

READ = call("read_file", file_path="f")
WRITE = call("file_write", file_path="f", content="new\n")
UNREAD = "you have not read it"


def edit(old, new):
    return call("file_edit", file_path="f", old_string=old, new_string=new)


@pytest.fixture
def path(project):
    return write(project.root / "f", "one\ntwo\n")


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "bypass"])
async def test_an_unread_file_is_kept(path, start, model_server, mode):
    model_server.script(WRITE, WRITE)
    await enter(await start(model_server, permission_mode=mode), "go")
    assert [UNREAD in result for result in model_server.tool_results[-2:]] == [True, True]
    assert path.read_text() == "one\ntwo\n"


@pytest.mark.parametrize("first", [edit("one", "1"), call("read_file", file_path="f", offset=9)])
async def test_an_edit_or_a_failed_read_is_no_reading(path, start, model_server, first):
    model_server.script(first, WRITE)
    await enter(await start(model_server, permission_mode="acceptEdits"), "go")
    assert UNREAD in model_server.tool_results[-1]


async def test_a_preview_is_no_reading(path, start, model_server):
    model_server.script(edit("one", "1"), WRITE)
    await enter(await start(model_server), "go")
    assert UNREAD in model_server.tool_results[-1]


async def test_the_user_s_reading_is_not_the_model_s(path, start, model_server):
    model_server.script(WRITE)
    app = await start(model_server, permission_mode="acceptEdits")
    await enter(app, """/ih call read_file '{"file_path": "f"}'""")
    await enter(app, "go")
    assert UNREAD in model_server.tool_results[-1]


async def test_the_user_may_replace_an_unread_file(path, start):
    app = await start(permission_mode="acceptEdits")
    await enter(app, """/ih call file_write '{"file_path": "f", "content": "new"}'""")
    assert path.read_text() == "new"


@pytest.mark.parametrize(
    ("content", "steps"),
    [
        ("old", [READ]),
        ("old", [READ, edit("old", "x")]),
        ("", []),
        (None, [call("file_write", file_path="f", content="x")]),
    ],
    ids=["read", "read and edited", "empty", "created"],
)
async def test_a_known_file_may_be_replaced(project, start, model_server, content, steps):
    if content is not None:
        write(project.root / "f", content)
    model_server.script(*steps, WRITE)
    await enter(await start(model_server, permission_mode="acceptEdits"), "go")
    assert (project.root / "f").read_text() == "new\n"


async def test_a_reading_outlives_a_resume(path, start, model_server):
    model_server.script(READ, "Read.", WRITE)
    await enter(await start(model_server), "read")
    await enter(await start(model_server, permission_mode="acceptEdits", resume_latest=True), "write")
    assert path.read_text() == "new\n"


async def test_a_reading_does_not_outlive_a_compaction(path, start, model_server):
    model_server.script(READ, "Read.", "A summary.", WRITE)
    app = await start(model_server, permission_mode="acceptEdits")
    for line in ("read", "/compact", "write"):
        await enter(app, line)
    assert UNREAD in model_server.tool_results[-1]


@pytest.fixture
def formatter(project):
    active_hook(
        project,
        "tidy",
        handler("post_tool", f"echo tidied >> {project.root}/f", matches={"tool_name": "file_edit"}),
    )


async def test_edits_go_on_after_their_own_hook_but_a_whole_write_does_not(
    path, formatter, start, model_server
):
    model_server.script(READ, edit("one", "1"), edit("two", "2"), WRITE)
    await enter(await start(model_server, permission_mode="acceptEdits"), "go")
    assert path.read_text() == "1\n2\ntidied\ntidied\n"
    assert UNREAD in model_server.tool_results[-1]


async def test_a_change_after_the_hook_is_still_noticed(path, formatter, start, model_server):
    def user_saves(_):
        write(path, "the user's\ntwo\n")
        return edit("two", "2")

    model_server.script(READ, edit("one", "1"), user_saves)
    await enter(await start(model_server, permission_mode="acceptEdits"), "go")
    assert "has changed since" in model_server.tool_results[-1]


async def test_a_sub_agent_needs_a_reading_of_its_own(project, path, start, model_server):
    write(project.root / ".agent/agents/helper.md", "You help.")
    switch_on(project, ".agent/agents")
    model_server.script(READ, call("subagent", name="helper", prompt="Write it."), WRITE, "Done.")
    await enter(await start(model_server, permission_mode="acceptEdits"), "go")
    assert UNREAD in model_server.requests[3]["messages"][-1]["content"]
    assert path.read_text() == "one\ntwo\n"
