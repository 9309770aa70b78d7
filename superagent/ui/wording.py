"""How notices read in both consoles."""

from superagent.core.console import Output, ToolFinished, ToolStarted
from superagent.core.text import compact_json, one_line
from superagent.core.tool_table import TOOLS
from superagent.ui.layout import wrap
from superagent.ui.sanitize import reveal_controls, strip_controls
from superagent.ui.stream import Stream, Tint

PROMPT = "❯"
NOTE_TINTS: dict[str, Tint] = {"info": "dim", "warning": "yellow", "error": "red"}


_LONGEST_SUMMARY = 200


def _main_argument_names() -> list[str]:
    """Return the names of the arguments that say what a call is about, in the order that they are shown."""
    commands = [spec.shell_argument for spec in TOOLS.values() if spec.shell_argument]
    paths = [spec.path_argument for spec in TOOLS.values() if spec.path_argument]
    return list(dict.fromkeys([*commands, "pattern", *paths]))


_MAIN_ARGUMENTS = _main_argument_names()


def single_line(text: str) -> str:
    """Shorten any text to one line that is safe to print."""
    return one_line(strip_controls(text[: _LONGEST_SUMMARY * 8]), _LONGEST_SUMMARY)


def call_arguments(call: ToolStarted) -> str:
    """Summarise a call by its command, pattern and path. If it has none, list all of its arguments."""
    parts = [call.args[name] for name in _MAIN_ARGUMENTS if isinstance(call.args.get(name), str)]
    if not parts:
        for name, value in call.args.items():
            text = value if isinstance(value, str) else compact_json(value)
            parts.append(f"{name}={text}")
    return single_line(" ".join(parts))


def shell_line_of(call: ToolStarted) -> str:
    """Return the call's shell line, or "" if it has none."""
    spec = TOOLS.get(call.name)
    if spec is None or not spec.shell_argument:
        return ""
    return str(call.args.get(spec.shell_argument, ""))


def is_shell_result(result: ToolFinished) -> bool:
    return result.name in ("bash", "bash_output", "bash_stop")


def output_text(output: Output, stream: Stream) -> str:
    """Return a command's output in a form that is safe to print on this stream."""
    text = output.text.removesuffix("\n")
    if output.syntax == "diff":
        return "\n".join(stream.paint_diff(strip_controls(text)))
    return stream.safe(text)


def detail_text(detail: Output, stream: Stream) -> str:
    """Return what a question asks about, with a bar in the margin and nothing hidden."""
    text = reveal_controls(detail.text.removesuffix("\n"))
    bar = stream.paint("│", "yellow")
    if detail.syntax == "diff":
        return "\n".join(f"{bar} {line}".rstrip() for line in stream.paint_diff(text))
    rows = []
    for line in text.split("\n"):
        pieces = [line]
        if stream.is_terminal:
            pieces = wrap(line, stream.size.columns - 2)
        rows.append(f"{bar} {pieces[0]}".rstrip())
        # A dotted bar tells a wrapped line from the next line of a command.
        rows += [f"{stream.paint('┆', 'yellow')} {piece}" for piece in pieces[1:]]
    return "\n".join(rows)
