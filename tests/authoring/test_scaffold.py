import os
import shutil
from pathlib import Path

import pytest

from tests.support.files import REPOSITORY, git, write
from tests.support.session import enter

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
TOOLCHAINS = {"node": "node", "python": "python3", "sh": "sh", "go": "go", "rust": "cargo"}


async def assert_passes(ih, name):
    for command in ("check", "test", "dev"):
        ran = await ih(f"{command} {name}")
        assert ran.code == 0, ran.text


@pytest.mark.parametrize("kind", [*TOOLCHAINS, "node --worker", "python --worker"])
async def test_each_template_passes_check_test_and_dev(ih, app, kind, monkeypatch, tmp_path_factory):
    if not shutil.which(toolchain := TOOLCHAINS[kind.split()[0]]):
        pytest.skip(f"{toolchain} is not installed")
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
    assert (await ih(f"init greeter --lang {kind}")).code == 0
    await assert_passes(ih, "greeter")
    assert (await enter(app, "/greeter Ada")).text == "Hello, Ada!"
    hook = app.hooks.active["greeter"]
    assert (hook.tools[0].action.mode == "worker") == ("--worker" in kind)
    assert git(hook.folder, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "name", sorted(path.parent.name for path in REPOSITORY.glob("internal-hooks/*/hook.json"))
)
async def test_each_bundled_hook_passes_check_test_and_dev(ih, name):
    if (REPOSITORY / "internal-hooks" / name / "package.json").exists() and not shutil.which("node"):
        pytest.skip("node is not installed")
    assert (await ih(f"add builtin:{name} --yes")).code == 0
    await assert_passes(ih, name)


async def test_it_commits_with_no_git_identity_and_explains_the_nested_repository(project, ih, home):
    write(home / ".gitconfig", "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n")
    ran = await ih("init a --lang sh")
    assert ran.code == 0 and "nested in the project's repository" in ran.text
    assert git(project.hooks_folder / "a", "log", "--format=%s") == "Scaffold the hook\n"


async def test_no_git_makes_no_repository(project, ih):
    assert "nested" not in (await ih("init a --lang sh --no-git")).text
    assert not (project.hooks_folder / "a/.git").exists()
    assert (await ih("check a")).code == 0


@pytest.mark.parametrize(
    ("words", "complaint"),
    [("mine", "exists already"), ("../up", "cannot name a hook"), ("a --lang sh --worker", "node or python")],
)
async def test_a_refusal_changes_nothing(project, ih, words, complaint):
    mine = write(project.hooks_folder / "mine/notes.txt", "Mine.")
    ran = await ih(f"init {words}")
    assert ran.code == 1 and complaint in ran.text
    assert sorted(project.hooks_folder.rglob("*")) == [mine.parent, mine]


async def test_a_name_that_a_built_in_has_stays_reachable(ih, app):
    text = (await ih("init help --lang sh")).text
    assert "collides with a built-in" in text and "`/help:help`" in text
    assert (await enter(app, "/help:help")).text == "Hello, world!"
    assert (await ih("test help")).code == 0
