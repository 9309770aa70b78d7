import shutil

import pytest

from superagent.core.errors import ConfigError
from superagent.core.project import find_project, main_checkout
from tests.support.files import commit_all, git, write


@pytest.fixture
def root_from(monkeypatch):
    def find(folder):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PWD", str(folder))
        return find_project().root

    return find


def test_the_project_is_found_from_a_folder_below_it(project, root_from):
    assert root_from(project.root / "a/b") == project.root
    assert find_project().start == project.root / "a/b"


def test_a_hooks_folder_marks_a_project_without_git(tmp_path, root_from):
    (tmp_path / "plain/internal-hooks").mkdir(parents=True)
    assert root_from(tmp_path / "plain/src") == tmp_path / "plain"
    assert root_from(tmp_path / "unmarked") == tmp_path / "unmarked"


@pytest.mark.parametrize("linked", [False, True])
def test_a_hooks_own_repository_is_not_the_project(project, root_from, tmp_path, linked):
    hook = project.hooks_folder / "mine"
    project.hooks_folder.mkdir()
    git(tmp_path, "init", "-q", "elsewhere" if linked else str(hook))
    if linked:
        hook.symlink_to(tmp_path / "elsewhere")
    assert root_from(hook / "src") == project.root


def test_a_submodule_is_not_the_project(project, root_from, tmp_path):
    git(tmp_path, "init", "-q", "library")
    commit_all(tmp_path / "library")
    git(
        project.root, "-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "library"), "lib"
    )
    assert root_from(project.root / "lib") == project.root


def test_a_worktree_is_a_project_and_only_a_registered_one_has_a_main_checkout(project, root_from, tmp_path):
    commit_all(project.root)
    git(project.root, "worktree", "add", "-q", str(tmp_path / "linked"))
    shutil.copytree(tmp_path / "linked", tmp_path / "copy")
    assert root_from(tmp_path / "linked/src") == tmp_path / "linked"
    assert main_checkout(tmp_path / "linked") == project.root
    assert main_checkout(tmp_path / "copy") is None
    assert main_checkout(project.root) is None


@pytest.mark.parametrize(
    "name", ["absent", "file", "~no-such-user/x", "x" * 5000], ids=lambda name: name[:20]
)
def test_a_cwd_that_is_no_folder_is_a_usage_error(tmp_path, monkeypatch, name):
    monkeypatch.chdir(write(tmp_path / "file", "").parent)
    with pytest.raises(ConfigError, match="--cwd"):
        find_project(name)


def test_a_deleted_working_folder_is_explained(tmp_path, root_from):
    root_from(tmp_path / "gone").rmdir()
    with pytest.raises(ConfigError, match="no longer exists"):
        find_project()


def test_a_symlink_out_of_the_project_is_not_in_it(project, tmp_path):
    (project.root / "link").symlink_to(tmp_path)
    paths = ("new/file", "link/project/a", "link/a", "../project-two", "~")
    assert [project.contains(path) for path in paths] == [True, True, False, False, False]


def test_projects_of_one_name_keep_their_state_apart_under_the_chosen_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPERAGENT_HOME", str(tmp_path / "state"))
    one, two = (find_project(write(tmp_path / side / "app/a", "").parent).state_folder for side in "ab")
    assert one != two
    assert one.parent == two.parent == tmp_path / "state/projects"
