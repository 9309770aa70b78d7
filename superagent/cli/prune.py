"""`superagent prune`: removes the conversations of old scheduled runs."""

import time
from collections.abc import Sequence

import click

from superagent.agent.pruning import OldRun, find_old_runs, remove_runs
from superagent.cli.options import Options
from superagent.core.console import Output
from superagent.core.errors import ConfigError
from superagent.core.text import count
from superagent.schedule.timing import format_duration, parse_interval
from superagent.ui.plain import PlainConsole


@click.command()
@click.option("--older-than", "age", default="7d", metavar="INTERVAL", help="Like 12h or 30d. [default: 7d]")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.pass_obj
def prune(options: Options, age: str, yes: bool) -> None:
    """Remove the conversations of old scheduled runs."""
    if age.strip().isdecimal():
        raise ConfigError(f"--older-than: {age} has no unit. Write one like {age}d or {age}h.")
    seconds = parse_interval(age)
    console = PlainConsole()
    runs = find_old_runs(options.project(), before=time.time() - seconds)
    if not runs:
        console.show(Output(f"No scheduled run is older than {format_duration(seconds)}."))
        return
    subject = f"{_describe(runs)} older than {format_duration(seconds)}"
    if not yes and not console.interactive:
        raise ConfigError(f"Nobody can be asked here. To remove {subject}, add --yes.")
    if yes or click.confirm(f"Remove {subject}?", err=True):
        console.show(Output(f"Removed {_describe(remove_runs(runs))}."))
    else:
        console.show(Output("Nothing was removed."))


def _describe(runs: Sequence[OldRun]) -> str:
    megabytes = sum(run.size for run in runs) / 1e6
    return f"{count(len(runs), 'scheduled run')} ({megabytes:,.1f} MB)"
