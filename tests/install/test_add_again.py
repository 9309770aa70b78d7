"""`ih add` of what is there already, `ih outdated` and `ih update --all`."""

import shutil

import pytest

from tests.install.snapshots import snapshot, tracked
from tests.support.files import commit_all, git, write
from tests.support.workbench import guard_files, is_guarded, locked, publish


async def test_a_clone_is_adopted_at_its_commit_and_its_gitlink_goes(project, ih, tmp_path):
    commit = publish(tmp_path / "sentry", guard_files())
    folder = project.hooks_folder / "sentry"
    git(tmp_path, "clone", "-q", "sentry", folder)
    git(folder, "branch", "idea")
    commit_all(project.root)
    publish(tmp_path / "sentry", {"guard.sh": ""})
    assert "Adopted sentry" in (await ih("add ../sentry --yes")).text
    assert locked(project)["sentry"]["commit"] == commit and "idea" in git(folder, "branch")
    assert tracked(project) == [".gitignore", "hooks.lock"]
    assert await ih("sync") == (0, "Up to date: 1 hook.") and await is_guarded(ih)


async def test_a_copy_is_adopted_only_if_it_is_the_same(project, ih, tmp_path):
    publish(tmp_path / "sentry", guard_files())
    folder = project.hooks_folder / "sentry"
    shutil.copytree(tmp_path / "sentry", folder, ignore=shutil.ignore_patterns(".git"))
    extra = write(folder / "extra.sh", "")
    before = snapshot(project)
    assert "not those of this source" in (await ih("add ../sentry --yes")).text
    assert "superagent ih share sentry" in (await ih("add internal-hooks/sentry --yes")).text
    assert snapshot(project) == before
    extra.unlink()
    assert "Adopted sentry" in (await ih("add ../sentry --yes")).text
    assert await ih("sync") == (0, "Up to date: 1 hook.")


async def test_a_source_that_is_added_again_gives_its_new_hooks(project, ih, tmp_path):
    first = publish(tmp_path / "all", guard_files("a/"))
    await ih("add ../all --as mine --yes")
    assert await ih("add ../all --yes") == (0, "mine was added already.\n../all has no new hook.")
    assert (await ih("add ../all --yes --required")).code == 0 and locked(project)["mine"]["required"]
    second = publish(tmp_path / "all", guard_files("b/"))
    ran = await ih(f"add {tmp_path}/all --yes")
    assert ran.code == 0 and "Installed and activated b." in ran.text
    assert {name: entry["commit"] for name, entry in locked(project).items()} == {"mine": first, "b": second}


async def test_outdated_changes_nothing_and_update_all_goes_on_after_a_failure(project, ih, tmp_path):
    publish(tmp_path / "all", guard_files("a/") | guard_files("b/") | guard_files("c/"))
    await ih("add ../all --yes")
    assert await ih("outdated") == (0, "Up to date: 3 hooks.")
    commit = publish(tmp_path / "all", {"a/new": "", "b/new": ""})
    before = snapshot(project)
    *rows, _ = (await ih("outdated")).text.splitlines()
    assert [row.split()[0] for row in rows] == ["a", "b"] and commit[:12] in rows[0]
    assert snapshot(project) == before

    write(project.hooks_folder / "a/guard.sh", "# Mine.")
    ran = await ih("update --all --yes")
    assert ran.code == 1 and "Not updated: a." in ran.text
    assert [entry["commit"] == commit for entry in locked(project).values()] == [False, True, True]
    shutil.rmtree(tmp_path / "all")
    ran = await ih("outdated")
    assert ran.code == 1 and "Not checked: a, b, c." in ran.text


@pytest.mark.parametrize("words", ["", "a --all", "--all --ref v1"])
async def test_update_takes_a_name_or_all(ih, words):
    ran = await ih(f"update {words}")
    assert ran.code == 2 and "--all" in ran.text


async def test_what_a_file_manager_leaves_is_no_work(project, ih, tmp_path):
    publish(tmp_path / "sentry", guard_files())
    await ih("add ../sentry --yes")
    publish(tmp_path / "sentry", {".DS_Store": "Theirs."})
    for line in ("update sentry --yes", "remove sentry"):
        for name in (".DS_Store", "tests/.DS_Store", "._guard.sh", "Thumbs.db", "desktop.ini", ".directory"):
            write(project.hooks_folder / "sentry" / name, "Mine.")
        assert (await ih(line)).code == 0
