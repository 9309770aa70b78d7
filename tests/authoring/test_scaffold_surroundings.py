"""`ih init` in odd folders, under odd git settings, and when it is killed."""

import signal
import subprocess
import sys

import pytest

from superagent.core.project import find_project
from tests.support.files import git, write
from tests.support.program import superagent

KILLED_IN = """
import os, signal, sys
from superagent.authoring import scaffold
from superagent.cli import main

setattr(scaffold, sys.argv[1], lambda *args, **options: os.kill(os.getpid(), signal.SIGKILL))
sys.argv[1:] = ["ih", "init", "mine", "--lang", "sh"]
main()
"""


def assert_init_works(project):
    run = superagent(project, "ih", "init", "mine", "--lang", "sh")
    assert run.returncode == 0, run.stderr
    assert superagent(project, "/mine Ada").stdout == "Hello, Ada!\n"
    assert git(project.hooks_folder / "mine", "log", "--format=%s") == "Scaffold the hook\n"
    assert [path.name for path in project.hooks_folder.iterdir()] == ["mine"]


@pytest.mark.parametrize("step", ["write_template", "create_repository", "_prepare_to_run", "activate"])
def test_a_killed_run_can_be_repeated(project, step):
    killed = subprocess.run([sys.executable, "-c", KILLED_IN, step], cwd=project.root)
    assert killed.returncode == -signal.SIGKILL
    assert_init_works(project)
    assert "exists already" in superagent(project, "ih", "init", "mine").stderr


@pytest.mark.parametrize(
    "config",
    [
        "[index]\nversion = 4",
        "[init]\ndefaultRefFormat = reftable",
        "[feature]\nmanyFiles = true",
        "[core]\nautocrlf = true\nsafecrlf = true",
    ],
)
def test_the_users_git_settings_do_not_stop_it(project, home, config):
    write(home / ".gitconfig", config + "\n")
    assert_init_works(project)


@pytest.mark.parametrize("name", ["a$HOME", "~x", "%HOME% é 'q'"])
def test_the_projects_path_stays_literal(tmp_path, name):
    (tmp_path / name).mkdir()
    assert_init_works(find_project(tmp_path / name))
