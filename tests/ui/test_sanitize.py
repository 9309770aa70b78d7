import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.ui.sanitize import keep_colour, reveal_controls, strip_controls

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
HOSTILE = st.text(st.sampled_from("\x1b\x9b\x9d\x07\r\b\n[]?;\\0123mJHPa é"))


@pytest.mark.parametrize(
    "sequence",
    [
        "\x1b[2J",
        "\x1b[?1049h",
        "\x1b]0;title\x07",
        "\x1b]52;c;eA==\x1b\\",
        "\x1bP1$r\x1b\\",
        "\x1bc",
        "\x9b2J",
        "\r\b\x07",
    ],
)
def test_a_control_sequence_is_dropped_whole(sequence):
    assert keep_colour(f"a{sequence}b") == "ab"


def test_an_unclosed_sequence_ends_with_its_line():
    assert strip_controls("a\x1b]0;title\nb") == "a\nb"


def test_colour_is_kept_but_does_not_leak():
    assert keep_colour("\x1b[31mred") == "\x1b[31mred\x1b[0m"
    assert strip_controls("\x1b[31mred") == "red"


@given(HOSTILE)
def test_nothing_but_colour_survives(text):
    assert not CONTROL.search(re.sub(r"\x1b\[[0-9;:]*m", "", keep_colour(text)))
    assert not CONTROL.search(reveal_controls(text))
    assert strip_controls(text).count("\n") == text.count("\n")


def test_what_could_hide_is_spelled_out():
    assert reveal_controls("touch é\r\x1b[8mls\u202e\n") == "touch é\\r\\x1b[8mls\\u202e\n"
