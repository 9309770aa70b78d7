"""The line under the prompt: model, mode, context use, active hooks and the next schedule."""

from prompt_toolkit.formatted_text import StyleAndTextTuples

from superagent.commands.command import CommandContext
from superagent.core.text import count
from superagent.permissions.modes import Mode
from superagent.ui.layout import cells, crop
from superagent.ui.wording import single_line

_INDENT, _SEPARATOR = "  ", " · "


def status_line(snapshot: CommandContext, width: int) -> StyleAndTextTuples:
    """On a narrow terminal it takes more rows, and no part is left out."""
    line: StyleAndTextTuples = []
    used = 0
    for text, notable in _parts(snapshot):
        text = crop(single_line(text), width - len(_INDENT) - 1)
        if used and used + cells(_SEPARATOR + text) >= width:
            line.append(("", "\n"))
            used = 0
        lead = _SEPARATOR if used else _INDENT
        line += [("", lead), ("class:status.notable" if notable else "", text)]
        used += cells(lead + text)
    return line


def _parts(snapshot: CommandContext) -> list[tuple[str, bool]]:
    model, mode = snapshot.model, snapshot.mode
    parts = [(str(model) if model else "no model", False), (f"{mode} mode", mode != Mode.DEFAULT)]
    if model:
        percent = 100 * snapshot.conversation.context_tokens // model.context_window
        parts.append((f"{percent}% context", percent >= 75))
    parts.append((count(len(snapshot.hooks.active), "hook"), False))
    if snapshot.scheduler and (next_due := snapshot.scheduler.status()):
        parts.append((next_due, False))
    return parts
