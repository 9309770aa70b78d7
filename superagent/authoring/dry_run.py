"""Runs one input against one hook, active or not, with nothing shown or journalled."""

import json
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple, cast

from superagent.authoring.diagnostics import has_crashed
from superagent.authoring.payloads import NAME_FIELDS, complete_fields
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.frozen import frozen
from superagent.core.host import Host
from superagent.core.text import JsonObject, join_lines
from superagent.documents.schemas import argument_problem
from superagent.hooks.config.values import DATA_VARIABLE
from superagent.hooks.definitions import NO_VARIABLES, Action, Handler, Hook, Request
from superagent.hooks.engine.engine import Engine
from superagent.hooks.engine.journal import Journal, mask
from superagent.hooks.engine.redaction import Redaction
from superagent.hooks.engine.selection import Selector
from superagent.hooks.engine.verdicts import HandlerResult
from superagent.hooks.event_table import EVENTS, REWRITABLE, Event
from superagent.hooks.events import EventContext, Verdict
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import api_name
from superagent.hooks.programs import secrets_of
from superagent.hooks.replies import missing_script
from superagent.hooks.runners import Runners
from superagent.hooks.runners.python import PythonClass
from superagent.shell.words import split_words
from superagent.system.processes import ProcessResult

NO_DECISION = "none"
# How a shell reports a program that it cannot run or find, or that aborted, was killed or faulted.
_CRASH_CODES = (126, 127, 134, 137, 139)


class DryRunInput(NamedTuple):
    kind: Literal["tool", "command", "event"]
    name: str
    input: Any  # A tool's arguments, the text after a command's name, or an event's fields.
    subagent: str = ""  # Whose handlers get the event, in a hook that defines sub-agents.


class DryRunResult(NamedTuple):
    decision: str = NO_DECISION
    reason: str = ""
    stdout: str = ""
    stderr: str = ""
    exit_code: int | None = None  # None when nothing ran to its end.
    failure: str = ""  # Why it could not run.
    skipped: str = ""  # Why no handler was started.
    failed_by_exit_code: bool = False  # The failure is that a handler exited with a code that means one.
    final: Any = None  # A tool event's arguments or result, after every rewrite.


class EventRun(NamedTuple):
    """What came of giving one event to a hook's handlers."""

    context: EventContext
    verdict: Verdict
    results: list[HandlerResult]
    skipped: list[str]  # Why the other handlers did not run.


class HandlerGroup(NamedTuple):
    """The handlers that run together for one event."""

    subagent: str  # Empty for the hook's own handlers.
    handlers: list[Handler]


@frozen
class DryRunSession:
    """The parts of a session that a dry run needs."""

    hub: HookHub
    host: Host
    tools: Sequence[tuple[str, ...]]  # Each tool's name, followed by its aliases.
    commands: Sequence[tuple[str, ...]]  # Likewise.
    runners: Runners

    @asynccontextmanager
    async def isolated(self, hook: Hook, variables: Mapping[str, str]) -> AsyncIterator["DryRunSession"]:
        """Yield a session in which the hook gets these variables, and shares no worker with real runs."""
        runners = Runners(self.hub.project, variables)
        self.hub.limit_sandboxes(runners)
        runners.follow([hook])
        try:
            yield replace(self, runners=runners)
        finally:
            await runners.close()

    def event_context(self, event: Event, given: JsonObject) -> EventContext:
        """Build an event from a test payload, with defaults for the fields that it leaves out."""
        fields = complete_fields(event, given)
        return EventContext(event, fields, self.hub.project, self.host, self._subject_names(event, fields))

    def _subject_names(self, event: Event, fields: JsonObject) -> tuple[str, ...]:
        subject = EVENTS[event].subject
        if not subject:
            return ()
        name = fields[NAME_FIELDS[subject]]
        known = self.tools if subject == "tool" else self.commands
        for names in known:
            if name in names:
                return names
        return (str(name),)


@contextmanager
def scratch_data_folder() -> Iterator[dict[str, str]]:
    """Yield the variables that give a hook an empty data folder, which is deleted afterwards."""
    with TemporaryDirectory(prefix="superagent-data-", ignore_cleanup_errors=True) as folder:
        yield {DATA_VARIABLE: folder, "CLAUDE_PLUGIN_DATA": folder}


async def dry_run(
    session: DryRunSession, hook: Hook, given: DryRunInput, variables: Mapping[str, str] = NO_VARIABLES
) -> DryRunResult:
    """Run the input, and mask the hook's secrets in the result. It never gets the hook's real data folder.

    Raise SuperagentError if the hook offers nothing that takes this input.
    """
    with scratch_data_folder() as data_variables:
        async with session.isolated(hook, {**data_variables, **variables}) as isolated:
            return await _run_input(isolated, hook, given)


async def _run_input(session: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    if given.kind == "tool":
        result = await _run_tool(session, hook, given)
    elif given.kind == "command":
        result = await _run_command(session, hook, given)
    else:
        result = await _run_event(session, hook, given)
    secrets = secrets_of(hook.actions, session.hub.project.env)
    return DryRunResult(*mask(list(result), secrets))


async def _run_tool(session: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    tools = {}
    for tool in hook.tools:
        tools[api_name(tool.name)] = tool
        tools[tool.name] = tool
    if given.name not in tools:
        raise SuperagentError(f'The hook has no tool "{given.name}".{did_you_mean(given.name, tools)}')
    tool = tools[given.name]
    problem = argument_problem(tool.parameters, given.input)
    if problem:
        raise SuperagentError(f"The arguments do not fit the tool's parameters. {problem}")
    return await _run_action(session, tool.action, Request("tool", tool.name, given.input, session.host))


async def _run_command(session: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    commands = {}
    for command in hook.commands:
        for name in (command.name, *command.aliases):
            commands[name] = command
    name = given.name.removeprefix(f"{hook.name}:")
    if name not in commands:
        raise SuperagentError(f"The hook has no command /{given.name}.{did_you_mean(given.name, commands)}")
    command = commands[name]
    request = Request("command", command.name, split_words(given.input), session.host, text=given.input)
    return await _run_action(session, command.action, request)


async def _run_action(session: DryRunSession, action: Action, request: Request) -> DryRunResult:
    run = await session.runners.run(action, request)
    failure = f"it {run.failure}" if run.failure else describe_crash(action, run)
    return DryRunResult(stdout=run.stdout, stderr=run.stderr, exit_code=run.exit_code, failure=failure)


def describe_crash(action: Action, run: ProcessResult) -> str:
    """Return "" unless the program crashed. An interpreter's own exit code can look like a denial."""
    if not run.exit_code:
        return ""
    failure = missing_script(action, run)
    if failure:
        return failure
    if run.exit_code < 0 or run.exit_code in _CRASH_CODES or has_crashed(run.stderr):
        return f"it crashed with code {run.exit_code}"
    return ""


def handlers_for(hook: Hook, event: Event, subagent: str = "") -> HandlerGroup:
    """Choose the named sub-agent's handlers, or else the hook's own, or else the one sub-agent's with any."""
    owners = {"": hook.handlers} | {agent.name: agent.handlers for agent in hook.agents}
    if subagent not in owners:
        raise SuperagentError(f'The hook has no sub-agent "{subagent}".{did_you_mean(subagent, owners)}')

    groups = {}
    for owner, handlers in owners.items():
        on_event = [handler for handler in handlers if handler.event is event]
        if on_event:
            groups[owner] = HandlerGroup(owner, on_event)

    if subagent in groups:
        return groups[subagent]
    if subagent or not groups:
        raise SuperagentError(f"The hook has no handler for {event}.")
    if len(groups) > 1:
        raise SuperagentError(
            f'The sub-agents {", ".join(groups)} each handle {event}. Name one in the case\'s "subagent".'
        )
    [group] = groups.values()
    return group


async def run_event(
    session: DryRunSession, hook: Hook, event: Event, fields: JsonObject, subagent: str = ""
) -> EventRun:
    """Give an event to the hook's handlers, which are matched, ordered and merged as in a real run."""
    context = session.event_context(event, fields)
    group = handlers_for(hook, event, subagent)
    if group.subagent:
        host = cast(Host, _SubagentHost(session.host, group.subagent))
        context = replace(context, host=host)

    skips = _SkipRecorder(context.project, session.hub.console)
    engine = _DryRunEngine(session, skips)
    verdict = await engine.fire(Selector(group.handlers, skips), context)
    await engine.run_async_handlers()
    return EventRun(context, verdict, engine.results, skipped=list(dict.fromkeys(skips.reasons)))


async def _run_event(session: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    run = await run_event(session, hook, Event(given.name), given.input, given.subagent)
    final = run.verdict.fields.get(REWRITABLE.get(run.context.event, ""))
    if not run.results:
        return DryRunResult(skipped="; ".join(run.skipped), final=final)
    return _combine(run.verdict, run.results)._replace(final=final)


def _combine(verdict: Verdict, results: list[HandlerResult]) -> DryRunResult:
    """Merge the handlers' results. The first non-zero exit code and the first failure count."""
    reasons = [result.reply.reason for result in results if result.decision == verdict.decision]
    exit_codes = [result.run.exit_code for result in results if result.run.exit_code != 0]
    combined = DryRunResult(
        decision=verdict.decision or NO_DECISION,
        reason="\n".join(reasons).strip(),
        stdout=join_lines(*(result.run.stdout.rstrip() for result in results)),
        stderr=join_lines(*(result.run.stderr.rstrip() for result in results)),
        exit_code=exit_codes[0] if exit_codes else 0,
    )
    for result in results:
        failure = result.reply.full_failure or describe_crash(result.handler.action, result.run)
        if failure:
            return combined._replace(failure=failure, failed_by_exit_code=_failed_by_exit_code(result))
    return combined


def _failed_by_exit_code(result: HandlerResult) -> bool:
    action = result.handler.action
    exit_code = result.run.exit_code or 0
    if not result.reply.failure or exit_code <= 0:
        return False
    if isinstance(action, PythonClass):  # Its failure is an exception.
        return False
    # Some formats report a missing script in place of the exit code.
    return result.reply.failure != missing_script(action, result.run)


@frozen
class _SubagentHost:
    """The session's host, under a sub-agent's name."""

    host: Host
    subagent: str

    def __getattr__(self, name: str) -> Any:
        return getattr(self.host, name)


class _SkipRecorder(Journal):
    """Keeps the reasons why handlers were skipped, instead of writing them."""

    reasons: tuple[str, ...] = ()

    def skipped(self, context: EventContext, skips: str) -> None:
        for _hook, _handler, reason in json.loads(f"[{skips}]"):
            self.reasons += (reason,)


class _DryRunEngine(Engine):
    """Orders and merges as the real engine does, but keeps each result instead of journalling it."""

    def __init__(self, session: DryRunSession, journal: Journal) -> None:
        super().__init__(session.runners, journal, session.hub.console)
        self.results: list[HandlerResult] = []
        self._async_handlers: list[tuple[Handler, EventContext]] = []

    async def ask(self, handler: Handler, context: EventContext) -> HandlerResult:
        result = await super().ask(handler, context)
        self.results.append(result)
        return result

    def start_in_background(self, handler: Handler, context: EventContext, redaction: Redaction) -> None:
        self._async_handlers.append((handler, context))

    async def run_async_handlers(self) -> None:
        for handler, context in self._async_handlers:
            await self.ask(handler, context)

    def record(self, result: HandlerResult) -> None:
        """Do nothing, since the journal is for real runs only."""
