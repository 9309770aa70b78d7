"""`/undo`, `/redo` and `/diff`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from superagent.commands.command import Command, CommandContext, Result
from superagent.core.console import Output
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.messages import Message, text_parts
from superagent.core.text import clean, count

if TYPE_CHECKING:
    from superagent.agent.checkpoints.restoring import Restored

MAX_NAMED = 30  # Of each kind.


async def _restore(name: str, context: CommandContext, text: str) -> Result:
    _refuse_arguments(name, text)
    conversation = context.conversation.id
    try:
        if name == "undo":
            result = await context.checkpoints.run(
                lambda history: history.undo(conversation), to_the_end=True
            )
        else:
            result = await context.checkpoints.run(
                lambda history: history.redo(conversation), to_the_end=True
            )
    finally:
        # A hook's file that comes back is the model's version, and must not pass as the user's own edit.
        with suppress(ConfigError):
            context.hooks.refresh(user_present=False)
    if result is None:
        return _nothing(f"There is nothing to {name} in this conversation.", context)

    verb = "Undid" if name == "undo" else "Redid"
    report = clean("\n".join([f'{verb} "{result.title}"', *_lines(result)]))
    _tell_model(
        context, f"The user ran /{name}, which changed files. Read them again before you edit.\n{report}"
    )
    if result.failed:
        other = "redo" if name == "undo" else "undo"
        raise SuperagentError(f"{report}\nFix the cause, then run /{other} and /{name} to try again.")
    return Output(report)


async def _diff(context: CommandContext, text: str) -> Result:
    _refuse_arguments("diff", text)
    diff = await context.checkpoints.run(lambda history: history.diff(context.conversation.id))
    if diff is None:
        return _nothing("No turn of this conversation has changes to show.", context)
    return Output(diff, syntax="diff")


def _refuse_arguments(name: str, text: str) -> None:
    if text:
        raise SuperagentError(f"/{name} takes no arguments. It acts on one whole turn.")


def _nothing(text: str, context: CommandContext) -> Output:
    if not context.conversation.messages:
        text += " For an earlier one, start with --continue or use /resume."
    return Output(text)


def _lines(result: Restored) -> list[str]:
    removed = [change.path for change in result.applied if not change.after]
    restored = [change.path for change in result.applied if change.after]
    return [
        *_rows("restored", restored),
        *_rows("removed", removed),
        *_rows("left alone", [f"{path} (changed since)" for path in result.left_alone]),
        *_rows("not covered", [f"{path} ({reason})" for path, reason in sorted(result.left_out.items())]),
        *_rows("failed", [f"{path} ({reason})" for path, reason in sorted(result.failed.items())]),
    ]


def _rows(label: str, texts: Sequence[str]) -> list[str]:
    shown = list(texts[:MAX_NAMED])
    if len(texts) > MAX_NAMED:
        shown.append(f"and {count(len(texts) - MAX_NAMED, 'more file')}")
    return [f"  {label:<11} {text}" for text in shown]


def _tell_model(context: CommandContext, text: str) -> None:
    """The note is stored at once, since the next prompt may come from another process."""
    from superagent.agent.turn import close_unanswered_prompt

    close_unanswered_prompt(context.conversation)
    context.conversation.append(Message("user", text_parts(text), needs_no_answer=True))


COMMANDS = (
    Command(
        "undo",
        "Put back the files that the last turn changed.",
        partial(_restore, "undo"),
        yields_to_hooks=True,
    ),
    Command("redo", "Reverse the last /undo.", partial(_restore, "redo"), yields_to_hooks=True),
    Command("diff", "Show what the last turn changed.", _diff, yields_to_hooks=True),
)
