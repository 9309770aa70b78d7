"""`superagent`: the REPL, one input, or a subcommand."""

import re
import sys
from dataclasses import replace
from typing import Any

import click

from superagent import __version__
from superagent.cli.options import Options, global_options
from superagent.cli.streams import hide_streams
from superagent.commands.ih.exporting import FireCall
from superagent.commands.lazy_group import LazyGroup
from superagent.commands.registry import command_word
from superagent.core.errors import ConfigError
from superagent.documents import MAX_BYTES, encoding_of

SUBCOMMANDS = {
    "ih": "superagent.commands.ih.group",
    "hooks": "superagent.cli.hooks",
    "cron": "superagent.cli.cron",
    "mcp": "superagent.cli.mcp",
    "completion": "superagent.cli.completion",
}


class _Root(LazyGroup):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, rest, _ = self.make_parser(ctx).parse_args(list(args))
        if not rest or rest[0] in SUBCOMMANDS:
            return super().parse_args(ctx, args)
        # The words are the input. Flags may follow them, and a slash command keeps those that are not ours.
        ctx.allow_interspersed_args, ctx.ignore_unknown_options = True, rest[0].startswith("/")
        return click.Command.parse_args(self, ctx, args)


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
    options = context.obj = Options(**flags)
    if prompt is not None and (context.args or context.invoked_subcommand):
        raise ConfigError('Give the input once, in quotes: superagent -p "the whole text"')
    if options.resume and options.resume_latest:
        raise ConfigError("--resume and --continue both name a conversation. Give one of them.")
    if not context.invoked_subcommand:
        context.exit(_run_agent(options, _input(prompt, context.args), output_format))


@root.result_callback()
@click.pass_obj
def _run_parsed_action(options: Options, /, parsed: Any, **flags: Any) -> Any:
    if isinstance(parsed, FireCall):
        from superagent.cli.fire import run_fire
        from superagent.hooks.flags import HookFlags

        if options.allow or options.deny or options.permission_mode:
            raise ConfigError(
                "fire takes no --allow, --deny or --permission-mode, as the agent's own permissions apply."
            )
        return run_fire(options.cwd, parsed.agent, HookFlags.of(options))
    if not callable(parsed):
        return parsed
    from superagent.cli.one_shot import run_action
    from superagent.cli.running import run_async

    hide_streams()
    return run_async(run_action(options.config(), parsed))


def _input(prompt: str | None, words: list[str]) -> str | None:
    if prompt == "-":
        return _read_stdin()
    if not words:
        return prompt
    first, *rest = words
    return " ".join([first, *map(_quoted, rest)] if command_word(first) else words)


def _quoted(word: str) -> str:
    """As one would type it at the prompt."""
    if re.fullmatch(r"""[^\s'"\\]+""", word):
        return word
    return f"'{word}'" if "'" not in word else '"' + re.sub(r'(["\\])', r"\\\1", word) + '"'


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_BYTES:
        raise ConfigError(f"The input is over the limit of {MAX_BYTES >> 20} MiB. Name a file instead.")
    return data.decode(encoding_of(data), "replace").strip()


def _run_agent(options: Options, text: str | None, output_format: str) -> int:
    from superagent.cli.running import run_async

    if text is not None:
        from superagent.cli.one_shot import run_input

        hide_streams()
        return run_async(run_input(options.config, text, output_format))
    if output_format != "text":
        raise ConfigError('--output-format is for a one-shot run. Add -p "TEXT".')
    from superagent.ui.repl import run_repl

    return run_async(run_repl(replace(options.config(), in_repl=True)))
