"""`/ih config`."""

import sys

import click

from superagent.authoring import configuring
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.errors import ConfigError


# A token may start with a dash, and an error about an unknown option would print it.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("hook", metavar="NAME")
@click.argument("key", required=False)
@click.argument("words", metavar="[VALUE]", nargs=-1)
@click.option("--unset", is_flag=True, help="Remove the stored value of KEY.")
@action
async def config(
    context: CommandContext, hook: str, key: str | None, words: tuple[str, ...], unset: bool
) -> Result:
    """Show or set a hook's config values.

    Leave out a secret's VALUE to type it hidden. With - as VALUE, it is read from stdin.
    """
    hub = context.hooks
    loaded = hub.load(hook)
    if len(words) > 1:
        raise ConfigError("Give one VALUE. Put it in quotes if it has spaces.")
    if unset:
        if key is None or words:
            raise ConfigError(f"--unset takes a key and no value: superagent ih config {hook} KEY --unset")
        return configuring.unset_value(hub, loaded, key)
    if key is None:
        return configuring.show_values(hub, loaded)
    if not words:
        return await configuring.show_or_ask(hub, loaded, key)
    if words == ("-",):
        return configuring.set_value(hub, loaded, key, _read_stdin(context))
    return configuring.set_value(hub, loaded, key, words[0])


def _read_stdin(context: CommandContext) -> str:
    if context.in_repl or sys.stdin is None or sys.stdin.isatty():
        raise ConfigError("With - as VALUE, pipe the value in. To type it, leave the - out.")
    data = sys.stdin.buffer.read(configuring.MAX_VALUE_BYTES + 8)
    return data.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
