import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.core.text import clean_json, compact_json, cut_middle, decode, one_line
from superagent.shell.words import split_words

texts = st.text(" \n'\"\\$;#*abé", max_size=8)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("$(touch x); it's", ["$(touch", "x);", "it's"]),
        ("it's Bob's", ["it's", "Bob's"]),
        ("""a 'b c' "d \\" e" f\\ g '' #h""", ["a", "b c", 'd " e', "f g", "", "#h"]),
        ("--name='a b' \"open", ["--name=a b", '"open']),
        ("end\\", ["end\\"]),
        ("  ", []),
    ],
)
def test_words_split_as_in_a_shell_with_nothing_expanded(line, words):
    assert split_words(line) == words


@given(words=st.lists(texts, max_size=5))
def test_words_quoted_for_a_shell_come_back_unchanged(words):
    assert split_words(shlex.join(words)) == words


@given(line=st.text("ab \n'\"\\"))
def test_splitting_loses_no_letter(line):
    assert [c for c in "".join(split_words(line)) if c.isalpha()] == [c for c in line if c.isalpha()]


def test_what_files_and_apis_refuse_is_replaced():
    assert decode(b"a\0\xff") == "a\ufffd\ufffd"
    assert clean_json(json.loads('{"\\u0000": ["\\ud83d", 1]}')) == {"\ufffd": ["\ufffd", 1]}
    assert compact_json({"é": ["\ud83d", 1]}) == '{"é":["\ufffd",1]}'


@pytest.mark.parametrize(
    ("limit", "cut"),
    [(10, "0123456789"), (4, "01\n[… 6 characters cut …]\n89"), (1, "\n[… 10 characters cut …]\n")],
)
def test_a_cut_keeps_both_ends_and_counts_the_rest(limit, cut):
    assert cut_middle("0123456789", limit) == cut


def test_one_line_folds_and_shortens():
    assert one_line(" a\n b ") == "a b"
    assert one_line("abcdef", 4) == "abc…"
