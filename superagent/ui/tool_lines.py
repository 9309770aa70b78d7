"""A tool call and its result, in a few lines of the REPL."""

from superagent.core.console import ToolFinished, ToolStarted
from superagent.core.text import count
from superagent.ui.layout import cells, crop, wrap
from superagent.ui.sanitize import strip_controls
from superagent.ui.stream import Stream
from superagent.ui.wording import call_arguments, single_line

RESULT_LINES, ERROR_LINES, DIFF_LINES = 4, 12, 60

_COUNTED_ONLY = ("read_file", "skill")
_FIRST_INDENT, _INDENT = "  └ ", "    "


def call_line(call: ToolStarted, stream: Stream) -> str:
    name = single_line(call.name)
    arguments = crop(call_arguments(call), max(stream.size.columns - cells(name) - 3, 10))
    return f"{stream.paint('●', 'cyan')} {stream.paint(name, 'bold')} {arguments}".rstrip()


def result_lines(result: ToolFinished, stream: Stream, *, with_diff: bool) -> list[str]:
    width = stream.size.columns - len(_INDENT)
    lines = strip_controls(result.text).expandtabs(4).strip("\n").split("\n")
    if result.is_error:
        wrapped = wrap("\n".join(lines), width)
        shown = [stream.paint(line, "red") for line in _shortened(wrapped, ERROR_LINES)]
    elif result.name in _COUNTED_ONLY:
        shown = [stream.paint(count(len(lines), "line"), "dim")]
    else:
        lines = wrap(lines[0], width) if len(lines) == 1 else lines
        shown = [stream.paint(crop(line, width), "dim") for line in _shortened(lines, RESULT_LINES)]
    if with_diff and result.diff:
        shown += stream.paint_diff("\n".join(_shortened(_changes(result.diff, width), DIFF_LINES)))
    first = stream.paint(_FIRST_INDENT, "dim") + (shown[0] or stream.paint("(no output)", "dim"))
    return [first, *(_INDENT + line for line in shown[1:])]


def _changes(diff: str, width: int) -> list[str]:
    """The call's own line has named the file."""
    lines = strip_controls(diff).expandtabs(4).rstrip("\n").split("\n")
    return [crop(line, width) for line in (lines[2:] if diff.startswith("--- ") else lines)]


def _shortened(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit + 1:
        return lines
    return [*lines[: limit - 1], f"… {len(lines) - limit:,} more lines", lines[-1]]
