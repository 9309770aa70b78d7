"""What the REPL says when it starts, when a stored conversation comes back, and when it ends."""

from collections.abc import Iterator, Sequence

from superagent import __version__
from superagent.commands.command import CommandContext
from superagent.core.console import AnswerEnded, AnswerText, Note, Notice, Output
from superagent.core.messages import Message
from superagent.core.project import Project
from superagent.core.text import count, cut_middle, one_line

RECALLED_CHARACTERS = 2_000


def banner(project: Project, *, editing: bool) -> Iterator[Notice]:
    folder = project.root
    if folder.is_relative_to(project.env.home):
        folder = "~" / folder.relative_to(project.env.home)
    yield Output(f"\x1b[1mSuperagent {__version__}\x1b[0m · {folder}")
    yield Note("/help lists commands · @path attaches a file · !command runs a shell line")
    keys = "Ctrl+D exits"
    if editing:
        keys = f"Ctrl+J adds a line · Shift+Tab switches mode · Ctrl+O expands · {keys}"
    yield Note(keys)


def recap(context: CommandContext) -> Iterator[Notice]:
    """Show the last exchange, the schedules that will run, and what they did meanwhile."""
    messages = context.conversation.messages
    prompt = _last_prompt(messages)
    if prompt:
        yield Note(f"{count(len(messages), 'message')} so far. The last prompt: {one_line(prompt, 300)}")
        last = messages[-1]
        if last.role == "assistant" and last.text:
            yield AnswerText(cut_middle(last.text, RECALLED_CHARACTERS))
            yield AnswerEnded()
    if context.scheduler:
        schedules = context.scheduler.banner()
        if schedules:
            yield Note(schedules)
        yield from context.scheduler.take_unseen_runs()


def farewell(context: CommandContext) -> Iterator[Notice]:
    if context.conversation.stored:
        yield Note(f"To go on with this conversation: superagent --resume {context.conversation.id}")


def _last_prompt(messages: Sequence[Message]) -> str:
    for message in reversed(messages):
        if message.role == "user":
            return message.title or message.text
    return ""
