import os
import shutil

import pytest

from superagent.authoring import templates as template_files
from tests.support.files import REPOSITORY, git, write
from tests.support.session import active_hook, enter
from tests.support.toolchains import require_program

TOOLCHAINS = {"node": "node", "python": "python3", "sh": "sh", "go": "go", "rust": "cargo"}


async def assert_passes(ih, name):
    for command in ("check", "test", "dev"):
        ran = await ih(f"{command} {name}")
        assert ran.code == 0, ran.text


@pytest.mark.parametrize("kind", [*TOOLCHAINS, "node --worker", "python --worker"])
@pytest.mark.usefixtures("toolchains")
async def test_each_template_passes_check_test_and_dev(ih, app, kind):
    require_program(TOOLCHAINS[kind.split()[0]])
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
    if (REPOSITORY / "internal-hooks" / name / "package.json").exists():
        require_program("node")
    assert (await ih(f"add builtin:{name} --yes")).code == 0
    await assert_passes(ih, name)


async def test_it_commits_with_no_git_identity_and_names_the_next_step(project, ih, home):
    write(home / ".gitconfig", "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n")
    ran = await ih("init a --lang sh")
    assert ran.code == 0 and "/ih share a" in ran.text
    assert git(project.hooks_folder / "a", "log", "--format=%s") == "Scaffold the hook\n"


async def test_it_commits_as_the_user_and_runs_no_git_hook(project, ih, home):
    write(home / "git-hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    write(
        home / ".gitconfig",
        "[user]\nname = Ada L\nemail = ada@example.com\n[core]\nhooksPath = ~/git-hooks\n",
    )
    assert (await ih("init a --lang sh")).code == 0
    assert git(project.hooks_folder / "a", "log", "--format=%an <%ae>") == "Ada L <ada@example.com>\n"


async def test_no_git_makes_no_repository(project, ih):
    assert "git repository" not in (await ih("init a --lang sh --no-git")).text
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


@pytest.mark.parametrize("name", ["bash", "help", "ih", "subagent", "shout"])
async def test_a_name_that_is_taken_is_refused(project, ih, name):
    other = active_hook(
        project, "other", tools=[{"name": "shout", "description": "Shout.", "command": "cat"}]
    )
    ran = await ih(f"init {name} --lang sh")
    assert ran.code == 1 and "Choose another name" in ran.text
    assert list(project.hooks_folder.iterdir()) == [other]


@pytest.mark.parametrize(
    ("compiler", "says"), [(None, "needs go"), ("echo no cache >&2; exit 1", "no cache")]
)
async def test_a_hook_that_cannot_run_here_is_left_inactive(
    project, ih, app, tmp_path, monkeypatch, compiler, says
):
    if compiler:
        write(tmp_path / "bin/go", f"#!/bin/sh\n{compiler}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep + os.environ['PATH'] if compiler else ''}")
    ran = await ih("init a --lang go --no-git")
    assert ran.code == 0 and says in ran.text and "superagent ih activate a" in ran.text
    assert (project.hooks_folder / "a/main.go").exists() and not app.hooks.activated


async def test_settings_that_cannot_be_written_leave_no_hook(project, ih):
    write(project.settings_folder / "model-config.json", "{")
    assert (await ih("init a --lang sh")).code
    assert not project.hooks_folder.exists()


async def test_what_a_build_left_in_a_template_is_not_copied(project, ih, tmp_path, monkeypatch):
    templates = shutil.copytree(REPOSITORY / "templates", tmp_path / "templates")
    for folder in ("build", "target", "node_modules", "lib/__pycache__"):
        write(templates / "sh" / folder / "made", b"\xff")
    monkeypatch.setattr(template_files, "shipped", lambda _: templates)
    assert (await ih("init a --lang sh")).code == 0
    assert not list(project.hooks_folder.rglob("made"))


async def test_variables_that_point_at_another_repository_are_not_followed(
    project, ih, tmp_path, monkeypatch
):
    other = tmp_path / "other"
    other.mkdir()
    git(other, "init", "--quiet")
    before = sorted(other.rglob("*"))
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(other / ".git"))
        patch.setenv("GIT_COMMON_DIR", str(other / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
        patch.setenv("GIT_OBJECT_DIRECTORY", str(other / ".git/objects"))
        patch.setenv("GIT_WORK_TREE", str(other))
        ran = await ih("init a --lang sh")
    assert ran.code == 0, ran.text
    assert sorted(other.rglob("*")) == before
    folder = project.hooks_folder / "a"
    assert git(folder, "log", "--format=%s") == "Scaffold the hook\n"
    assert git(folder, "status", "--porcelain") == ""
    assert "worktree" not in (folder / ".git/config").read_text()
