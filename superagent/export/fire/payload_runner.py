"""Turns an agent's payload into our events, and their verdicts into one outcome."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from superagent.core.console import Note
from superagent.core.secrets import known_secrets
from superagent.core.text import JsonObject, compact_json, join_paragraphs, one_line
from superagent.export.agents.adapter import (
    ExternalAgent,
    HookOutcome,
    NativeCall,
    path_arguments,
    with_absolute_paths,
)
from superagent.export.fire.stop_retries import StopRetryCounter
from superagent.export.outside import ExternalHost
from superagent.hooks.derived_fields import CHANGED_FILES
from superagent.hooks.engine.verdicts import stop_retries_exhausted
from superagent.hooks.event_table import EVENTS, TOOL_EVENTS, Event, EventField
from superagent.hooks.events import MAX_STOP_RETRIES, Decision, EventContext, Verdict
from superagent.hooks.hub import HookHub
from superagent.hooks.turn_changes import wants_changed_files

if TYPE_CHECKING:
    from superagent.export.fire.turn_files import TurnFiles

_STRONGEST_FIRST: tuple[Decision | None, ...] = ("deny", "ask", None, "allow")


class PayloadRunner:
    """Runs the handlers for one payload, which may stand for several tool calls."""

    def __init__(self, hub: HookHub, agent: ExternalAgent, event: Event, payload: JsonObject) -> None:
        self._hub = hub
        self._agent = agent
        self._event = event
        self._payload = payload
        # An entry's `--cwd` is always the project's root. Only the payload says where the agent works.
        self._project = replace(hub.project, start=hub.project.resolve(payload["cwd"]))
        self._selector = hub.selector
        subagent = ""
        if payload.get("agent_id"):
            subagent = str(payload.get("agent_type") or "sub-agent")
            self._selector = hub.subagent_selector()
        self._host = ExternalHost(
            hub.system_one,
            session_id=str(payload.get("session_id") or ""),
            permission_mode=str(payload.get("permission_mode") or "default"),
            model_name=str(payload.get("model") or ""),
            subagent=subagent,
        )

    async def run(self) -> HookOutcome:
        if self._event not in TOOL_EVENTS:
            return await self._run_other_event()
        # Our server runs the handlers itself, but the question before a call to it is the agent's own.
        if self._goes_to_our_server() and self._event is not Event.PERMISSION_REQUEST:
            return HookOutcome(self._event)
        env = self._project.env
        calls = self._agent.calls(self._payload, env)
        calls = [with_absolute_paths(call, self._payload["cwd"], env) for call in calls]
        if self._event is not Event.POST_TOOL:
            return await self._run_gates(calls)
        return await self._run_post_tool(calls)

    def _goes_to_our_server(self) -> bool:
        # Codex writes `-` in a name as `_`.
        name = self._agent.served_tool(self._payload).replace("-", "_")
        return any(name == tool.name.replace("-", "_") for tool in self._hub.offers.tools)

    async def _run_gates(self, calls: list[NativeCall]) -> HookOutcome:
        extra_fields = {}
        if self._event is Event.PERMISSION_REQUEST:
            extra_fields["question"] = f"{self._payload['tool_name']} needs approval."
        verdicts = []
        tool_input = None
        for call in calls:
            verdict = await self._fire_tool_event(call, extra_fields)
            if verdict.decision == "deny":
                return self._merge([verdict])
            args = verdict.fields["args"]
            if args != call.args:
                if call.restore is None:
                    return HookOutcome(self._event, decision="deny", reason=_rewrite_refusal(call, args))
                rewritten = call._replace(args=args)
                rewritten = with_absolute_paths(rewritten, str(self._project.root), self._project.env)
                tool_input = call.restore(rewritten.args)
            # A hook's `allow` does not skip the question for a protected or outside path.
            if verdict.decision == "allow" and self._has_sensitive_path(args):
                verdict = verdict._replace(decision=None, reason="")
            verdicts.append(verdict)
        return self._merge(verdicts)._replace(tool_input=tool_input)

    def _has_sensitive_path(self, args: JsonObject) -> bool:
        from superagent.permissions.protected import protected_place

        for path in path_arguments(args).values():
            if not self._project.contains(path):
                return True
            if protected_place(path, self._project, self._hub.protected_paths()):
                return True
        return False

    async def _run_post_tool(self, calls: list[NativeCall]) -> HookOutcome:
        original, is_error = self._agent.result(self._payload)
        result = known_secrets(self._project).mask(original)
        verdicts = []
        for call in calls:
            verdict = await self._fire_tool_event(call, {"result": result, "isError": is_error})
            verdicts.append(verdict)
            result = verdict.fields["result"]
        outcome = self._merge(verdicts)
        if result == original:
            return outcome
        return outcome._replace(result=result)

    async def _run_other_event(self) -> HookOutcome:
        fields = {field.name: self._field_value(field) for field in EVENTS[self._event].fields}
        if fields.get("source") == "fork":
            fields["source"] = "resume"
        turn_files = self._turn_files()
        if turn_files and self._event is Event.STOP:
            fields[CHANGED_FILES] = await asyncio.to_thread(turn_files.changed)
        outcome = self._limit_stop_retries(self._merge([await self._fire(fields)]))
        if turn_files and outcome.decision != "deny":
            if self._event is Event.STOP:
                turn_files.end()
            else:
                await asyncio.to_thread(turn_files.start)
        return outcome

    def _turn_files(self) -> "TurnFiles | None":
        """Return the session's snapshot, if this event starts or ends a turn and a handler needs it."""
        if self._event not in (Event.USER_PROMPT, Event.STOP) or self._host.subagent:
            return None
        if not wants_changed_files(self._selector, self._project, self._host):
            return None
        from superagent.export.fire.turn_files import TurnFiles

        return TurnFiles(self._project, self._host.session_id)

    def _limit_stop_retries(self, outcome: HookOutcome) -> HookOutcome:
        if self._event is Event.STOP and outcome.decision == "deny":
            retries = StopRetryCounter(self._project, self._payload).add(outcome.explanation)
            if retries > MAX_STOP_RETRIES:
                self._hub.console.show(
                    Note(f"{stop_retries_exhausted(MAX_STOP_RETRIES)} {outcome.reason}", "warning")
                )
                return HookOutcome(self._event)
        return outcome

    def _field_value(self, field: EventField) -> object:
        for key in field.agent_keys:
            if self._payload.get(key):
                return self._payload[key]
        return field.default

    async def _fire_tool_event(self, call: NativeCall, extra_fields: JsonObject) -> Verdict:
        fields = {"toolName": call.name, "args": call.args} | extra_fields
        names = [call.name]
        if self._payload["tool_name"] != call.name:
            names.append(self._payload["tool_name"])
        call_id = str(self._payload.get("tool_use_id") or "")
        return await self._fire(fields, tuple(names), call_id)

    async def _fire(self, fields: JsonObject, names: tuple[str, ...] = (), call_id: str = "") -> Verdict:
        context = EventContext(self._event, fields, self._project, self._host, names=names, call_id=call_id)
        return await self._hub.fire(context, selector=self._selector)

    def _merge(self, verdicts: list[Verdict]) -> HookOutcome:
        decision = min((verdict.decision for verdict in verdicts), key=_STRONGEST_FIRST.index)
        # The calls of one payload often get the same words, which are said once.
        reasons = dict.fromkeys(verdict.reason for verdict in verdicts if verdict.decision == decision)
        contexts = dict.fromkeys(verdict.context for verdict in verdicts)
        return HookOutcome(
            self._event,
            decision=decision,
            reason="\n".join(reasons),
            context=join_paragraphs(*contexts),
            halt=any(verdict.halt for verdict in verdicts),
        )


def _rewrite_refusal(call: NativeCall, new_args: JsonObject) -> str:
    changed = {}
    for key in call.args | new_args:
        if new_args.get(key) != call.args.get(key):
            changed[key] = new_args.get(key)
    return (
        f"A hook rewrites this {call.name} call, which this tool cannot take, so it is denied. "
        f"Make it again with: {one_line(compact_json(changed), 4000)}"
    )
