"""Mixes turns, the user's own edits, undo, redo and kills, and compares the files with a simple model."""

import itertools
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from superagent.agent.checkpoints import history as module
from superagent.agent.checkpoints import restoring, versions
from superagent.agent.checkpoints.history import History
from superagent.core.project import find_project
from superagent.permissions.modes import Mode
from superagent.permissions.policy import Permissions
from superagent.settings import Settings
from tests.support.files import commit_all, git, write

NAMES = ["a", "b", "d/c", "d/e/f", "tracked.log", "ignored.log"]
# A path, and whether it is written (or else deleted).
EDITS = st.lists(st.tuples(st.sampled_from(NAMES), st.booleans()), min_size=1, max_size=3)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_at_call(module, name, number):
    function, calls = getattr(module, name), itertools.count()
    setattr(module, name, lambda *args: die() if next(calls) == number else function(*args))


class Undo(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        folder = Path(tempfile.mkdtemp(dir=template.parent)) / "project"
        shutil.copytree(template, folder)
        self.project = find_project(folder)
        self.history = self.open()
        self.git_files = self.read_git_files()
        self.expected = self.read_files()
        self.stacks = {"undo": [], "redo": []}  # Of {path: (from, to)}.
        self.numbers = itertools.count()

    def open(self):
        permissions = Permissions(self.project, Settings.of(self.project), Mode.DEFAULT, [], [])
        return History(self.project, permissions)

    def teardown(self):
        self.history.close()

    def read_files(self):
        paths = {name: self.project.root / name for name in NAMES}
        return {name: path.read_text() if path.exists() else None for name, path in paths.items()}

    def read_git_files(self):
        files = [path for path in (self.project.root / ".git").rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in files}

    def edit(self, edits, author, history=None):
        for name, is_written in edits:
            path = self.project.root / name
            if history and name == "ignored.log":  # Only a file tool's change to it is covered.
                history.before_edit(path)
            if is_written:
                write(path, f"{author} {next(self.numbers):04}")  # One size, so only the times tell.
            else:
                path.unlink(missing_ok=True)

    def in_a_killed_process(self, work):
        self.history.close()  # A connection must not cross a fork.
        pid = os.fork()
        if pid == 0:
            try:
                work(self.open())
                die()
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
        self.numbers = itertools.count(next(self.numbers) + 10)

    def note_turn(self):
        now = self.read_files()
        changes = {name: (now[name], old) for name, old in self.expected.items() if now[name] != old}
        self.expected = now
        return changes

    def push(self, changes):
        if changes:
            self.stacks["undo"].append(changes)

    @rule(edits=EDITS)
    def user_edits(self, edits):
        self.edit(edits, "human")
        self.expected = self.read_files()

    @rule()
    def time_passes(self):
        time.sleep(0.025)  # Stamps settle, so later scans rely on them.
        self.history.prepare()

    @rule(edits=EDITS)
    def turn(self, edits):
        self.history.begin_turn("c", "title")
        self.edit(edits, "model", self.history)
        self.history.end_turn()
        self.push(self.note_turn())

    @rule(edits=EDITS, at_file=st.none() | st.integers(0, 1), then_edited=st.none() | st.sampled_from(NAMES))
    def killed_turn(self, edits, at_file, then_edited):
        def work(history):
            history.begin_turn("c", "title")
            self.edit(edits, "model", history)
            history.turn.mark_alive()
            if at_file is not None:
                die_at_call(versions, "read_version", at_file)
                history.end_turn()

        self.in_a_killed_process(work)
        changes = self.note_turn()
        if then_edited in changes:
            time.sleep(0.02)  # A tick of the file system's clock.
            self.user_edits([(then_edited, True)])
            changes[then_edited] = ("unknown", "unknown")  # What the turn left there was never seen.
        self.history.prepare()
        self.push(changes)

    @rule(command=st.sampled_from(["undo", "undo", "redo"]), killed_at=st.none() | st.integers(0, 2))
    def restore(self, command, killed_at):
        if killed_at is not None:

            def work(history):
                die_at_call(restoring, "_apply", killed_at)
                # At the latest, it dies with all files written and the store not yet told.
                module.restore = lambda *args: (restoring.restore(*args), die())
                getattr(history, command)("c")

            self.in_a_killed_process(work)
        result = getattr(self.history, command)("c")
        if not self.stacks[command]:
            assert result is None or not result.applied
            return
        changes = self.stacks[command].pop()
        for name, (source, target) in changes.items():
            if self.expected[name] == source:
                self.expected[name] = target
            elif self.expected[name] != target:
                assert name in result.left_alone
        opposite = "redo" if command == "undo" else "undo"
        self.stacks[opposite].append({name: (target, source) for name, (source, target) in changes.items()})

    @invariant()
    def files_are_as_expected(self):
        assert self.read_files() == self.expected

    @invariant()
    def the_repository_is_untouched(self):
        assert self.read_git_files() == self.git_files


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_nothing_that_the_user_wrote_is_lost(project):
    for name in ("a", "d/c", "d/e/keep", "tracked.log"):
        write(project.root / name, "human ----")
    commit_all(project.root)
    write(project.root / ".gitignore", "*.log\n")
    git(project.root, "add", ".gitignore")
    shutil.rmtree(project.root / ".git/hooks", ignore_errors=True)
    run_state_machine_as_test(
        lambda: Undo(project.root), settings=settings(max_examples=12, stateful_step_count=20)
    )
