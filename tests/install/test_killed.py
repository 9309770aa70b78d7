"""A command that is killed at any step is undone, or else complete, once the next one has started."""

import itertools
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from superagent.core.errors import ConfigError
from superagent.hooks.loading.install_files import undo_log_path
from superagent.runtime import Runtime
from tests.install.snapshots import snapshot, tracked
from tests.support.files import commit_all, git, write
from tests.support.workbench import guard_files, is_guarded, locked, publish

KILLED_RUN = Path(__file__).with_name("killed_run.py")


def run_killed(project, point, line):
    command = [sys.executable, KILLED_RUN, str(point), "ih", *line.split()]
    done = subprocess.run(command, cwd=project.root, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


@pytest.fixture
def next_command(project, console):
    async def next_command():
        runtime = Runtime(project, console)
        runtime.refresh(user_present=False)
        await runtime.close()
        assert runtime.hooks.problems == [] and not undo_log_path(project).exists()
        return snapshot(project), set(runtime.hooks.active)

    return next_command


@pytest.fixture
def kill_at_every_step(project, next_command):
    """Returns once a run has left a change, which the test then checks to be the whole one."""

    async def kill_at_every_step(line):
        before = await next_command()
        undone = 0
        for point in itertools.count(1):
            was_killed = run_killed(project, point, line)
            undone += undo_log_path(project).exists()
            if await next_command() != before or not was_killed:
                break
        assert undone >= 4

    return kill_at_every_step


@pytest.fixture
def source(tmp_path):
    publish(tmp_path / "sentry", guard_files())
    return tmp_path / "sentry"


@pytest.mark.parametrize("in_project", [True, False])
async def test_share(project, ih, source, kill_at_every_step, in_project):
    folder = project.hooks_folder / "sentry"
    git(project.root, "clone", "-q", source, folder)
    write(folder / ".git/info/exclude", "token\n")
    token = write(folder / "token", "Mine.")
    await ih("activate sentry --pin")
    commit_all(project.root)
    await kill_at_every_step("share sentry --required" + " --in-project" * in_project)

    assert locked(project)["sentry"]["required"] and token.exists() and await is_guarded(ih)
    if in_project:
        [history] = project.state_folder.glob("history/*")
        assert git(history, "rev-parse", "HEAD") == git(source, "rev-parse", "HEAD")
        assert {"hooks.lock", "sentry/guard.sh", "sentry/.gitignore"} <= set(tracked(project))
    else:
        assert tracked(project) == [".gitignore", "hooks.lock"]
    assert await ih("sync") == (0, "Up to date: 1 hook.")


async def test_add_and_remove(project, ih, source, kill_at_every_step, next_command):
    await kill_at_every_step("add ../sentry --yes --required")
    assert await is_guarded(ih) and await ih("sync") == (0, "Up to date: 1 hook.")
    await kill_at_every_step("remove sentry")
    assert (await next_command())[1] == set() and locked(project) == {}
    assert [path.name for path in project.hooks_folder.iterdir()] == ["hooks.lock"]


async def test_update(project, ih, source, kill_at_every_step):
    await ih("add ../sentry --yes --required")
    mine = write(project.hooks_folder / "sentry/tests/mine.json", {})
    commit = publish(source, {"new.txt": ""})
    await kill_at_every_step("update sentry --yes")
    assert locked(project)["sentry"]["commit"] == commit and mine.exists()
    assert await ih("sync") == (0, "Up to date: 1 hook.") and await is_guarded(ih)
    assert list(project.hooks_folder.glob(".installing-*")) == []


async def test_work_in_a_half_installed_version_is_kept(project, ih, source, next_command):
    await ih("add ../sentry --yes")
    publish(source, {"new.txt": ""})
    folder = project.hooks_folder / "sentry"
    for point in itertools.count(1):
        assert run_killed(project, point, "update sentry --yes")
        if (folder / "new.txt").exists():
            break
        await next_command()
    write(folder / "notes.txt", "Mine.")
    await next_command()
    assert not (folder / "new.txt").exists()
    assert [path.read_text() for path in project.state_folder.glob("interrupted-*/**/notes.txt")] == ["Mine."]


async def test_sync(project, ih, source, kill_at_every_step):
    entry = {"source": "../sentry", "commit": publish(source, {})}
    write(project.hooks_folder / "hooks.lock", {"version": 1, "hooks": {"sentry": entry}})
    await kill_at_every_step("sync --yes")
    assert await ih("sync") == (0, "Up to date: 1 hook.") and await is_guarded(ih)


async def test_nothing_runs_while_the_undo_fails(project, start):
    write(undo_log_path(project), "{")
    with pytest.raises(ConfigError, match="was interrupted, and cannot be undone"):
        await start()
