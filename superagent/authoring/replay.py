"""`/ih replay`: runs a journalled input against today's code, and keeps it as a test case."""

import difflib
import shlex
from collections.abc import Iterable
from dataclasses import replace

from superagent.authoring.cases import Case, Expected, cases_folder, slug, write_case
from superagent.authoring.diagnostics import could_not_run
from superagent.authoring.dry_run import (
    NO_DECISION,
    DryRunInput,
    DryRunResult,
    DryRunSession,
    dry_run,
    handlers_for,
)
from superagent.authoring.journal_entries import JournalEntry, read_entries, without_ih_noise
from superagent.authoring.listing import all_handlers
from superagent.authoring.payloads import without_common_fields
from superagent.core.console import Note, Output, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.secrets import MASK
from superagent.core.text import compact_json
from superagent.hooks.definitions import Handler, Hook
from superagent.hooks.engine.journal import NOT_KEPT, mask
from superagent.hooks.event_table import Event
from superagent.hooks.hub import HookHub
from superagent.hooks.programs import secrets_of

MAX_EXPECTED_CHARACTERS = 120


async def replay(session: DryRunSession, run_id: str, *, save: bool) -> None:
    """Run a journalled input again, and show how the result differs."""
    hub = session.hub
    entry = _find_run(hub, run_id)
    hook = hub.load(entry.hook)
    given = _journalled_input(entry, hook, hub.project.env)
    narrowed = _narrow_to_handler(hook, entry, given)
    if MASK in compact_json(given.input):
        hub.console.show(
            Note(f"Where the input held a secret, it has {MASK}. The result may differ for that.")
        )

    with activity(hub.console, f"hook {hook.name}"):
        result = await dry_run(session, narrowed, given)
    hub.console.show(_compare(entry, result))
    if result.failure:
        message = could_not_run(result.failure, result.stderr)
        if save:
            message += "\nNo case was saved."
        raise SuperagentError(message)

    if save:
        if narrowed is not hook:  # A test case runs against the whole hook.
            result = await dry_run(session, hook, given)
        hub.console.show(Output(_save_case(hub.project, hook, entry, given, result)))


def _find_run(hub: HookHub, run_id: str) -> JournalEntry:
    """Find a run by the start of its id. `last` is the latest run, and a hook's name that hook's latest."""
    entries = list(read_entries(hub.journal.entries()))
    runs = [entry for entry in entries if not entry.is_skip]
    named = [entry for entry in runs if run_id in ("last", entry.hook)]
    if named:
        return without_ih_noise(named)[-1]

    found = [entry for entry in runs if entry.id.startswith(run_id)]
    if len(found) > 1:
        raise SuperagentError(f'{len(found):,} runs have an id that begins with "{run_id}". Give more of it.')
    if found:
        return found[0]
    if any(entry.id == run_id for entry in entries):
        raise SuperagentError(f"{run_id} is a skip: nothing ran, so no input was kept. Name a run.")
    raise SuperagentError(f'The journal has no run "{run_id}". `superagent ih log` shows the ids.')


def _journalled_input(entry: JournalEntry, hook: Hook, env: Environment) -> DryRunInput:
    if entry.stored.get("inputCut"):
        raise SuperagentError(f"The input of {entry.id} was too long to keep whole. Name another run.")
    value = mask(entry.input, secrets_of(hook.actions, env))
    if entry.kind == "tool" and isinstance(value, dict):
        return DryRunInput("tool", entry.name, value)
    if entry.kind == "command" and isinstance(value, list):
        return DryRunInput("command", entry.name, shlex.join(str(word) for word in value))
    if entry.kind == "event" and isinstance(value, dict) and entry.event in tuple(Event):
        fields = without_common_fields(value)
        return DryRunInput("event", entry.event, fields, subagent=_subagent_of(entry, hook))
    raise SuperagentError(f"The journal's entry {entry.id} is damaged. Name another run.")


def _closest_handlers(entry: JournalEntry, handlers: Iterable[Handler]) -> list[Handler]:
    """Return the handlers that best fit the entry. The one that ran may have been edited since."""
    same_event = [handler for handler in handlers if handler.event == entry.event]
    same_name = [handler for handler in same_event if handler.name == entry.name]
    same_action = [handler for handler in same_name if str(handler.action) == entry.runs]
    return same_action or same_name or same_event


def _subagent_of(entry: JournalEntry, hook: Hook) -> str:
    """Work out whose handler ran, since the journal does not name the sub-agent."""
    candidates = _closest_handlers(entry, all_handlers(hook))
    owners = []
    for agent in hook.agents:
        if any(handler in candidates for handler in agent.handlers):
            owners.append(agent.name)
    if not owners:
        return ""
    actions = {str(handler.action) for handler in candidates}
    if len(owners) > 1 and len(actions) > 1:
        raise SuperagentError(
            f"{entry.id} could be a run of {' or '.join(owners)}. "
            'Give their handlers each a "name", and replay a later run.'
        )
    return owners[0]


def _narrow_to_handler(hook: Hook, entry: JournalEntry, given: DryRunInput) -> Hook:
    """Return the hook with only the handler that ran, or the hook itself if no other would run."""
    if given.kind != "event":
        return hook
    group = handlers_for(hook, Event(given.name), given.subagent)
    kept = tuple(_closest_handlers(entry, group.handlers))
    if len(kept) == len(group.handlers):
        return hook
    if not group.subagent:
        return replace(hook, handlers=kept, agents=())
    agents = tuple(agent._replace(handlers=kept) for agent in hook.agents if agent.name == group.subagent)
    return replace(hook, handlers=(), agents=agents)


def _is_output_withheld(entry: JournalEntry) -> bool:
    return NOT_KEPT in (entry.stdout, entry.stderr)


def _compare(entry: JournalEntry, today: DryRunResult) -> Output:
    failure = entry.failure
    if not failure and entry.event and entry.has_failed:
        # The journal holds no failure for a crash that looked like a denial.
        failure = today.failure or "it failed"
    then = DryRunResult(
        decision=entry.decision or NO_DECISION,
        reason=entry.reason,
        stdout=entry.stdout,
        stderr=entry.stderr,
        exit_code=entry.exit_code,
        failure=failure,
    )
    if _is_output_withheld(entry):  # What a redactor hides stays off the screen here too.
        today = today._replace(stdout=then.stdout, stderr=then.stderr, reason=then.reason)

    before = _result_lines(then, is_event=bool(entry.event))
    after = _result_lines(today, is_event=bool(entry.event))
    title = f"{entry.id}  {entry.label}  {entry.title}"
    if before == after:
        indented = [f"    {line}" for line in after]
        return Output("\n".join([f"{title}: the same as then.", *indented]))
    diff = difflib.unified_diff(before, after, "then", "today", lineterm="")
    return Output("\n".join([f"{title}: it differs.", *diff]), "diff")


def _result_lines(result: DryRunResult, *, is_event: bool) -> list[str]:
    parts = {}
    if is_event:
        parts["decision"] = result.decision
    if result.failure:
        parts["could not run"] = result.failure
    else:
        parts["reason"] = result.reason
    parts["skipped"] = result.skipped
    if result.exit_code is not None:
        parts["exit"] = str(result.exit_code)
    parts["stdout"] = result.stdout
    parts["stderr"] = result.stderr

    lines = []
    for label, text in parts.items():
        lines += [f"{label}: {line}" for line in text.strip().splitlines()]
    return lines


def _save_case(
    project: Project, hook: Hook, entry: JournalEntry, given: DryRunInput, result: DryRunResult
) -> str:
    if result.failure:
        raise SuperagentError(f"Another of its handlers could not run: {result.failure}. No case was saved.")
    path = cases_folder(hook, project) / f"{slug(entry.title)}-{slug(entry.id)}.json"
    if path.exists():
        raise SuperagentError(f"{project.display(path)} exists already. Delete it to save this run anew.")
    outcome = f"the decision {result.decision}" if entry.event else f"exit code {result.exit_code}"
    case = Case(description=f"{entry.title} gives {outcome}.", given=given, expected=_expect(entry, result))
    write_case(path, case, project)
    return f"Saved {project.display(path)}. It expects today's result: {outcome}."


def _expect(entry: JournalEntry, result: DryRunResult) -> Expected:
    if result.decision != NO_DECISION:
        return Expected(decision=result.decision, reason=_first_line(result.reason))
    expected = Expected(exit_code=result.exit_code)
    if entry.event:
        expected = expected._replace(decision=NO_DECISION)
    if not _is_output_withheld(entry):
        expected = expected._replace(output=_first_line(result.stdout))
    return expected


def _first_line(text: str) -> tuple[str, ...]:
    lines = text.strip().splitlines()
    if not lines:
        return ()
    return (lines[0][:MAX_EXPECTED_CHARACTERS],)
