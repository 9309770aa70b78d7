"""A tool call and its result, in a few lines of the REPL."""

from superagent.core.console import ToolFinished, ToolStarted, WholeResult
from superagent.core.text import count
from superagent.core.tool_table import TOOLS
from superagent.ui.layout import cells, crop, wrap
from superagent.ui.sanitize import strip_controls
from superagent.ui.stream import Stream, Tint
from superagent.ui.wording import call_arguments, is_shell_result, single_line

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
    if isinstance(result, WholeResult):
        return wrap(text, width, split_words=False)
    if is_shell_result(result):
        return _shell_summary(text, stream, width, is_error=result.is_error)
    if result.is_error:
        return [stream.paint(line, "red") for line in _shortened(wrap(text, width), ERROR_LINES)]
    lines = text.split("\n")
    spec = TOOLS.get(result.name)
    if spec and spec.shows_line_count:
        return [stream.paint(count(len(lines), "line"), "dim")]
    if len(lines) == 1:
        lines = wrap(text, width)
    return [stream.paint(crop(line, width), "dim") for line in _shortened(lines, RESULT_LINES)]


def _shell_summary(text: str, stream: Stream, width: int, *, is_error: bool) -> list[str]:
    """A command's conclusion is in its last lines."""
    limit = RESULT_LINES
    tint: Tint = "dim"
    if is_error:
        limit = ERROR_LINES
        tint = "red"
    lines = text.split("\n")
    shown = []
    if len(lines) > limit + 1:
        shown.append(f"… {count(len(lines) - limit, 'earlier line')}")
        lines = lines[-limit:]
    for line in lines:
        if (is_error or len(lines) == 1) and cells(line) > width:
            shown += _shortened(wrap(line, width), RESULT_LINES)
        else:
            shown.append(crop(line, width))
    return [stream.paint(line, tint) for line in shown]


def _changes(diff: str, width: int) -> list[str]:
    lines = strip_controls(diff).expandtabs(4).rstrip("\n").split("\n")
    if diff.startswith("--- "):
        lines = lines[2:]  # The call's own line has named the file.
    return [crop(line, width) for line in lines]


def _shortened(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit + 1:
        return lines
    return [*lines[: limit - 1], f"… {len(lines) - limit:,} more lines", lines[-1]]
