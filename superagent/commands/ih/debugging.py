"""`/ih check`, `test`, `log` and `replay`."""

import click

from superagent.authoring.check.checking import check as check_hooks
from superagent.authoring.log import DEFAULT_LAST, show_log
from superagent.authoring.replay import replay as replay_run
from superagent.authoring.stats import show_statistics
from superagent.authoring.testing import run_tests
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.dry_run import dry_run_session
from superagent.commands.ih.parsing import action
from superagent.core.console import Output
from superagent.core.errors import ConfigError


@click.command()
@click.argument("hook", metavar="[NAME]", required=False)
@action
async def check(context: CommandContext, hook: str | None) -> Result:
    """Find what would stop a hook, without running it."""
    return Output(await check_hooks(dry_run_session(context), hook))


@click.command()
@click.argument("hook", metavar="[NAME]", required=False)
@action
async def test(context: CommandContext, hook: str | None) -> Result:
    """Run the test cases of one hook, or of the active ones."""
    return Output(await run_tests(dry_run_session(context), hook))


@click.command()
@click.argument("hook", metavar="[NAME]", required=False)
@click.option("--json", "in_json", is_flag=True, help="One object a line, with the whole input and output.")
@click.option("--follow", "-f", is_flag=True, help="Go on showing entries as they come.")
@click.option("--stats", is_flag=True, help="Counts and p50/p95 times for each handler.")
@click.option(
    "--last",
    "-n",
    metavar="N",
    type=click.IntRange(min=1),
    help=f"Only the latest N entries ({DEFAULT_LAST}; with --json, all).",
)
@action
async def log(
    context: CommandContext, hook: str | None, in_json: bool, follow: bool, stats: bool, last: int | None
) -> Result:
    """Show what hooks ran, and why a handler did not."""
    if stats and (follow or last):
        raise ConfigError("--stats sums up the whole journal. Leave out --follow and --last.")
    if stats:
        return show_statistics(context.hooks, hook, in_json=in_json)
    await show_log(context.hooks, hook, last, in_json=in_json, following=follow)
    return None


@click.command()
@click.argument("hook", metavar="ID")
@click.option("--save", is_flag=True, help="Keep it as a test case that expects today's result.")
@action
async def replay(context: CommandContext, hook: str, save: bool) -> Result:
    """Run a journalled input against today's code.

    ID is from `ih log`; its first characters are enough. A hook's name, or `last`, takes the latest run.
    """
    await replay_run(dry_run_session(context), hook, save=save)
    return None
