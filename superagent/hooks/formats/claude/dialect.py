"""Claude Code's way of asking a hook, and of reading its exit code and output."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from superagent.core.text import JsonObject, as_text, clean_json, compact_json, one_line
from superagent.documents import is_too_deep
from superagent.hooks.definitions import Handler, Request
from superagent.hooks.event_table import Event
from superagent.hooks.events import Decision, EventContext, Reply
from superagent.hooks.formats.claude.payloads import payload_of
from superagent.hooks.formats.claude.reply_keys import TEXT_KEYS, stray_keys
from superagent.hooks.formats.claude.tool_names import native_args
from superagent.hooks.replies import DENY_EXIT_CODE, MAX_UNPARSED_LINES, BrokenReply
from superagent.system.processes import ProcessResult
from superagent.system.storage import make_private_folder

VARIABLES = {"CLAUDE_PROJECT_DIR": "${SUPERAGENT_CWD}", "CLAUDE_CODE_SESSION_ID": "${SUPERAGENT_SESSION_ID}"}

# Strongest first. Nothing can resume a deferred call here, so the user is asked.
_DECISIONS: dict[str, Decision] = {
    "deny": "deny",
    "block": "deny",
    "ask": "ask",
    "defer": "ask",
    "allow": "allow",
    "approve": "allow",
}
_REPLY_KEY = re.compile(r"""["'](?:decision|permissionDecision|hookSpecificOutput|continue)["']\s*:""")
_STDOUT_IS_CONTEXT = (Event.SESSION_START, Event.USER_PROMPT)


@dataclass(frozen=True)
class ClaudeDialect:
    literals: Mapping[str, str] = field(default_factory=dict)  # Variables in which `${…}` must not expand.
    data_folder: Path | None = None  # A plugin's, which must exist when its code runs.
    reads_context: bool = False  # `{"context": …}` counts too.

    def request(self, handler: Handler, occurrence: EventContext) -> Request:
        if self.data_folder:
            with suppress(OSError):
                make_private_folder(self.data_folder)
        name, payload = occurrence.event.value, payload_of(occurrence)
        return Request("event", name, payload, occurrence.host, env=self.literals, is_gate=handler.is_gate)

    def reply(self, handler: Handler, occurrence: EventContext, run: ProcessResult) -> Reply:
        if run.failure:
            return Reply(failure=f"it {run.failure}", reason=run.stderr.strip())
        try:
            answer = self._read(run.stdout.removeprefix("\ufeff").strip(), occurrence)
        except BrokenReply as error:
            answer = Reply(failure=f"its reply is broken: {error}")
        if answer.decision != "deny" and run.exit_code == DENY_EXIT_CODE:
            answer = Reply("deny", run.stderr.strip(), message=answer.message, halt=answer.halt)
        elif answer.decision != "deny" and run.exit_code:
            # Claude Code goes by a JSON reply whatever the exit code.
            replied = answer != Reply() and not answer.failure and run.stdout.lstrip().startswith("{")
            if not replied or (handler.is_gate and handler.fails_closed):
                return Reply(failure=f"it {run.ending}", reason=run.stderr.strip())
            answer = answer._replace(message=f"{answer.message}\nIt replied, but {run.ending}.".strip())
        return with_effect(answer._replace(reason=answer.reason or run.stderr.strip()), handler)

    def _read(self, stdout: str, it: EventContext) -> Reply:
        if (said := _object(stdout)) is not None:
            answer = _reply_in(said, it)
            own = _text(said, "context") if self.reads_context else ""
            return answer._replace(context="\n".join(filter(None, (answer.context, own))))
        if it.event is not Event.SESSION_START and (objection := _objection_among(stdout, it)):
            return objection
        if stdout.startswith("{") and _REPLY_KEY.search(stdout):
            raise BrokenReply(f"{one_line(stdout, 80)} is not one JSON object")
        return Reply(context=stdout if it.event in _STDOUT_IS_CONTEXT else "")


def with_effect(answer: Reply, handler: Handler) -> Reply:
    """What an answer does on this event in Claude Code, in the engine's terms."""
    if answer.halt and handler.is_gate:
        return answer._replace(decision="deny")
    if handler.event is Event.POST_TOOL and answer.decision == "deny":
        return answer._replace(context="\n".join(filter(None, (answer.reason, answer.context))))
    return answer


def _object(text: str) -> JsonObject | None:
    with suppress(ValueError, RecursionError):
        if text.startswith("{") and not is_too_deep(value := json.loads(text)):
            return dict(clean_json(value))
    return None


def _objection_among(stdout: str, it: EventContext) -> Reply | None:
    """Claude Code drops a reply that has other output around it. A guard's "no" should survive that."""
    broken = None
    for start in [*re.finditer(r"^\{", stdout, re.MULTILINE)][:MAX_UNPARSED_LINES]:
        try:
            answer = _reply_in(clean_json(json.JSONDecoder().raw_decode(stdout, start.start())[0]), it)
        except BrokenReply as error:
            broken = error
        except (ValueError, RecursionError):
            continue
        else:
            if answer.decision in ("deny", "ask"):
                return answer
    if broken and it.event is Event.PRE_TOOL:
        raise broken
    return None


def _reply_in(said: JsonObject, it: EventContext) -> Reply:
    specific = said.get("hookSpecificOutput") or {}
    if not isinstance(specific, dict):
        raise BrokenReply('"hookSpecificOutput" must be an object')
    decisions = {_decision(specific, "permissionDecision"), _decision(said, "decision")}
    decision = next((each for each in _DECISIONS.values() if each in decisions), None)
    if decision == "allow" and not _approves(said, specific):
        decision = None
    reason = _text(specific, "permissionDecisionReason") or _text(said, "reason")
    context, message = _text(specific, "additionalContext"), _text(said, "systemMessage")
    if not reason and decision in ("deny", "ask"):
        reason, message = message, ""
    if halt := said.get("continue") is False:
        reason = _text(said, "stopReason") or reason
        if it.event in (Event.POST_TOOL, Event.STOP):
            decision, message = None, "\n".join(filter(None, (message, reason)))
    elif it.event is Event.STOP and context and decision != "deny":
        decision, reason, context = "deny", context, ""
    answer = Reply(decision, reason, _rewrite(specific, it), context, message, halt=halt)
    return _with_stray_keys(answer, stray_keys(said, specific), it)


def _with_stray_keys(answer: Reply, strays: Iterable[tuple[str, str]], it: EventContext) -> Reply:
    """A failure would undo an objection or a redaction, so beside those a stray key is only told."""
    is_redaction = it.event is Event.POST_TOOL and answer.rewrite is not None
    protects = answer.decision in ("deny", "ask") or answer.halt or is_redaction
    for meant, problem in strays:
        if not protects and meant not in TEXT_KEYS:
            raise BrokenReply(problem)
        answer = answer._replace(message=f"{answer.message}\nIn its reply, {problem}.".strip())
    return answer


def _approves(said: JsonObject, specific: JsonObject) -> bool:
    """A loosely worded "no" is honoured, but only what Claude Code takes for "yes" may skip a question."""
    exact = specific.get("permissionDecision") == "allow" and specific.get("hookEventName") == "PreToolUse"
    return exact or said.get("decision") == "approve"


def _decision(said: JsonObject, key: str) -> Decision | None:
    if (word := _text(said, key)) and word not in _DECISIONS:
        raise BrokenReply(f'"{key}" is "{one_line(word, 40)}", not one of {", ".join(_DECISIONS)}')
    return _DECISIONS.get(word)


def _text(said: JsonObject, key: str) -> str:
    """A value of the wrong type must not cost the reply its decision."""
    return as_text(said.get(key))


def _rewrite(specific: JsonObject, it: EventContext) -> Any:
    if it.event is Event.PRE_TOOL and (updated := specific.get("updatedInput")) is not None:
        if not isinstance(updated, dict):
            raise BrokenReply('"updatedInput" must be an object')
        return None if updated == payload_of(it)["tool_input"] else native_args(it.names[0], updated)
    if it.event is Event.POST_TOOL and (updated := specific.get("updatedToolOutput")) is not None:
        return None if updated == payload_of(it).get("tool_response") else _result_text(updated)
    return None


def _result_text(response: Any) -> str:
    match response:
        case str(text) | {"file": {"content": str(text)}} | {"content": str(text)}:
            return text
        case {"stdout": str(stdout)}:
            return "\n".join(filter(None, (stdout, _text(response, "stderr"))))
    return compact_json(response)


@dataclass(frozen=True)
class JudgeDialect(ClaudeDialect):
    """For a `prompt` handler, whose model answers `{"ok": …, "reason": …}`."""

    ends_turn: bool = True

    def reply(self, handler: Handler, occurrence: EventContext, run: ProcessResult) -> Reply:
        if run.failure:
            return Reply(failure=f"it {run.failure}")
        said = _object(run.stdout[run.stdout.find("{") : run.stdout.rfind("}") + 1]) or {}
        if not isinstance(said.get("ok"), bool):
            return Reply(failure=f'the model answered "{one_line(run.stdout, 80)}", with no "ok" in JSON')
        if said["ok"] or (handler.event is Event.STOP and said.get("impossible") is True):
            return Reply()
        halt = self.ends_turn and handler.event is not Event.STOP and not occurrence.fields.get("isError")
        return with_effect(Reply("deny", _text(said, "reason"), halt=halt), handler)
