"""Searches with and without ripgrep, and what they say about the files that they leave out."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.core.environment import Environment
from superagent.core.tool import MAX_RESULT_CHARACTERS
from superagent.hooks.formats.claude.tool_responses import _grep_response
from superagent.tools import grep as grep_module
from superagent.tools import ripgrep, search
from superagent.tools.line_ends import with_lf
from tests.support.files import git, write

RIPGREP = shutil.which("rg")
needs_ripgrep = pytest.mark.skipif(not RIPGREP, reason="ripgrep is not installed")


@pytest.fixture
def grep_with(tools, context):
    async def run(path_variable, **args):
        env = Environment({**context.project.env, "PATH": path_variable})
        own_context = replace(context, project=replace(context.project, env=env))
        return (await tools["grep"].run(args, own_context)).text

    return run


@pytest.fixture
def grep(grep_with):
    """Search without ripgrep and, where it is installed, with it. The results must be the same."""

    async def run(pattern, **args):
        text = await grep_with("/nonexistent", pattern=pattern, **args)
        if RIPGREP:
            assert await grep_with(os.path.dirname(RIPGREP), pattern=pattern, **args) == text
        return text

    return run


@pytest.fixture
def files_read(monkeypatch):
    names = []
    read = grep_module._read_small_file

    def spy(path):
        names.append(os.path.basename(path))
        return read(path)

    monkeypatch.setattr(grep_module, "_read_small_file", spy)
    return names


@needs_ripgrep
@pytest.mark.parametrize(
    "pattern", ["needle", r"ne\w+le", r"\bne+d[a-z]{1,2}$", r"(?i)NEEDLE|a\/b\.c{}", "^né|dle"]
)
async def test_ripgrep_spares_us_the_files_that_do_not_match(project, grep_with, files_read, pattern):
    write(project.root / "src/hit", "needle\r\n")
    write(project.root / "src/miss", "hay, é and 干草\r\nmore\r\n")
    assert await grep_with(os.path.dirname(RIPGREP), pattern=pattern) == "src/hit:1:needle"
    assert files_read == ["hit"]


async def test_a_broken_ripgrep_loses_no_match(project, grep_with, tmp_path):
    write(tmp_path / "bin/rg", "#!/bin/sh\nexit 2\n").chmod(0o755)
    write(project.root / "a", "needle\n")
    assert await grep_with(str(tmp_path / "bin"), pattern="needle") == "a:1:needle"


async def test_ignore_and_deny_rules_hold_alike(project, grep, monkeypatch):
    monkeypatch.setattr(ripgrep, "FIRST_BATCH_FILES", 1)
    found = [".hidden", "a.js", "by-rg", "nested/kept.log"]
    for name in [*found, "a.log", "a.secret", "dist/b", ".git/c", "nested/own"]:
        write(project.root / name, "needle\n")
    write(project.root / ".gitignore", "\ufeff*.log\r\ndist\n*.{js,map}\n")  # Git has no braces.
    write(project.root / ".ignore", "by-rg\n")
    git(project.root / "nested", "init", "-q")
    write(project.root / "nested/.gitignore", "own\n")
    assert (await grep("needle")).split() == [f"{name}:1:needle" for name in found]
    assert (await grep("needle", glob="*.{log,secret}")).split() == ["nested/kept.log:1:needle"]


ENCODED = {
    "utf8": "one\ncafé 12\ntwo".encode(),
    "marked": "café 12\n".encode("utf-8-sig"),
    "crlf": "one\r\ncafé 12\r\n".encode(),
    "cr": "one\rcafé 12\rtwo\r".encode(),
    "western": "one\ncafé 12\n".encode("cp1252"),
    "wide": "one\ncafé 12\n".encode("utf-16"),
    "unmarked": "one\ncafé 12\n".encode("utf-16-be"),
    "wider": "one\ncafé 12\n".encode("utf-32"),
}


@pytest.mark.parametrize(
    "pattern", ["caf", "café", r"^caf. \d+$", r"caf\w\b", r"(?<=caf)é", r"\Acaf", r"2(?!\s)"]
)
async def test_every_encoding_and_line_end_is_searched(project, grep, pattern):
    for name, data in ENCODED.items():
        write(project.root / name, data)
    lines = (await grep(pattern)).splitlines()
    assert [line.split(":")[0] for line in lines] == sorted(ENCODED)
    assert all(line.endswith(":café 12") for line in lines)


ATOMS = [
    "a",
    "b",
    "é",
    "É",
    " ",
    ".",
    r"\w",
    r"\W",
    r"\s",
    r"\S",
    r"\d",
    "[^a]",
    "[a-é]",
    r"\.",
    "(a|b)",
    "{",
    "}",
]
PIECES = st.one_of(
    st.tuples(st.sampled_from(ATOMS), st.sampled_from(["", "", "*", "+", "?", "{2}", "*?", "*+"])).map(
        "".join
    ),
    st.sampled_from(["^", "$", r"\b", r"\B", "|"]),
)
TEXTS = st.lists(st.sampled_from(["a", "b", "é", "1", " ", ".", "{", "\n", "\r\n", "\r"]), max_size=8).map(
    "".join
)


@settings(max_examples=60)
@given(
    pattern=st.lists(PIECES, min_size=1, max_size=4).map("".join),
    texts=st.lists(
        st.tuples(TEXTS, st.sampled_from(["utf-8", "cp1252", "utf-8-sig"])), min_size=6, max_size=6
    ),
    ignore_case=st.booleans(),
)
async def test_any_pattern_finds_what_a_search_of_each_line_finds(project, grep, pattern, texts, ignore_case):
    from superagent.core.patterns import compile_pattern
    from superagent.tools.text_files import decode_file

    compiled = compile_pattern(pattern, ignore_case=ignore_case)
    expected = []
    for name, (text, encoding) in enumerate(texts):
        write(project.root / str(name), text.encode(encoding))
        content = with_lf(decode_file(text.encode(encoding)).text)
        lines = content.removesuffix("\n").split("\n") if content else []
        for number, line in enumerate(lines, 1):
            if compiled.search(line):
                expected.append(f"{name}:{number}:{line}")
    if "\udce9" not in "".join(expected):  # A stray byte is shown as U+FFFD.
        assert await grep(pattern, ignore_case=ignore_case) == ("\n".join(expected) or "No line matches.")


@pytest.mark.parametrize("block", [None, 1, 7])
@pytest.mark.parametrize("lines", [1, 3])
async def test_context_is_laid_out_as_grep_does(project, grep, monkeypatch, block, lines):
    if block:
        monkeypatch.setattr(grep_module, "MAX_FILE_BYTES", 0)
        monkeypatch.setattr(grep_module, "BLOCK_CHARACTERS", block + 2)
    write(project.root / "a", "\n".join("x.x..x.........x.x"))
    write(project.root / "b", "\n".join(".....x.....") + "\n")
    expected = subprocess.check_output(
        ["grep", "-n", f"-C{lines}", "x", "a", "b"], cwd=project.root, text=True
    )
    assert await grep("x", context=lines) == expected.rstrip("\n")


async def test_a_claude_hook_takes_no_line_of_context_for_a_file(project, grep):
    write(project.root / "a.log", "10:30:00 start\nneedle\n")
    assert _grep_response(await grep("needle", context=1))["filenames"] == ["a.log"]


async def test_a_file_too_large_to_read_is_still_searched(project, grep):
    lines = grep_module.MAX_FILE_BYTES // 100 + 1
    write(project.root / "big.log", (b"x" * 99 + b"\n") * lines + b"needle\n")
    assert await grep("needle") == f"big.log:{lines + 1}:needle"
    assert await grep("needle", path="big.log") == f"big.log:{lines + 1}:needle"


async def test_no_match_says_what_was_left_out(project, grep):
    write(project.root / ".gitignore", "*.log\ndist\n")
    write(project.root / "a.log", "needle\n")
    assert "Any file that git ignores was left out" in await grep("needle")
    write(project.root / "dist/a.js", "needle\n")
    write(project.root / "image", b"\x89PNG\0needle")
    write(project.root / "image.secret", b"\x89PNG\0needle")
    write(project.root / ("d/" * 100 + "a"), "needle\n")
    first, unread, ignored, binary = (await grep("needle")).splitlines()
    assert first == "No line matches."
    assert unread.startswith("[Could not be read: d/d/")
    assert "such as dist/." in ignored
    assert binary == "[Binary files were left out: image.]"
    assert "such as dist/." in await grep("needle", glob="dist/*.js")


async def test_matches_from_before_the_time_limit_are_kept(project, grep, monkeypatch):
    monkeypatch.setattr(search, "MATCH_SECONDS", 0.02)
    write(project.root / "a", "aa\n")
    write(project.root / "b", "a" * 80 + "!\naa\n")
    found, note = (await grep("^(a|aa)+$")).splitlines()
    assert found == "a:1:aa"
    assert "stopped at b" in note


async def test_a_glob_opens_only_the_folders_that_can_match(project, call, monkeypatch):
    for name in ("packages/p1/src/a.py", "packages/p1/src/deep/b.py", "packages/p2/src/c.py", "other/d.py"):
        write(project.root / name, "")
    opened = []
    scandir = os.scandir
    monkeypatch.setattr(
        os, "scandir", lambda path: opened.append(os.path.relpath(path, project.root)) or scandir(path)
    )
    assert (await call("glob", pattern="packages/p1/src/*.py")).text == "packages/p1/src/a.py"
    assert opened == [".", "packages", "packages/p1", "packages/p1/src"]


async def test_a_glob_finds_an_ignored_file_that_it_spells_out(project, call):
    write(project.root / ".gitignore", "dist\n*.log\n")
    for name in ("dist/app.js", "logs/a.log", "b.log"):
        write(project.root / name, "")
    for pattern in ("dist/app.js", "logs/a.log", "b.log"):
        assert (await call("glob", pattern=pattern)).text == pattern
    assert (await call("glob", pattern="dist/*.js")).text == "dist/app.js"
    assert "such as b.log, dist/, logs/a.log." in (await call("glob", pattern="*.js")).text
    assert (await call("glob", pattern=".git/*")).text == "No file matches."


async def test_a_crowded_folder_pushes_nothing_out_of_a_listing(project, call):
    for number in range(600):
        write(project.root / f"docs/{number:03}.md", "")
    write(project.root / "docs/z/a.md", "")
    write(project.root / "src/app/main.py", "")
    lines = (await call("project_tree")).text.splitlines()
    assert lines[-4:-1] == ["src/", "  app/", "    main.py"]
    assert len(lines) <= search.MAX_LINES
    shown = [line for line in lines if line.startswith("  ") and line[2].isdigit()]
    assert f"  [{600 - len(shown)} more]" in lines
    assert "  z/" in lines
    assert len((await call("list_files", path="docs")).text.splitlines()) == 601


async def test_a_long_diff_names_every_file_and_shows_the_small_ones(project, call):
    names = ("a.lock", "main.py", "z.lock")
    for name in names:
        write(project.root / name, "")
    git(project.root, "add", ".")
    write(project.root / "main.py", "print(1)\n")
    for name in ("a.lock", "z.lock"):
        write(project.root / name, "a line of a lock file\n" * 40_000)
    text = (await call("git_diff")).text
    assert len(text) < MAX_RESULT_CHARACTERS
    assert "40000\t0\ta.lock\n1\t0\tmain.py\n40000\t0\tz.lock\n" in text
    assert "+print(1)" in text
    assert "The diff of 2 files does not fit" in text


async def test_a_start_anchor_after_an_end_anchor_finds_an_empty_line(project, grep):
    write(project.root / "a", "\n")
    assert await grep("$^") == "a:1:"
