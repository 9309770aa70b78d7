"""Completes slash commands, their aliases and their arguments, and `@path`."""

from collections.abc import Callable, Iterator, Sequence

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from superagent.commands.command import Command, CommandContext
from superagent.core.console import Choice
from superagent.core.errors import SuperagentError
from superagent.ui.wording import single_line


class CommandCompleter(Completer):
    def __init__(self, get_context: Callable[[], CommandContext]) -> None:
        self._get_context = get_context

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        if "@" in line and not line.startswith("!"):
            from superagent.ui.path_completion import path_completions

            project = self._get_context().project
            yield from path_completions(project, line, on_tab=complete_event.completion_requested)
        if not line.startswith("/") or "\n" in line:
            return
        *finished, prefix = line.split(" ")
        words = [word for word in finished if word]
        if words:
            choices = _argument_choices(self._get_context(), words)
        else:
            choices = _command_choices(self._get_context(), prefix)
        for choice in choices:
            if _starts_with(choice.value, prefix):
                yield Completion(
                    choice.value,
                    start_position=-len(prefix),
                    display=single_line(choice.label),
                    display_meta=single_line(choice.detail),
                )


def _starts_with(text: str, prefix: str) -> bool:
    return text.casefold().startswith(prefix.casefold())


def _command_choices(context: CommandContext, prefix: str) -> Sequence[Choice]:
    choices = []
    for command in context.commands:
        name = f"/{command.name}"
        if _starts_with(name, prefix):
            choices.append(Choice(name, name, command.description))
            continue
        # An alias gets a row only where the command's own name has none.
        for alias in command.aliases:
            choices.append(Choice(f"/{alias}", f"/{alias}", f"{name} · {command.description}"))
    return choices


def _argument_choices(context: CommandContext, words: list[str]) -> Sequence[Choice]:
    command = _find_command(context, words[0])
    if command is None or command.complete is None:
        return ()
    try:
        return command.complete(context, words[1:])
    except (SuperagentError, OSError):
        return ()  # Running the command will report whatever is broken.


def usage_hint(context: CommandContext, line: str) -> str:
    """Return the usage of the command on this line, once its name and a space are typed."""
    if line.startswith("!"):
        return "Runs in the shell. The model sees the output with your next prompt."
    word, space, _ = line.partition(" ")
    if not space or not word.startswith("/"):
        return ""
    command = _find_command(context, word)
    if command is None or not command.usage:
        return ""
    return single_line(f"{word} {command.usage}")


def _find_command(context: CommandContext, word: str) -> Command | None:
    name = word.removeprefix("/")
    for command in context.commands:
        if name == command.name or name in command.aliases:
            return command
    return None
