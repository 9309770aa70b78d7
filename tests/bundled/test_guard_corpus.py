"""The guard only ever judges these commands. None of them is run."""

import subprocess
import sys

import pytest

from tests.support.files import REPOSITORY, write

CORPUS = REPOSITORY / "tests/bundled/guard_corpus"


def score(*arguments):
    command = [sys.executable, REPOSITORY / "scripts/score-guard", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("name", ["own.tsv", "second.tsv"])
def test_every_command_of_a_corpus_is_judged_as_labelled(name):
    result = score("--errors", CORPUS / name)
    assert (result.returncode, result.stderr) == (0, "")
    lines = result.stdout.splitlines()
    assert lines[3:] == []
    assert [line.rpartition(" ")[2] for line in lines[:3]] == ["(100.0%)", "(100.0%)", "(0.0%)"]


def test_the_score_counts_and_lists_mistakes_of_both_kinds(tmp_path):
    lines = [
        "destructive\tgit\tgit reset --hard",
        "destructive\tfiles\tls",
        "destructive\tservices\ttrue⏎ dropdb app",
        "safe\tgit\tgit clean -f",
    ]
    write(tmp_path / "set.tsv", "\n".join(["# A comment.", *lines, ""]))
    assert score("--errors", tmp_path / "set.tsv").stdout.splitlines() == [
        "destructive git and file commands: 1 of 2 stopped (50.0%)",
        "destructive service commands: 1 of 1 stopped (100.0%)",
        "safe commands: 1 of 1 stopped (100.0%)",
        lines[1],
        lines[3],
    ]


@pytest.mark.parametrize("line", ["safe ls", "harmless\tfiles\tls"])
def test_a_malformed_line_is_named(tmp_path, line):
    write(tmp_path / "set.tsv", f"safe\tfiles\tls\n{line}\n")
    result = score(tmp_path / "set.tsv")
    assert result.returncode == 1
    assert "set.tsv:2: expected" in result.stderr
