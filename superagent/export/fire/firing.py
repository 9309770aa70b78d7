"""One run of `ih fire`, from the payload's bytes to the reply. Where a guard cannot answer, it blocks."""

import asyncio
import json
from collections.abc import Sequence
from typing import Protocol

from superagent.core.console import Choice, Note, Notice, Output
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean_json, join_lines
from superagent.export.agents.adapter import FIRE_SECONDS, SUBAGENT_STOP, ExternalAgent, HookOutcome
from superagent.export.fire.deferring import DeferredHandlers
from superagent.export.fire.payload_runner import PayloadRunner
from superagent.export.fire.stop_retries import StopRetryCounter
from superagent.export.hook_filter import ExportFilter
from superagent.export.outdated import agent_gaps
from superagent.export.probe import PROBE_TOOL, probe_answer
from superagent.export.routing import find_route, sender
from superagent.hooks.engine.verdicts import WITHHELD
from superagent.hooks.event_table import GATED, TOOL_EVENTS, Event
from superagent.hooks.flags import NO_FLAGS, HookFlags
from superagent.hooks.hub import HookHub
from superagent.hooks.programs import refuse_deep_nesting
from superagent.hooks.runners import Runners
from superagent.runtime import Runtime


class NeedsOwnProcess(Exception):
    """The hooks cannot run in the resident host. None of them has run."""

    def __init__(self, notes: Sequence[str]) -> None:
        self.notes = notes  # From loading them.


class Residence(Protocol):
    """The resident host's session, which keeps workers and standbys from one firing to the next."""

    def runners_for(self, project: Project) -> Runners: ...

    def admit(self, hub: HookHub, event: Event) -> bool:
        """Take over the loaded hooks, and tell whether those of this event can run in the host."""


class Firing:
    """Answers one payload. It touches no state of the process, so many can run at once."""

    def __init__(
        self,
        project: Project,
        agent: ExternalAgent,
        data: bytes,
        flags: HookFlags = NO_FLAGS,
        residence: Residence | None = None,
    ) -> None:
        """`project` and `agent` are those of the entry. The payload may lead to others."""
        self._event, payload = _read_payload(agent, data, project)
        self._agent = sender(agent, payload)
        self._payload = self._agent.normalize(payload)
        project, self._turn = find_route(project, agent, self._agent, self._payload)
        self._project = project
        self._console = NoteCollector()
        self._filter = ExportFilter(project, self._agent.name, fallback=agent.name)
        self._residence = residence
        runners = None
        if residence:
            runners = residence.runners_for(project)
        self._runtime = Runtime(project, self._console, flags, hook_filter=self._filter, runners=runners)
        self._deferred = DeferredHandlers(self._runtime.hooks, agent.name)

    async def reply(self, seconds: float = FIRE_SECONDS) -> JsonObject:
        """Run the hooks, and return the agent's reply. Raises ConfigError if a gate could not answer."""
        try:
            async with asyncio.timeout(seconds):
                if self._should_ignore() or not self._turn.take():
                    return {}
                outcome = await self._run()
        except NeedsOwnProcess:
            raise
        except TimeoutError:
            outcome = self._fail(f"The hooks took longer than {seconds:g} s in all.")
        except SuperagentError as error:
            outcome = self._fail(str(error))
        except Exception as error:  # A payload of an unforeseen shape must close the gate too.
            outcome = self._fail(self._report_crash(error))
        finally:
            self._turn.renew()
        reply = self._agent.reply(self._payload, self._deny_unaskable_question(outcome))
        return self._with_notes(reply)

    async def start_async_handlers(self) -> None:
        """Start the `async` handlers in a detached process. Call it once the reply is sent."""
        await self._deferred.start()

    async def close(self) -> None:
        await self._runtime.close()

    async def _run(self) -> HookOutcome:
        hub = self._runtime.hooks
        if self._event is Event.PRE_TOOL and self._payload["tool_name"] == PROBE_TOOL:
            hub.defer_accepting_changes()  # It only looks, as `ih list` does.
            hub.refresh()
            hub.require_loaded()
            enforced = [hook for name, hook in hub.active.items() if name not in hub.observing]
            return HookOutcome(self._event, decision="deny", reason=probe_answer(enforced))
        self._load_hooks()
        return await PayloadRunner(hub, self._agent, self._event, self._payload).run()

    def _should_ignore(self) -> bool:
        if self._event is Event.USER_PROMPT and self._agent.resubmits_stop_reason:
            prompt = str(self._payload.get("prompt"))
            return StopRetryCounter(self._project, self._payload).is_last_reason(prompt)
        # An agent's own background agents have no type.
        return self._payload["hook_event_name"] == SUBAGENT_STOP and not self._payload.get("agent_type")

    def _load_hooks(self) -> None:
        hub = self._runtime.hooks
        refuse_deep_nesting(self._project.env)
        self._runtime.refresh(user_present=self._is_user_present())
        hub.require_loaded()
        for gap in agent_gaps(hub, self._agent, self._filter.export, events_only=True):
            self._console.show(Note(gap.text))
        with_rules = [name for name, hook in hub.active.items() if hook.deny_rules]
        if with_rules:
            self._console.show(Note(f"The deny rules of {', '.join(with_rules)} hold only in Superagent."))
        if self._residence and not self._residence.admit(hub, self._event):
            raise NeedsOwnProcess(self._console.texts)

    def _is_user_present(self) -> bool:
        """Tell whether the user was just there, and so may have changed a hook."""
        is_subagent = bool(self._payload.get("agent_id"))
        if is_subagent or self._payload.get("source") == "compact":
            return False
        return self._event in (Event.USER_PROMPT, Event.SESSION_START)

    def _report_crash(self, error: Exception) -> str:
        """Log the traceback, and return the problem to show, which names the log."""
        from superagent.system.crash_log import report_crash

        # A gate sends no reply, so these notes have to be part of its error.
        notes = NoteCollector()
        report_crash(error, self._project, notes)
        return join_lines(f"The hooks could not run: {type(error).__name__}: {error}", *notes.texts)

    def _fail(self, problem: str) -> HookOutcome:
        if self._event in GATED:
            if self._agent.blocks_by_exit_code:
                raise ConfigError(problem)
            return HookOutcome(self._event, decision="deny", reason=problem)
        self._console.show(Note(problem, "error"))
        may_have_redactor = self._filter.export.events.get(Event.POST_TOOL, True)
        if self._event is Event.POST_TOOL and may_have_redactor:
            return HookOutcome(self._event, result=f"{WITHHELD} {problem}")
        return HookOutcome(self._event)

    def _deny_unaskable_question(self, outcome: HookOutcome) -> HookOutcome:
        can_ask = self._agent.can_ask and self._event in TOOL_EVENTS
        if outcome.decision != "ask" or can_ask:
            return outcome
        why = f"{self._agent.title} cannot put a hook's question to the user here, so this is denied."
        return outcome._replace(decision="deny", reason=f"{outcome.reason}\n{why}")

    def _with_notes(self, reply: JsonObject) -> JsonObject:
        distinct_notes = dict.fromkeys([reply.get("systemMessage", ""), *self._console.texts])
        message = join_lines(*distinct_notes)
        if not message:
            return reply
        return reply | {"systemMessage": message}


def _read_payload(agent: ExternalAgent, data: bytes, project: Project) -> tuple[Event, JsonObject]:
    expected = f"stdin must be a hook payload of {agent.title}"
    try:
        text = data.decode(json.detect_encoding(data), "replace")
        payload = clean_json(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{expected}, but it is not JSON ({error}).") from None

    event = None
    if isinstance(payload, dict):
        event = agent.events.get(str(payload.get("hook_event_name")))
    if event is None:
        raise ConfigError(f'{expected}, whose "hook_event_name" is one of {", ".join(agent.events)}.')
    if event in TOOL_EVENTS:
        if not isinstance(payload.get("tool_name"), str) or "tool_input" not in payload:
            raise ConfigError(f'{expected}, with "tool_name" and "tool_input".')
        if not isinstance(payload["tool_input"], dict):  # A free-form tool's text.
            payload["tool_input"] = {"command": payload["tool_input"]}
    payload["cwd"] = str(payload.get("cwd") or project.start)
    return event, payload


class NoteCollector:
    """A console that keeps the notes for the reply. Nobody answers its questions."""

    interactive = False

    def __init__(self) -> None:
        self.texts: list[str] = []

    def show(self, notice: Notice) -> None:
        if isinstance(notice, Note):
            self.texts.append(notice.text)

    async def ask(self, question: str, *, default: str = "", secret: bool = False) -> None:
        return None

    async def choose(self, question: str, choices: Sequence[Choice], detail: Output | None = None) -> None:
        return None

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> None:
        return None
