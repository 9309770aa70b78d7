"""The native dialect: one JSON payload in, an exit code and perhaps a JSON reply out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from superagent.core.text import JsonObject, clean_json, compact_json, one_line
from superagent.documents import is_too_deep
from superagent.hooks.definitions import Action, Handler, Program, Request
from superagent.hooks.event_table import REWRITABLE, Event
from superagent.hooks.events import EventContext, Reply
from superagent.system.processes import ProcessResult

DENY_EXIT_CODE = 2
REPLY_KEYS = ("decision", "args", "result", "context", "message")
MAX_UNPARSED_LINES = 2_000

# A line's first opening brace, and the text before it.
_FIRST_BRACE = re.compile(r"^(?P<prefix>[^{\n]*)\{", re.MULTILINE)
# A reply's key in text that is not JSON, quoted or bare.
_KEY = re.compile(rf"""[{{,]\s*["']?({"|".join(REPLY_KEYS)})(?:["']|\s*:)""")
# A line, and those after it that start with a blank, a quote or a closing brace.
_BLOCK = r"""[^\n]*(?:\n(?:[ \t"'][^\n]*|\}))*"""
_STARTS_WITH_DECISION = r"""\{\s*["']decision"""
_STARTS_WITH_REASON = r'\{\s*"reason"'

_DECODER = json.JSONDecoder()
_LENIENT_DECODER = json.JSONDecoder(strict=False)  # It allows line ends inside strings.


class BrokenReply(Exception):
    """The hook printed something that was meant as a reply, but is not a valid one."""


def request(handler: Handler, context: EventContext) -> Request:
    return Request(
        kind="event",
        name=context.event.value,
        input=context.payload,
        host=context.host,
        is_gate=handler.is_gate,
        is_private=handler.is_redactor,
    )


def reply(handler: Handler, context: EventContext, run: ProcessResult, *, undeclared: bool = False) -> Reply:
    """Read a handler's exit code and output. `undeclared` is for a format that cannot declare rewrites."""
    if run.failure:
        return Reply(failure=f"it {run.failure}", reason=run.stderr.strip())
    try:
        printed = read_reply(
            run.stdout, context, may_rewrite=handler.rewrites or undeclared, is_rewriter=handler.rewrites
        )
    except BrokenReply as error:
        printed = Reply(failure="its reply is broken", failure_detail=str(error))
    if run.exit_code == 0:
        return printed

    failure = missing_script(handler.action, run)
    if failure:
        return Reply(failure=failure)
    reason = printed.reason or run.stderr.strip()
    if run.exit_code == DENY_EXIT_CODE or printed.decision == "deny":
        return Reply(decision="deny", reason=reason, context=printed.context, message=printed.message)
    return Reply(failure=f"it {run.ending}", reason=reason)


def missing_script(action: Action, run: ProcessResult) -> str:
    """Return the failure if a missing script ended the run. Python and dash exit 2 then, like a denial."""
    if isinstance(action, Program):
        for path in action.scripts:
            if not path.exists() and path.name in run.stderr:
                return f"its script {path} is missing"
    return ""


def read_reply(stdout: str, context: EventContext, *, may_rewrite: bool, is_rewriter: bool = False) -> Reply:
    """Return the last reply on stdout. Raises BrokenReply."""
    scanner = _Scanner(stdout.removeprefix("\ufeff"), context.payload)
    found: JsonObject = {}
    for candidate in scanner.candidates():
        found = _supersede(found, candidate)
    # A rewriter that prints the payload in its language's own notation may have changed it first.
    if is_rewriter and not found:
        for echo in scanner.echoes:
            if echo != repr(context.payload):
                raise _not_json(echo)

    # A denial stands, whatever the type of its reason.
    if found.get("decision") == "deny" and not isinstance(found.get("reason", ""), str):
        found["reason"] = compact_json(found["reason"])
    _check_types(found)
    _check_rewrite(found, context.event, may_rewrite=may_rewrite)
    return Reply(
        decision=found.get("decision"),
        reason=found.get("reason", ""),
        rewrite=found.get(REWRITABLE.get(context.event, "")),
        context=found.get("context", ""),
        message=found.get("message", ""),
    )


def _supersede(earlier: JsonObject, later: JsonObject) -> JsonObject:
    """A JSON log line with a "message" after the reply must undo neither its decision nor its rewrite."""
    if "decision" in earlier and "decision" not in later:
        return earlier | later
    rewrites = {key: value for key, value in earlier.items() if key in REWRITABLE.values()}
    return rewrites | later


def _check_types(found: JsonObject) -> None:
    decision = found.get("decision")
    if decision not in (None, "deny", "ask", "allow"):
        raise BrokenReply(f"the decision {one_line(compact_json(decision), 40)} is not deny, ask or allow")
    for key in ("reason", "context", "message", "result"):
        if not isinstance(found.get(key, ""), str):
            raise BrokenReply(f'"{key}" must be a string')
    if not isinstance(found.get("args", {}), dict):
        raise BrokenReply('"args" must be an object')


def _check_rewrite(found: JsonObject, event: Event, *, may_rewrite: bool) -> None:
    for key in REWRITABLE.values():
        if key not in found:
            continue
        if key != REWRITABLE.get(event):
            raise BrokenReply(f'"{key}" cannot be replaced on {event}')
        if not may_rewrite:
            raise BrokenReply(f'it replaces "{key}", which needs "rewrites": true in its entry')


class _Scanner:
    """Finds the replies among a hook's other output, such as logs and echoes of its payload."""

    def __init__(self, stdout: str, payload: JsonObject) -> None:
        self._stdout = stdout
        self._payload = payload
        self.echoes: list[str] = []  # The blocks that are not JSON, but look like the payload.

    def candidates(self) -> Iterator[JsonObject]:
        """Yield the reply keys of each JSON object that starts a line. Raises BrokenReply."""
        position = 0
        unparsed_lines = 0
        while brace := _FIRST_BRACE.search(self._stdout, position):
            start = brace.end() - 1
            prefix = brace["prefix"]
            try:
                # An object after a label is parsed too, so that the lines inside it are skipped.
                value, position = self._decode(start)
            except (ValueError, RecursionError):
                unparsed_lines += 1
                if unparsed_lines > MAX_UNPARSED_LINES:
                    if _KEY.search(self._stdout, start):
                        raise BrokenReply("it is lost among too many other lines with braces") from None
                    return
                position = self._skip_invalid(start, prefix)
                continue
            if prefix.strip():
                continue
            candidate = self._reply_keys(clean_json(value))
            if candidate:
                yield candidate

    def _decode(self, start: int) -> tuple[Any, int]:
        value, end = _DECODER.raw_decode(self._stdout, start)
        if is_too_deep(value):
            raise ValueError("nested too deeply")
        return value, end

    def _reply_keys(self, value: JsonObject) -> JsonObject:
        """Return the reply keys that do more than repeat the payload. A reason alone is no reply."""
        keys = {}
        for key in (*REPLY_KEYS, "reason"):
            if value.get(key) is not None and value[key] != self._payload.get(key):
                keys[key] = value[key]
        if keys.keys() == {"reason"}:
            return {}
        return keys

    def _skip_invalid(self, start: int, prefix: str) -> int:
        """Return where to go on after a brace that starts no JSON. Raises BrokenReply for a broken reply."""
        if not prefix:
            return self._skip_block(start)
        is_indented = prefix.isspace()
        if is_indented and re.match(_STARTS_WITH_DECISION, self._stdout[start : start + 40]):
            raise _not_json(self._stdout[start:])
        return start + 1

    def _skip_block(self, start: int) -> int:
        # A shell's `echo` leaves real line ends inside strings.
        try:
            value, end = _LENIENT_DECODER.raw_decode(self._stdout, start)
            is_broken_reply = is_too_deep(value) or bool(self._reply_keys(value))
        except (ValueError, RecursionError):
            return self._skip_other_notation(start)
        if is_broken_reply:
            raise _not_json(self._stdout[start:end])
        return end

    def _skip_other_notation(self, start: int) -> int:
        match = re.compile(_BLOCK).match(self._stdout, start)
        assert match  # The pattern matches the empty string too.
        block = match[0]
        # `print(payload)` and `console.log(payload)` echo the payload in their own notation.
        is_echo = "sessionId" in block
        reply_keys = _count_keys(block)
        if is_echo:
            reply_keys -= _count_keys(repr(self._payload)) | _count_keys(compact_json(self._payload))
        # A reason with quotes and line ends in it hides the decision that follows.
        if reply_keys or re.match(_STARTS_WITH_REASON, block):
            raise _not_json(block)
        if not is_echo:
            return start + 1
        self.echoes.append(block)
        return match.end()


def _count_keys(text: str) -> Counter[str]:
    return Counter(_KEY.findall(text))


def _not_json(text: str) -> BrokenReply:
    return BrokenReply(f"{one_line(text, 80)} is not valid JSON")
