import errno
import multiprocessing
import os
import struct
import tempfile
from pathlib import Path

import pytest

from superagent.core.errors import SuperagentError
from superagent.system.storage import write_atomically
from tests.support.files import write

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can make files of other users.")
needs_attributes = pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python has them on Linux only.")
USER = 4321
# The owner may write; user 1234, the group and others may read.
ACL_ENTRIES = [(1, 6, -1), (2, 4, 1234), (4, 4, -1), (16, 4, -1), (32, 4, -1)]
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ACL_ENTRIES)


def metadata(path):
    status = path.stat()
    return status.st_uid, status.st_gid, status.st_mode, status.st_nlink


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"This file system has no {name}: {error}")


def exit_code_of(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    return process.exitcode


@pytest.fixture
def linked(tmp_path):
    path = write(tmp_path / "a", "old text")
    (tmp_path / "b").hardlink_to(path)
    return path


@needs_root
@pytest.mark.parametrize(
    ("owner", "mode", "writer", "folder_mode"),
    [
        (USER, 0o6755, 0, 0o755),
        (USER, 0o4755, USER, 0o777),
        (USER, 0o4755, USER, 0o555),
        (1234, 0o666, USER, 0o777),
        (1234, 0o666, USER, 0o1777),
    ],
    ids=["root", "setuid", "read-only folder", "another's file", "sticky folder"],
)
def test_owner_group_and_mode_stay(owner, mode, writer, folder_mode):
    def work():
        os.setgid(writer)
        os.setuid(writer)
        write_atomically(path, b"new")

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # Other users cannot enter tmp_path.
        path = write(Path(folder) / "a", "old text")
        os.chown(path, owner, owner)
        path.chmod(mode)
        path.parent.chmod(folder_mode)
        before = metadata(path)
        assert exit_code_of(work) == 0
        assert (path.read_text(), metadata(path), os.listdir(folder)) == ("new", before, ["a"])


@pytest.mark.parametrize("text", ["", "new", "a much longer text"])
def test_every_hard_link_gets_the_content(tmp_path, linked, text):
    write_atomically(linked, text.encode())
    assert (tmp_path / "b").read_text() == text
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


@needs_attributes
@pytest.mark.parametrize(
    ("name", "value"), [("user.note", b"kept"), ("system.posix_acl_access", ACL)], ids=["user", "acl"]
)
def test_attributes_stay(tmp_path, name, value):
    path = write(tmp_path / "a", "old")
    set_attribute(path, name, value)
    write_atomically(path, b"new")
    assert os.getxattr(path, name) == value


@needs_attributes
def test_a_file_does_not_gain_its_folder_s_acl(tmp_path):
    path = write(tmp_path / "a", "old")
    set_attribute(tmp_path, "system.posix_acl_default", ACL)
    write_atomically(path, b"new")
    assert "system.posix_acl_access" not in os.listxattr(path)


def fail_syncs(monkeypatch, *numbers):
    calls = []

    def sync(descriptor):
        calls.append(descriptor)
        if len(calls) in numbers:
            raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, "fsync", sync)


@pytest.mark.parametrize("failing", [1, 2], ids=["copy", "file"])
def test_a_full_disk_undoes_a_write_in_place(tmp_path, linked, monkeypatch, failing):
    fail_syncs(monkeypatch, failing)
    with pytest.raises(SuperagentError, match="is as it was"):
        write_atomically(linked, b"a much longer text")
    assert (linked.read_text(), sorted(os.listdir(tmp_path))) == ("old text", ["a", "b"])


def test_a_write_that_cannot_be_undone_names_the_copy(tmp_path, linked, monkeypatch):
    fail_syncs(monkeypatch, 2, 3)
    with pytest.raises(SuperagentError, match="partly written") as raised:
        write_atomically(linked, b"new")
    (copy,) = tmp_path.glob(".a.*.old")
    assert str(copy) in str(raised.value) and copy.read_text() == "old text"


def test_a_crash_in_a_write_in_place_leaves_a_copy(tmp_path, linked):
    def work():
        truncate = os.ftruncate
        os.ftruncate = lambda descriptor, size: os._exit(9) if size == 3 else truncate(descriptor, size)
        write_atomically(linked, b"new")

    assert exit_code_of(work) == 9
    assert [copy.read_text() for copy in tmp_path.glob(".a.*.old")] == ["old text"]
