"""Version 2 of the lock file adds the entry with no source, and is written only for such an entry."""

import pytest

from superagent.core.errors import ConfigError
from superagent.hooks.loading.lock_file import LockEntry, change_lock, lock_path, read_lock
from tests.support.files import REPOSITORY, write

VERSION_1 = (REPOSITORY / "tests/fixtures/v1/hooks.lock").read_text()
VERSION_2 = (REPOSITORY / "tests/fixtures/v2/hooks.lock").read_text()
SENTRY = LockEntry("../sentry", commit="b99f1eb5c6d439c21f7efade2e061965d79fcdd0")
IN_PROJECT = {"notes": LockEntry(), "secret-scan": LockEntry(required=True)}


def test_version_2_opens_whole(project):
    write(lock_path(project), VERSION_2)
    entries = read_lock(project)
    assert entries == IN_PROJECT | {"sentry": SENTRY}
    assert [name for name, entry in entries.items() if entry.in_project] == ["notes", "secret-scan"]


def test_the_oldest_version_that_holds_the_entries_is_written(project):
    path = write(lock_path(project), VERSION_1)
    change_lock(project, IN_PROJECT)
    assert path.read_text() == VERSION_2
    change_lock(project, dict.fromkeys(IN_PROJECT))
    assert path.read_text() == VERSION_1


@pytest.mark.parametrize(
    ("version", "entry"), [(1, {"required": True}), (2, {"commit": SENTRY.commit}), (2, {"path": "a"})]
)
def test_an_entry_that_lost_its_source_is_refused(project, version, entry):
    write(lock_path(project), {"version": version, "hooks": {"sentry": entry}})
    with pytest.raises(ConfigError, match="source"):
        read_lock(project)
