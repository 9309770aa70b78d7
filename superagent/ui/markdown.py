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
# How many of a block's first lines are needed to parse the rest of it.
_OPENING_LINES = {"fence": 1, "table_open": 2}
# Spaces at the end of a line, and any colour codes after them.
_TRAILING_SPACE = re.compile(r" +((?:\x1b\[[0-9;]*m)*)$")


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = _highlighted(str(self.text).rstrip(), self.lexer_name)
        yield Padding.indent(code, 2)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in super().__rich_console__(console, options):
            if isinstance(part, Table):
                for column in part.columns:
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
        """Return the lines that are now final, and a preview of the rest. A blank line leads each block."""
        lines = "".join(self._pieces).split("\n")
        # A line that is still arriving may turn out to belong to the block before it.
        blocks = self._parse_blocks("\n".join(lines[:-1]))
        open_kind = ""
        open_lines = lines
        if blocks:
            opening = blocks.pop()[0]
            open_kind = opening.type
            if opening.map:
                open_lines = lines[opening.map[0] :]
        self._pieces = ["\n".join(open_lines)]
        preview = self._parse_blocks(_preview_source(open_lines, open_kind))
        return self._render(blocks), self._render(preview)

    def finish(self) -> list[str]:
        """Return the lines that are not yet final, and get ready for the next answer."""
        text = "".join(self._pieces)
        self._pieces = []
        return self._render(self._parse_blocks(text))

    def _parse_blocks(self, text: str) -> list[list[Token]]:
        tokens = self._parser.parse(strip_controls(text))
        for token in tokens:
            for child in token.children or ():
                if child.type == "softbreak":
                    child.type = "hardbreak"  # Models mean the line breaks that they write.
        return _split_into_blocks(tokens)

    def _render(self, blocks: list[list[Token]]) -> list[str]:
        lines = []
        for block in blocks:
            lines.append("")
            lines += _render_lines(_Answer(block), self._stream)
        return lines


def highlight(code: str, language: str, stream: Stream) -> list[str]:
    """Return the lines of the code, with its syntax in colour."""
    text = _highlighted(strip_controls(code), language)
    return _render_lines(text, stream, soft_wrap=True)


def _highlighted(code: str, language: str) -> Text:
    text = Syntax(code, language, theme=_CODE_THEME, background_color="default").highlight(code)
    text.rstrip()
    text.justify = "default"
    text.no_wrap = False
    return text


def _split_into_blocks(tokens: list[Token]) -> list[list[Token]]:
    blocks: list[list[Token]] = []
    for token in tokens:
        if token.level == 0 and token.nesting >= 0:
            blocks.append([])
        blocks[-1].append(token)
    return blocks


def _preview_source(lines: list[str], kind: str) -> str:
    """Return the text of a block, shortened to its end if it is long, since only a screenful can show."""
    opening = _OPENING_LINES.get(kind, 0)
    body = "\n".join(lines[opening:])
    if len(body) <= PREVIEW_CHARACTERS:
        return "\n".join(lines)
    tail = body[-PREVIEW_CHARACTERS:]
    _, _, whole_lines = tail.partition("\n")
    return "\n".join([*lines[:opening], whole_lines or tail])


def _render_lines(content: RenderableType, stream: Stream, *, soft_wrap: bool = False) -> list[str]:
    page = io.StringIO()
    console = Console(
        file=page,
        width=stream.size.columns,
        color_system="standard" if stream.colour else None,
        force_terminal=True,
        theme=Theme(_STYLES),
    )
    console.print(content, soft_wrap=soft_wrap)
    text = "\n".join(_trim(line) for line in page.getvalue().split("\n"))
    return text.strip("\n").split("\n")


def _trim(line: str) -> str:
    """Remove the padding at the end of a line. A line with nothing but colour codes becomes empty."""
    line = _TRAILING_SPACE.sub(r"\1", keep_colour(line))
    if not strip_controls(line):
        return ""
    return line
