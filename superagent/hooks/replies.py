"""The native dialect: one JSON payload in, an exit code and perhaps a JSON reply out."""

import json
import re
from collections.abc import Iterator

from superagent.documents import is_too_deep
from superagent.hooks.events import REWRITABLE, Occurrence, Reply
from superagent.hooks.records import Handler, Program, Request
from superagent.processes import Completed
from superagent.text import JsonObject, clean_json, compact_json, one_line

DENY_EXIT_CODE = 2
REPLY_KEYS = ("decision", "args", "result", "context", "message")
MAX_UNPARSED_LINES = 2_000

_FIRST_BRACE = re.compile(r"^([^{\n]*)\{", re.MULTILINE)
_KEY = re.compile(rf"""[{{,]\s*["']?({"|".join(REPLY_KEYS)})(?:["']|\s*:)""")
_DECODER = json.JSONDecoder()


class BrokenReply(Exception):
    pass


def request(handler: Handler, occurrence: Occurrence) -> Request:
    return Request(
        "event", occurrence.event.value, occurrence.payload, occurrence.host, is_gate=handler.is_gate
    )


def reply(handler: Handler, occurrence: Occurrence, run: Completed, *, undeclared: bool = False) -> Reply:
    """`undeclared` is for a format that has no way to declare a rewrite."""
    if run.failure:
        return Reply(failure=f"it {run.failure}", reason=run.stderr.strip())
    try:
        answer = read_reply(run.stdout, occurrence, may_rewrite=handler.rewrites or undeclared)
    except BrokenReply as error:
        answer = Reply(failure=f"its reply is broken: {error}")
    if run.exit_code == 0:
        return answer
    reason = answer.reason or run.stderr.strip()
    # Python and dash also exit 2 when their script is missing.
    scripts = handler.action.scripts if isinstance(handler.action, Program) else ()
    if missing := [path for path in scripts if not path.exists() and path.name in run.stderr]:
        return Reply(failure=f"its script {missing[0]} is missing")
    if run.exit_code == DENY_EXIT_CODE or answer.decision == "deny":
        return Reply("deny", reason, context=answer.context, message=answer.message)
    return Reply(failure=f"it {run.ending}", reason=reason)


def read_reply(stdout: str, occurrence: Occurrence, *, may_rewrite: bool) -> Reply:
    """The last reply on stdout. Raises BrokenReply."""
    found: JsonObject = {}
    for candidate in _candidates(stdout.removeprefix("\ufeff"), occurrence.payload):
        # A JSON log line with a "message" after the decision must not undo that decision.
        found = found | candidate if "decision" in found and "decision" not in candidate else candidate
    decision = found.get("decision")
    if decision not in (None, "deny", "ask", "allow"):
        raise BrokenReply(f"the decision {one_line(compact_json(decision), 40)} is not deny, ask or allow")
    for key in ("reason", "context", "message", "result"):
        if not isinstance(found.get(key, ""), str):
            raise BrokenReply(f'"{key}" must be a string')
    if not isinstance(found.get("args", {}), dict):
        raise BrokenReply('"args" must be an object')
    rewritable = REWRITABLE.get(occurrence.event, "")
    for key in found.keys() & REWRITABLE.values():
        if key != rewritable:
            raise BrokenReply(f'"{key}" cannot be replaced on {occurrence.event}')
        if not may_rewrite:
            raise BrokenReply(f'it replaces "{key}", which needs "rewrites": true in its entry')
    texts = {key: found.get(key, "") for key in ("reason", "context", "message")}
    return Reply(decision, rewrite=found.get(rewritable), **texts)


def _candidates(stdout: str, payload: JsonObject) -> Iterator[JsonObject]:
    position = unparsed = 0
    while brace := _FIRST_BRACE.search(stdout, position):
        start, starts_line = brace.end() - 1, not brace[1].strip()
        try:
            # An object after a label is parsed too, so that the lines inside it are passed over.
            value, position = _DECODER.raw_decode(stdout, start)
            if is_too_deep(value):
                raise ValueError
        except (ValueError, RecursionError):
            position, unparsed = brace.end(), unparsed + 1
            if unparsed > MAX_UNPARSED_LINES:
                if _KEY.search(stdout, start):
                    raise BrokenReply("it is lost among too many other lines with braces") from None
                return
            if starts_line and not brace[1]:
                position = _pass_over(stdout, start, payload)
            elif starts_line and re.match(r"""\{\s*["']decision""", stdout[start : start + 40]):
                raise _unparsed(stdout[start:]) from None
            continue
        if starts_line and (news := _news(clean_json(value), payload)):
            yield news


def _news(value: JsonObject, payload: JsonObject) -> JsonObject:
    """The reply keys that do more than repeat the payload."""
    news = {
        key: value[key]
        for key in (*REPLY_KEYS, "reason")
        if value.get(key) is not None and value[key] != payload.get(key)
    }
    return news if news.keys() - {"reason"} else {}


def _pass_over(stdout: str, start: int, payload: JsonObject) -> int:
    """Where a block that is not JSON ends. Raises BrokenReply when it was meant as a reply."""
    block = re.compile(r"""[^\n]*(?:\n(?:[ \t"'][^\n]*|\}))*""").match(stdout, start)
    assert block
    keys = _KEY.findall(block[0])
    # `print(payload)` and `console.log(payload)` echo the payload in their own notation.
    echoed = compact_json(payload) if "sessionId" in block[0] else ""
    if any(keys.count(key) > echoed.count(key) for key in set(keys)):
        raise _unparsed(block[0])
    return block.end() if echoed else start + 1


def _unparsed(text: str) -> BrokenReply:
    return BrokenReply(f"{one_line(text, 80)} is not valid JSON")
