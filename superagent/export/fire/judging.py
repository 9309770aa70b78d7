"""Turns an agent's payload into occurrences, and their verdicts into one outcome."""

from dataclasses import replace

from superagent.core.console import Note
from superagent.core.text import JsonObject, compact_json, one_line
from superagent.export.agents.adapter import Adapter, HookOutcome, NativeCall, anchored
from superagent.export.fire.stop_retries import StopRetryCounter
from superagent.export.outside import ExternalHost
from superagent.hooks.engine.verdicts import STOP_RETRIES_EXHAUSTED
from superagent.hooks.event_table import Event
from superagent.hooks.events import MAX_STOP_RETRIES, Decision, EventContext, Verdict
from superagent.hooks.hub import HookHub

# Our name for each field of an event, then the agents' names, then the value where none is given.
_FIELDS: dict[Event, tuple[tuple[str, tuple[str, ...], object], ...]] = {
    Event.USER_PROMPT: (("prompt", ("prompt",), ""), ("source", (), "user")),
    Event.STOP: (
        ("response", ("last_assistant_message", "prompt_response"), ""),
        ("stopHookActive", ("stop_hook_active",), False),
    ),
    Event.SESSION_START: (("source", ("source",), "startup"),),
    Event.SESSION_END: (("reason", ("reason",), "exit"),),
    Event.PRE_COMPACT: (("trigger", ("trigger",), "auto"),),
    Event.NOTIFICATION: (("message", ("message",), ""),),
}
_STRONGEST_FIRST: tuple[Decision | None, ...] = ("deny", "ask", None, "allow")


class Judge:
    def __init__(self, hub: HookHub, adapter: Adapter, event: Event, payload: JsonObject) -> None:
        self._hub, self._adapter, self._event, self._payload = hub, adapter, event, payload
        # An entry's `--cwd` is always the project's root. Only the payload says where the agent works.
        self._project = replace(hub.project, start=hub.project.resolve(payload["cwd"]))
        self._host = ExternalHost(
            hub.system_one,
            str(payload.get("session_id") or ""),
            str(payload.get("permission_mode") or "default"),
            str(payload.get("model") or ""),
            str(payload.get("agent_type") or "sub-agent") if payload.get("agent_id") else "",
        )
        self._selector = hub.subagent_selector() if self._host.subagent else hub.selector

    async def outcome(self) -> HookOutcome:
        if self._event in _FIELDS:
            return await self._other_event()
        if self._is_served_by_us():
            return HookOutcome(self._event)
        calls = [anchored(call, self._payload["cwd"]) for call in self._adapter.calls(self._payload)]
        return await (self._before(calls) if self._event is Event.PRE_TOOL else self._after(calls))

    def _is_served_by_us(self) -> bool:
        """Our MCP server runs the handlers itself. Codex writes `-` in a name as `_`."""
        name = self._adapter.served_tool(self._payload).replace("-", "_")
        return any(name == tool.name.replace("-", "_") for tool in self._hub.offers.tools)

    async def _before(self, calls: list[NativeCall]) -> HookOutcome:
        verdicts, tool_input = [], None
        for call in calls:
            verdict = await self._fire_for(call, {})
            args = verdict.fields["args"]
            if verdict.decision == "deny":
                return self._merged([verdict])
            if args != call.args:
                if call.restore is None:
                    return HookOutcome(self._event, "deny", _cannot_rewrite(call, args))
                tool_input = call.restore(anchored(call._replace(args=args), str(self._project.root)).args)
            if verdict.decision == "allow" and not self._is_ordinary(args):
                verdict = verdict._replace(decision=None, reason="")
            verdicts.append(verdict)
        return self._merged(verdicts)._replace(tool_input=tool_input)

    def _is_ordinary(self, args: JsonObject) -> bool:
        """A hook's `allow` does not skip the question for a protected or outside path."""
        from superagent.permissions.protected import protected_place

        paths = [args[key] for key in ("file_path", "path") if isinstance(args.get(key), str)]
        return all(
            self._project.contains(path)
            and not protected_place(path, self._project, self._hub.protected_paths())
            for path in paths
        )

    async def _after(self, calls: list[NativeCall]) -> HookOutcome:
        first, is_error = self._adapter.result(self._payload)
        verdicts, text = [], first
        for call in calls:
            verdicts.append(await self._fire_for(call, {"result": text, "isError": is_error}))
            text = verdicts[-1].fields["result"]
        return self._merged(verdicts)._replace(result=None if text == first else text)

    async def _other_event(self) -> HookOutcome:
        fields = {
            ours: next(filter(None, map(self._payload.get, theirs)), default)
            for ours, theirs, default in _FIELDS[self._event]
        }
        if fields.get("source") == "fork":
            fields["source"] = "resume"
        outcome = self._merged([await self._fire(fields)])
        sends_back = self._event is Event.STOP and outcome.decision == "deny"
        if (
            sends_back
            and StopRetryCounter(self._project, self._payload).add(outcome.explanation) > MAX_STOP_RETRIES
        ):
            self._hub.console.show(Note(f"{STOP_RETRIES_EXHAUSTED} {outcome.reason}", "warning"))
            return HookOutcome(self._event)
        return outcome

    async def _fire_for(self, call: NativeCall, more: JsonObject) -> Verdict:
        fields = {"toolName": call.name, "args": call.args} | more
        names = tuple(dict.fromkeys((call.name, self._payload["tool_name"])))
        call_id = str(self._payload.get("tool_use_id") or "")
        return await self._fire(fields, names, call_id)

    async def _fire(self, fields: JsonObject, names: tuple[str, ...] = (), call_id: str = "") -> Verdict:
        occurrence = EventContext(self._event, fields, self._project, self._host, names, call_id)
        return await self._hub.fire(occurrence, selector=self._selector)

    def _merged(self, verdicts: list[Verdict]) -> HookOutcome:
        decision = min((verdict.decision for verdict in verdicts), key=_STRONGEST_FIRST.index)
        reasons = dict.fromkeys(verdict.reason for verdict in verdicts if verdict.decision == decision)
        contexts = dict.fromkeys(verdict.context for verdict in verdicts if verdict.context)
        halt = any(verdict.halt for verdict in verdicts)
        return HookOutcome(self._event, decision, "\n".join(reasons), "\n\n".join(contexts), halt=halt)


def _cannot_rewrite(call: NativeCall, args: JsonObject) -> str:
    changed = {key: args.get(key) for key in call.args | args if args.get(key) != call.args.get(key)}
    return (
        f"A hook rewrites this {call.name} call, which this tool cannot take, so it is denied. "
        f"Make it again with: {one_line(compact_json(changed), 4000)}"
    )
