"""`/ih init`, `dev` and `call`."""

from pathlib import Path

import click

from superagent.authoring.dev import run_dev, watch_dev
from superagent.authoring.scaffold import LANGUAGES, init_hook
from superagent.authoring.switching import name_inactive
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.dry_run import bench_of
from superagent.commands.ih.parsing import action
from superagent.core.console import Output
from superagent.core.errors import SuperagentError
from superagent.documents import as_object, parse_json


@click.command()
@click.argument("name")
@click.option("--lang", type=click.Choice(LANGUAGES), help="The default is node, or python without Node.")
@click.option("--no-git", is_flag=True, help="Make no repository for it.")
@click.option("--worker", is_flag=True, help="One process that stays alive answers every call.")
@action
async def init(snapshot: CommandContext, name: str, lang: str | None, no_git: bool, worker: bool) -> Result:
    """Make a hook from a template, and activate it."""
    hub, ih = snapshot.hooks, "/ih" if snapshot.in_repl else "superagent ih"
    if not await init_hook(hub, name, lang, git=not no_git, worker=worker):
        return None
    command = next((each.name for each in hub.offers.commands if each.hook == name), name)
    typed = f"/{command}" if snapshot.in_repl else f"superagent /{command}"
    return Output(f"It is active. Try `{typed}` or `{ih} dev {name}`.")


@click.command()
@click.argument("hook", metavar="NAME")
@click.option(
    "--payload", type=click.Path(path_type=Path), help="Standard input, in place of test-payload.json."
)
@click.option("--watch", is_flag=True, help="Run it again whenever one of its files changes.")
@action
async def dev(snapshot: CommandContext, hook: str, payload: Path | None, watch: bool) -> Result:
    """Run a hook's dev script on its test payload."""
    await (watch_dev if watch else run_dev)(bench_of(snapshot), hook, payload)
    return None


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@action
async def call(snapshot: CommandContext, tool: str, arguments: str) -> Result:
    """Call a tool through the real pipeline, gates included."""
    args = as_object(parse_json(arguments, "the arguments"), "the arguments")
    snapshot.hooks.keep_changes()
    if not snapshot.in_repl:
        name_inactive(snapshot.hooks)
    result = await snapshot.pipeline.call(tool, args, quiet=True)
    text = "\n\n".join(filter(None, (result.text, result.context)))
    if result.is_error:
        raise SuperagentError(text)
    return Output(text)
