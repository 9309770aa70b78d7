"""`superagent completion`: click's script for a shell, and the answers to that script's questions."""

import os
import re

import click
from click.shell_completion import (
    BashComplete,
    CompletionItem,
    get_completion_class,
    shell_complete,
    split_arg_string,
)

from superagent.core.errors import SuperagentError

_PROGRAM = "superagent"
_COMPLETE_VARIABLE = "_SUPERAGENT_COMPLETE"
_HOOK_PARAMETERS = ("hook", "hooks", "activate")
_PATH_PARAMETERS = ("cwd", "source")
# A clone chooses its folders' names, and bash puts a candidate on the command line unquoted.
_SAFE_NAME = re.compile(r"[\w~./@+-]+")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.argument("words", nargs=-1, metavar="")
@click.option("--words", "from_saved_script", is_flag=True, hidden=True)
@click.pass_context
def completion(context: click.Context, shell: str, words: tuple[str, ...], from_saved_script: bool) -> None:
    """Print the Tab completion script for a shell.

    \b
    bash, in ~/.bashrc:     eval "$(superagent completion bash)"
    zsh, after compinit:    eval "$(superagent completion zsh)"
    fish, in config.fish:   superagent completion fish | source
    """
    root = context.find_root().command
    if from_saved_script:
        _answer_saved_script(root, list(words) or [""])
        return
    completer_class = get_completion_class(shell)
    assert completer_class
    click.echo(completer_class(root, {}, _PROGRAM, _COMPLETE_VARIABLE).source(), nl=False)


def answer_shell(root: click.Command, instruction: str) -> int:
    """Print the candidates that click's script asks for, and return the exit code."""
    words = split_arg_string(os.environ.get("COMP_WORDS", ""))
    _set_parameter_types(root, words[1:])
    try:
        return shell_complete(root, {}, _PROGRAM, _COMPLETE_VARIABLE, instruction)
    except (SuperagentError, click.ClickException):  # Running the command will report it.
        return 0


def _answer_saved_script(root: click.Command, words: list[str]) -> None:
    """Answer a script that a user saved from the first release.

    It passes the words up to the cursor, and reads one candidate a line. `:files` asks for file names.
    """
    *finished, incomplete = words
    _set_parameter_types(root, finished)
    completer = BashComplete(root, {}, _PROGRAM, _COMPLETE_VARIABLE)
    try:
        items = completer.get_completions(finished, incomplete)
    except (SuperagentError, click.ClickException):  # Running the command will report it.
        return
    for item in items:
        if item.type == "plain":
            click.echo(f"{item.value}\t{item.help or ''}".rstrip())
        else:
            click.echo(":files")


def _set_parameter_types(command: click.Command, words: list[str]) -> None:
    """Find hook and path parameters by name, as the REPL does, so that no command knows about completion."""
    for parameter in command.params:
        if parameter.name in _HOOK_PARAMETERS:
            parameter.type = _HookName()
        elif parameter.name in _PATH_PARAMETERS:
            parameter.type = click.Path()
    if not isinstance(command, click.Group):
        return
    for index, word in enumerate(words):
        subcommand = command.get_command(click.Context(command), word)
        if subcommand:
            _set_parameter_types(subcommand, words[index + 1 :])
            return


class _HookName(click.types.StringParamType):
    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        from superagent.core.project import find_project
        from superagent.runtime import Runtime
        from superagent.ui.plain import PlainConsole

        project = find_project(ctx.find_root().params.get("cwd"))
        hub = Runtime(project, PlainConsole(ask=False)).hooks
        hub.rescan()
        items = []
        for name in sorted({*hub.sources, *hub.activated}):
            if name.startswith(incomplete) and _SAFE_NAME.fullmatch(name):
                state = "active" if hub.would_run(name) else "inactive"
                items.append(CompletionItem(name, help=state))
        return items
