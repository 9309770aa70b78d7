"""A tool call and its result, in a few lines of the REPL."""

from superagent.core.console import ToolFinished, ToolStarted
from superagent.core.text import count
from superagent.core.tool_table import TOOLS
from superagent.ui.layout import cells, crop, wrap
from superagent.ui.sanitize import strip_controls
from superagent.ui.stream import Stream
from superagent.ui.wording import call_arguments, single_line

RESULT_LINES = 4
ERROR_LINES = 12
DIFF_LINES = 60

_FIRST_INDENT = "  └ "
_INDENT = "    "


def call_line(call: ToolStarted, stream: Stream) -> str:
    name = single_line(call.name)
    room = max(stream.size.columns - cells(name) - 3, 10)
    arguments = crop(call_arguments(call), room)
    return f"{stream.paint('●', 'cyan')} {stream.paint(name, 'bold')} {arguments}".rstrip()


def result_lines(result: ToolFinished, stream: Stream, *, with_diff: bool) -> list[str]:
    """Return the lines that go under a call's own line: a summary of its result, and perhaps its diff."""
    width = stream.size.columns - len(_INDENT)
    lines = _summary(result, stream, width)
    if with_diff and result.diff:
        changes = _shortened(_changes(result.diff, width), DIFF_LINES)
        lines += stream.paint_diff("\n".join(changes))
    first = lines[0] or stream.paint("(no output)", "dim")
    rest = [_INDENT + line for line in lines[1:]]
    return [stream.paint(_FIRST_INDENT, "dim") + first, *rest]


def _summary(result: ToolFinished, stream: Stream, width: int) -> list[str]:
    text = strip_controls(result.text).expandtabs(4).strip("\n")
    if result.is_error:
        return [stream.paint(line, "red") for line in _shortened(wrap(text, width), ERROR_LINES)]
    lines = text.split("\n")
    spec = TOOLS.get(result.name)
    if spec and spec.shows_line_count:
        return [stream.paint(count(len(lines), "line"), "dim")]
    if len(lines) == 1:
        lines = wrap(text, width)
    return [stream.paint(crop(line, width), "dim") for line in _shortened(lines, RESULT_LINES)]


def _changes(diff: str, width: int) -> list[str]:
    lines = strip_controls(diff).expandtabs(4).rstrip("\n").split("\n")
    if diff.startswith("--- "):
        lines = lines[2:]  # The call's own line has named the file.
    return [crop(line, width) for line in lines]


def _shortened(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit + 1:
        return lines
    return [*lines[: limit - 1], f"… {len(lines) - limit:,} more lines", lines[-1]]
