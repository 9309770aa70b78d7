import pytest

from superagent.core.project import find_project
from superagent.hooks.gitlinks import stray_gitlinks
from tests.support.files import git


def add_gitlink(repository, path):
    """Leave what a clone has of a nested repository: an index entry and an empty folder."""
    (repository / path).mkdir(parents=True)
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{path}")


@pytest.mark.parametrize("below", ["", "my [web] app/"])
def test_only_hook_folders_that_are_no_submodules_are_stray(project, below):
    for path in (
        "internal-hooks/b",
        "internal-hooks/a",
        "internal-hooks/real",
        "internal-hooks/c/lib",
        "lib",
    ):
        add_gitlink(project.root, below + path)
    git(project.root, "config", "-f", ".gitmodules", "submodule.a b.path", f"{below}internal-hooks/real")
    assert stray_gitlinks(find_project(project.root / below)) == ["a", "b"]


def test_an_empty_gitmodules_file_names_no_submodule(project):
    add_gitlink(project.root, "internal-hooks/a")
    (project.root / ".gitmodules").touch()
    assert stray_gitlinks(project) == ["a"]


def test_there_are_none_outside_a_repository(tmp_path):
    (tmp_path / "internal-hooks/a").mkdir(parents=True)
    assert stray_gitlinks(find_project(tmp_path)) == []
