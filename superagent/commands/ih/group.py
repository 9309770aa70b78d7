"""The `/ih` subcommands, in the order that help shows them."""

import click

from superagent.commands.ih import activating, inspecting, writing


class _Ordered(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


ih = _Ordered(
    "ih",
    [*writing.COMMANDS, *activating.COMMANDS, *inspecting.COMMANDS],
    help="Make, try and activate hooks. None of this needs a model.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
