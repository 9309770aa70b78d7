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
        if cmd_name not in self.modules:
            return None
        module = import_module(self.modules[cmd_name])
        for member in vars(module).values():
            if isinstance(member, click.Command) and member.name == cmd_name:
                return member
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        is_unknown = name not in self.modules and not name.startswith("-")
        if is_unknown and not ctx.resilient_parsing:
            ctx.fail(f"No such command {name!r}.{did_you_mean(name, self.modules)}")
        return super().resolve_command(ctx, args)
