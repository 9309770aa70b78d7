"""Records that the first release stored, and pins when git fails."""

import hashlib
import json

import pytest

from superagent.core.errors import ConfigError
from superagent.system.storage import stamp
from tests.support.files import commit_all, write
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler

MANIFEST = "internal-hooks/sentry/hook.json"
HELPER = "internal-hooks/sentry/helper.py"


def store_old_record(project, *covered, pinned=True, absent=()):
    hashes = {name: hashlib.sha256((project.root / name).read_bytes()).hexdigest() for name in covered}
    hashes |= dict.fromkeys(absent, "absent")
    digest = hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()
    record = {"digest": digest, "guards": True, "pinned": pinned, "held": False}
    write(project.state_folder / "hooks.json", {"version": 1, "hooks": {"sentry": record}, "offered": []})


@pytest.fixture
def regrouped(project):
    """The first release covered app.py and lint.sh, and missed the guard."""
    for name in ("guard", "app.py", "lint.sh"):
        write(project.root / name, "\n")
    active_hook(
        project,
        "sentry",
        handler("pre_tool", "timeout 5 ./guard", cwd="project"),
        handler("post_tool", "sh lint.sh app.py", cwd="project"),
    )
    return MANIFEST, "app.py", "lint.sh"


@pytest.mark.parametrize("pinned", [True, False])
async def test_an_old_record_stays_valid_and_is_migrated(project, start, regrouped, pinned):
    store_old_record(project, *regrouped, pinned=pinned)
    assert (await start(user_present=False)).hooks.is_pinned("sentry") == pinned
    write(project.root / "app.py", "changed")
    assert "sentry" in (await start(user_present=False)).hooks.active
    write(project.root / "guard", "changed")
    with pytest.raises(ConfigError, match="ih activate sentry"):
        await start(user_present=False)


@pytest.mark.parametrize("changed", ["app.py", "lint.sh"])
async def test_a_change_that_the_old_pin_covers_holds_the_hook(project, start, regrouped, changed):
    store_old_record(project, *regrouped)
    write(project.root / changed, "changed")
    with pytest.raises(ConfigError, match="is pinned"):
        await start()


async def test_an_old_pin_holds_when_the_script_is_now_taken_from_the_hooks_folder(project, start):
    active_hook(project, "sentry", handler("post_tool", "sh own.sh", cwd="project"), files={"own.sh": ""})
    store_old_record(project, MANIFEST, absent=["own.sh"])
    assert "sentry" in (await start()).hooks.active


@pytest.fixture
def with_helper(project):
    files = {"helper.py": "", "words.txt": ""}
    active_hook(project, "sentry", handler("pre_tool", "true"), files=files)
    commit_all(project.root)


async def test_an_empty_list_that_was_cached_is_dropped(project, start, with_helper):
    listings = {str(project.hooks_folder): [stamp(project.root / ".git/index"), {}]}
    write(project.state_folder / "tracked-files.json", {"version": 1, "listings": listings})
    store_old_record(project, MANIFEST)
    await start()
    write(project.root / HELPER, "changed")
    with pytest.raises(ConfigError, match="is pinned"):
        await start()


def break_git(project):
    """Return a function that repairs it. The index is not touched."""
    config = project.root / ".git/config"
    good = config.read_text()
    config.write_text("[broken")
    return lambda: config.write_text(good)


def test_no_pin_is_made_while_git_fails(project, with_helper):
    repair = break_git(project)
    run = superagent(project, "ih", "activate", "--pin", "sentry")
    assert run.returncode != 0 and "cannot be pinned" in run.stderr and "bad config" in run.stderr
    repair()
    assert superagent(project, "ih", "activate", "--pin", "sentry").returncode == 0
    write(project.hooks_folder / "sentry/words.txt", "changed")
    assert "is pinned" in superagent(project, "/context").stderr


async def test_a_pinned_hook_waits_until_git_works_again(project, start, with_helper):
    (await start()).hooks.activate(["sentry"], pin=True)
    (project.state_folder / "tracked-files.json").unlink()
    repair = break_git(project)
    with pytest.raises(ConfigError, match="git cannot list its files"):
        await start()
    repair()
    assert "sentry" in (await start()).hooks.active


async def test_code_is_still_watched_while_git_fails(project, start, console, with_helper):
    break_git(project)
    app = await start()
    assert (await enter(app, "/context", "schedule")).exit_code == 0
    assert console.text.count("Git cannot list") == 1
    write(project.root / HELPER, "changed")
    assert (await enter(app, "/context", "schedule")).exit_code == 2
    assert (await enter(app, "/context")).exit_code == 2
