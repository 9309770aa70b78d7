"""The native dialect: one JSON payload in, an exit code and perhaps a JSON reply out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from superagent.core.text import JsonObject, clean_json, compact_json, one_line
from superagent.documents import is_too_deep
from superagent.hooks.definitions import Action, Handler, Program, Request
from superagent.hooks.event_table import REWRITABLE
from superagent.hooks.events import EventContext, Reply
from superagent.system.processes import ProcessResult

DENY_EXIT_CODE = 2
REPLY_KEYS = ("decision", "args", "result", "context", "message")
MAX_UNPARSED_LINES = 2_000

_FIRST_BRACE = re.compile(r"^([^{\n]*)\{", re.MULTILINE)
# A reply's key in text that is not JSON, quoted or bare.
_KEY = re.compile(rf"""[{{,]\s*["']?({"|".join(REPLY_KEYS)})(?:["']|\s*:)""")
_DECODER, _LENIENT_DECODER = json.JSONDecoder(), json.JSONDecoder(strict=False)


class BrokenReply(Exception):
    pass


def request(handler: Handler, occurrence: EventContext) -> Request:
    return Request(
        "event",
        occurrence.event.value,
        occurrence.payload,
        occurrence.host,
        is_gate=handler.is_gate,
        is_private=handler.is_redactor,
    )


def reply(
    handler: Handler, occurrence: EventContext, run: ProcessResult, *, undeclared: bool = False
) -> Reply:
    """`undeclared` is for a format that has no way to declare a rewrite."""
    if run.failure:
        return Reply(failure=f"it {run.failure}", reason=run.stderr.strip())
    try:
        answer = read_reply(
            run.stdout, occurrence, may_rewrite=handler.rewrites or undeclared, is_rewriter=handler.rewrites
        )
    except BrokenReply as error:
        answer = Reply(failure=f"its reply is broken: {error}")
    if run.exit_code == 0:
        return answer
    reason = answer.reason or run.stderr.strip()
    if failure := missing_script(handler.action, run):
        return Reply(failure=failure)
    if run.exit_code == DENY_EXIT_CODE or answer.decision == "deny":
        return Reply("deny", reason, context=answer.context, message=answer.message)
    return Reply(failure=f"it {run.ending}", reason=reason)


def read_reply(
    stdout: str, occurrence: EventContext, *, may_rewrite: bool, is_rewriter: bool = False
) -> Reply:
    """The last reply on stdout. Raises BrokenReply."""
    found: JsonObject = {}
    echoes: list[str] = []
    for candidate in _candidates(stdout.removeprefix("\ufeff"), occurrence.payload, echoes):
        # A JSON log line with a "message" after the reply must undo neither its decision nor its rewrite.
        undecided = "decision" in found and "decision" not in candidate
        found = {key: found[key] for key in found if undecided or key in REWRITABLE.values()} | candidate
    # A rewriter that prints the payload in its language's own notation may have changed it first.
    if is_rewriter and not found:
        for echo in echoes:
            if echo != repr(occurrence.payload):
                raise _unparsed(echo)
    decision = found.get("decision")
    if decision == "deny" and not isinstance(found.get("reason", ""), str):
        found["reason"] = compact_json(found["reason"])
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


def _candidates(stdout: str, payload: JsonObject, echoes: list[str]) -> Iterator[JsonObject]:
    """`echoes` gets the blocks that are not JSON, but look like the payload."""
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
                position = _pass_over(stdout, start, payload, echoes)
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


def _pass_over(stdout: str, start: int, payload: JsonObject, echoes: list[str]) -> int:
    """Where a block that is not JSON ends. Raises BrokenReply when it was meant as a reply."""
    # A shell's `echo` leaves real line ends inside strings.
    with suppress(ValueError, RecursionError):
        value, end = _LENIENT_DECODER.raw_decode(stdout, start)
        if not is_too_deep(value) and not _news(value, payload):
            return end
        raise _unparsed(stdout[start:end])
    block = re.compile(r"""[^\n]*(?:\n(?:[ \t"'][^\n]*|\}))*""").match(stdout, start)
    assert block
    # `print(payload)` and `console.log(payload)` echo the payload in their own notation.
    is_echo = "sessionId" in block[0]
    echoed = (
        Counter(_KEY.findall(repr(payload))) | Counter(_KEY.findall(compact_json(payload)))
        if is_echo
        else Counter()
    )
    # A reason with quotes and line ends in it hides the decision that follows.
    if Counter(_KEY.findall(block[0])) - echoed or re.match(r'\{\s*"reason"', block[0]):
        raise _unparsed(block[0])
    if not is_echo:
        return start + 1
    echoes.append(block[0])
    return block.end()


def _unparsed(text: str) -> BrokenReply:
    return BrokenReply(f"{one_line(text, 80)} is not valid JSON")


def missing_script(action: Action, run: ProcessResult) -> str:
    """The failure, if that is why it ended. Python and dash exit 2 then, which would read as a denial."""
    scripts = action.scripts if isinstance(action, Program) else ()
    missing = [path for path in scripts if not path.exists() and path.name in run.stderr]
    return f"its script {missing[0]} is missing" if missing else ""
