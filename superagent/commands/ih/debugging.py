"""`/ih check`, `test`, `log` and `replay`."""

import json
import os
from pathlib import Path

import click

from superagent.authoring import testing
from superagent.authoring.case_typos import TypoFinder
from superagent.authoring.check import checking
from superagent.authoring.check.matchers import KnownNames, known_names
from superagent.authoring.junit import write_junit
from superagent.authoring.listing import HookStatus, list_hooks_with_status
from superagent.authoring.log import DEFAULT_LAST, show_log
from superagent.authoring.replay import replay as replay_run
from superagent.authoring.stats import show_statistics
from superagent.authoring.targets import statuses_of_folders
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.dry_run import dry_run_session
from superagent.commands.ih.parsing import action
from superagent.core.console import Note, Output
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean_json
from superagent.export.stale_entries import stale_entry_problems
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub
from superagent.install.finding import WHERE_SOUGHT, find_hooks, find_skills


@click.command()
@click.argument("hook", metavar="[NAME|PATH]", required=False)
@click.option("--json", "in_json", is_flag=True, help="Print a JSON array, with one object for each hook.")
@action
async def check(context: CommandContext, hook: str | None, in_json: bool) -> Result:
    """Find what would stop a hook, without running it.

    PATH is a hook's folder, or a repository of hooks as `ih add` takes it.
    """
    hub = context.hooks
    reports = []
    try:
        statuses = list_hooks_with_status(hub)
        selected = statuses if hook is None else _select(hub, statuses, hook)
        if not selected:
            advice = _path_advice(hub.project, "check") or "`superagent ih init NAME` makes one."
            raise SuperagentError(f"{hub.project.root} has no hooks. {advice}")
        known = _known_names(context, [*statuses, *selected])
        async for report in checking.check_hooks(dry_run_session(context), selected, known):
            if report.hook in hub.activated:
                report.problems.extend(stale_entry_problems(hub.project, report.hook))
            reports.append(report)
            if not in_json:
                context.console.show(Output(report.as_text()))
    finally:
        if in_json:
            context.console.show(_json_output([report.as_json() for report in reports]))
    summary = checking.summarize(reports)
    return None if in_json else Output(summary)


@click.command()
@click.argument("hook", metavar="[NAME|PATH]", required=False)
@click.option("--json", "in_json", is_flag=True, help="Print a JSON array, with one object for each case.")
@click.option("--junit", metavar="FILE", help="Also write the results to this file, as JUnit XML.")
@action
async def test(context: CommandContext, hook: str | None, in_json: bool, junit: str | None) -> Result:
    """Run the test cases of one hook, or of the active ones.

    PATH is a hook's folder, or a repository of hooks as `ih add` takes it.
    """
    project = context.project
    session = dry_run_session(context)
    results = []
    try:
        statuses = list_hooks_with_status(context.hooks)
        selected = _select(context.hooks, statuses, hook) if hook else []
        hooks = _hooks_to_test(context.hooks, selected)
        tools = {tool.name: tool for tool in context.pipeline.tools}
        typos = TypoFinder(session, _known_names(context, [*statuses, *selected]), tools)
        async for result in testing.run_cases(session, hooks, typos):
            results.append(result)
            if not in_json:
                context.console.show(Output(result.as_text()))
    finally:
        if in_json:
            context.console.show(_json_output([result.as_json() for result in results]))
        if junit:
            write_junit(_typed_path(project, junit), results)
    summary = testing.summarize(results, hooks, project)
    return None if in_json else Output(summary)


def _select(hub: HookHub, statuses: list[HookStatus], target: str) -> list[HookStatus]:
    """Return the hook of this name, or else the hooks that `ih add` would find at this path."""
    named = [status for status in statuses if status.name == target]
    if named:
        return named
    path = _typed_path(hub.project, target)
    if path.name == "hook.json":
        path = path.parent
    if target and os.path.isdir(path):
        folder = path.resolve()
        found = find_hooks(folder, folder.name)
        is_source = any(source.path == path for source in hub.sources.values())
        if not found and not is_source:
            found = find_skills(folder)
        if found:
            return statuses_of_folders(hub, statuses, {name: folder / part for name, part in found.items()})
        if not is_source:
            raise SuperagentError(f"{folder} holds no hook. {WHERE_SOUGHT}")
    name = hub.find(target).name
    return [status for status in statuses if status.name == name]


def _hooks_to_test(hub: HookHub, selected: list[HookStatus]) -> list[Hook]:
    """Load the selected hooks as they are on disk. With no selection, return the active ones."""
    if not selected:
        advice = _path_advice(hub.project, "test")
        if advice and not hub.active:
            hub.console.show(Note(advice))
        return testing.active_hooks(hub)
    hooks = []
    for status in selected:
        source = status.source or hub.find(status.name)  # This raises for a hook that is gone.
        hooks.append(source.format.load(source, hub.project))
    return hooks


def _path_advice(project: Project, command: str) -> str:
    if not find_hooks(project.start, project.start.name):
        return ""
    return f"For the hooks in this folder, run: superagent ih {command} ."


def _typed_path(project: Project, text: str) -> Path:
    return project.start / project.env.expanduser(text)


def _known_names(context: CommandContext, statuses: list[HookStatus]) -> KnownNames:
    return known_names(dry_run_session(context), [status.hook for status in statuses if status.hook])


def _json_output(documents: list[JsonObject]) -> Output:
    # Escaped to ASCII, no character of a hook's output is changed on its way to the screen.
    return Output(json.dumps(clean_json(documents), indent=2), "json")


@click.command()
@click.argument("hook", metavar="[NAME]", required=False)
@click.option("--json", "in_json", is_flag=True, help="One object a line, with the whole input and output.")
@click.option("--follow", "-f", is_flag=True, help="Go on showing entries as they come.")
@click.option("--stats", is_flag=True, help="Counts and p50/p95 times for each handler.")
@click.option(
    "--last",
    "-n",
    metavar="N",
    type=click.IntRange(min=1),
    help=f"Only the latest N entries ({DEFAULT_LAST}; with --json, all).",
)
@action
async def log(
    context: CommandContext, hook: str | None, in_json: bool, follow: bool, stats: bool, last: int | None
) -> Result:
    """Show what hooks ran, and why a handler did not."""
    if stats and (follow or last):
        raise ConfigError("--stats sums up the whole journal. Leave out --follow and --last.")
    if stats:
        return show_statistics(context.hooks, hook, in_json=in_json)
    await show_log(context.hooks, hook, last, in_json=in_json, following=follow)
    return None


@click.command()
@click.argument("hook", metavar="ID")
@click.option("--save", is_flag=True, help="Keep it as a test case that expects today's result.")
@action
async def replay(context: CommandContext, hook: str, save: bool) -> Result:
    """Run a journalled input against today's code.

    ID is from `ih log`; its first characters are enough. A hook's name, or `last`, takes the latest run.
    """
    await replay_run(dry_run_session(context), hook, save=save)
    return None
