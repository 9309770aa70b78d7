"""The line under the prompt: model, mode, context use, cost, active hooks and the next schedule."""

from contextlib import suppress
from typing import NamedTuple

from prompt_toolkit.formatted_text import StyleAndTextTuples

from superagent.commands.command import CommandContext
from superagent.core.errors import ConfigError
from superagent.core.text import count
from superagent.permissions.modes import Mode
from superagent.ui.layout import cells, crop
from superagent.ui.wording import single_line

_INDENT = "  "
_SEPARATOR = " · "
_NOTABLE_CONTEXT_PERCENT = 75


class _Part(NamedTuple):
    text: str
    notable: bool = False


def status_line(context: CommandContext, width: int) -> StyleAndTextTuples:
    """Return the styled status line. On a narrow terminal it takes more rows, and no part is left out."""
    line: StyleAndTextTuples = []
    used = 0
    for part in _parts(context):
        text = crop(single_line(part.text), width - len(_INDENT) - 1)
        if used and used + cells(_SEPARATOR + text) >= width:
            line.append(("", "\n"))
            used = 0
        prefix = _SEPARATOR if used else _INDENT
        style = "class:status.notable" if part.notable else ""
        line.append(("", prefix))
        line.append((style, text))
        used += cells(prefix + text)
    return line


def _parts(context: CommandContext) -> list[_Part]:
    model = context.model
    parts = [
        _Part(str(model or "no model")),
        _Part(f"{context.mode} mode", notable=context.mode != Mode.DEFAULT),
    ]
    if model:
        percent = 100 * context.conversation.context_tokens // context.context_window
        parts.append(_Part(f"{percent}% context", notable=percent >= _NOTABLE_CONTEXT_PERCENT))
    parts += _cost_parts(context)
    parts.append(_Part(count(len(context.hooks.active), "hook")))
    if context.hooks.observing:
        parts.append(_Part(f"{len(context.hooks.observing):,} observing", notable=True))
    if context.scheduler:
        next_run = context.scheduler.status()
        if next_run:
            parts.append(_Part(next_run))
    return parts


def _cost_parts(context: CommandContext) -> list[_Part]:
    ledger = context.conversation.ledger
    usage = ledger.total
    if not usage.input:
        return []
    from superagent.model.prices import dollars, is_catalog_loaded

    parts = []
    if usage.cached:
        parts.append(_Part(f"{100 * usage.cached // usage.input}% cached"))
    if is_catalog_loaded():  # A turn loads it. The prompt must not wait for that.
        with suppress(ConfigError):
            cost = context.spending.prices.total(ledger)
            if cost:
                parts.append(_Part(dollars(cost)))
    return parts
