"""Renders Markdown as it streams: each finished block once, and only the last one again and again."""

import io
import re
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from superagent.ui.sanitize import keep_colour, strip_controls
from superagent.ui.stream import Stream

PREVIEW_CHARACTERS = 3_000

# The terminal's own palette suits its background, light or dark.
_CODE_THEME = "ansi_dark"
_STYLES = {
    "markdown.code": "cyan",
    "markdown.h1": "bold underline",
    "markdown.h2": "bold",
    "markdown.h3": "bold",
    "markdown.block_quote": "italic",
}
_OPENING_LINES = {"fence": 1, "table_open": 2}  # What the end of a long block cannot be read without.
_TRAILING_SPACE = re.compile(r" +((?:\x1b\[[0-9;]*m)*)$")


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(_highlighted(str(self.text).rstrip(), self.lexer_name), (0, 0, 0, 2), expand=False)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in super().__rich_console__(console, options):
            for column in part.columns if isinstance(part, Table) else ():
                column.overflow = "fold"
            yield part


class _Answer(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "table_open": _Table,
    }

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__("", hyperlinks=False)  # A link's real address is shown.
        self.parsed = tokens


class MarkdownStream:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._pieces: list[str] = []
        # As HTML or a link definition, `List<String>` and `[1]: note` would vanish.
        self._parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        self._parser.disable("reference")

    def add(self, text: str) -> None:
        self._pieces.append(text)

    def advance(self) -> tuple[list[str], list[str]]:
        """The lines that are now final, and a preview of the rest. A blank line leads each block."""
        lines = "".join(self._pieces).split("\n")
        # A line that is still arriving may turn out to belong to the block before it.
        blocks = _blocks(self._parse("\n".join(lines[:-1])))
        start, kind = (blocks[-1][0].map or [0], blocks[-1][0].type) if blocks else ([0], "")
        rest = lines[start[0] :]
        self._pieces = ["\n".join(rest)]
        return self._render(blocks[:-1]), self._render(_blocks(self._parse(_ending(rest, kind))))

    def finish(self) -> list[str]:
        text, self._pieces = "".join(self._pieces), []
        return self._render(_blocks(self._parse(text)))

    def _parse(self, text: str) -> list[Token]:
        tokens = self._parser.parse(strip_controls(text))
        for child in (child for token in tokens for child in token.children or ()):
            if child.type == "softbreak":
                child.type = "hardbreak"  # Models mean the line breaks that they write.
        return tokens

    def _render(self, blocks: list[list[Token]]) -> list[str]:
        return [line for block in blocks for line in ("", *_lines(_Answer(block), self._stream))]


def highlight(code: str, language: str, stream: Stream) -> list[str]:
    return _lines(_highlighted(strip_controls(code), language), stream, soft_wrap=True)


def _highlighted(code: str, language: str) -> Text:
    text = Syntax(code, language, theme=_CODE_THEME, background_color="default").highlight(code)
    text.rstrip()
    text.justify, text.no_wrap = "default", False
    return text


def _blocks(tokens: list[Token]) -> list[list[Token]]:
    blocks: list[list[Token]] = []
    for token in tokens:
        if token.level == 0 and token.nesting >= 0:
            blocks.append([])
        blocks[-1].append(token)
    return blocks


def _ending(lines: list[str], kind: str) -> str:
    """Only a screenful of a long block can show, so only that much is rendered."""
    opening = _OPENING_LINES.get(kind, 0)
    body = "\n".join(lines[opening:])
    if len(body) <= PREVIEW_CHARACTERS:
        return "\n".join(lines)
    tail = body[-PREVIEW_CHARACTERS:]
    return "\n".join([*lines[:opening], tail.partition("\n")[2] or tail])


def _lines(content: RenderableType, stream: Stream, *, soft_wrap: bool = False) -> list[str]:
    page = io.StringIO()
    Console(
        file=page,
        width=stream.size.columns,
        color_system="standard" if stream.colour else None,
        force_terminal=True,
        theme=Theme(_STYLES),
    ).print(content, soft_wrap=soft_wrap)
    lines = (_TRAILING_SPACE.sub(r"\1", keep_colour(line)) for line in page.getvalue().split("\n"))
    return "\n".join(line if strip_controls(line) else "" for line in lines).strip("\n").split("\n")
