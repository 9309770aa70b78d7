import pytest

from superagent.core.errors import ConfigError
from superagent.core.project import find_project
from tests.support.files import commit_all, git, write
from tests.support.program import superagent
from tests.support.workbench import guard_files, is_guarded, publish


def lock(project, hooks, version=1):
    return write(project.hooks_folder / "hooks.lock", {"version": version, "hooks": hooks})


@pytest.fixture
def entry(tmp_path):
    return {"source": str(tmp_path / "sentry"), "commit": publish(tmp_path / "sentry", guard_files())}


async def test_a_clone_gets_the_locked_version_in_one_command_and_refuses_to_work_before(
    project, ih, entry, tmp_path
):
    await ih("add ../sentry --yes --required")
    await ih("add builtin:format --yes")
    commit_all(project.root)
    publish(tmp_path / "sentry", {"guard.sh": ""})
    git(tmp_path, "clone", "-q", "project", "clone")
    clone, call = find_project(tmp_path / "clone"), ("ih", "call", "echo", '{"text": "forbidden"}')
    refused = superagent(clone, *call)
    assert refused.returncode == 2 and "superagent ih sync" in refused.stderr
    assert superagent(clone, "ih", "sync", "--yes").returncode == 0
    assert "That word is forbidden" in superagent(clone, *call).stderr
    assert git(clone.root, "status", "--porcelain") == ""


async def test_it_asks_first_and_then_needs_no_source(project, ih, console, entry, tmp_path):
    lock(project, {"sentry": entry})
    (project.hooks_folder / "sentry").mkdir()  # What a clone makes of a nested repository.
    ran = await ih("sync")
    assert ran.code == 1 and "runs: sh guard.sh" in ran.text and "Pass --yes" in ran.text
    console.answers = ["no", "yes"]
    assert [(await ih("sync")).code, (await ih("sync")).code] == [1, 0]
    (tmp_path / "sentry").rename(tmp_path / "moved")
    assert await ih("sync") == (0, "Up to date: 1 hook.") and await is_guarded(ih)


async def test_it_follows_the_lock_to_another_commit_but_loses_no_edit(project, ih, entry, tmp_path):
    lock(project, {"sentry": entry})
    await ih("sync --yes")
    lock(project, {"sentry": entry | {"commit": publish(tmp_path / "sentry", {"guard.sh": "exit 0\n"})}})
    assert "+exit 0" in (await ih("sync --yes")).text and not await is_guarded(ih)
    write(project.hooks_folder / "sentry/guard.sh", "# Mine.")
    assert "uncommitted work" in (await ih("sync --yes")).text


@pytest.mark.parametrize("extra", [{}, {"guard.sh": "exit 0"}, {"extra.sh": ""}])
async def test_files_that_came_with_the_clone_count_only_if_they_are_the_locked_ones(
    project, ih, entry, extra
):
    lock(project, {"sentry": entry})
    for name, content in (guard_files() | extra).items():
        write(project.hooks_folder / "sentry" / name, content)
    commit_all(project.root)
    assert ("differs from its source" in (await ih("sync --yes")).text) == bool(extra)
    assert await is_guarded(ih) == (not extra)


async def test_a_folder_that_changed_since_it_was_locked_is_refused_until_updated(project, ih, tmp_path):
    for name, content in guard_files().items():
        write(tmp_path / "plain" / name, content)
    await ih("add ../plain")
    write(tmp_path / "plain/README.md", "Changed.")
    assert "superagent ih update plain" in (await ih("sync --yes")).text
    assert "It is inactive" in (await ih("update plain --yes")).text
    assert (await ih("sync --yes")).code == 0 and await is_guarded(ih)


@pytest.mark.parametrize(
    ("name", "change", "complaint"),
    [
        ("../up", {}, "only letters"),
        ("b", {"source": "--upload-pack=true"}, "is not an address"),
        ("b", {"source": "ext::true"}, "no address"),
        ("b", {"source": "ssh://-oProxyCommand=true/a"}, "no address"),
        ("b", {"commit": "main"}, "a whole commit id"),
        ("b", {"commit": None}, "commit: missing"),
        ("b", {"commit": "0" * 40}, "has no commit"),
        ("b", {"ref": "--all"}, "is not a branch"),
        ("b", {"path": "a/../../b"}, "inside the source"),
        ("b", {"path": "/etc"}, "inside the source"),
        ("b", {"path": "absent"}, "holds no hook"),
        ("b", {"requird": True}, "Did you mean required?"),
    ],
)
async def test_one_bad_entry_stops_all(project, ih, entry, name, change, complaint):
    path = lock(project, {"a": entry, name: entry | change})
    ran = await ih("sync --yes")
    assert ran.code and complaint in ran.text
    assert list(project.hooks_folder.iterdir()) == [path]


@pytest.mark.parametrize("name", ["hooks.lock", ".gitignore"])
async def test_nothing_is_written_through_a_link_that_a_clone_brought(project, ih, entry, home, name):
    mine = write(home / "mine.json", "{}")
    project.hooks_folder.mkdir()
    (project.hooks_folder / name).symlink_to(mine)
    assert "it is a link" in (await ih("add ../sentry --yes")).text
    assert mine.read_text() == "{}"


async def test_a_newer_lock_is_never_overwritten_and_stops_a_run(project, ih, start, entry):
    before = (path := lock(project, {}, version=4)).read_text()
    assert "Upgrade Superagent" in (await ih("add ../sentry --yes")).text and path.read_text() == before
    with pytest.raises(ConfigError, match="which hooks this project requires"):
        await start()


async def test_a_required_hook_counts_as_not_loaded_while_it_is_inactive(project, ih, start, entry):
    await ih("add ../sentry --yes --required")
    await ih("deactivate sentry")
    assert "sentry  inactive, required" in (await ih("list")).text
    assert "guards of hook" in (await ih("call system_date")).text
    with pytest.raises(ConfigError, match=r"required by .*hooks\.lock, but it is not active"):
        await start()
    assert not (await start(no_hooks=True)).hooks.problems
    assert list((await start(activate=["sentry"])).hooks.active) == ["sentry"]
