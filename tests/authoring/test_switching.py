import os

import pytest

from superagent.core.project import find_project
from tests.support.files import write, write_hook
from tests.support.program import superagent
from tests.support.session import handler
from tests.support.workbench import PAPERWORK, guard

CALL = ("ih", "call", "echo", '{"text": "hello"}')


def inactive_hook(project, name):
    manifest = {"description": "Keeps secrets out of commits.", "event_hooks": [handler("stop", "true")]}
    return write_hook(project, name, manifest, PAPERWORK)


def test_each_new_inactive_hook_is_announced_once(project):
    inactive_hook(project, "a")
    assert "Inactive hooks: a." in superagent(project, *CALL).stderr
    assert "Inactive hooks" not in superagent(project, *CALL).stderr
    inactive_hook(project, "b")
    assert "Inactive hooks: b." in superagent(project, *CALL).stderr
    assert superagent(project, "ih", "list").stdout.count("inactive") == 2


def test_a_hook_that_was_switched_off_is_not_announced(project):
    guard(project)
    superagent(project, "ih", "deactivate", "sentry")
    assert "Inactive hooks" not in superagent(project, *CALL).stderr


async def test_after_a_notice_the_checklist_still_asks_and_says_what_a_hook_is_for(project, start, console):
    inactive_hook(project, "a")
    superagent(project, *CALL)
    console.answers = ["at a terminal"]
    shown = console.tick_all()
    app = await start(in_repl=True)
    assert [choice.detail for choice in shown] == [
        "Keeps secrets out of commits. (no sandbox: runs with all your rights; runs true; on stop)"
    ]
    assert "a" in app.hooks.active


async def test_the_checklist_marks_a_hook_that_observes_and_leaves_it_so(project, ih, app, console):
    inactive_hook(project, "a")
    inactive_hook(project, "b")
    await ih("activate a --observe")
    console.answers = ["at a terminal"]
    shown = console.tick_all()
    await ih("active")
    assert [(choice.label, choice.checked) for choice in shown] == [("a (only observes)", True), ("b", False)]
    assert set(app.hooks.observing) == {"a"}
    assert "b" in app.hooks.active


async def test_deactivating_a_required_hook_warns(project, ih):
    guard(project)
    guard(project, name="optional")
    write(project.hooks_folder / "hooks.lock", {"version": 2, "hooks": {"sentry": {"required": True}}})
    assert "requires" not in (await ih("deactivate optional")).text
    assert "This project requires sentry" in (await ih("deactivate sentry")).text


def test_a_project_path_that_is_not_utf8_is_refused(tmp_path):
    root = tmp_path / os.fsdecode(b"caf\xe9")
    try:
        root.mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    project = find_project(root)
    inactive_hook(project, "a")
    ran = superagent(project, "ih", "activate", "a")
    assert ran.returncode == 2 and "not valid UTF-8" in ran.stderr and "Activated" not in ran.stdout
