import json
import shutil

import pytest

from superagent.hooks import changed_files
from superagent.hooks.changed_files import changed_since, take_snapshot
from tests.support.files import commit_all, git, write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, recorded, says
from tests.support.workbench import app, ih

__all__ = ["app", "ih"]


@pytest.fixture
def seen(project, tmp_path):
    """The payloads that a handler of every tool call and of `stop` was given."""
    path = tmp_path / "seen.jsonl"
    active_hook(project, "spy", *(handler(event, f"cat >> {path}") for event in ("pre_tool", "stop")))
    return lambda: recorded(path)


async def test_a_path_is_the_same_however_it_is_written(ih, project, seen):
    (project.root / "migrations").mkdir()
    (project.root / "db").symlink_to("migrations")
    (project.root / "out").symlink_to("..")
    real = f"{project.root}/migrations/a.py"
    cases = [
        ("file_edit", {"file_path": "./migrations/a.py"}, real, "migrations/a.py"),
        ("file_write", {"file_path": real}, real, "migrations/a.py"),
        ("read_file", {"file_path": "db/../db/a.py"}, real, "migrations/a.py"),
        ("read_file", {"file_path": "out/x"}, f"{project.root.parent}/x", None),
        ("read_file", {"file_path": f"{project.root}2/x"}, f"{project.root}2/x", None),
        ("grep", {}, str(project.root), "."),
        ("read_file", {"file_path": 5}, None, None),
    ]
    for tool, args, path, relative in cases:
        await ih(f"dev spy {json.dumps({'toolName': tool, 'args': args, 'relativePath': 'stale'})}")
        assert (seen()[-1]["path"], seen()[-1]["relativePath"]) == (path, relative)


async def test_commands_follow_a_rewrite_and_a_replay(ih, project, seen):
    rewrite = says({"args": {"command": "env A=1 sh -c 'echo \"a b\"' | cat"}})
    active_hook(project, "rewriter", handler("pre_tool", rewrite, rewrites=True))
    await ih('call bash {"command": "ls"}')
    await ih("replay spy")
    assert [payload["commands"] for payload in seen()] == [[["echo", "a b"], ["cat"]]] * 2
    await ih('dev spy {"args": {"command": "echo \'open"}}')
    assert seen()[-1]["commands"] is None


async def test_a_case_cannot_give_a_derived_field_in_place_of_args(ih, project, seen):
    case = {"event": "pre_tool", "payload": {"relativePath": "a"}, "expect": {"decision": "none"}}
    write(project.hooks_folder / "spy/tests/a.json", case)
    assert 'it is worked out from "args"' in (await ih("test spy")).text


@pytest.mark.parametrize("in_git", [True, False])
async def test_changed_files_are_those_of_this_turn(start, model_server, project, seen, in_git):
    for name in ("kept", "edited", "gone"):
        write(project.root / name, "old")
    write(project.root / ".gitignore", "build/\n.env\n")
    if in_git:
        commit_all(project.root)
    else:
        shutil.rmtree(project.root / ".git")
    write(project.root / "kept", "changed before the turn")
    model_server.script(
        call("bash", command="echo new > edited; rm gone; echo A=1 > .env; touch 'é é'; git add -A"),
        call("file_write", file_path="build/out", content="x"),
        "Done.",
        call("read_file", file_path="kept"),
        "Nothing more.",
    )
    app = await start(model_server, permission_mode="bypass")
    await enter(app, "go")
    await enter(app, "look")
    changed = [payload["changedFiles"] for payload in seen() if payload["event"] == "stop"]
    assert changed == [[".env", "build/out", "edited", "gone", "é é"], []]


def test_a_nested_repository_and_an_ignored_project_are_looked_into(project):
    shutil.rmtree(project.root / ".git")
    git(project.root.parent, "init", "-q")
    write(project.root / "inner/a", "old")
    git(project.root / "inner", "init", "-q")
    for ignored in ("", "*"):
        write(project.root.parent / ".gitignore", ignored)
        before = take_snapshot(project)
        write(project.root / "inner/a", f"new{ignored}!")
        assert changed_since(before, project) == ["inner/a"]


def test_what_cannot_be_known_is_null(project, monkeypatch):
    shutil.rmtree(project.root / ".git")
    write(project.root / "a", "")
    before = take_snapshot(project)
    write(project.root / ".git", "gitdir: nowhere")
    assert changed_since(before, project) is None
    (project.root / ".git").unlink()
    monkeypatch.setattr(changed_files, "MAX_FILES", 1)
    write(project.root / "b", "")
    assert changed_since(before, project) is None


async def test_no_snapshot_is_taken_for_a_handler_that_cannot_match(
    start, model_server, project, monkeypatch
):
    active_hook(project, "spy", handler("stop", "true", matches={"project_has": "Cargo.toml"}))
    taken = []
    monkeypatch.setattr(changed_files, "take_snapshot", taken.append)
    model_server.script("Done.", "Done.")
    app = await start(model_server)
    await enter(app, "go")
    assert taken == []
    write(project.root / "Cargo.toml", "")
    await enter(app, "go")
    assert len(taken) == 1
