import codecs
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.core.tool import MAX_RESULT_CHARACTERS, ToolError
from superagent.tools.diffs import unified_diff
from tests.support.files import git, write


async def test_a_read_numbers_lines_and_says_how_to_go_on(project, call):
    write(project.root / "a.txt", "one\r\ntwo\x0c\r\nthree\r\nfour\r\n")
    result = await call("read_file", file_path="a.txt", offset=2, limit=2)
    assert result.text == "2\ttwo\x0c\n3\tthree\n[The file has 4 lines. Use offset 4 to read on.]"


async def test_a_long_file_is_paged_rather_than_cut(project, call):
    write(project.root / "a.txt", f"{'x' * 999}\n" * 1000)
    text = (await call("read_file", file_path="a.txt")).text
    assert len(text) <= MAX_RESULT_CHARACTERS
    assert text.endswith(f"Use offset {len(text.splitlines())} to read on.]")


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("", "empty"),
        ("a\0b", "not valid"),
        (".", "is a folder"),
        ("pipe", "pipe"),
        ("image", "binary"),
        ("loop", "cannot be read"),
        ("image/below", "cannot be read"),
        ("x" * 5000, "cannot be read"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("name", ["read_file", "file_write", "file_edit"])
async def test_a_path_that_is_no_text_file_is_an_error_result(project, call, name, path, problem):
    os.mkfifo(project.root / "pipe")
    write(project.root / "image", b"\x89PNG\r\n\0\0")
    (project.root / "loop").symlink_to("loop")
    with pytest.raises(ToolError, match=problem):
        await call(name, file_path=path, content="", old_string="a", new_string="b")


async def test_a_missing_file_suggests_its_neighbour(project, call):
    write(project.root / "README.md", "")
    with pytest.raises(ToolError, match=r"Did you mean README\.md"):
        await call("read_file", file_path="READNE.md")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (b"", "utf-16-le"),
        (b"", "latin-1"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
async def test_edits_keep_encoding_line_ends_and_mode(project, call, mark, encoding, end):
    def saved(text):
        return mark + text.replace("\n", end).encode(encoding)

    path = write(project.root / "a.txt", saved("café\nold\nend"))
    path.chmod(0o750)
    await call("file_edit", file_path="a.txt", old_string="é\nold", new_string="é\nnew\nñ")
    assert path.read_bytes() == saved("café\nnew\nñ\nend")
    await call("file_write", file_path="a.txt", content="über\nall\n")
    assert path.read_bytes() == saved("über\nall\n")
    assert path.stat().st_mode & 0o777 == 0o750


async def test_an_edit_leaves_the_other_lines_of_a_mixed_file_alone(project, call):
    path = write(project.root / "a.txt", "a\r\nb\nc\r\n")
    await call("file_edit", file_path="a.txt", old_string="b", new_string="\\1")
    assert path.read_bytes() == b"a\r\n\\1\nc\r\n"


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("absent", "x", "is not in"),
        ("if é:\n  go", "x", "indentation"),
        ("}", "x", "occurs 3 times"),
        ("}\n}", "x", "occurs 2 times"),
        ("", "x", "empty"),
        ("go", "go", "the same"),
        ("go", "→", "encoding"),
    ],
)
async def test_an_impossible_edit_says_why_and_changes_nothing(
    project, call, tools, context, old, new, problem
):
    content = "if é:\n\tgo\n}\n}\n}\n".encode("latin-1")
    path, args = write(project.root / "a", content), {"file_path": "a", "old_string": old, "new_string": new}
    with pytest.raises(ToolError, match=problem):
        tools["file_edit"].preview(args, context)
    with pytest.raises(ToolError, match=problem):
        await call("file_edit", **args)
    assert path.read_bytes() == content


async def test_replace_all_replaces_every_occurrence(project, call):
    path = write(project.root / "a", "x x\nx")
    await call("file_edit", file_path="a", old_string="x", new_string="y", replace_all=True)
    assert path.read_text() == "y y\ny"


async def test_a_file_that_changed_since_it_was_read_must_be_read_again(project, call):
    path = write(project.root / "a", "one")
    await call("read_file", file_path="a")
    write(path, "two")
    with pytest.raises(ToolError, match="changed since"):
        await call("file_write", file_path="a", content="three")
    await call("read_file", file_path="a")
    write(path, "two")
    await call("file_write", file_path="a", content="three")
    assert path.read_text() == "three"


@pytest.mark.parametrize("existed", [True, False])
async def test_a_file_that_changed_while_the_question_was_open_is_kept(
    project, call, tools, context, existed
):
    path, args = project.root / "a", {"file_path": "a", "content": "model\n"}
    if existed:
        write(path, "old\n")
    assert "+model" in tools["file_write"].preview(args, context)
    write(path, "user\n")
    with pytest.raises(ToolError, match="changed since"):
        await call("file_write", **args)
    assert path.read_text() == "user\n"


async def test_a_write_makes_folders_and_goes_through_a_symlink(project, call, tools, context):
    (project.root / "link").symlink_to("new/deep/a")
    args = {"file_path": "link", "content": "hi\n"}
    preview = tools["file_write"].preview(args, context)
    result = await call("file_write", **args)
    assert (result.text, result.diff) == ("Created new/deep/a (1 line).", preview)
    assert (project.root / "link").is_symlink()
    assert os.listdir(project.root / "new/deep") == ["a"]


texts = st.lists(st.sampled_from(["a\n", "b\n", "\n", "same\n" * 8, "c"]), min_size=1, max_size=8).map(
    "".join
)


@given(before=texts, after=texts)
def test_git_applies_the_shown_diff_to_the_same_result(project, before, after):
    path = write(project.root / "a", before)
    if diff := unified_diff("a", before, after):
        git(project.root, "apply", str(write(project.root / "patch", diff)))
    assert path.read_text() == after


async def test_one_stray_byte_does_not_turn_utf_8_into_another_encoding(project, call):
    path = write(project.root / "f", "café ".encode() + b"\xff old")
    await call("file_edit", file_path="f", old_string="old", new_string="é")
    assert path.read_bytes() == "café ".encode() + b"\xff " + "é".encode()


@pytest.mark.parametrize(
    ("encoding", "old", "new"),
    [("shift_jis", "日本語のコメントです", "表示を変更"), ("gbk", "这是中文注释", "新的注释")],
)
async def test_a_legacy_file_is_read_searched_and_edited_in_its_encoding(project, call, encoding, old, new):
    path = write(project.root / "f", f"# {old}\n".encode(encoding))
    assert (await call("read_file", file_path="f")).text == f"1\t# {old}"
    assert (await call("grep", pattern=old)).text == f"f:1:# {old}"
    await call("file_edit", file_path="f", old_string=old, new_string=new)
    assert path.read_bytes() == f"# {new}\n".encode(encoding)


@pytest.mark.parametrize(
    "rest",
    [
        # Python reads 87 90 as a character that it writes as 81 E0.
        "日本語のコメントです".encode("shift_jis") + b"\x87\x90",
        b"caf\xe9 \x81",  # Windows-1252 has no 81.
    ],
)
async def test_an_edit_keeps_bytes_that_the_likeliest_encoding_would_change(project, call, rest):
    path = write(project.root / "f", b"old\n" + rest)
    await call("file_edit", file_path="f", old_string="old", new_string="new")
    assert path.read_bytes() == b"new\n" + rest


@pytest.mark.parametrize("data", [b"\0\1\2\3", b"a\0bc", b"\0asm\1\0\0\0", b"\xff\xfea\0b"])
async def test_a_binary_file_is_not_taken_for_utf_16(project, call, data):
    write(project.root / "f", data)
    with pytest.raises(ToolError, match="binary"):
        await call("read_file", file_path="f")
