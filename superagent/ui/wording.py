"""How notices read in both consoles."""

from superagent.core.console import Output, ToolStarted
from superagent.core.text import compact_json, one_line
from superagent.ui.sanitize import reveal_controls, strip_controls
from superagent.ui.stream import Stream, Tint

PROMPT = "❯"
NOTE_TINTS: dict[str, Tint] = {"info": "dim", "warning": "yellow", "error": "red"}

_TELLING_ARGUMENTS = ("command", "file_path", "pattern", "path")
_LONGEST_SUMMARY = 200


def single_line(text: str) -> str:
    return one_line(strip_controls(text[: _LONGEST_SUMMARY * 8]), _LONGEST_SUMMARY)


def call_arguments(call: ToolStarted) -> str:
    """The arguments that say what a call is about."""
    telling = [value for key in _TELLING_ARGUMENTS if isinstance(value := call.args.get(key), str)]
    every = (
        f"{key}={value if isinstance(value, str) else compact_json(value)}"
        for key, value in call.args.items()
    )
    return single_line(" ".join(telling or every))


def output_text(output: Output, stream: Stream) -> str:
    text = output.text.removesuffix("\n")
    return (
        "\n".join(stream.paint_diff(strip_controls(text))) if output.syntax == "diff" else stream.safe(text)
    )


def detail_text(detail: Output, stream: Stream) -> str:
    text = reveal_controls(detail.text.removesuffix("\n"))
    lines = stream.paint_diff(text) if detail.syntax == "diff" else text.split("\n")
    return "\n".join(f"{stream.paint('│', 'yellow')} {line}".rstrip() for line in lines)
