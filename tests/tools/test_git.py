import shutil

import pytest

from superagent.core.tool import ToolError
from tests.support.files import commit_all, git, write


def change(folder, *names):
    for name in names:
        write(folder / name, f"old {name}\n")
    commit_all(folder)
    for name in names:
        write(folder / name, f"new {name}\n")


async def test_status_names_the_branch_and_the_changes(project, call):
    commit_all(project.root)
    assert (await call("git_status")).text == "## main\nNo changes."
    write(project.root / "é.txt", "")
    assert (await call("git_status")).text == "## main\n?? é.txt"


async def test_a_diff_is_of_the_unstaged_or_the_staged_changes(project, call):
    change(project.root, "a", "b", "c")
    git(project.root, "add", "a")
    staged, unstaged = (await call("git_diff", staged=True)).text, (await call("git_diff", path="b")).text
    assert [name for name in "abc" if f"+new {name}" in staged] == ["a"]
    assert [name for name in "abc" if f"+new {name}" in unstaged] == ["b"]


async def test_a_diff_leaves_hidden_files_out_and_says_so(project, call):
    change(project.root, "a", "sub/[k]*.secret", 'é "b".secret')
    text = (await call("git_diff")).text
    assert "+new a" in text
    assert "secret" not in text
    assert "keep 2 changed files out" in text


async def test_a_diff_reaches_into_a_nested_repository(project, call):
    folder = project.hooks_folder / "mine"
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    change(folder, "a")
    assert "+new a" in (await call("git_diff", path="internal-hooks/mine")).text


async def test_a_path_is_never_read_as_an_option(project, call):
    change(project.root, "a")
    assert (await call("git_diff", path="--output=made")).text == "No unstaged changes."
    assert not (project.root / "made").exists()


async def test_configured_diff_programs_and_monitors_do_not_run(project, call):
    change(project.root, "a")
    write(project.root / ".gitattributes", "* diff=mine\n")
    for key in ("diff.external", "diff.mine.textconv", "core.fsmonitor"):
        git(project.root, "config", key, "touch ran #")
    await call("git_status")
    assert "+new a" in (await call("git_diff")).text
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("name", ["git_status", "git_diff"])
@pytest.mark.parametrize("stray", [False, True])
async def test_a_project_without_git_is_told_so(project, call, name, stray):
    shutil.rmtree(project.root / ".git")
    if stray:
        (project.root.parent / ".git").mkdir()
    with pytest.raises(ToolError, match="not in a git repository"):
        await call(name)
