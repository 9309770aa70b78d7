"""Takes a handler's output apart into JSON objects, echoes of its payload and other text."""

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, clean_json, compact_json, one_line, strings_in
from superagent.documents import is_too_deep
from superagent.hooks.verdict_forms import (
    SPECIFIC,
    VERDICT_TEXT,
    Objection,
    near_verdict_in_text,
    near_verdicts,
    objection_in,
)

REPLY_KEYS = ("decision", "args", "result", "context", "message")
MAX_UNPARSED = 2_000
MAX_EXPLAINED_OBJECTS = 20

_KEY_NAMES = "|".join((*REPLY_KEYS, SPECIFIC, "updatedToolOutput", "updatedInput"))
# A reply's key in text that is not JSON, quoted or bare.
_KEY = lazy_regex(rf"""[{{,]\s*+["':]?({_KEY_NAMES})(?:["']|\s*+(?::|=>))""")
_STARTS_LIKE_JSON = lazy_regex(r'\{\s*+["}]')
_STARTS_WITH_JSON_KEY = lazy_regex(r'\{\s*+"\w+"')
_STARTS_LIKE_REPLY = lazy_regex(rf"""\{{\s*+["']?(?:decision|reason|{SPECIFIC})\b""")
_BLOCK_TOKEN = lazy_regex(
    r"""
      \\. | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | `(?:[^`\\\n]|\\.)*+`  # No brace counts in these.
    | (?P<lone_quote>["'])
    | (?P<open>\{)
    | (?P<close>\})
    | (?P<end>\n(?![ \t"'}]))  # The next line does not continue this one.
    """,
    re.VERBOSE,
)
# Each format's payload has one of these keys.
_PAYLOAD_KEY = lazy_regex(r"""[{,]\s*+["':]?(?:sessionId|session_id|tool_input|arg_string)["']?\s*+[:=]""")
_TERMINAL_CODE = lazy_regex(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\(B)")
_BLANKS = " \t\ufeff"


class BrokenReply(Exception):
    """The hook printed something that was meant as a reply, but is not a valid one."""


class GarbledVerdict(BrokenReply):
    """A broken reply that was, or may have been, a denial or a question."""


class PrintedObject(NamedTuple):
    value: JsonObject
    starts_line: bool
    flawed_text: str = ""  # Its text, if that has real line ends inside strings, as a shell's `echo` leaves.


class Unparsed(NamedTuple):
    """Text that starts with a brace, but is not JSON."""

    text: str
    keys: frozenset[str]  # The reply keys in it, beyond those that repeat the payload.
    starts_line: bool
    is_echo: bool


def not_json(text: str) -> str:
    return f"{one_line(text, 80)} is not valid JSON"


def _keep_objections(pairs: list[tuple[str, Any]]) -> JsonObject:
    """Build an object in which a repeated key does not replace a denial."""
    value = dict(pairs)
    if len(value) < len(pairs):
        for key, item in pairs:
            if objection_in({key: item}):
                value[key] = item
    return value


_DECODER = json.JSONDecoder(object_pairs_hook=_keep_objections)
_LENIENT_DECODER = json.JSONDecoder(object_pairs_hook=_keep_objections, strict=False)


class Printed:
    """What a handler printed. `sent` returns its input, where that is not the native payload."""

    def __init__(self, text: str, payload: JsonObject, sent: Callable[[], JsonObject] | None = None) -> None:
        self.objects: list[PrintedObject] = []
        self.unparsed: list[Unparsed] = []
        self._text = _TERMINAL_CODE.sub("", text).lstrip("\ufeff")
        self._payload = payload
        self._get_sent = sent
        self._plain_parts: list[str] = []
        self._plain_start = 0
        self._examined_end = 0
        self._failures = 0
        self._scan()
        # UTF-16 has a NUL beside each letter, which decoding has replaced.
        self._plain = "\n".join(self._plain_parts).replace("\ufffd", "")

    def objection(self, *, is_guard: bool) -> Objection | None:
        """Return the last denial, or else the last question, wherever it stands. Raises GarbledVerdict."""
        strongest = None
        flawed_text = ""
        for printed in self.objects:
            found = objection_in(printed.value, is_guard=is_guard)
            if found is None:
                continue
            if printed.flawed_text:
                flawed_text = printed.flawed_text
            elif strongest is None or strongest.decision == "ask" or found.decision == "deny":
                strongest = found
        if strongest and strongest.decision == "deny":
            return strongest
        if self._failures > MAX_UNPARSED and _KEY.search(self._text, self._plain_start):
            raise GarbledVerdict("it is lost among too many other lines with braces")
        garbled = flawed_text or self._garbled_verdict()
        if garbled:
            raise GarbledVerdict(not_json(garbled))
        return strongest

    def near_verdict(self) -> str:
        """Return a warning about output that reads like a verdict but is none, or an empty string."""
        for printed in self.objects[-MAX_EXPLAINED_OBJECTS:]:
            if printed.value == self._payload.get("args"):
                continue
            own = {key: item for key, item in printed.value.items() if not self._is_input(key, item)}
            for warning in near_verdicts(own):
                return warning
        warning = near_verdict_in_text(self._plain)
        if warning and not self._verdicts_in_payload:
            return warning
        return ""

    def _is_input(self, key: str, item: object) -> bool:
        if key in self._payload or key in ("tool_input", "tool_response", "tool_result"):
            return True
        return item in (self._payload, self._payload.get("args"))

    def _garbled_verdict(self) -> str:
        """Return the plain text's first line that is a verdict in some other notation."""
        for match in VERDICT_TEXT.finditer(self._plain):
            if "\\" in match[0] and self._verdicts_in_payload:
                continue  # This is how a string of the payload looks in an echo.
            before = self._plain[max(match.start() - 80, 0) : match.start()]
            if _is_key_of_verdict(before, match[0]):
                return before.rpartition("\n")[2] + self._plain[match.start() :].partition("\n")[0]
        return ""

    def _scan(self) -> None:
        position = 0
        while self._failures <= MAX_UNPARSED:
            start = self._text.find("{", position)
            if start < 0:
                break
            position = self._read_at(start)
        self._plain_parts.append(self._text[self._plain_start :])

    def _read_at(self, start: int) -> int:
        """Take in what starts at this brace, and return where to go on."""
        if start in self._quoted_input:
            return self._set_aside(start, self._quoted_input.stop)
        if _STARTS_LIKE_JSON.match(self._text, start):
            for decoder in (_DECODER, _LENIENT_DECODER):
                try:
                    value, end = decoder.raw_decode(self._text, start)
                except (ValueError, RecursionError):
                    continue
                return self._add_object(value, start, end, is_flawed=decoder is _LENIENT_DECODER)
            self._failures += 1
        if start < self._examined_end:
            return start + 1
        return self._add_unparsed(start)

    def _add_object(self, value: JsonObject, start: int, end: int, *, is_flawed: bool) -> int:
        text = self._text[start:end]
        starts_line = self._starts_line(start)
        if not is_too_deep(value):
            flawed_text = text if is_flawed else ""
            self.objects.append(PrintedObject(clean_json(value), starts_line, flawed_text))
        elif value != self._payload:
            self.unparsed.append(Unparsed(text, frozenset(REPLY_KEYS), starts_line, is_echo=False))
            return end
        return self._set_aside(start, end)

    def _starts_line(self, start: int) -> bool:
        """Whether only blanks, or objects that start the line, stand before this place on its line."""
        gap = self._text[self._plain_start : start].rstrip(_BLANKS)
        if gap:
            return gap.endswith(("\n", "\r"))
        if self._plain_start == 0:
            return True
        return bool(self.objects) and self.objects[-1].starts_line

    def _add_unparsed(self, start: int) -> int:
        for exact_echo in self._exact_echoes:
            if self._text.startswith(exact_echo, start):
                return self._set_aside(start, start + len(exact_echo))

        end, is_whole = _block_end(self._text, start)
        block = self._text[start:end]
        self._examined_end = end
        # `print(payload)` and `console.log(payload)` echo the payload in their own notation.
        starts_like_reply = bool(_STARTS_LIKE_REPLY.match(block))
        is_echo = not starts_like_reply and bool(_PAYLOAD_KEY.search(block))
        keys = Counter(_KEY.findall(block))
        if is_echo:
            keys -= self._keys_in_payload
        if starts_like_reply:
            keys["decision"] += 1  # A reason with quotes and line ends in it hides the decision that follows.
        starts_line = start == 0 or self._text[start - 1] in "\r\n"
        if keys or is_echo:
            self.unparsed.append(Unparsed(block, frozenset(keys), starts_line, is_echo))
        if not is_echo:
            return start + 1
        has_every_key = all(key in block for key in self._sent)
        if not is_whole or not has_every_key or _STARTS_LIKE_JSON.match(block):
            # The echo was cut short, and the hook's own words may follow it.
            repeated = max(_shared_length(block, form) for form in self._sent_forms)
            return self._set_aside(start, start + repeated)
        if len(VERDICT_TEXT.findall(block)) <= self._verdicts_in_payload:
            return self._set_aside(start, end)
        return start + 1

    def _set_aside(self, start: int, end: int) -> int:
        """Keep this stretch out of the plain text, and return its end."""
        self._plain_parts.append(self._text[self._plain_start : start])
        self._plain_start = end
        return end

    @cached_property
    def _quoted_input(self) -> range:
        """Where the output repeats the call's one text, as `echo "checking $command"` does.

        With several texts, or one that begins or ends like an object, a copy of the gate's own denial
        could pass for such a quote.
        """
        source = self._payload.get("result") or self._payload.get("prompt") or self._payload.get("args")
        texts = strings_in(source)
        if len(texts) != 1:
            return range(0)
        text = texts[0].strip()
        start = self._text.find(text)
        if start < 0 or text.startswith("{") or text.endswith("}") or text.count("{") != text.count("}"):
            return range(0)
        if text.rfind("{") > text.rfind("}") or text.find("}") < text.find("{"):
            return range(0)
        return range(start, start + len(text))

    @cached_property
    def _sent(self) -> JsonObject:
        if self._get_sent:
            return self._get_sent()
        return self._payload

    @cached_property
    def _sent_forms(self) -> tuple[str, str]:
        return repr(self._sent), compact_json(self._sent)

    @cached_property
    def _exact_echoes(self) -> list[str]:
        echoes = [repr(self._sent)]
        args = self._payload.get("args")
        if isinstance(args, dict) and not objection_in(args):
            echoes.append(repr(args))
        return echoes

    @cached_property
    def _keys_in_payload(self) -> Counter[str]:
        as_python, as_json = self._sent_forms
        return Counter(_KEY.findall(as_python)) | Counter(_KEY.findall(as_json))

    @cached_property
    def _verdicts_in_payload(self) -> int:
        return max(len(VERDICT_TEXT.findall(form)) for form in self._sent_forms)


def _block_end(text: str, start: int) -> tuple[int, bool]:
    """Return where the text that starts at this brace ends, and whether its braces and quotes all match."""
    is_json_like = bool(_STARTS_LIKE_JSON.match(text, start))
    depth = 0
    is_whole = True
    for token in _BLOCK_TOKEN.finditer(text, start):
        if token["end"]:
            return token.start(), False
        if token["lone_quote"]:
            is_whole = False
        elif token["open"]:
            if not is_json_like and _STARTS_WITH_JSON_KEY.match(text, token.start()):
                return token.start(), False
            depth += 1
        elif token["close"]:
            depth -= 1
            if depth == 0:
                return token.end(), is_whole
    return len(text), False


def _shared_length(first: str, second: str) -> int:
    """Return the length of the start that two texts have in common."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def _is_key_of_verdict(before: str, verdict: str) -> bool:
    """Tell a verdict from a sentence such as "the last decision: deny", by the text before its key."""
    before = before.removesuffix("permission")
    if before.endswith(tuple("\"'“‘")) or before.rstrip().removesuffix(":").endswith(("{", ",")):
        return True
    # Bash makes `decision:deny reason:x` of an object that lacks quotes around it.
    starts_line = not before.rpartition("\n")[2].strip()
    return starts_line and verdict.startswith("decision")


def holds_verdict(stdout: str) -> bool:
    """Whether the output so far has a whole decision or rewrite, so that no more need be waited for."""
    for printed in Printed(stdout, {}).objects:
        value = printed.value
        if not printed.starts_line or "sessionId" in value:
            continue
        if value.keys() & {"decision", SPECIFIC} or value.keys() in ({"result"}, {"args"}):
            return True
    return False
