"""`/ih list` and `view`."""

import json

import click

from superagent.authoring.listing import as_json, list_hooks_with_status, offers_in_brief
from superagent.authoring.view import view_hook
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Output, Table


@click.command("list")
@click.option("--json", "in_json", is_flag=True, help="Print a JSON array.")
@action
async def list_hooks(snapshot: CommandContext, in_json: bool) -> Result:
    """Show every hook with its state, offers and problems."""
    found = list_hooks_with_status(snapshot.hooks)
    if in_json:
        return Output(json.dumps(list(map(as_json, found)), indent=2, ensure_ascii=False), "json")
    if not found:
        return Output("This project has no hooks. `superagent ih init NAME` makes one.")
    rows = [(each.name, each.state, offers_in_brief(each.hook) if each.hook else "") for each in found]
    snapshot.console.show(Table(("HOOK", "STATE", "OFFERS"), rows))
    remarks = [f"! {remark}" for each in found for remark in each.remarks]
    remarks += [f"! {gap.text}" for each in found for gap in each.gaps]
    return Output("\n".join(["", *remarks])) if remarks else None


@click.command()
@click.argument("hook", metavar="NAME")
@action
async def view(snapshot: CommandContext, hook: str) -> Result:
    """Show a hook's manifest and scripts."""
    for part in view_hook(snapshot.hooks, hook):
        snapshot.console.show(part)
    return None
