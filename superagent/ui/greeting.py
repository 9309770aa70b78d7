"""What the REPL says when it starts, when a stored conversation comes back, and when it ends."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from superagent import __version__
from superagent.commands.command import CommandContext
from superagent.core.console import AnswerEnded, AnswerText, Note, Notice, Output
from superagent.core.project import Project
from superagent.core.text import JsonObject, count, cut_middle, one_line

RECALLED_CHARACTERS = 2_000


def banner(project: Project, *, editing: bool) -> Iterator[Notice]:
    root, home = project.root, Path.home()
    folder = "~" / root.relative_to(home) if root.is_relative_to(home) else root
    yield Output(f"\x1b[1mSuperagent {__version__}\x1b[0m · {folder}")
    keys = "Ctrl+J adds a line · Ctrl+D exits" if editing else "Ctrl+D exits"
    yield Note(f"/help lists commands · {keys}")


def recap(snapshot: CommandContext) -> Iterator[Notice]:
    """The last exchange, and the schedules that will run."""
    messages = snapshot.conversation.messages
    if asked := _last_text(messages, "user"):
        yield Note(f"{count(len(messages), 'message')} so far. The last prompt: {one_line(asked, 300)}")
        if answer := _last_text(messages[-1:], "assistant"):
            yield AnswerText(cut_middle(answer, RECALLED_CHARACTERS))
            yield AnswerEnded()
    if snapshot.scheduler and (schedules := snapshot.scheduler.banner()):
        yield Note(schedules)


def farewell(snapshot: CommandContext) -> Iterator[Notice]:
    if snapshot.conversation.stored:
        yield Note(f"To go on with this conversation: superagent --resume {snapshot.conversation.id}")


def _last_text(messages: Sequence[JsonObject], role: str) -> str:
    return next((str(each.get("content") or "") for each in reversed(messages) if each["role"] == role), "")
