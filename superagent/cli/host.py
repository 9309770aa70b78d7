"""`superagent host`: the process that answers other agents' hook events."""

import click

from superagent.cli.options import Options
from superagent.core.text import count
from superagent.export.resident.places import SWITCH_VARIABLE, host_folder


@click.group()
def host() -> None:
    """Inspect or stop the process that runs exported hooks."""


@host.command()
@click.pass_obj
def status(options: Options) -> None:
    """Say whether the host is running, and what it has served."""
    from superagent.export.resident.control import host_status

    project = options.project()
    state = host_status(project.settings_folder)
    is_off = project.env.get(SWITCH_VARIABLE) == "off"
    if state:
        click.echo(f"The host is running: process {state['pid']}, up for {_duration(state['seconds'])}.")
        click.echo(f"Version:  {state['version']} in {state['installation']}")
        click.echo(f"Folder:   {host_folder(project.settings_folder)}")
        click.echo(f"Sessions: {state['sessions']}")
        click.echo(f"Requests: {state['requests']:,} so far, {state['running']} running now")
    elif is_off:
        click.echo("The host is not running.")
    else:
        click.echo("The host is not running. It starts when another agent next runs an exported hook.")
    if is_off:
        click.echo(f"{SWITCH_VARIABLE} is off, so an agent that is started from this shell does not use it.")


@host.command()
@click.pass_obj
def stop(options: Options) -> None:
    """Stop the host, with its workers and standbys."""
    from superagent.export.resident.control import stop_host

    state = stop_host(options.project().settings_folder)
    if state is None:
        click.echo("The host is not running.")
    elif state["running"]:
        click.echo(f"The host stops once it has answered {count(state['running'], 'running request')}.")
    else:
        click.echo("Stopped the host. It starts again when another agent next runs an exported hook.")


def _duration(seconds: int) -> str:
    if seconds < 120:
        return count(seconds, "second")
    if seconds < 7200:
        return count(seconds // 60, "minute")
    return count(seconds // 3600, "hour")
