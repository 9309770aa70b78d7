"""`/ih`. Its parser is loaded on first use, and also serves `superagent ih`."""

from superagent.commands.command import Command, CommandContext, Result
from superagent.core.console import Choice


async def _run(context: CommandContext, text: str) -> Result:
    from superagent.commands.ih.group import ih
    from superagent.commands.ih.parsing import parse

    return await parse(ih, text)(context)


def _complete(context: CommandContext, words: list[str]) -> list[Choice]:
    from superagent.commands.ih.group import ih
    from superagent.commands.ih.parsing import complete

    return complete(ih, context, words)


IH = Command(
    "ih",
    "Make, try and activate hooks; /ih alone lists how.",
    _run,
    "…",
    aliases=("internal-hooks",),
    complete=_complete,
    unblockable=True,
)
