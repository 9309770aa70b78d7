"""No edit loses another's, or changes bytes that it does not name."""

import asyncio
import fcntl
import os
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.soak_edits import LINKS, soak
from superagent.core.errors import SuperagentError
from superagent.core.tool import ToolError
from superagent.system import storage
from superagent.system.edit_lock import edit_lock
from superagent.tools import diffs
from tests.support.files import git, write


@pytest.mark.parametrize("link", LINKS)
def test_four_processes_lose_no_confirmed_edit(tmp_path, link):
    assert soak(tmp_path, link, edits=15) == (60, 0, [])


@pytest.mark.parametrize(
    ("tool", "args", "name"),
    [
        ("file_write", {"file_path": "new/a"}, "new/a"),
        ("memory_write", {"name": "note"}, ".agent/memory/note.md"),
    ],
)
async def test_creating_a_file_waits_for_the_lock_and_lets_other_work_run(project, call, tool, args, name):
    path = project.root / name
    async with edit_lock(path):
        waiting = asyncio.create_task(call(tool, content="text\n", **args))
        await asyncio.sleep(0.05)
        assert not path.exists()
    await waiting
    assert (path.read_text(), os.listdir(path.parent)) == ("text\n", [path.name])


async def test_a_lock_that_is_never_released_is_named(project, call, monkeypatch):
    monkeypatch.setattr(storage, "LOCK_WAIT_SECONDS", 0)
    async with edit_lock(write(project.root / "a", "old")):
        with pytest.raises(SuperagentError, match="holds a lock on"):
            await call("file_edit", file_path="a", old_string="old", new_string="new")


async def test_a_refused_edit_makes_no_folder(project, call):
    with pytest.raises(ToolError, match="does not exist"):
        await call("file_edit", file_path="new/a", old_string="old", new_string="new")
    assert not (project.root / "new").exists()


@pytest.mark.parametrize(
    ("encoding", "text", "new"),
    [
        ("shift_jis", "# 設定ファイルを読み込みます\n", "表示"),
        ("euc_jp", "# 設定ファイルを読み込みます\n", "表示"),
        ("gbk", "你好，世界。这是一个测试文件。\n", "新的"),
        ("big5", "# 這是中文註解檔案，請勿刪除。\n", "新的"),
        ("euc_kr", "# 안녕하세요 세계입니다. 이 파일은 설정을 읽는 데 사용됩니다.\n", "새로운"),
        ("cp1251", "Привет, мир! Это тестовый файл, который хранит настройки программы.\n", "новый"),
        ("cp1252", "Größe: 5\n", "é€"),
        ("shift_jis", "# -*- coding: shift_jis -*-\n", "表示"),
        ("koi8_r", "#!/bin/python\n# coding=koi8-r\n# да\n", "нет"),
        ("iso8859_2", '<?xml version="1.0" encoding="ISO-8859-2"?>\n', "żółć"),
        ("utf-8", "text = open(path, encoding='latin-1')\n", "é"),
    ],
)
async def test_new_text_is_written_in_the_file_s_encoding(project, call, encoding, text, new):
    path = write(project.root / "a", f"{text}old\n".encode(encoding))
    await call("file_edit", file_path="a", old_string="old", new_string=new)
    assert path.read_bytes() == f"{text}{new}\n".encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "text", "new"),
    [
        ("shift_jis", "名前", "表示"),
        ("shift_jis", "名前", "—"),
        ("euc_jp", "設定", "表示"),
        ("gbk", "目录名", "新的"),  # Mostly valid as UTF-8.
        ("iso2022_jp", "日本語", "表示"),
        ("koi8_r", "Привет, мир! Это тестовый файл.", "новый"),
        ("cp1253", "Καλημέρα κόσμε, αυτό είναι ένα αρχείο.", "νέο"),
        ("euc_jp", "設定ファイルを読み込みます", "¥"),  # The codec would write a backslash.
        ("shift_jis", "設定ファイルを読み込みます", "🙂"),
    ],
)
async def test_text_that_might_be_stored_wrongly_is_refused_but_ascii_is_not(
    project, call, encoding, text, new
):
    path = write(project.root / "a", f"# {text}\nold\n".encode(encoding))
    with pytest.raises(ToolError, match="encoding"):
        await call("file_edit", file_path="a", old_string="old", new_string=new)
    await call("file_edit", file_path="a", old_string="old", new_string="new")
    assert path.read_bytes() == f"# {text}\nnew\n".encode(encoding)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\rb\rc\r", "a\nb", "a\nx\nb", "a\rx\rb\rc\r"),
        ("a\r\nb\nc\r\nd\r\n", "a\nb\nc", "a\nb\nx", "a\r\nb\nx\r\nd\r\n"),
        ("a\r\nb\nc\r\nd\r\n", "b", "b\nx", "a\r\nb\nx\nc\r\nd\r\n"),
        ("a\nb\nc\r\nd", "d", "d\nx", "a\nb\nc\r\nd\r\nx"),
    ],
)
async def test_each_line_keeps_its_end(project, call, before, old, new, after):
    path = write(project.root / "a", before.encode())
    await call("file_edit", file_path="a", old_string=old, new_string=new)
    assert path.read_bytes() == after.encode()


async def test_a_whole_write_keeps_the_ends_of_lines_that_stay(project, call):
    path = write(project.root / "a", b"a\r\nb\nc\r\n")
    await call("file_write", file_path="a", content="x\na\nb\nc\n")
    assert path.read_bytes() == b"x\r\na\r\nb\nc\r\n"


@pytest.mark.parametrize(
    ("real", "given_name", "difference"),
    [
        ("report\u00a01.txt", "report 1.txt", "U+00A0 NO-BREAK SPACE where yours has U+0020 SPACE"),
        ("report 1.txt", "report\u00a01.txt", "U+0020 SPACE where yours has U+00A0"),
        ("9.41\u202fAM/a", "9.41 AM/a", '"9.41\\u202fAM/a"'),
        ("cafe\u0301", "caf\u00e9", '"cafe\\u0301"'),
        ("Bob\u2019s", "Bob's", "U+2019"),
        ("a\u200bb", "ab", "ZERO WIDTH SPACE"),
        ("a ", "a", "where yours has nothing"),
    ],
)
@pytest.mark.parametrize(
    "tool", ["read_file", "file_write", "file_edit", "grep", "glob", "list_files", "git_diff"]
)
async def test_a_look_alike_name_is_explained_and_never_opened(
    project, call, tool, real, given_name, difference
):
    path = write(project.root / real, "secret")
    if (project.root / given_name).exists():
        pytest.skip("This file system takes the two for one name.")
    args = {"content": "x", "old_string": "secret", "new_string": "x", "pattern": "s"}
    with pytest.raises(ToolError) as raised:
        await call(tool, file_path=given_name, path=given_name, **args)
    assert difference in str(raised.value)
    assert path.read_text() == "secret" and not (project.root / given_name).exists()


async def test_a_large_file_of_short_lines_takes_a_few_times_its_size(project, call):
    path = write(project.root / "a", "word\n" + "ab\n" * 1_000_000 + "word\n")
    tracemalloc.start()
    try:
        await call("read_file", file_path="a")
        result = await call("file_edit", file_path="a", old_string="word", new_string="x", replace_all=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 12 * path.stat().st_size
    assert result.diff.endswith("@@ -999999,4 +999999,4 @@\n ab\n ab\n ab\n-word\n+x\n")


async def test_an_edit_cannot_grow_a_file_past_the_limit(project, call):
    write(project.root / "a", "x" * 10_000)
    with pytest.raises(ToolError, match="over the limit"):
        await call("file_edit", file_path="a", old_string="x", new_string="y" * 10_000, replace_all=True)


def test_a_diff_of_a_repetitive_file_shows_only_the_lines_that_change():
    before = "- name: web\n  image: app\n  replicas: 1\n" * 1000
    lines = diffs.unified_diff("a", before, before.replace("1", "2")).splitlines()[2:]
    assert [line for line in lines if line[0] in "+-"] == ["-  replicas: 1", "+  replicas: 2"] * 1000


def test_a_diff_that_is_cut_says_so():
    lines = diffs.unified_diff("a", "a\n" * 60_000, "b\n" * 60_000).splitlines()
    assert len(lines) == diffs.MAX_DIFF_LINES + 3 and "Only its first 50,000 lines" in lines[-1]


texts = st.lists(
    st.sampled_from(["a\n", "b\n", "\n", "same\n" * 8, "c", "many\n" * 310]), min_size=1, max_size=12
)


@given(before=texts.map("".join), after=texts.map("".join))
def test_git_applies_the_diff_of_a_long_change(project, before, after):
    path = write(project.root / "a", before)
    if diff := diffs.unified_diff("a", before, after):
        git(project.root, "apply", str(write(project.root / "patch", diff)))
    assert path.read_text() == after


async def test_an_edit_of_an_empty_file_names_the_cause(project, call):
    write(project.root / "a", "")
    with pytest.raises(ToolError, match="a is empty"):
        await call("file_edit", file_path="a", old_string="old", new_string="new")


async def test_a_file_that_is_replaced_as_it_is_locked_is_locked_again(project, monkeypatch):
    path = write(project.root / "a", "old")
    flock = fcntl.flock

    def replace_then_lock(descriptor, operation):
        monkeypatch.setattr(fcntl, "flock", flock)
        storage.write_atomically(path, b"new")
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", replace_then_lock)
    async with edit_lock(path):
        with path.open() as other, pytest.raises(BlockingIOError):
            flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
