"""`superagent`: the REPL, one input, or a subcommand."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import click

from superagent import __version__
from superagent.cli.options import Options, enable_debug, global_options
from superagent.cli.piped_input import UNREAD_HINT, read_stdin, stdin_holds_data
from superagent.cli.streams import hide_streams
from superagent.commands.lazy_group import LazyGroup
from superagent.commands.registry import command_word
from superagent.core.errors import ConfigError
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import fence, join_paragraphs

SUBCOMMANDS = {
    "ih": "superagent.commands.ih.group",
    "hooks": "superagent.cli.hooks",
    "cron": "superagent.cli.cron",
    "prune": "superagent.cli.prune",
    "mcp": "superagent.cli.mcp",
    "host": "superagent.cli.host",
    "doctor": "superagent.cli.doctor",
    "completion": "superagent.cli.completion",
}

# These came after the first release. They are ours only in front of a slash command, which may have them too.
_LATER_FLAGS = ("api", "effort", "max_cost", "add_dir", "append_system_prompt")
_NEEDS_NO_QUOTES = lazy_regex(r"""[^\s'"\\]+""")


def _is_subcommand(words: list[str]) -> bool:
    if words[0] == "host":
        # `superagent host the site` was a prompt before this subcommand came, and it stays one.
        plain_words = [word for word in words[1:] if word not in ("-h", "--help")]
        return plain_words in ([], ["status"], ["stop"])
    if words[0] == "prune":  # Likewise `superagent prune dead code`. Its only word is an option's value.
        return all(word.startswith("-") or before == "--older-than" for before, word in pairwise(words))
    if words[0] == "doctor":
        return all(word.startswith("-") for word in words[1:])
    return words[0] in SUBCOMMANDS


class _Root(LazyGroup):
    """Takes words that name no subcommand as the input."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        leading_flags, words, _ = self.make_parser(ctx).parse_args(list(args))
        if not words or _is_subcommand(words):
            return super().parse_args(ctx, args)
        # Flags may follow the input, and a slash command keeps those that are not ours.
        ctx.allow_interspersed_args = True
        if words[0].startswith("/"):
            ctx.ignore_unknown_options = True
            given = [name for name, value in leading_flags.items() if isinstance(value, str | list)]
            ctx.meta["left_to_command"] = [name for name in _LATER_FLAGS if name not in given]
            if leading_flags.get("debug") is True:
                enable_debug()
                leading_args = args[: -len(words)]
                args = [arg for arg in leading_args if arg != "--debug"] + words
        return click.Command.parse_args(self, ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        params = super().get_params(ctx)
        if ctx.ignore_unknown_options:
            # A hook's slash command may have had a `--debug` before we did, so there it stays the command's.
            left_to_command = ("debug", *ctx.meta["left_to_command"])
            return [param for param in params if param.name not in left_to_command]
        return params


@click.group(
    cls=_Root,
    modules=SUBCOMMANDS,
    params=global_options(),
    invoke_without_command=True,
    subcommand_metavar="[TEXT | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option(
    "-p", "--prompt", metavar="TEXT", help="Run one prompt or slash command and exit; - reads stdin."
)
@click.option(
    "--output-format",
    type=click.Choice(["text", "json", "stream-json"]),
    default="text",
    help="What a one-shot run prints.",
)
@click.version_option(__version__, message="superagent %(version)s")
@click.pass_context
def root(context: click.Context, /, prompt: str | None, output_format: str, **flags: Any) -> None:
    """A terminal coding agent that anyone can extend in any language.

    With no TEXT it opens the REPL. With TEXT, a prompt or a slash command, it runs that and exits.
    """
    options = Options(**flags)
    context.obj = options
    if prompt is not None and (context.args not in ([], ["-"]) or context.invoked_subcommand):
        raise ConfigError('Give the input once, in quotes: superagent -p "the whole text"')
    if options.resume and options.resume_latest:
        raise ConfigError("--resume and --continue both name a conversation. Give one of them.")
    if not context.invoked_subcommand:
        context.exit(_run_agent(options, _one_shot_input(prompt, context.args), output_format))


@root.result_callback()
@click.pass_obj
def _run_parsed(options: Options, /, parsed: Any, **flags: Any) -> None:
    """Run what an `ih` or `hooks` subcommand was parsed into. The others have done their work already."""
    if parsed is None:
        return
    from superagent.commands.ih.exporting import FireCall

    if isinstance(parsed, FireCall):
        _run_fire(options, parsed.agent)
        return
    from superagent.cli.one_shot import run_action
    from superagent.cli.running import run_async

    hide_streams()
    exit_code = run_async(run_action(options.config(), parsed))
    click.get_current_context().exit(exit_code)


def _run_fire(options: Options, agent_name: str) -> None:
    from superagent.cli.fire import run_fire
    from superagent.hooks.flags import HookFlags

    if options.allow or options.deny or options.permission_mode:
        raise ConfigError(
            "fire takes no --allow, --deny or --permission-mode, as the agent's own permissions apply."
        )
    run_fire(options.cwd, agent_name, HookFlags.of(options))


class _OneShotInput(NamedTuple):
    text: str
    typed: str  # The part from the command line.


def _one_shot_input(prompt: str | None, words: list[str]) -> _OneShotInput | None:
    if prompt == "-":
        return _OneShotInput(read_stdin(), typed="")
    if prompt is None and not words:
        return None
    if prompt is None and command_word(words[0]):
        line = " ".join([words[0], *map(_quote, words[1:])])
        return _OneShotInput(line, line)

    attaches_stdin = words[-1:] == ["-"] and (prompt is not None or len(words) > 1)
    if attaches_stdin:
        words = words[:-1]
    if prompt is None:
        prompt = " ".join(words)
    if attaches_stdin:
        return _OneShotInput(join_paragraphs(prompt, fence("stdin", read_stdin())), prompt)
    if not command_word(prompt) and stdin_holds_data():
        click.echo(UNREAD_HINT, err=True)
    return _OneShotInput(prompt, prompt)


def _quote(word: str) -> str:
    """Quote a word as one would type it in the REPL."""
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    if "'" not in word:
        return f"'{word}'"
    escaped = word.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _run_agent(options: Options, given: _OneShotInput | None, output_format: str) -> int:
    from superagent.cli.running import run_async

    if given is not None:
        from superagent.cli.one_shot import run_input
        from superagent.dispatch import Input

        hide_streams()
        return run_async(run_input(options.config, Input(given.text, typed=given.typed), output_format))
    if output_format != "text":
        raise ConfigError('--output-format is for a one-shot run. Add -p "TEXT".')
    from superagent.ui.repl import run_repl

    config = replace(options.config(), in_repl=True)
    return run_async(run_repl(config))
