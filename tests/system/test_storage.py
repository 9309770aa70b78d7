import errno
import os

import pytest

from superagent.core.errors import SuperagentError
from superagent.system import storage
from superagent.system.storage import editing_state, locked, read_state, stamp, write_atomically
from tests.support.files import write


def test_a_write_keeps_the_symlink_and_the_mode(tmp_path):
    target = write(tmp_path / "real", "old")
    target.chmod(0o640)
    (tmp_path / "link").symlink_to(target)
    write_atomically(tmp_path / "link", b"new", new_mode=0o600)
    assert (tmp_path / "link").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_full_disk_loses_nothing_and_leaves_no_draft(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    path = write(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SuperagentError, match="No space left"):
        write_atomically(path, b"new")
    assert (os.listdir(tmp_path), path.read_text()) == (["file"], "old")


@pytest.mark.parametrize("name", ["x" * 255, "語" * 85], ids=["ascii", "wide"])
def test_a_file_with_the_longest_name_can_be_written(tmp_path, name):
    write_atomically(tmp_path / name, b"new")
    assert os.listdir(tmp_path) == [name]


def test_a_stamp_tells_a_replaced_file_of_the_same_size_and_time(tmp_path):
    path = write(tmp_path / "file", "old")
    before, time = stamp(path), path.stat().st_mtime_ns
    write_atomically(path, b"new")
    os.utime(path, ns=(time, time))
    assert stamp(path) not in (before, None)
    assert stamp(tmp_path / "absent") is None


def test_state_is_private_and_versioned(tmp_path):
    path = tmp_path / "new/state.json"
    with editing_state(path, 1) as state:
        state["a"] = 1
    assert read_state(path, 1) == {"version": 1, "a": 1}
    assert [place.stat().st_mode & 0o777 for place in (path, path.parent)] == [0o600, 0o700]


@pytest.mark.parametrize(("text", "problem"), [('{"version": 2}', "Upgrade"), ('{"a": ', "invalid JSON")])
def test_newer_or_broken_state_is_never_overwritten(tmp_path, text, problem):
    path = write(tmp_path / "state.json", text)
    with pytest.raises(SuperagentError, match=problem), editing_state(path, 1):
        pass
    assert path.read_text() == text


def test_a_held_lock_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "LOCK_WAIT_SECONDS", 0)
    lock = tmp_path / "a.lock"
    with locked(lock), pytest.raises(SuperagentError, match=r"holds .*a\.lock"), locked(lock):
        pass


def test_a_lock_that_cannot_be_made_is_an_ordinary_error(tmp_path):
    with pytest.raises(SuperagentError, match=r"a\.lock"), locked(write(tmp_path / "file", "") / "a.lock"):
        pass


@pytest.mark.parametrize("version", [1, 1.0, "1", "1.0"])
def test_a_version_may_be_written_loosely(tmp_path, version):
    assert read_state(write(tmp_path / "state.json", {"version": version, "a": 1}), 1)["a"] == 1


@pytest.mark.parametrize("version", [0, 1.5, "one", True, [1], None])
def test_what_is_no_version_is_not_blamed_on_the_release(tmp_path, version):
    with pytest.raises(SuperagentError, match=r'is not a format version\. Write "version": 1'):
        read_state(write(tmp_path / "state.json", {"version": version}), 1)
