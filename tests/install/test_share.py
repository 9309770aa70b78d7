import re
import shutil

import pytest

from superagent.core.project import find_project
from tests.install.snapshots import snapshot, tracked
from tests.support.files import commit_all, git, write
from tests.support.program import superagent
from tests.support.workbench import GUARD, guard_files, is_guarded, locked, publish

FILES = ["sentry/CHANGELOG.md", "sentry/README.md", "sentry/guard.sh", "sentry/hook.json"]
FORBIDDEN = ("ih", "call", "echo", '{"text": "forbidden"}')


@pytest.fixture
async def folder(project, ih):
    """An active hook with a repository of its own, as `ih init` makes it."""
    folder = project.hooks_folder / "sentry"
    publish(folder, guard_files())
    await ih("activate sentry --pin")
    return folder


@pytest.fixture
def remote(folder, tmp_path):
    remote = tmp_path / "sentry.git"
    git(tmp_path, "init", "-q", "--bare", "-b", "main", remote)
    git(folder, "remote", "add", "origin", remote)
    git(folder, "push", "-q", "-u", "origin", "main")
    return remote


def head(folder):
    return git(folder, "rev-parse", "HEAD").strip()


def clone_of(project):
    git(project.root.parent, "clone", "-q", project.root, "clone")
    return find_project(project.root.parent / "clone")


async def assert_content(ih):
    assert await is_guarded(ih)
    assert await ih("sync") == (0, "Up to date: 1 hook.")
    checked = await ih("check")
    assert checked.code == 0 and "Note" not in checked.text


async def assert_refused(project, ih, line, complaint):
    before = snapshot(project)
    ran = await ih(line)
    assert ran.code and complaint in ran.text
    assert snapshot(project) == before


async def test_a_hook_with_no_remote_becomes_plain_files_and_nothing_is_lost(project, ih, folder):
    git(folder, "branch", "idea")
    write(folder / "guard.sh", GUARD + "# Stashed.\n")
    git(folder, "stash")
    write(folder / "new.sh", "")
    commit_all(project.root)  # This records a gitlink.
    commit = head(project.root)

    ran = await ih("share sentry --required")
    assert ran.code == 0 and head(project.root) == commit
    assert tracked(project) == ["hooks.lock", *FILES, "sentry/new.sh"]
    assert locked(project) == {"sentry": {"required": True}}
    history = re.search("history is kept in (.*)", ran.text)[1]
    assert not project.contains(history)
    assert "idea" in git(history, "branch") and "# Stashed." in git(history, "show", "stash:guard.sh")
    await assert_content(ih)

    before = snapshot(project)
    assert (await ih("share sentry")).code == 0 and snapshot(project) == before


async def test_what_is_generated_or_secret_stays_out_even_after_git_add(project, ih, folder):
    publish(folder, {".gitignore": "token\n"})
    write(folder / ".git/info/exclude", "my notes*\n")
    private = ["token", "my notes[1]", ".env", "node_modules/a/b.js", ".venv/bin/python", "lib/__pycache__/a"]
    for name in private:
        write(folder / name, "Mine.")
    assert (await ih("share sentry")).code == 0
    commit_all(project.root)
    assert tracked(project) == ["hooks.lock", "sentry/.gitignore", *FILES]
    assert all((folder / name).read_text() == "Mine." for name in private)


async def test_a_file_that_the_hook_tracks_in_spite_of_its_own_rule_is_shared(project, ih, folder):
    publish(folder, {"data.bin": ""})
    publish(folder, {".gitignore": "*.bin\n"})
    assert (await ih("share sentry")).code == 0 and "sentry/data.bin" in tracked(project)


async def test_sharing_accepts_no_change_that_was_held_back(ih, folder):
    write(folder / "guard.sh", "exit 0")
    assert (await ih("share sentry")).code == 0
    assert "is pinned, and its content changed" in (await ih("list")).text


async def test_a_pushed_hook_is_locked_and_sharing_again_moves_the_lock(project, ih, folder, remote):
    commit_all(project.root)
    assert (await ih("share sentry --required")).code == 0
    assert tracked(project) == [".gitignore", "hooks.lock"]
    assert locked(project) == {"sentry": {"source": str(remote), "commit": head(folder), "required": True}}
    await assert_content(ih)
    before = snapshot(project)
    assert (await ih("share sentry")).code == 0 and snapshot(project) == before

    git(folder, "switch", "-q", "-c", "next")
    commit = publish(folder, {"new.sh": ""})
    git(folder, "push", "-q", "origin", "next")
    await ih("activate sentry")
    assert (await ih("share sentry")).code == 0
    assert locked(project)["sentry"] == {
        "source": str(remote),
        "ref": "next",
        "commit": commit,
        "required": True,
    }
    await assert_content(ih)


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://me:t0ken@example.invalid/sentry.git", "https://example.invalid/sentry.git"),
        ("https://example.invalid/sentry.git?token=t0ken", "https://example.invalid/sentry.git"),
        ("ssh://git:t0ken@example.invalid/sentry.git", "ssh://git@example.invalid/sentry.git"),
        ("git@example.invalid:team/sentry.git", "git@example.invalid:team/sentry.git"),
        ("example.invalid:sentry.git", "example.invalid:sentry.git"),
        ("../../../sentry.git", "../sentry.git"),
    ],
)
async def test_a_remote_is_locked_as_teammates_can_use_it(project, ih, folder, remote, home, url, source):
    if not url.startswith("."):
        write(home / ".gitconfig", f'[url "{remote}"]\ninsteadOf = {url}\n')
    git(folder, "remote", "set-url", "origin", url)
    ran = await ih("share sentry")
    assert ran.code == 0 and "t0ken" not in ran.text and "could not be reached" not in ran.text
    assert locked(project)["sentry"]["source"] == source


async def test_an_unreachable_remote_counts_if_it_had_the_commit(project, ih, folder, remote):
    git(folder, "remote", "set-url", "origin", f"file://{remote}-away")
    ran = await ih("share sentry")
    assert ran.code == 0 and "could not be reached" in ran.text
    publish(folder, {"new.sh": ""})
    await assert_refused(project, ih, "share sentry", "could not be cloned")


@pytest.mark.parametrize("name", ["guard.sh", "new.sh"])
async def test_work_that_a_lock_would_leave_behind_is_refused(project, ih, folder, remote, name):
    write(folder / name, GUARD + "# Mine.\n")
    await assert_refused(project, ih, "share sentry", f"teammates would not get: {name}")
    commit_all(folder)
    await assert_refused(project, ih, "share sentry", "git -C internal-hooks/sentry push origin HEAD")
    assert (await ih("share sentry --in-project")).code == 0 and f"sentry/{name}" in tracked(project)


@pytest.mark.parametrize("rule", ["internal-hooks/", "sentry/", "*.lock", "*.json", "*.md"])
async def test_a_rule_of_the_project_that_hides_it_is_named(project, ih, folder, rule):
    write(project.root / ".gitignore", f"{rule}\n")
    await assert_refused(project, ih, "share sentry", f".gitignore:1:{rule}")
    assert await is_guarded(ih)


async def test_what_cannot_be_shared_is_explained(project, ih, folder, tmp_path):
    await assert_refused(project, ih, "share sentyr", "Did you mean sentry?")
    publish(tmp_path / "other", guard_files())
    (project.hooks_folder / "linked").symlink_to(tmp_path / "other")
    await assert_refused(project, ih, "share linked", "is a link")
    add = ("submodule", "add", "-q", tmp_path / "other", "internal-hooks/module")
    git(project.root, "-c", "protocol.file.allow=always", *add)
    await assert_refused(project, ih, "share module", "is a git submodule")
    publish(folder / "vendor", {"a": ""})
    await assert_refused(project, ih, "share sentry", "vendor is a repository of its own")
    shutil.rmtree(folder / "vendor")
    write(project.root / ".git/index.lock", "")
    await assert_refused(project, ih, "share sentry", "index.lock")
    shutil.rmtree(project.root / ".git")
    assert "Run: git init" in (await ih("share sentry")).text and (folder / ".git").is_dir()


async def test_an_added_hook_keeps_its_source_until_it_is_edited(project, ih):
    await ih("add builtin:todos --yes")
    assert (await ih("share todos --required")).code == 0
    assert locked(project)["todos"]["source"] == "builtin:todos" and locked(project)["todos"]["required"]
    write(project.hooks_folder / "todos/README.md", "Mine.")
    await assert_refused(project, ih, "share todos", "--in-project")


async def test_a_teammate_follows_from_a_gitlink_through_both_kinds(project, ih, folder, remote):
    publish(folder, {".gitignore": ".env\nnode_modules/\n"})
    git(folder, "push", "-q")
    await ih("activate sentry")
    commit_all(project.root)
    clone = clone_of(project)

    def pull_and_sync():
        git(project.root, "commit", "-q", "-m", "Share")
        git(clone.root, "pull", "-q")
        synced = superagent(clone, "ih", "sync", "--yes")
        assert synced.returncode == 0, synced.stderr
        assert "That word is forbidden" in superagent(clone, *FORBIDDEN).stderr
        assert git(clone.root, "status", "--porcelain") == git(project.root, "status", "--porcelain") == ""

    history = re.search("kept in (.*)", (await ih("share sentry --required --in-project")).text)[1]
    pull_and_sync()
    secret = write(clone.hooks_folder / "sentry/.env", "Mine.")
    write(clone.hooks_folder / "sentry/node_modules/a", "")

    shutil.move(history, folder / ".git")
    assert (await ih("share sentry")).code == 0 and tracked(project) == [".gitignore", "hooks.lock"]
    pull_and_sync()
    await assert_content(ih)

    assert (await ih("share sentry --in-project")).code == 0
    pull_and_sync()
    await assert_content(ih)
    assert secret.read_text() == "Mine." and locked(project) == {"sentry": {"required": True}}


async def test_update_and_remove_of_a_hook_in_the_project(project, ih, folder):
    await ih("share sentry")
    assert "`git pull` brings its changes" in (await ih("update sentry")).text
    assert "nothing to update" in (await ih("update --all")).text
    assert "uncommitted work" in (await ih("remove sentry")).text
    commit_all(project.root)
    assert "commit their deletion" in (await ih("remove sentry")).text
    assert locked(project) == {} and not folder.exists()
