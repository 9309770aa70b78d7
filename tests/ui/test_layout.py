from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from superagent.core.console import Table
from superagent.ui.layout import cells, crop, table_lines, wrap

TEXT = st.text(st.sampled_from("ab 語\n"), max_size=120)
TABLE = Table(
    ["Hook", "Does"], [["guard", "Refuses destructive commands and keeps secret files unread"], ["語", "x"]]
)


def test_columns_align_by_cells(sized_stream):
    assert table_lines(TABLE, sized_stream(80)) == [
        "Hook   Does",
        "guard  Refuses destructive commands and keeps secret files unread",
        "語     x",
    ]


def test_the_widest_column_wraps(sized_stream):
    assert table_lines(TABLE, sized_stream(40))[1:3] == [
        "guard  Refuses destructive commands and",
        "       keeps secret files unread",
    ]


def test_rows_become_paragraphs_where_columns_cannot_fit(sized_stream):
    assert table_lines(TABLE, sized_stream(28))[:2] == ["guard", "  Does: Refuses destructive"]


@given(st.lists(st.lists(TEXT, min_size=1, max_size=5), max_size=4), st.integers(10, 160))
def test_a_table_fits_and_loses_nothing(sized_stream, rows, width):
    lines = table_lines(Table([], rows), sized_stream(width))
    assert all(cells(line) <= width for line in lines)
    assert sorted("".join("".join(lines).split())) == sorted("".join("".join(map("".join, rows)).split()))


def test_a_long_word_can_be_left_whole_for_copying():
    assert wrap("see /a/long/path now", 8, split_words=False) == ["see", "/a/long/path", "now"]


def test_cropping_counts_wide_characters():
    assert crop("語語語語", 6) == "語語…"


def test_one_long_cell_does_not_make_the_other_rows_wrap(sized_stream):
    rows = [["a", "x" * 45], ["b", "x" * 45], ["long " * 12, "y"]]
    assert table_lines(Table([], rows), sized_stream(80))[0].split() == ["a", "x" * 45]


def test_a_wrapped_line_keeps_its_indent():
    assert wrap("  one two three", 10) == ["  one two", "  three"]


def test_a_combining_accent_takes_no_cell_and_stays_with_its_letter():
    assert wrap("e\u0301" * 3, 2) == ["e\u0301e\u0301", "e\u0301"]


def test_a_wide_character_survives_a_column_that_is_too_narrow_for_it():
    assert wrap("語語", 1) == ["語", "語"]


def test_the_shortcut_for_narrow_text_agrees_with_rich():
    for character in filter(str.isprintable, map(chr, range(0x3100))):
        assert cells(character) == cell_len(character), hex(ord(character))
