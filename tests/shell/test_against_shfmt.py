"""Compares our parser with shfmt's. The generated lines are only parsed, never run."""

import json
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.shell.parse import LEADING_KEYWORDS, simple_commands

SHFMT = shutil.which("shfmt")
pytestmark = pytest.mark.skipif(SHFMT is None, reason="shfmt is not installed")

WORD_PARTS = [
    *("a", "./b.sh", "-x", "a#b", "*", "$V", "${V}", "$?", "\\;", "\\ ", "\\'", '\\"', "\\$", "\\("),
    *("''", "'a b'", "'; | &'", "'$(no)'", "'\"'", "'\\'", "'\n#'", "$'a\\'; b'"),
    *('""', '"a b"', '"; | &"', '"\'"', '"\\"; x"', '"\\$(no)"', '"$V )"', '"\\\\"', '"<(no)"'),
]
REDIRECTIONS = ["", "", " >out", " 2>>log", " < 'a b'", " 2>&1", " &>/dev/null", " <<< 'x; y'", " >|out"]
FORMS = [
    *("{0}; {1}", "{0} && {1}", "{0}||{1}", "{0} | {1}", "{0} |& {1}", "{0} & {1}", "{0}\n{1}"),
    *("{0} # it's; $(no)\n{1}", "( {0} ); {1}", "{{ {0}; }} && {1}"),
    *("if {0}; then {1}; fi", "while {0}\ndo {1}\ndone", "for v in a b; do {0}; done; {1}"),
    *("run $( {0} )x; {1}", 'run "a $( {0} ) b" <( {1} )', "V=$( {0} ) run >( {1} )", "run `tick a`; {0}"),
    *("run <<'END'\nit's $(no)\nEND\n{0}", "run <<END\nit's $(yes a) \"\nEND\n{0}"),
]

words = st.lists(st.sampled_from(WORD_PARTS), min_size=1, max_size=3).map("".join)


@st.composite
def commands(draw):
    start = draw(st.sampled_from(["run", "./run", "V=1 run", "V='a b' r\"u\"n"]))
    blank = draw(st.sampled_from([" ", "\t ", " \\\n "]))
    arguments = draw(st.lists(words, max_size=3))
    return blank.join([start, *arguments]) + draw(st.sampled_from(REDIRECTIONS))


def compounds(inner):
    return st.builds(str.format, st.sampled_from(FORMS), inner, inner)


def shfmt_calls(node):
    if isinstance(node, dict):
        if node.get("Type") == "CallExpr":
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from shfmt_calls(child)


def shfmt_commands(line):
    tree = json.loads(subprocess.check_output([SHFMT, "-ln", "bash", "--to-json"], input=line, text=True))
    found = []
    for call in sorted(shfmt_calls(tree), key=lambda call: call["Pos"]["Offset"]):
        nodes = call.get("Assigns", []) + call.get("Args", [])
        found.append([line[node["Pos"]["Offset"] : node["End"]["Offset"]] for node in nodes])
    return found


def our_commands(line):
    parsed = simple_commands(line)
    assert parsed.complete
    found = []
    for command in parsed.commands:
        typed = command.typed
        while typed and typed[0] in LEADING_KEYWORDS:
            typed = typed[1:]
        if typed and typed[0] not in ("}", "fi", "for", "done"):
            found.append(typed)
    return found


@settings(max_examples=200)
@given(st.recursive(commands(), compounds, max_leaves=5))
def test_both_parsers_find_the_same_commands_and_words(line):
    assert our_commands(line) == shfmt_commands(line)
