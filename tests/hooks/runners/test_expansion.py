import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.hooks.definitions import Program
from superagent.hooks.programs import direct_words

ENV = {"A": "/a", "AB": "x$A", "SPACED": "/my proj's", "STAR": "/*", "EMPTY": "", "HOME": "/my home"}
PIECES = [
    *(f"${name}" for name in ENV),
    "${A}",
    "${UNSET}",
    '"$SPACED"',
    '"${STAR}/$EMPTY"',
    *"""~/ B"'=$\\#""",
]


def words(line, shell="/bin/sh", **more):
    return direct_words(Program(line, Path(), Path(), {}, shell=shell), ENV | more)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('python3 "$SPACED/x.py"', ["python3", "/my proj's/x.py"]),
        ("node ${A}/x.js '$A' \"$EMPTY\"", ["node", "/a/x.js", "$A", ""]),
        ('"$SPACED"/x.py ~/log', ["/my proj's/x.py", "/my home/log"]),
        ("node $SPACED/x.js", None),
        ("node $STAR", None),
        ("node x.js $EMPTY", None),
        ('node "$UNSET/x.js"', None),
        ('node "${A:-.}/x.js"', None),
        ('node "$(pwd)/x.js"', None),
        ('echo "$A"', None),
        ("B=$A/x node x.js", None),
    ],
)
def test_variables_are_expanded_only_where_the_shell_would_do_no_more(line, expected):
    assert words(line) == expected


def test_a_shell_that_reads_a_start_up_file_is_kept():
    assert words("node $A", "/bin/zsh") is None and words("node $A", "bash", BASH_ENV="rc") is None


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "~/", " "]), min_size=1, max_size=5).map("".join))
def test_the_words_are_those_of_the_shell(shell, rest):
    if expected := words(f"node {rest}", shell):
        output = subprocess.check_output([shell, "-c", f"printf '%s\\n' node {rest}"], env=ENV, text=True)
        assert output.splitlines() == expected
