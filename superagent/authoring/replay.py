"""`/ih replay`: runs a journalled input against today's code, and keeps it as a test case."""

import difflib
import shlex
from collections.abc import Iterable
from dataclasses import replace

from superagent.authoring.cases import Case, Expected, cases_folder, slug, write_case
from superagent.authoring.diagnostics import fix_for
from superagent.authoring.dry_run import (
    NO_DECISION,
    DryRunInput,
    DryRunResult,
    DryRunSession,
    handlers_for,
    try_input,
)
from superagent.authoring.journal_entries import JournalEntry, read_entries
from superagent.authoring.listing import all_handlers
from superagent.authoring.log import COMMON_FIELDS, has_failed, without_ih
from superagent.core.console import Note, Output, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.text import compact_json
from superagent.hooks.definitions import Handler, Hook
from superagent.hooks.engine.journal import MASK, NOT_KEPT, mask
from superagent.hooks.event_table import Event
from superagent.hooks.hub import HookHub
from superagent.hooks.programs import secrets_of

MAX_EXPECTED_CHARACTERS = 120


async def replay(bench: DryRunSession, wanted: str, *, save: bool) -> None:
    hub, console = bench.hub, bench.hub.console
    entry = _find_run(hub, wanted)
    hook = hub.load(entry.hook)
    given = _given(entry, hook, bench.hub.project.env)
    alone = _with_only_its_handler(hook, entry, given) if given.kind == "event" else hook
    if MASK in compact_json(given.input):
        console.show(Note(f"Where the input held a secret, it has {MASK}. The result may differ for that."))
    with activity(console, f"hook {hook.name}"):
        today = await try_input(bench, alone, given)
    console.show(_comparison(entry, today))
    if today.failure:
        problem = f"It could not run: {today.failure}. {fix_for(today.failure, today.stderr)}".strip()
        raise SuperagentError(problem + ("\nNo case was saved." if save else ""))
    if save:
        # A case is put to the whole hook.
        whole = today if alone is hook else await try_input(bench, hook, given)
        console.show(Output(_save(bench, hook, entry, given, whole)))


def _given(entry: JournalEntry, hook: Hook, env: Environment) -> DryRunInput:
    if entry.stored.get("inputCut"):
        raise SuperagentError(f"The input of {entry.id} was too long to keep whole. Name another run.")
    match entry.kind, mask(entry.input, secrets_of(hook.actions, env)):
        case "tool", dict(arguments):
            return DryRunInput("tool", entry.name, arguments)
        case "command", list(words):
            return DryRunInput("command", entry.name, shlex.join(map(str, words)))
        case "event", dict(payload) if entry.event in tuple(Event):
            fields = {key: value for key, value in payload.items() if key not in COMMON_FIELDS}
            return DryRunInput("event", entry.event, fields, _subagent_of(entry, hook))
    raise SuperagentError(f"The journal's entry {entry.id} is damaged. Name another run.")


def _like(entry: JournalEntry, handlers: Iterable[Handler]) -> list[Handler]:
    on_event = [each for each in handlers if each.event == entry.event]
    named = [each for each in on_event if each.name == entry.name]
    return [each for each in named if str(each.action) == entry.runs] or named or on_event


def _subagent_of(entry: JournalEntry, hook: Hook) -> str:
    """The journal names the handler and its command, but not the sub-agent."""
    like = _like(entry, all_handlers(hook))
    owners = [agent.name for agent in hook.agents if any(each in like for each in agent.handlers)]
    if len(owners) > 1 and len({str(each.action) for each in like}) > 1:
        raise SuperagentError(
            f"{entry.id} could be a run of {' or '.join(owners)}. "
            'Give their handlers each a "name", and replay a later run.'
        )
    return owners[0] if owners else ""


def _with_only_its_handler(hook: Hook, entry: JournalEntry, given: DryRunInput) -> Hook:
    subagent, on_event = handlers_for(hook, Event(given.name), given.subagent)
    if len(same := tuple(_like(entry, on_event))) == len(on_event):
        return hook
    agents = tuple(each._replace(handlers=same) for each in hook.agents if each.name == subagent)
    return replace(hook, handlers=() if subagent else same, agents=agents)


def _comparison(entry: JournalEntry, today: DryRunResult) -> Output:
    failure = (
        (entry.failure or today.failure or "it failed")
        if entry.event and has_failed(entry)
        else entry.failure
    )
    then = DryRunResult(
        entry.decision or NO_DECISION, entry.reason, entry.stdout, entry.stderr, entry.exit_code, failure
    )
    if NOT_KEPT in (entry.stdout, entry.stderr):  # What a redactor hides stays off the screen here too.
        today = today._replace(stdout=then.stdout, stderr=then.stderr, reason=then.reason)
    before, after = _lines(entry, then), _lines(entry, today)
    title = f"{entry.id}  {entry.handler}  {entry.title}"
    if before == after:
        return Output("\n".join([f"{title}: the same as then.", *(f"    {line}" for line in after)]))
    diff = difflib.unified_diff(before, after, "then", "today", lineterm="")
    return Output("\n".join([f"{title}: it differs.", *diff]), "diff")


def _lines(entry: JournalEntry, observed: DryRunResult) -> list[str]:
    parts = {
        "decision": observed.decision if entry.event else "",
        "reason": "" if observed.failure else observed.reason,
        "could not run": observed.failure,
        "skipped": observed.skipped,
        "exit": "" if observed.exit_code is None else str(observed.exit_code),
        "stdout": observed.stdout,
        "stderr": observed.stderr,
    }
    return [f"{label}: {line}" for label, text in parts.items() for line in text.strip().splitlines()]


def _save(
    bench: DryRunSession, hook: Hook, entry: JournalEntry, given: DryRunInput, today: DryRunResult
) -> str:
    project = bench.hub.project
    if today.failure:
        raise SuperagentError(f"Another of its handlers could not run: {today.failure}. No case was saved.")
    if today.decision != NO_DECISION:
        expected = Expected(today.decision, _first_line(today.reason))
    else:
        output = () if NOT_KEPT in (entry.stdout, entry.stderr) else _first_line(today.stdout)
        expected = Expected(NO_DECISION if entry.event else "", (), output, today.exit_code)
    gives = f"the decision {today.decision}" if entry.event else f"exit code {today.exit_code}"
    path = cases_folder(hook, project) / f"{slug(entry.title)}-{slug(entry.id)}.json"
    if path.exists():
        raise SuperagentError(f"{project.display(path)} exists already. Delete it to save this run anew.")
    write_case(path, Case(f"{entry.title} gives {gives}.", given, expected), project)
    return f"Saved {project.display(path)}. It expects today's result: {gives}."


def _first_line(text: str) -> tuple[str, ...]:
    return tuple(line[:MAX_EXPECTED_CHARACTERS] for line in text.strip().splitlines()[:1])


def _find_run(hub: HookHub, wanted: str) -> JournalEntry:
    """By its id or the start of it. `last` is the latest run, and a hook's name the latest of that hook."""
    entries = list(read_entries(hub.journal.entries()))
    runs = [entry for entry in entries if entry.kind != "skipped"]
    if latest := [entry for entry in runs if wanted in ("last", entry.hook)]:
        return without_ih(latest)[-1]
    found = [entry for entry in runs if entry.id.startswith(wanted)]
    if len(found) > 1:
        raise SuperagentError(f'{len(found):,} runs have an id that begins with "{wanted}". Give more of it.')
    if found:
        return found[0]
    if any(entry.id == wanted for entry in entries):
        raise SuperagentError(f"{wanted} is a skip: nothing ran, so no input was kept. Name a run.")
    raise SuperagentError(f'The journal has no run "{wanted}". `superagent ih log` shows the ids.')
