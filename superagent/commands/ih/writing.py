"""`/ih init`, `dev` and `call`."""

from pathlib import Path

import click

from superagent.authoring.dev import DevOptions, run_dev
from superagent.authoring.notices import announce_inactive_hooks
from superagent.authoring.sandboxing import prepare_auto_mode
from superagent.authoring.scaffold import default_language, init_hook
from superagent.authoring.templates import KINDS, LANGUAGES, Template
from superagent.authoring.watching import watch_dev
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.dry_run import dry_run_session
from superagent.commands.ih.parsing import action
from superagent.commands.ih.scope import global_option, scoped_hub
from superagent.core.console import Output
from superagent.core.errors import SuperagentError
from superagent.core.project import git_root
from superagent.core.text import join_paragraphs
from superagent.core.tool_table import MCP_PREFIX
from superagent.documents import as_object, parse_json
from superagent.permissions.modes import Mode


@click.command()
@click.argument("name")
@click.option("--lang", type=click.Choice(LANGUAGES), help="The default is node, or python without Node.")
@click.option("--kind", type=click.Choice(KINDS), help="Make only this kind of hook.")
@click.option("--no-git", is_flag=True, help="Make no repository for it.")
@click.option("--worker", is_flag=True, help="One process that stays alive answers every call.")
@click.option("--sandbox", is_flag=True, help="It can only read the project, until it declares more.")
@click.option("--yes", "-y", is_flag=True, help="Install the packages that it needs without being asked.")
@global_option
@action
async def init(
    context: CommandContext,
    name: str,
    lang: str | None,
    kind: str | None,
    no_git: bool,
    worker: bool,
    sandbox: bool,
    yes: bool,
    is_global: bool,
) -> Result:
    """Make a hook from a template, and activate it."""
    template = Template(lang or default_language(context.project.env), kind, worker, sandbox)
    async with scoped_hub(context, is_global=is_global) as hub:
        is_active = await init_hook(hub, name, template, git=not no_git, yes=yes)
    full_name = hub.project.full_name(name)
    state = "It is active in every project." if is_global else "It is active."
    program = "" if context.in_repl else "superagent "
    ih = "/ih" if context.in_repl else "superagent ih"
    lines = []
    if is_active and kind:
        lines.append(f"{state} Try `{ih} dev {full_name}`.")
    elif is_active:
        lines.append(f"{state} Try `{program}/{name}` or `{ih} dev {full_name}`.")
    if git_root(context.project.root) and not is_global:
        lines.append(f"Before you commit it for your team, run `{ih} share {name}`.")
    return Output("\n".join(lines)) if lines else None


@click.command()
@click.argument("hook", metavar="NAME")
@click.argument("inline", metavar="[JSON]", required=False)
@click.option("--event", metavar="EVENT", help="Skip the dev script, and run the handlers of this event.")
@click.option(
    "--payload", type=click.Path(path_type=Path), help="Standard input, in place of test-payload.json."
)
@click.option("--watch", is_flag=True, help="Run it again whenever one of its files changes.")
@action
async def dev(
    context: CommandContext,
    hook: str,
    inline: str | None,
    event: str | None,
    payload: Path | None,
    watch: bool,
) -> Result:
    """Run a hook on a payload, and show the verdict if it is an event."""
    options = DevOptions(inline_payload=inline, payload_file=payload, event=event)
    session = dry_run_session(context)
    if watch:
        await watch_dev(session, hook, options)
    else:
        await run_dev(session, hook, options)
    return None


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@action
async def call(context: CommandContext, tool: str, arguments: str) -> Result:
    """Call a tool through the real pipeline, gates included."""
    args = as_object(parse_json(arguments, "the arguments"), "the arguments")
    context.hooks.keep_changes()
    if not context.in_repl:
        announce_inactive_hooks(context.hooks)
    if context.mode == Mode.AUTO and not context.in_repl:
        prepare_auto_mode(context.hooks)
    if tool.startswith(MCP_PREFIX):
        await context.wait_for_servers()
    result = await context.pipeline.call(tool, args, quiet=True)
    text = join_paragraphs(result.text, result.context)
    if result.is_error:
        raise SuperagentError(text)
    return Output(text)
