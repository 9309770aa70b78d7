"""Runs one input against one hook, active or not, with nothing shown or journalled."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, cast

from superagent.authoring.diagnostics import has_crashed
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.host import Host
from superagent.core.text import JsonObject
from superagent.documents.schemas import argument_problem
from superagent.hooks.definitions import Action, Handler, Hook, Request
from superagent.hooks.engine.engine import Engine
from superagent.hooks.engine.journal import Journal, mask
from superagent.hooks.engine.selection import Selector
from superagent.hooks.engine.verdicts import HandlerResult
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import api_name
from superagent.hooks.programs import secrets_of
from superagent.hooks.replies import missing_script
from superagent.shell.words import split_words
from superagent.system.processes import ProcessResult

NO_DECISION = "none"
# How a shell reports a program that it cannot run or find, or that aborted, was killed or faulted.
_CRASH_CODES = (126, 127, 134, 137, 139)

_TOOL: JsonObject = {"toolName": "bash", "args": {}}
_COMMAND: JsonObject = {"command": "/help", "name": "help", "args": ""}
# What a payload is given where it leaves a field out.
DEFAULT_FIELDS: dict[Event, JsonObject] = {
    Event.PRE_TOOL: _TOOL,
    Event.POST_TOOL: _TOOL | {"result": "", "isError": False},
    Event.PRE_COMMAND: _COMMAND,
    Event.POST_COMMAND: _COMMAND,
    Event.USER_PROMPT: {"prompt": "", "source": "user"},
    Event.STOP: {"response": "", "stopHookActive": False},
    Event.SESSION_START: {"source": "startup"},
    Event.SESSION_END: {"reason": "exit"},
    Event.PRE_COMPACT: {"trigger": "manual"},
    Event.NOTIFICATION: {"message": ""},
}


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


@dataclass(frozen=True)
class DryRunSession:
    """What a hook is tried in. Each tool and command of the session stands with its other names."""

    hub: HookHub
    host: Host
    tools: Sequence[tuple[str, ...]]
    commands: Sequence[tuple[str, ...]]

    def occurrence(self, event: Event, given: JsonObject) -> EventContext:
        fields = DEFAULT_FIELDS[event] | _command_fields(event, given) | given
        names: tuple[str, ...] = ()
        for key, known in (("toolName", self.tools), ("name", self.commands)):
            if key in DEFAULT_FIELDS[event]:
                names = next((each for each in known if fields[key] in each), (str(fields[key]),))
        return EventContext(event, fields, self.hub.project, self.host, names)


def _command_fields(event: Event, given: JsonObject) -> JsonObject:
    """A command's line and its parts each follow from the other."""
    if DEFAULT_FIELDS[event] is not _COMMAND:
        return {}
    line = str(given.get("command") or f"/{given.get('name', 'help')} {given.get('args', '')}").strip()
    name, _, args = line.removeprefix("/").partition(" ")
    return {"command": line, "name": name, "args": args.strip()}


async def try_input(bench: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    """Raises SuperagentError when the hook offers nothing that takes this input."""
    run = {"tool": _try_tool, "command": _try_command, "event": _try_event}[given.kind]
    return DryRunResult(
        *mask(list(await run(bench, hook, given)), secrets_of(hook.actions, bench.hub.project.env))
    )


async def _try_tool(bench: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    tools = {name: tool for tool in hook.tools for name in (api_name(tool.name), tool.name)}
    if (tool := tools.get(given.name)) is None:
        raise SuperagentError(f'The hook has no tool "{given.name}".{did_you_mean(given.name, tools)}')
    if problem := argument_problem(tool.parameters, given.input):
        raise SuperagentError(f"The arguments do not fit the tool's parameters. {problem}")
    return await _run(bench, tool.action, Request("tool", tool.name, given.input, bench.host))


async def _try_command(bench: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    commands = {name: command for command in hook.commands for name in (command.name, *command.aliases)}
    if (command := commands.get(given.name.removeprefix(f"{hook.name}:"))) is None:
        raise SuperagentError(f"The hook has no command /{given.name}.{did_you_mean(given.name, commands)}")
    request = Request("command", command.name, split_words(given.input), bench.host, given.input)
    return await _run(bench, command.action, request)


async def _run(bench: DryRunSession, action: Action, request: Request) -> DryRunResult:
    run = await bench.hub.runners.run(action, request)
    failure = f"it {run.failure}" if run.failure else _crash(action, run)
    return DryRunResult(stdout=run.stdout, stderr=run.stderr, exit_code=run.exit_code, failure=failure)


def _crash(action: Action, run: ProcessResult) -> str:
    """An interpreter's own exit code can look like a refusal."""
    if not run.exit_code:
        return ""
    if failure := missing_script(action, run):
        return failure
    crashed = run.exit_code < 0 or run.exit_code in _CRASH_CODES or has_crashed(run.stderr)
    return f"it crashed with code {run.exit_code}" if crashed else ""


def handlers_for(hook: Hook, event: Event, subagent: str = "") -> tuple[str, list[Handler]]:
    """The handlers that run together, after the name of the sub-agent that they belong to, if any."""
    groups = {"": hook.handlers} | {agent.name: agent.handlers for agent in hook.agents}
    if subagent not in groups:
        raise SuperagentError(f'The hook has no sub-agent "{subagent}".{did_you_mean(subagent, groups)}')
    on_event = {name: [each for each in group if each.event is event] for name, group in groups.items()}
    match [subagent] if subagent or on_event[""] else [name for name in on_event if on_event[name]]:
        case [name] if on_event[name]:
            return name, on_event[name]
        case [_, _, *_] as names:
            raise SuperagentError(
                f'The sub-agents {", ".join(names)} each handle {event}. Name one in the case\'s "subagent".'
            )
    raise SuperagentError(f"The hook has no handler for {event}.")


async def _try_event(bench: DryRunSession, hook: Hook, given: DryRunInput) -> DryRunResult:
    occurrence = bench.occurrence(Event(given.name), given.input)
    subagent, handlers = handlers_for(hook, occurrence.event, given.subagent)
    if subagent:
        occurrence = replace(occurrence, host=cast(Host, _AsSubagent(bench.host, subagent)))
    skips = _Skips(occurrence.project, bench.hub.console)
    engine = _Rehearsal(bench.hub, skips)
    verdict = await engine.fire(Selector(handlers, skips), occurrence)
    for unwaited in engine.unwaited:
        await engine.ask(*unwaited)
    if not (answers := engine.answers):
        return DryRunResult(skipped="; ".join(dict.fromkeys(skips.reasons)))
    runs = [answer.run for answer in answers]
    failures = (each.reply.failure or _crash(each.handler.action, each.run) for each in answers)
    return DryRunResult(
        verdict.decision or NO_DECISION,
        "\n".join(each.reply.reason for each in answers if each.decision == verdict.decision).strip(),
        "\n".join(filter(None, (run.stdout.rstrip() for run in runs))),
        "\n".join(filter(None, (run.stderr.rstrip() for run in runs))),
        next((run.exit_code for run in runs if run.exit_code != 0), 0),
        next(filter(None, failures), ""),
    )


@dataclass(frozen=True)
class _AsSubagent:
    """The session's host, under a sub-agent's name."""

    host: Host
    subagent: str

    def __getattr__(self, name: str) -> Any:
        return getattr(self.host, name)


class _Skips(Journal):
    reasons: tuple[str, ...] = ()

    def skipped(self, occurrence: EventContext, skips: str) -> None:
        self.reasons += tuple(why for _, _, why in json.loads(f"[{skips}]"))


class _Rehearsal(Engine):
    """The real order and merging, with each answer kept here."""

    def __init__(self, real: HookHub, journal: Journal) -> None:
        super().__init__(real.runners, journal, real.console)
        self.answers: list[HandlerResult] = []
        self.unwaited: list[tuple[Handler, EventContext]] = []

    async def ask(self, handler: Handler, occurrence: EventContext) -> HandlerResult:
        self.answers.append(answer := await super().ask(handler, occurrence))
        return answer

    def start_in_background(self, handler: Handler, occurrence: EventContext) -> None:
        self.unwaited.append((handler, occurrence))

    def record(self, answer: HandlerResult) -> None:
        """A trial stays out of the journal, which tells what really happened."""
