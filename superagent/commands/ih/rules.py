"""`/ih rule`."""

import click

from superagent.authoring.check.matchers import known_names
from superagent.authoring.listing import list_hooks_with_status
from superagent.authoring.rules import DEFAULT_HOOK, EXAMPLE, add_rule, read_typed_rule
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.dry_run import dry_run_session
from superagent.commands.ih.parsing import action
from superagent.core.console import Output
from superagent.core.errors import ConfigError
from superagent.core.text import clean
from superagent.hooks.events import Decision
from superagent.hooks.rules.gate import DECISIONS, RuleEntry


@click.command()
@click.argument("decision", type=click.Choice(DECISIONS, case_sensitive=False))
@click.argument("words", metavar="PATTERN", nargs=-1)
@click.option("--reason", default="", help="What the model and you are told when the rule applies.")
@click.option("--hook", metavar="NAME", default=DEFAULT_HOOK, help=f"The hook to put it in ({DEFAULT_HOOK}).")
@action
async def rule(
    context: CommandContext, decision: Decision, words: tuple[str, ...], reason: str, hook: str
) -> Result:
    """Deny, ask about or allow tool calls, without writing code.

    PATTERN is a permission rule in quotes, such as 'bash(npm *)' or 'file_edit(migrations/**)'.
    """
    if len(words) != 1:
        raise ConfigError(f"Give one pattern, and put it and the reason in quotes: {EXAMPLE}")
    hooks = [status.hook for status in list_hooks_with_status(context.hooks) if status.hook]
    known_tools = known_names(dry_run_session(context), hooks)["tool"]
    entry = RuleEntry(decision, read_typed_rule(clean(words[0]), known_tools), clean(reason).strip())
    return Output(add_rule(context.hooks, hook, entry))
