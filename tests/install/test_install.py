import json
import shutil
import zipfile

import pytest

from superagent.install import origins
from tests.support.files import commit_all, git, write, write_hook
from tests.support.packages import needs_npm
from tests.support.session import enter, switch_on
from tests.support.workbench import GUARD, guard, guard_files, is_guarded, locked, publish


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "their repos" / "sentry"
    publish(folder, guard_files())
    return folder


def with_node_package(install_script):
    return {
        "hook.json": {"slash_commands": [{"name": "hi", "command": "node index.js"}]},
        "index.js": 'console.log(require("greeting"));',
        "package.json": {
            "dependencies": {"greeting": "file:greeting"},
            "scripts": {"postinstall": install_script},
        },
        "greeting/package.json": {"name": "greeting", "version": "1.0.0"},
        "greeting/index.js": 'module.exports = "Hi from a package";',
    }


@pytest.fixture(autouse=True)
def no_registry(monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("PIP_NO_INDEX", "1")


async def test_it_shows_what_would_run_asks_activates_and_locks_the_commit(project, ih, console, source):
    console.answers = ["yes"]
    assert (await ih(f"add 'file://{source}'")).code == 0
    assert "on pre_tool runs: sh guard.sh" in console.questions[0]
    assert await is_guarded(ih)
    commit = git(source, "rev-parse", "HEAD").strip()
    assert locked(project) == {"sentry": {"source": f"file://{source}", "commit": commit, "required": False}}
    status = git(project.root, "status", "--porcelain", "-uall").split()
    assert status == ["??", "internal-hooks/.gitignore", "??", "internal-hooks/hooks.lock"]


@pytest.mark.parametrize("ref", ["v1", "release/1", "{commit}"])
async def test_a_ref_picks_the_version_and_gh_names_a_repository(project, ih, source, home, ref):
    write(home / ".gitconfig", f'[url "{source}"]\ninsteadOf = https://github.com/them/sentry.git\n')
    commit = publish(source, {})
    git(source, "tag", "-a", "v1", "-m", "One")
    git(source, "branch", "release/1")
    publish(source, {"guard.sh": ""})
    assert (await ih(f"add gh:them/sentry@{ref.format(commit=commit)} --yes")).code == 0
    assert await is_guarded(ih) and locked(project)["sentry"]["commit"] == commit


async def test_names_pick_from_a_collection_and_as_renames(project, ih, tmp_path):
    publish(tmp_path / "all", guard_files("internal-hooks/a/") | guard_files("hooks/b/") | guard_files("c/"))
    assert (await ih("add ../all --names a,c --yes")).code == 0
    assert (await ih("add ../all --names b --as other --yes")).code == 0
    paths = {name: entry["path"] for name, entry in locked(project).items()}
    assert paths == {"a": "internal-hooks/a", "c": "c", "other": "hooks/b"}
    assert (await ih("check")).code == 0


async def test_a_token_in_the_address_is_neither_shown_nor_locked(project, ih, source, home):
    address = "https://me:t0ken@example.invalid/sentry"
    write(home / ".gitconfig", f'[url "{source}"]\ninsteadOf = {address}\n')
    assert "t0ken" not in (await ih(f"add {address} --yes")).text
    assert locked(project)["sentry"]["source"] == "https://example.invalid/sentry"


async def test_uncommitted_changes_at_the_source_are_named(ih, source):
    write(source / "guard.sh", "")
    assert "uncommitted changes" in (await ih(f"add '{source}' --yes")).text
    assert await is_guarded(ih)


@pytest.mark.parametrize(
    ("words", "files", "complaint"),
    [
        ("file://{tmp}/absent", {}, "could not be cloned"),
        ("{tmp}/absent", {}, "is no folder and no address"),
        ("ext::true", {}, "is no folder and no address"),
        ("builtin:gaurd", {}, "Did you mean guard?"),
        ("builtin:guard@v1", {}, "is no git repository"),
        ("gh:them", {}, "gh:owner/repo"),
        ("{tmp}/r", {"README.md": ""}, "holds no hook"),
        ("{tmp}/r@v9", guard_files(), 'no branch, tag or commit "v9"'),
        ("{tmp}/r@--upload-pack=x", guard_files(), "cannot be a ref"),
        ("{tmp}/r --names b", guard_files("a/"), 'no hook "b". It has a.'),
        ("{tmp}/r --as ../up", guard_files(), "cannot name a hook"),
        ("{tmp}/r", guard_files("a/") | {"b/hook.json": "{"}, 'Hook "b" of'),
        ("{tmp}/r", guard_files() | {"package.json": "{"}, "package.json:1"),
        ("{tmp}/r --agents cloude", guard_files(), "claude"),
        pytest.param("{tmp}/r", with_node_package("exit 7"), "Nothing was changed", marks=needs_npm),
    ],
)
async def test_a_failure_is_explained_and_leaves_nothing(project, ih, app, tmp_path, words, files, complaint):
    if files:
        publish(tmp_path / "r", files)
    ran = await ih(f"add {words.format(tmp=tmp_path)} --yes")
    assert ran.code and complaint in ran.text
    assert not project.hooks_folder.exists() and not app.hooks.activated


async def test_a_link_out_of_the_hook_is_refused(project, ih, source):
    (source / "notes").symlink_to("../../notes")
    commit_all(source)
    assert "leads out of its folder: notes" in (await ih(f"add '{source}' --yes")).text
    assert not project.hooks_folder.exists()


async def test_a_taken_name_and_a_lock_or_settings_that_cannot_be_written_stop_it(project, ih, source):
    mine = write_hook(project, "sentry", {})
    assert "--as NAME" in (await ih(f"add '{source}' --yes")).text
    lock = write(project.hooks_folder / "hooks.lock", "{")
    assert "hooks.lock:1" in (await ih(f"add '{source}' --as b --yes")).text
    lock.unlink()
    write(project.settings_folder / "model-config.json", "{} // Mine.")
    assert "Nothing was changed" in (await ih(f"add '{source}' --as b --yes")).text
    assert list(project.hooks_folder.iterdir()) == [mine]


@needs_npm
async def test_no_code_runs_before_the_user_agrees_and_then_dependencies_install(
    project, ih, app, console, home
):
    mark = home / "ran"
    publish(
        home / "r",
        with_node_package(f"touch {mark}") | {".githooks/post-checkout": f"#!/bin/sh\ntouch {mark}"},
    )
    (home / "r/.githooks/post-checkout").chmod(0o755)
    commit_all(home / "r")
    write(home / ".gitconfig", "[core]\nhooksPath = .githooks\n")
    console.answers = ["no"]
    assert (await ih("add ~/r")).code == 1 and not project.hooks_folder.exists()
    for shown in (
        "to install, runs: npm install",
        "greeting@file:greeting",
        f"postinstall script: touch {mark}",
    ):
        assert shown in console.questions[0]
    console.answers = None
    assert "inactive" in (await ih("add ~/r")).text
    assert not mark.exists() and not app.hooks.active
    assert "added 1 package" in (await ih("sync --yes")).text and mark.exists()
    assert (await enter(app, "/hi")).text == "Hi from a package"
    assert (await ih("remove r")).code == 0


async def test_python_requirements_go_into_the_hooks_own_environment(ih, app, tmp_path):
    wheel = write(tmp_path / "r/greeting-1-py3-none-any.whl", "")
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("greeting.py", "TEXT = 'Hi from a wheel'")
        archive.writestr(
            "greeting-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n"
        )
        archive.writestr("greeting-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("greeting-1.dist-info/RECORD", "")
    files = {
        "hook.json": {"slash_commands": [{"name": "hi", "command": "python3 main.py"}]},
        "main.py": "import greeting\nprint(greeting.TEXT)",
        "requirements.txt": "--find-links .\ngreeting==1\n",
    }
    publish(tmp_path / "r", guard_files() | files)
    assert (await ih("add ../r --yes")).code == 0
    assert (await ih("check r")).code == 0
    assert (await enter(app, "/hi")).text == "Hi from a wheel"


async def test_a_name_that_is_still_listed_as_active_does_not_stand_for_consent(project, ih, source):
    switch_on(project, "sentry")
    assert "active already" in (await ih(f"add '{source}'")).text
    assert not project.hooks_folder.exists()


async def test_update_shows_the_diff_first_and_keeps_the_users_own_files(project, ih, console, source):
    await ih(f"add '{source}' --yes --required")
    assert "up to date" in (await ih("update sentry")).text
    mine = write(project.hooks_folder / "sentry/tests/mine.json", {})
    commit = publish(source, {"guard.sh": "exit 0\n", ".gitattributes": "* -diff\n"})
    assert "Pass --yes" in (await ih("update sentry")).text
    console.answers = ["no", "yes"]
    assert (await ih("update sentry")).code == 1 and await is_guarded(ih)
    assert "-esac\n+exit 0" in console.questions[0]
    assert (await ih("update sentry")).code == 0 and not await is_guarded(ih)
    assert mine.exists() and locked(project)["sentry"] == {
        "source": str(source),
        "commit": commit,
        "required": True,
    }


@pytest.mark.parametrize(
    "new", [{"hook.json": "{"}, pytest.param(with_node_package("exit 7"), marks=needs_npm)]
)
async def test_a_failed_update_leaves_the_old_version_working(project, ih, source, new):
    await ih(f"add '{source}' --yes")
    before = locked(project)
    publish(source, new)
    assert (await ih("update sentry --yes")).code
    assert await is_guarded(ih) and locked(project) == before


def edit(folder):
    write(folder / "guard.sh", GUARD + "# Mine.\n")


@pytest.mark.parametrize(
    ("work", "complaint"),
    [
        ([edit], "uncommitted work (guard.sh)"),
        ([edit, commit_all], "not pushed"),
        ([edit, commit_all, lambda folder: git(folder, "tag", "mine")], "not pushed"),
        ([edit, lambda folder: git(folder, "stash")], "not pushed"),
    ],
)
async def test_update_and_remove_refuse_to_lose_work(project, ih, source, work, complaint):
    await ih(f"add '{source}' --yes")
    publish(source, {"new.txt": ""})
    for step in work:
        step(project.hooks_folder / "sentry")
    for line in ("update sentry --yes", "remove sentry"):
        ran = await ih(line)
        assert ran.code == 1 and complaint in ran.text
    assert (await ih("remove sentry --force")).code == 0


async def test_remove_takes_the_folder_the_entry_and_the_activation(project, ih, source):
    git(source, "checkout", "-q", "--detach")
    publish(source, {"tagged.txt": ""})
    git(source, "tag", "on-no-branch")
    git(source, "checkout", "-q", "main")
    await ih(f"add '{source}' --yes --required")
    case = write(project.hooks_folder / "sentry/tests/mine.json", {})
    assert "tests/mine.json" in (await ih("remove sentry")).text
    case.unlink()
    assert await ih("remove sentry") == (0, "Removed sentry.")
    assert [path.name for path in project.hooks_folder.iterdir()] == ["hooks.lock"] and locked(project) == {}
    settings = json.loads((project.settings_folder / "model-config.json").read_text())
    assert settings["activeHooks"] == {str(project.root): []}


async def test_remove_deletes_a_committed_hook_and_only_the_link_of_a_linked_one(project, ih, source):
    guard(project)
    assert "uncommitted work" in (await ih("remove sentry")).text
    commit_all(project.root)
    (project.hooks_folder / "linked").symlink_to(source)
    assert [(await ih(f"remove {name}")).code for name in ("sentry", "linked")] == [0, 0]
    assert list(project.hooks_folder.iterdir()) == [] and (source / "guard.sh").exists()


@pytest.mark.parametrize("prefix", ["", "hooks/r/"])
async def test_a_filter_that_the_source_picks_is_not_run(ih, home, prefix):
    mark = home / "ran"
    publish(home / "r", guard_files(prefix) | {f"{prefix}.gitattributes": "* filter=tidy\n"})
    write(
        home / ".gitconfig", f'[filter "tidy"]\nsmudge = touch {mark} && cat\nclean = touch {mark} && cat\n'
    )
    assert [(await ih(line)).code for line in ("add ~/r", "check r", "remove r")] == [0, 0, 0]
    assert not mark.exists()


async def test_submodules_and_large_files_are_named_and_not_fetched(project, ih, source, tmp_path):
    publish(tmp_path / "library", {"code.sh": ""})
    git(source, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "library"))
    publish(source, {"model.bin": "version https://git-lfs.github.com/spec/v1\n"})
    assert "it lacks library, model.bin" in (await ih(f"add '{source}'")).text
    assert not (project.hooks_folder / "sentry/library/code.sh").exists()


async def test_what_a_build_made_is_not_copied_but_a_folder_of_that_name_is(
    project, ih, tmp_path, monkeypatch
):
    made = dict.fromkeys(["build/a", "target/a", "node_modules/a", "lib/__pycache__/a"], "")
    for name, content in (guard_files() | made).items():
        write(tmp_path / "bundled/sentry" / name, content)
    monkeypatch.setattr(origins, "shipped", lambda _: tmp_path / "bundled")
    await ih("add builtin:sentry")
    await ih("add ../bundled/sentry --as plain")
    copied = sorted(str(path.relative_to(project.hooks_folder)) for path in project.hooks_folder.rglob("a"))
    assert copied == ["plain/build/a", "plain/target/a"]


async def test_an_export_that_fails_undoes_the_install(project, ih, app, source):
    config = write(project.root / ".gemini/settings.json", "{")
    ran = await ih(f"add '{source}' --agents gemini --yes")
    assert ran.code and "settings.json:1" in ran.text
    assert not project.hooks_folder.exists() and not app.hooks.activated
    config.unlink()
    assert (await ih(f"add '{source}' --agents gemini --yes")).code == 0 and "fire" in config.read_text()


async def test_an_edit_made_while_the_question_is_open_is_not_lost(project, ih, console, source):
    await ih(f"add '{source}' --yes")
    publish(source, {"new.txt": ""})

    async def edit_then_agree(*question):
        edit(project.hooks_folder / "sentry")
        return "yes"

    console.answers, console.choose = [], edit_then_agree
    assert "uncommitted work" in (await ih("update sentry")).text
    assert "Mine" in (project.hooks_folder / "sentry/guard.sh").read_text()


@pytest.mark.parametrize("own_repository", [True, False])
@pytest.mark.parametrize(
    ("name", "is_work"),
    [(".env", True), ("src/build/notes", True), ("target", True), ("build/hook", False), ("a.log", False)],
)
async def test_remove_keeps_work_that_git_does_not_show(project, ih, source, own_repository, name, is_work):
    files = {".gitignore": ".env\n*.log\n", "go.mod": "module hook\n"}
    if own_repository:
        publish(source, files)
        await ih(f"add '{source}'")
    else:
        guard(project, files=files)
        commit_all(project.root)
    path = write(project.hooks_folder / "sentry" / name, "Mine.")
    assert ((await ih("remove sentry")).code, path.exists()) == (int(is_work), is_work)


async def test_remove_sees_an_edit_that_git_was_told_to_overlook(project, ih, source):
    await ih(f"add '{source}'")
    git(project.hooks_folder / "sentry", "update-index", "--skip-worktree", "guard.sh")
    edit(project.hooks_folder / "sentry")
    assert "uncommitted work (guard.sh)" in (await ih("remove sentry")).text


async def test_list_and_check_say_when_a_sync_is_due(project, ih, source):
    await ih(f"add '{source}'")
    assert "hooks.lock" not in (await ih("check")).text
    edit(project.hooks_folder / "sentry")
    assert "differs from the version in hooks.lock" in (await ih("check")).text
    shutil.rmtree(project.hooks_folder / "sentry")
    for ran in (await ih("list"), await ih("check")):
        assert ran.code == 0 and "not installed. Run: superagent ih sync" in ran.text
