"""`/undo`, `/redo` and `/diff`, through whole turns with real tools and hooks."""

import asyncio
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from superagent.agent.checkpoints import history, scanner, versions
from superagent.agent.checkpoints.history import History
from superagent.agent.checkpoints.store import FILE_NAME
from tests.support.files import commit_all, git, until, write
from tests.support.model_server import call, stall
from tests.support.session import active_hook, enter, handler, says, switch_on

FIXTURE = Path(__file__).parents[1] / "fixtures/checkpoints/v1.sql"


@pytest.fixture
async def app(start, model_server):
    return await start(model_server, permission_mode="bypass")


@pytest.fixture
def turn(model_server):
    async def run(app, *steps, prompt="work"):
        calls = [call("bash", command=step) if isinstance(step, str) else step for step in steps]
        model_server.script(*calls, "Done.")
        assert (await enter(app, prompt)).status == "done"

    return run


def tree(project):
    """Each path's mode and content."""
    found = {}
    for path in project.root.rglob("*"):
        if ".git" not in path.parts:
            content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            found[str(path.relative_to(project.root))] = (path.lstat().st_mode, content)
    return found


def database(project):
    return project.state_folder / "checkpoints" / FILE_NAME


def rows(project, query):
    with closing(sqlite3.connect(database(project))) as connection, connection:
        return connection.execute(query).fetchall()


@pytest.mark.parametrize("in_repository", [True, False])
async def test_undo_and_redo_cover_all_that_shell_commands_and_hooks_do(project, app, turn, in_repository):
    for name in (
        "edited",
        "old/deep/a",
        "becomes-folder",
        "becomes-file/a",
        "script",
        "nested/a",
        "é \udce9\n",
    ):
        write(project.root / name, b"one\r\n\0\xff")
    write(project.root / "private", "key").chmod(0o600)
    (project.root / "link").symlink_to("edited")
    git(project.root / "nested", "init", "-q")
    active_hook(project, "h", handler("stop", f"echo hook > {project.root}/by-hook"))
    if not in_repository:
        shutil.rmtree(project.root / ".git")
    before = tree(project)
    await turn(
        app,
        "echo two > edited; mv old new; rm -r private becomes-* é*; chmod +x script; ln -sf script link",
        "mkdir becomes-folder; echo b > becomes-folder/b; echo c > becomes-file; echo d > nested/a",
        call("file_write", file_path="made/by/tool", content="text"),
    )
    after = tree(project)
    assert "by-hook" in after
    assert "  removed     by-hook\n" in (await enter(app, "/undo")).text
    assert tree(project) == before
    await enter(app, "/redo")
    assert tree(project) == after


async def test_undo_goes_back_turn_by_turn_and_tells_the_model(project, start, app, turn, model_server):
    await turn(app, "echo 1 > a", prompt="first")
    await turn(app, "echo 2 > a", prompt="second")
    await turn(app, "true", prompt="changes nothing")
    assert "-1\n+2" in (await enter(app, "/diff")).text
    assert (await enter(app, "/undo")).text == 'Undid "second"\n  restored    a'
    await app.close()
    resumed = await start(model_server, resume_latest=True)
    await turn(resumed, prompt="and now?")
    assert 'Undid "second"' in str(model_server.requests[-1]["messages"])
    assert (await enter(resumed, "/undo")).text == 'Undid "first"\n  removed     a'
    assert "nothing to undo" in (await enter(resumed, "/undo")).text


async def test_what_the_user_changed_afterwards_is_left_alone_and_named(project, app, turn):
    await turn(app, "mkdir d; echo 1 | tee a b d/c")
    write(project.root / "a", "mine")
    write(project.root / "d/mine", "mine")
    assert "  left alone  a (changed since)" in (await enter(app, "/undo")).text
    assert sorted(tree(project)) == ["a", "d", "d/mine"]
    assert (project.root / "a").read_text() == "mine"


async def test_what_the_user_changes_while_a_question_waits_is_theirs(
    project, start, turn, model_server, console
):
    app = await start(model_server)
    choose = console.choose

    async def edit_then_approve(question, choices, detail=None):
        if "second" in detail.text:
            for name in ("a", "b", "mine"):
                write(project.root / name, "mine\n")
        console.answers = [choices[0].value]
        return await choose(question, choices, detail)

    console.answers, console.choose = [], edit_then_approve
    await turn(app, "echo first | tee a b c", "echo second >> b")
    assert (project.root / "b").read_text() == "mine\nsecond\n"
    assert "left alone  a" in (await enter(app, "/undo")).text
    assert {name: content for name, (_, content) in tree(project).items()} == dict.fromkeys(
        ("a", "b", "mine"), b"mine\n"
    )


async def test_ignored_files_are_covered_when_tracked_or_edited_by_a_tool(project, app, turn, tmp_path):
    write(project.root / ".gitignore", "*.log\ndist\n")
    for name in ("dist/tracked", "dist/other", "edited.log", "gone.log"):
        write(project.root / name, "old")
    outside = write(tmp_path / "outside", "old")
    git(project.root, "add", "-f", "dist/tracked")
    edits = [
        call("file_edit", file_path=name, old_string="old", new_string="new")
        for name in ("edited.log", str(outside))
    ]
    await turn(
        app,
        "echo new | tee dist/* made.log; rm gone.log",
        *edits,
        call("file_write", file_path="new.log", content="x"),
    )
    assert "  not covered gone.log (ignored)" in (await enter(app, "/undo")).text
    contents = {name: content for name, (_, content) in tree(project).items() if "." in name or "/" in name}
    del contents[".gitignore"]
    assert contents == {
        "dist/tracked": b"old",
        "edited.log": b"old",
        "dist/other": b"new\n",
        "made.log": b"new\n",
    }
    assert outside.read_text() == "old"


async def test_a_changed_gitignore_makes_no_file_count_as_created_or_deleted(project, app, turn):
    write(project.root / ".gitignore", ".env\nvendor\n")
    for name in (".env", "vendor/lib/a", "src/a"):
        write(project.root / name, "mine")
    before = tree(project)
    await turn(app, "echo src > .gitignore; echo changed > src/a")
    await enter(app, "/undo")
    assert tree(project) == before


async def test_denied_and_large_files_are_not_stored_and_are_named(
    project, start, turn, model_server, monkeypatch
):
    monkeypatch.setattr(versions, "MAX_FILE_BYTES", 10)
    write(project.root / "key", "secret")
    write(project.root / "large", "x" * 11)
    app = await start(model_server, permission_mode="bypass", deny=["read_file(key)"])
    await turn(app, "echo more | tee -a k* large", call("grep", pattern="secret"))
    assert "permission rules" in model_server.tool_results[-1]
    assert rows(project, "SELECT * FROM contents") == []
    assert "secret" not in (await enter(app, "/diff")).text
    assert (await enter(app, "/undo")).text.splitlines()[1:] == [
        "  not covered key (under a deny rule)",
        "  not covered large (too large)",
    ]
    assert (project.root / "key").read_text() == "secretmore\n"


@pytest.mark.parametrize(("cap", "value"), [("MAX_FILES", 2), ("MAX_TOTAL_BYTES", 4)])
async def test_past_the_cap_the_user_is_told_and_nothing_is_removed(
    project, app, turn, console, monkeypatch, cap, value
):
    monkeypatch.setattr(scanner, cap, value)
    write(project.root / "a", "old")
    write(project.root / "z/b", "old")
    await turn(app, "printf new | tee a z/b")
    assert "past the cap" in console.text
    await enter(app, "/undo")
    assert [(project.root / name).read_text() for name in ("a", "z/b")] == ["old", "new"]


async def test_a_read_only_turn_only_prepares(project, app, model_server):
    write(project.root / "a", "text")
    model_server.script(call("read_file", file_path="a"), stall())
    running = asyncio.create_task(enter(app, "look"))
    await until(database(project).exists)
    await app.agent.checkpoints.run(lambda history: None)
    assert len(rows(project, "SELECT * FROM contents")) == 1
    running.cancel()
    await asyncio.wait([running])
    assert rows(project, "SELECT * FROM checkpoints") == []


async def test_an_interrupted_turn_and_its_sub_agent_can_be_undone(project, app, model_server):
    write(project.root / ".agent/agents/helper.md", "Help.")
    switch_on(project, ".agent/agents")
    model_server.script(
        call("subagent", name="helper", prompt="go"), call("bash", command="touch a; sleep 60")
    )
    running = asyncio.create_task(enter(app, "work"))
    await until((project.root / "a").exists)
    running.cancel()
    await asyncio.wait([running])
    assert "removed     a" in (await enter(app, "/undo")).text


async def test_undo_never_writes_through_a_symlink_that_replaced_a_folder(project, app, turn, tmp_path):
    write(project.root / "d/a", "old")
    await turn(app, "rm d/a")
    (project.root / "d").rmdir()
    (tmp_path / "elsewhere").mkdir()
    (project.root / "d").symlink_to(tmp_path / "elsewhere")
    assert "left alone  d/a" in (await enter(app, "/undo")).text
    assert os.listdir(tmp_path / "elsewhere") == []


async def test_redo_does_not_pass_the_models_change_to_a_hook_as_the_users(project, app, turn, model_server):
    gate = handler("pre_tool", "sh gate.sh", matches={"tool_name": "echo"})
    folder = active_hook(project, "guard", gate, files={"gate.sh": says({"decision": "deny"})})
    await turn(app, f"echo true > {folder}/gate.sh")
    await enter(app, "/undo")
    await enter(app, "/redo")
    assert (folder / "gate.sh").read_text() == "true\n"
    model_server.script(call("echo", text="got through"))
    await enter(app, "again")
    assert "got through" not in model_server.tool_results


async def test_a_hooks_command_keeps_its_name(project, app):
    active_hook(project, "h", slash_commands=[{"name": "diff", "description": "D", "command": "echo mine"}])
    assert (await enter(app, "/diff")).text.strip() == "mine"


@pytest.mark.parametrize("problem", ["not a database", "Upgrade Superagent"])
async def test_a_store_that_cannot_be_used_is_reported_and_the_turn_goes_on(
    project, app, turn, console, problem
):
    write(database(project), "")
    if problem == "not a database":
        write(database(project), "damaged " * 100)
    else:
        rows(project, "PRAGMA user_version = 2")
    stored = database(project).read_bytes()
    await turn(app, "touch a")
    assert (project.root / "a").exists()
    assert "/undo may not cover this turn" in console.text
    assert problem in (await enter(app, "/undo")).text
    assert database(project).read_bytes() == stored


async def test_old_turns_and_their_content_are_dropped(project, app, turn, monkeypatch):
    monkeypatch.setattr(history, "KEPT_TURNS", 1)
    monkeypatch.setattr(history, "CLEAN_AFTER_BYTES", -(2**30))
    commit_all(write(project.root / "a", "0").parent)
    for number in (1, 2, 3):
        await turn(app, f"printf {number} > a")
    assert len(rows(project, "SELECT * FROM contents")) == 2
    await enter(app, "/undo")
    assert (project.root / "a").read_text() == "2"
    assert "nothing to undo" in (await enter(app, "/undo")).text


async def test_the_first_format_opens(project, app):
    with closing(sqlite3.connect(write(database(project), ""))) as connection:
        connection.executescript(FIXTURE.read_text())
    write(project.root / "notes.txt", "new\n").chmod(0o644)
    with closing(History(project, app.runtime.permissions)) as stored:
        assert stored.undo("0123456789ab").title == "rewrite the notes"
    assert (project.root / "notes.txt").read_text() == "old\n"
