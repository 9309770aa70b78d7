import pytest

from superagent.ui.layout import cells
from superagent.ui.markdown import MarkdownStream

ANSWER = """# Title

Some **bold** text with `code`,
and a [link](https://example.invalid/x).

1. one

2. two
   - nested

```python
def f():

    return 1
```

| a | b |
|---|---|
| 1 | 2 |

> quoted

The end."""


def rendered(stream, text, piece):
    markdown, lines = MarkdownStream(stream), []
    for start in range(0, len(text), piece):
        markdown.add(text[start : start + piece])
        lines += markdown.advance()[0]
    return lines + markdown.finish()


@pytest.mark.parametrize("piece", [1, 7, 40])
def test_the_result_does_not_depend_on_how_the_text_arrives(sized_stream, piece):
    stream = sized_stream(40, colour=True)
    assert rendered(stream, ANSWER, piece) == rendered(stream, ANSWER, len(ANSWER))


def test_markdown_is_rendered_and_a_link_shows_its_address(sized_stream):
    lines = rendered(sized_stream(), ANSWER, 50)
    assert {
        "Title",
        "Some bold text with code,",
        "and a link (https://example.invalid/x).",
        "  def f():",
    } <= set(lines)


@pytest.mark.parametrize("text", ["List<String> and <div>", "[red]x[/red] [/nope] :smile:", "[1]: note"])
def test_nothing_is_read_as_html_or_rich_markup(sized_stream, text):
    assert rendered(sized_stream(), text, 3) == ["", text]


def test_a_control_sequence_split_between_pieces_is_dropped(sized_stream):
    assert rendered(sized_stream(), "a\x1b]0;title\x07b\x1b[2Jc", 2) == ["", "abc"]


def test_a_narrow_screen_cuts_nothing_from_code_or_tables(sized_stream):
    lines = rendered(sized_stream(30), f"```\n{'x' * 90}\n```\n\n| h |\n|---|\n| {'y' * 90} |", 500)
    assert ("".join(lines).count("x"), "".join(lines).count("y")) == (90, 90)
    assert max(map(cells, lines)) <= 30


def test_only_the_end_of_a_long_unfinished_block_is_rendered(sized_stream):
    markdown = MarkdownStream(sized_stream())
    markdown.add("```\n" + "".join(f"# line {number}\n" for number in range(3000)))
    final, preview = markdown.advance()
    assert (final, preview[-1]) == ([], "  # line 2999")
    assert len(preview) < 300
    assert len(markdown.finish()) == 3001
