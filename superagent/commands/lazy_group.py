"""A click group that imports a subcommand's module only when it is needed, as each costs start-up time."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from superagent.core.errors import did_you_mean


class LazyGroup(click.Group):
    def __init__(self, name: str, modules: Mapping[str, str], **settings: Any) -> None:
        super().__init__(name, **settings)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        members = vars(import_module(self.modules[cmd_name])).values() if cmd_name in self.modules else ()
        return next(
            (each for each in members if isinstance(each, click.Command) and each.name == cmd_name), None
        )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.modules and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}.{did_you_mean(args[0], self.modules)}")
        return super().resolve_command(ctx, args)
