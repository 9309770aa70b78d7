"""`/ih list` and `view`."""

import json
from dataclasses import replace

import click

from superagent.authoring.listing import HookStatus, describe_offers, list_hooks_with_status, status_as_json
from superagent.authoring.sandboxing import describe_rights
from superagent.authoring.view import view_hook
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Output, Table
from superagent.core.tool_table import MCP_PREFIX


@click.command("list")
@click.option("--json", "in_json", is_flag=True, help="Print a JSON array.")
@action
async def list_hooks(context: CommandContext, in_json: bool) -> Result:
    """Show every hook with its state, offers and problems."""
    if not context.in_repl:  # There the servers are starting already, and must not hold up a command.
        await context.wait_for_servers()
    statuses = [_with_server_tools(status, context) for status in list_hooks_with_status(context.hooks)]
    if in_json:
        documents = [status_as_json(status) for status in statuses]
        return Output(json.dumps(documents, indent=2, ensure_ascii=False), "json")
    if not statuses:
        return Output("This project has no hooks. `superagent ih init NAME` makes one.")

    rows = [(status.name, status.state, _offers_and_rights(status)) for status in statuses]
    context.console.show(Table(("HOOK", "STATE", "OFFERS"), rows))
    remarks: list[str] = []
    for status in statuses:
        remarks += status.remarks
    for status in statuses:
        remarks += [gap.text for gap in status.gaps]
    remarks += _install_advice(statuses)
    if not remarks:
        return None
    return Output("".join(f"\n! {remark}" for remark in remarks))


def _offers_and_rights(status: HookStatus) -> str:
    offers = describe_offers(status.hook, status.server_tools)
    rights = describe_rights(status.hook) if status.hook else ""
    if not rights:
        return offers
    return f"{offers} ({rights})"


def _with_server_tools(status: HookStatus, context: CommandContext) -> HookStatus:
    own_tools = [tool.name for tool in context.pipeline.tools if tool.hook == status.name]
    return replace(status, server_tools=tuple(name for name in own_tools if name.startswith(MCP_PREFIX)))


def _install_advice(statuses: list[HookStatus]) -> list[str]:
    names = [status.name for status in statuses if status.active and status.needs_install]
    if not names:
        return []
    return [f"To install the dependencies of {', '.join(names)}, run: superagent ih sync"]


@click.command()
@click.argument("hook", metavar="NAME")
@action
async def view(context: CommandContext, hook: str) -> Result:
    """Show a hook's manifest and scripts."""
    for part in view_hook(context.hooks, hook):
        context.console.show(part)
    return None
