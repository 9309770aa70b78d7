"""Completes slash commands, their aliases and their arguments."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from superagent.commands.command import Command, CommandContext
from superagent.core.console import Choice
from superagent.core.errors import SuperagentError
from superagent.ui.wording import single_line


class CommandCompleter(Completer):
    def __init__(self, snapshot: Callable[[], CommandContext]) -> None:
        self._snapshot = snapshot

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        if not line.startswith("/") or "\n" in line:
            return
        *finished, typing = line.split(" ")
        words = [word for word in finished if word]
        offered = _arguments(self._snapshot(), words) if words else _commands(self._snapshot(), typing)
        for choice in offered:
            if choice.value.casefold().startswith(typing.casefold()):
                label, detail = single_line(choice.label), single_line(choice.detail)
                yield Completion(choice.value, -len(typing), display=label, display_meta=detail)


def _commands(snapshot: CommandContext, typing: str) -> Iterator[Choice]:
    for command in snapshot.commands:
        # An alias gets a row only where the command's own name has none.
        by_name = f"/{command.name}".casefold().startswith(typing.casefold())
        for name in [command.name] if by_name else command.aliases:
            detail = command.description if by_name else f"/{command.name} · {command.description}"
            yield Choice(f"/{name}", f"/{name}", detail)


def _arguments(snapshot: CommandContext, words: list[str]) -> Sequence[Choice]:
    command = _named(snapshot, words[0])
    # Running the command will report whatever is broken.
    with suppress(SuperagentError, OSError):
        if command and command.complete:
            return command.complete(snapshot, words[1:])
    return ()


def usage_hint(snapshot: CommandContext, line: str) -> str:
    """What the command on this line takes, once its name is typed."""
    word, space, _ = line.partition(" ")
    command = _named(snapshot, word) if space and word.startswith("/") else None
    return single_line(f"{word} {command.usage}") if command and command.usage else ""


def _named(snapshot: CommandContext, word: str) -> Command | None:
    return next((each for each in snapshot.commands if word[1:] in (each.name, *each.aliases)), None)
