"""`superagent completion`: a script for the shell, and the answers to that script's questions."""

import re
from collections.abc import Iterator
from contextlib import suppress

import click
from click.shell_completion import BashComplete, CompletionItem

from superagent.core.errors import SuperagentError

# Each passes the words up to the cursor, and reads a candidate a line. `:files` asks for file names.
_SCRIPTS = {
    "bash": r"""_superagent() {
    local line
    COMPREPLY=()
    while IFS= read -r line; do
        if [ "$line" = :files ]; then
            compopt -o default 2>/dev/null
        else
            COMPREPLY+=("${line%%$'\t'*}")
        fi
    done < <("$1" completion bash --words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _superagent superagent
""",
    "zsh": r"""#compdef superagent
_superagent() {
    local -a lines
    lines=(${(f)"$(${~words[1]} completion zsh --words -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
    if [[ $lines[1] == :files ]]; then
        _files
    else
        lines=("${(@)lines//:/\\:}")
        lines=("${(@)lines/$'\t'/:}")
        _describe superagent lines
    fi
}
if [[ $funcstack[1] == _superagent ]]; then _superagent "$@"; else compdef _superagent superagent; fi
""",
    "fish": r"""function __superagent_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    for line in (superagent completion fish --words -- $words[2..] "$current" 2>/dev/null)
        if test "$line" = :files
            __fish_complete_path "$current"
        else
            printf '%s\n' $line
        end
    end
end
complete --command superagent --no-files --arguments '(__superagent_complete)'
""",
}
_HOOK_PARAMETERS = ("hook", "hooks", "activate")
_PATH_PARAMETERS = ("cwd", "source")
# A clone chooses its folders' names, and bash puts a candidate on the command line unquoted.
_SAFE_NAME = re.compile(r"[\w~./@+-]+")


@click.command()
@click.argument("shell", type=click.Choice(list(_SCRIPTS)))
@click.argument("words", nargs=-1, metavar="")
@click.option("--words", "is_asking", is_flag=True, hidden=True)
@click.pass_context
def completion(context: click.Context, shell: str, words: tuple[str, ...], is_asking: bool) -> None:
    """Print the Tab completion script for a shell.

    \b
    bash, in ~/.bashrc:     eval "$(superagent completion bash)"
    zsh, after compinit:    eval "$(superagent completion zsh)"
    fish, in config.fish:   superagent completion fish | source
    """
    if is_asking:
        for line in _candidates(context.find_root().command, list(words) or [""]):
            click.echo(line)
    else:
        click.echo(_SCRIPTS[shell], nl=False)


class _HookName(click.types.StringParamType):
    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        from superagent.core.project import find_project
        from superagent.hooks.loading.catalog import Catalog
        from superagent.settings import Settings

        project = find_project(ctx.find_root().params.get("cwd"))
        catalog = Catalog(project, Settings.of(project))
        catalog.rescan()
        active = catalog.active_names()
        return [
            CompletionItem(name, help="active" if name in active else "inactive")
            for name in sorted({*catalog.sources, *catalog.stored})
            if name.startswith(incomplete) and _SAFE_NAME.fullmatch(name)
        ]


def _candidates(root: click.Command, words: list[str]) -> Iterator[str]:
    *finished, typing = words
    _mark_parameters(root, finished)
    with suppress(SuperagentError, click.ClickException):  # Running the command will report it.
        for item in BashComplete(root, {}, "superagent", "").get_completions(finished, typing):
            yield ":files" if item.type != "plain" else f"{item.value}\t{item.help or ''}".rstrip()


def _mark_parameters(command: click.Command, words: list[str]) -> None:
    """By their names, as in the REPL, so that no command has to know about completion."""
    for parameter in command.params:
        if parameter.name in _HOOK_PARAMETERS:
            parameter.type = _HookName()
        elif parameter.name in _PATH_PARAMETERS:
            parameter.type = click.Path()
    if isinstance(command, click.Group):
        for index, word in enumerate(words):
            if subcommand := command.get_command(click.Context(command), word):
                _mark_parameters(subcommand, words[index + 1 :])
                return
