"""`/ih list` and `view`."""

import json

import click

from superagent.authoring.listing import as_json, offers_in_brief, survey
from superagent.authoring.view import view_hook
from superagent.commands.command import Result, Snapshot
from superagent.commands.ih.parsing import action
from superagent.core.console import Output, Table


@click.command("list")
@click.option("--json", "in_json", is_flag=True, help="Print a JSON array.")
@action
async def list_hooks(snapshot: Snapshot, in_json: bool) -> Result:
    """Show every hook with its state, offers and problems."""
    found = survey(snapshot.hooks)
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
async def view(snapshot: Snapshot, hook: str) -> Result:
    """Show a hook's manifest and scripts."""
    for part in view_hook(snapshot.hooks.catalog, hook):
        snapshot.console.show(part)
    return None
