"""One run of `ih fire`, from the payload's bytes to the reply. Where a guard cannot answer, it blocks."""

import asyncio
import json
from collections.abc import Sequence
from importlib import import_module

from superagent.core.console import Choice, Note, Notice, Output
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean_json
from superagent.documents import encoding_of
from superagent.export.agents.adapter import Adapter, HookOutcome
from superagent.export.agents.registry import ExternalAgent
from superagent.export.entries import FIRE_SECONDS
from superagent.export.exported import ExportFilter
from superagent.export.fire.deferring import DeferredHandlers
from superagent.export.fire.judging import Judge
from superagent.export.fire.stop_retries import StopRetryCounter
from superagent.export.outdated import agent_gaps
from superagent.hooks.engine.verdicts import WITHHELD
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.flags import NO_FLAGS, HookFlags
from superagent.hooks.programs import refuse_deep_nesting
from superagent.runtime import Runtime


class Firing:
    def __init__(
        self, project: Project, agent: ExternalAgent, data: bytes, flags: HookFlags = NO_FLAGS
    ) -> None:
        self._agent, self._console = agent, _Messages()
        self._adapter: Adapter = import_module(f"superagent.export.agents.{agent.name}")
        self._event, self._payload = _read_payload(agent, data, project)
        self._filter = ExportFilter(project, agent.name)
        self._runtime = Runtime(project, self._console, flags, hook_filter=self._filter)
        self._hub = self._runtime.hooks
        self.deferred = DeferredHandlers(self._hub)

    async def reply(self, seconds: float = FIRE_SECONDS) -> JsonObject:
        try:
            async with asyncio.timeout(seconds):
                if self._is_false_alarm():
                    return {}
                self._load()
                outcome = await Judge(self._hub, self._adapter, self._event, self._payload).outcome()
        except TimeoutError:
            outcome = self._failed(f"The hooks took longer than {seconds:g} s in all.")
        except SuperagentError as error:
            outcome = self._failed(str(error))
        except Exception as error:  # A payload of an unforeseen shape must close the gate too.
            outcome = self._failed(f"The hooks could not run: {type(error).__name__}: {error}")
        if outcome.decision == "ask" and not (self._agent.can_ask and self._event is Event.PRE_TOOL):
            why = f"{self._agent.title} cannot put a hook's question to the user here, so this is denied."
            outcome = outcome._replace(decision="deny", reason=f"{outcome.reason}\n{why}")
        reply = self._adapter.reply(self._payload, outcome)
        messages = "\n".join(dict.fromkeys(filter(None, (reply.get("systemMessage"), *self._console.texts))))
        return reply | {"systemMessage": messages} if messages else reply

    async def close(self) -> None:
        await self._runtime.close()

    def _is_false_alarm(self) -> bool:
        name = self._payload["hook_event_name"]
        if name == "BeforeAgent":  # Gemini CLI submits a stop handler's reason as if the user had typed it.
            sends_back = StopRetryCounter(self._hub.project, self._payload)
            return sends_back.is_last_reason(str(self._payload.get("prompt")))
        # Claude Code's own background agents have no type.
        return name == "SubagentStop" and not self._payload.get("agent_type")

    def _load(self) -> None:
        refuse_deep_nesting(self._hub.project.env)
        self._runtime.refresh(user_present=self._is_user_present())
        self._hub.require_loaded()
        for gap in agent_gaps(self._hub, self._agent, self._filter.export, events_only=True):
            self._console.show(Note(gap.text))
        if names := [name for name, hook in self._hub.active.items() if hook.deny_rules]:
            self._console.show(Note(f"The deny rules of {', '.join(names)} hold only in Superagent."))

    def _is_user_present(self) -> bool:
        """Whether the user was just there, and so may have changed a hook. A sub-agent has an id."""
        if self._payload.get("agent_id") or self._payload.get("source") == "compact":
            return False
        return self._event in (Event.USER_PROMPT, Event.SESSION_START)

    def _failed(self, problem: str) -> HookOutcome:
        if self._event in GATED:
            raise ConfigError(problem)
        self._console.show(Note(problem, "error"))
        if self._event is Event.POST_TOOL and self._filter.export.events.get(self._event, True):
            return HookOutcome(self._event, result=f"{WITHHELD} {problem}")
        return HookOutcome(self._event)


def _read_payload(agent: ExternalAgent, data: bytes, project: Project) -> tuple[Event, JsonObject]:
    expected = f"stdin must be a hook payload of {agent.title}"
    try:
        payload = clean_json(json.loads(data.decode(encoding_of(data), "replace")))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{expected}, but it is not JSON ({error}).") from None
    event = agent.events.get(str(payload.get("hook_event_name"))) if isinstance(payload, dict) else None
    if event is None:
        raise ConfigError(f'{expected}, whose "hook_event_name" is one of {", ".join(agent.events)}.')
    if event in (Event.PRE_TOOL, Event.POST_TOOL):
        if not isinstance(payload.get("tool_name"), str) or "tool_input" not in payload:
            raise ConfigError(f'{expected}, with "tool_name" and "tool_input".')
        if not isinstance(payload["tool_input"], dict):  # A free-form tool's text.
            payload["tool_input"] = {"command": payload["tool_input"]}
    return event, payload | {"cwd": str(payload.get("cwd") or project.start)}


class _Messages:
    """A console that keeps what the user should hear for the reply. Nobody answers it."""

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
