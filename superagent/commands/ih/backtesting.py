"""`/ih backtest`."""

import click

from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.dry_run import dry_run_session
from superagent.commands.ih.parsing import action


@click.command()
@click.argument("hook", metavar="NAME")
@click.option(
    "--from",
    "sources",
    metavar="A,B",
    multiple=True,
    help="Whose transcripts to read: superagent (the default), claude, codex.",
)
@click.option("--since", metavar="AGE|DATE", help="Only later calls, as in 30d or 2026-01-31.")
@click.option("--save", is_flag=True, help="Keep the examples as test cases.")
@click.option("--json", "in_json", is_flag=True, help="Print the counts, and every call that did not pass.")
@action
async def backtest(
    context: CommandContext, hook: str, sources: tuple[str, ...], since: str | None, save: bool, in_json: bool
) -> Result:
    """Show what a hook would have blocked in past conversations.

    The hook's pre_tool gates get each recorded call. None of the calls is run.
    """
    from superagent.authoring.backtest import running
    from superagent.authoring.backtest.options import Options, read_since, read_sources

    options = Options(read_sources(sources), read_since(since), save=save, in_json=in_json)
    await running.backtest(dry_run_session(context), hook, options)
    return None
