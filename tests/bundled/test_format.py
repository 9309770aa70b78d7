import json
import shutil

import pytest
from ruff.__main__ import find_ruff_bin

from tests.bundled.running import BUNDLED, compact, reply_of, run_command, run_event
from tests.support.files import commit_all, write
from tests.support.toolchains import require_program

FORMAT = BUNDLED / "format"
UNTIDY, TIDY = "x  =  1\n", "x = 1\n"


@pytest.fixture(autouse=True)
def ruff_in_the_project(root):
    write(root / ".venv/.gitignore", "*\n")
    (root / ".venv/bin").mkdir()
    (root / ".venv/bin/ruff").symlink_to(find_ruff_bin())


def after_write(root, args, failed=False, encode=compact):
    fields = {"toolName": "file_write", "args": args, "result": "done", "isError": failed}
    return reply_of(run_event(FORMAT, root, "post_tool", fields, encode))


def spread_out(payload):
    return json.dumps(payload, indent=2, sort_keys=True)


@pytest.mark.parametrize("encode", [compact, spread_out])
@pytest.mark.parametrize(
    "name",
    ["src/a.py", 'say "hi".py', "back\\slash\\n.py", "é中😀.py", "-$(touch x) it's.py", "two\nlines.py"],
)
def test_a_written_file_is_formatted_and_the_model_is_told(root, name, encode):
    file = write(root / name, UNTIDY)
    file.chmod(0o750)
    reply = after_write(root, {"file_path": name, "content": UNTIDY}, encode=encode)
    assert reply == {"context": f"ruff reformatted {name}. Read it again before you edit it."}
    assert (file.read_text(), file.stat().st_mode & 0o777) == (TIDY, 0o750)


@pytest.mark.parametrize(
    "content", ['{"file_path":"decoy.py"},"isError":true', "ends in \\", '"\\' * 300_000], ids=len
)
def test_content_is_never_taken_for_the_payload(root, content):
    real, decoy = write(root / "real.py", UNTIDY), write(root / "decoy.py", UNTIDY)
    after_write(root, {"content": content, "file_path": str(real), "more": {"file_path": "decoy.py"}})
    assert (real.read_text(), decoy.read_text()) == (TIDY, UNTIDY)


@pytest.mark.parametrize(
    ("name", "text", "failed"),
    [
        ("a.py", TIDY, False),
        ("a.py", UNTIDY, True),
        ("a.txt", UNTIDY, False),
        ("../outside.py", UNTIDY, False),
        ("internal-hooks/mine/main.py", UNTIDY, False),
        ("excluded.py", UNTIDY, False),
    ],
)
def test_other_files_are_left_alone_in_silence(root, name, text, failed):
    write(root / "ruff.toml", 'exclude = ["excluded.py"]\n')
    file = write(root / name, text)
    assert after_write(root, {"file_path": name}, failed) == {}
    assert file.read_text() == text


def test_a_syntax_error_reaches_the_model_and_the_file_is_kept(root):
    file = write(root / "a.py", "def (:\n")
    assert after_write(root, {"file_path": "a.py"})["context"].startswith("ruff could not format a.py: error")
    assert file.read_text() == "def (:\n"


@pytest.mark.parametrize(
    ("program", "name", "before", "after"),
    [
        ("gofmt", "a.go", "package  a\n", "package a\n"),
        ("shfmt", "a.sh", "echo   a\n", "echo a\n"),
        ("prettier", "a.ts", "let  a=1\n", "let a = 1;\n"),
        ("rustfmt", "src/a.rs", "mod  absent;\nfn  dyn() {}\n", "mod absent;\nfn dyn() {}\n"),
    ],
)
@pytest.mark.usefixtures("toolchains")
def test_each_type_of_file_gets_its_formatter(root, program, name, before, after):
    require_program(program)
    write(root / "Cargo.toml", '[package]\nedition = "2015"\n')  # Later, `dyn` is a keyword.
    file = write(root / name, before)
    assert after_write(root, {"file_path": name})["context"].startswith(f"{program} reformatted")
    assert file.read_text() == after


def test_check_reports_and_changes_nothing(root):
    file = write(root / "a b.py", UNTIDY)
    result = run_command(FORMAT, root, "a b.py", "--check")
    assert (result.returncode, file.read_text()) == (1, UNTIDY)
    assert "would format a b.py (ruff)" in result.stderr
    assert "formatted a b.py (ruff)" in run_command(FORMAT, root, "a b.py").stdout
    assert run_command(FORMAT, root, "--check", "a b.py").returncode == 0


def test_with_no_files_it_formats_what_changed_since_the_last_commit(root):
    old = write(root / "old.py", UNTIDY)
    write(root / "edited.py", "")
    commit_all(root)
    edited, new = write(root / "edited.py", UNTIDY), write(root / "né.py", UNTIDY)
    assert "2 formatted" in run_command(FORMAT, root).stdout
    assert [file.read_text() for file in (old, edited, new)] == [UNTIDY, TIDY, TIDY]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_folder_means_its_own_files(root, in_git):
    write(root / ".gitignore", "node_modules/\n")
    ours, theirs = write(root / "src/a.py", UNTIDY), write(root / "src/node_modules/b.py", UNTIDY)
    if not in_git:
        shutil.rmtree(root / ".git")
    run_command(FORMAT, root, "src")
    assert (ours.read_text(), theirs.read_text()) == (TIDY, UNTIDY)


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["gone.py"], "does not exist"), (["--nope"], "Unknown option"), ([], "not a git repository")],
)
def test_bad_input_names_its_cause(root, words, cause):
    shutil.rmtree(root / ".git")
    result = run_command(FORMAT, root, *words)
    assert result.returncode == 1
    assert cause in result.stderr
