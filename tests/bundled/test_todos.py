import shutil

import pytest

from tests.bundled.running import BUNDLED, run_command, run_tool
from tests.support.files import commit_all, git, write

TODOS = BUNDLED / "todos"


@pytest.fixture
def notes(root):
    write(root / "src/cache.py", "x = 1  # TODO: expire entries\n\n# FIXME(api): not thread safe\n")
    write(root / "web/app.js", "// TODO cache this\n")
    return root


def test_comments_are_grouped_by_file_and_summed_up(notes):
    assert run_tool(TODOS, notes, {}).stdout.splitlines() == [
        "src/cache.py",
        "     1  TODO   expire entries",
        "     3  FIXME(api)  not thread safe",
        "",
        "web/app.js",
        "     1  TODO   cache this",
        "",
        "3 comments in 2 files: 1 FIXME, 2 TODO. Searched 2 files.",
    ]


@pytest.mark.parametrize(
    ("name", "line", "found"),
    [
        ("a.c", "int x; /* HACK: found */ int y;", True),
        ("a.java", " * TODO found", True),
        ("a.rs", "fn f<'a>(x: &'a str) {} // TODO: found", True),
        ("a.sql", "select 1 -- XXX found", True),
        ("a.html", "<!-- TODO: found -->", True),
        ("a.py", "# Slow. TODO: found\r", True),
        ("a.py", "print('#')  # TODO: found", True),
        ("a.md", "- TODO: found", True),
        ("Makefile", "# BUG: found", True),
        ("a.py", 'text = "# TODO: in a string"', False),
        ("a.py", "# Lists every TODO comment", False),
        ("a.py", "# TODO_LIST is a name", False),
        ("a.py", "half = n // TODO", False),
        ("a.js", "const url = `http://TODO: x`;", False),
        ("a.md", "# TODO list", False),
        ("a.md", "```\nTODO: an example\n```", False),
        ("a.bin", "\0 # TODO: binary", False),
        ("a.svg", "<text># TODO: drawn</text>", False),
        (".env", "# TODO: rotate", False),
    ],
)
def test_only_tags_in_comments_count(root, name, line, found):
    write(root / name, line + "\n")
    output = run_tool(TODOS, root, {}).stdout
    assert "  found\n" in output if found else output.startswith("No TODO comments.")


@pytest.mark.parametrize(
    ("args", "words", "expected"),
    [
        ({"word": "THREAD safe"}, ["THREAD", "safe"], "1 comment mentioning"),
        ({"word": ".*"}, [".*"], "No TODO comments mentioning"),
        ({"word": "src"}, ["--word", "src"], "No TODO comments mentioning"),
        ({"path": "web"}, ["web"], "1 comment in 1 file"),
        ({"path": "src/cache.py", "word": "api"}, ["src/cache.py", "api"], "1 FIXME."),
        ({"tag": "TODO"}, ["--tag", "todo"], "2 comments in 2 files"),
        ({"limit": 1}, ["--limit=1"], "and 2 more"),
    ],
)
def test_the_tool_and_the_command_filter_alike(notes, args, words, expected):
    output = run_tool(TODOS, notes, args).stdout
    assert expected in output
    assert run_command(TODOS, notes, *words).stdout == output


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["no/such"], "does not exist"),
        ([".."], "outside the project"),
        (["--tag", "later"], "Use one of"),
        (["--limit", "many"], "whole number"),
        (["--nope"], "Usage:"),
    ],
)
def test_bad_input_names_its_cause(notes, words, cause):
    result = run_command(TODOS, notes, *words)
    assert result.returncode == 1
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) <= 2


def test_ignored_files_are_searched_only_when_named(notes):
    write(notes / ".gitignore", "web/\n")
    assert "app.js" not in run_tool(TODOS, notes, {}).stdout
    assert "app.js" in run_tool(TODOS, notes, {"path": "web"}).stdout


def test_a_nested_repository_keeps_its_own_ignore_rules(notes):
    git(notes / "web", "init", "-q")
    write(notes / "web/.gitignore", "out.js\n")
    write(notes / "web/out.js", "// TODO: generated\n")
    assert "3 comments in 2 files" in run_tool(TODOS, notes, {}).stdout


def test_deleted_files_and_symlinks_are_skipped(notes, tmp_path):
    (notes / "link.py").symlink_to(write(tmp_path / "outside.py", "# TODO: outside\n"))
    commit_all(notes)
    (notes / "web/app.js").unlink()
    assert "2 comments in 1 file" in run_tool(TODOS, notes, {}).stdout


def test_it_works_outside_a_repository(notes):
    shutil.rmtree(notes / ".git")
    write(notes / "node_modules/pkg/index.js", "// TODO: theirs\n")
    assert "3 comments in 2 files" in run_tool(TODOS, notes, {}).stdout


def test_it_works_where_git_is_not_installed(notes, tmp_path, monkeypatch):
    (tmp_path / "node").symlink_to(shutil.which("node"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "3 comments in 2 files" in run_tool(TODOS, notes, {}).stdout
