"""JSON, with the comments and trailing commas that people add."""

import json
import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, clean_json
from superagent.documents.checks import (
    CODE_FENCE,
    MAX_DEPTH,
    MAX_VALUES,
    DocumentError,
    RepeatedKey,
    as_object,
    is_too_deep,
    levels,
    too_deep,
    too_many,
)
from superagent.documents.files import read_text

if TYPE_CHECKING:
    from pyjson5 import Json5Exception

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_SINGLE_QUOTED_STRING = r"'(?:[^'\\]|\\.)*+'"
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_UNCLOSED_COMMENT = r"/\*.*"

# These match strings too, so that nothing inside a string is taken for syntax.
_STRING_OR_COMMENT = lazy_regex(
    rf"(?P<string>{_STRING})|{_COMMENT}|(?P<unclosed>{_UNCLOSED_COMMENT})", re.DOTALL
)
_STRING_OR_TRAILING_COMMA = lazy_regex(rf"(?P<string>{_STRING})|,(?=\s*+[]}}])", re.DOTALL)
_JSON5_TOKEN = rf"{_STRING}|{_SINGLE_QUOTED_STRING}|{_COMMENT}|[\w$]+|:"

_COMMENT_OR_TRAILING_COMMA = r",\s*[]}/]|/[/*]$"
_CURLY_QUOTES = frozenset("“”„‘’‚«»")
# People use keys such as "//" and "_note" as comments, and those may repeat.
_COMMENT_KEY_PREFIXES = ("//", "_", "#")


def read_json(path: Path) -> Any:
    return parse_json(read_text(path, strict=True), path)


def read_json_object(path: Path) -> JsonObject:
    return as_object(read_json(path), path)


def parse_json(text: str, source: Path | str) -> Any:
    """Parse JSON that may have comments and trailing commas."""
    if not text.strip():
        raise DocumentError(source, "the file is empty. Write a JSON object, at least {}.", line=1)
    try:
        value = json.loads(text, object_pairs_hook=lambda pairs: _build_object(pairs, text, source))
    except json.JSONDecodeError as error:
        value = _parse_leniently(text, source, error)
    except RecursionError:
        raise too_deep(source) from None
    except ValueError:
        raise DocumentError(source, "a number has too many digits. Shorten it.") from None
    _check_size(value, text, source)
    if "\\" in text or "\0" in text:
        return clean_json(value)
    return value


def refuse_lossy_write(text: str, source: Path | str) -> None:
    """Raise unless the text is strict JSON, which can be rewritten without losing anything."""
    try:
        json.loads(text)
    except ValueError:
        problem = (
            "it has comments or trailing commas, which a write would lose. "
            "Remove them, or make this change by hand."
        )
        raise DocumentError(source, problem) from None


def _check_size(value: object, text: str, source: Path | str) -> None:
    # The text shows cheaply that most documents cannot be over a limit.
    if len(text) > MAX_VALUES:
        values = sum(len(level) for level in levels(value))
        if values > MAX_VALUES:
            raise too_many(source)
    brackets = text.count("{") + text.count("[")
    if brackets >= MAX_DEPTH and is_too_deep(value):
        raise too_deep(source)


def _build_object(pairs: list[tuple[str, Any]], text: str, source: Path | str) -> JsonObject:
    """Make a dict of the pairs, and refuse a key that has two different values."""
    result: JsonObject = {}
    for key, value in pairs:
        if key in result and result[key] != value and not key.startswith(_COMMENT_KEY_PREFIXES):
            position = max(text.rfind(json.dumps(key)), 0)
            raise RepeatedKey(source, key, _line_at(text, position))
        result[key] = value
    return result


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _parse_leniently(text: str, source: Path | str, strict_error: json.JSONDecodeError) -> Any:
    # pyjson5 silently drops a repeated key, so it gets only the text that needs more than this.
    plain = _STRING_OR_COMMENT.sub(lambda match: match["string"] or match["unclosed"] or " ", text)
    plain = _STRING_OR_TRAILING_COMMA.sub(lambda match: match["string"] or "", plain)
    with suppress(ValueError, RecursionError):
        return json.loads(plain, object_pairs_hook=lambda pairs: _build_object(pairs, text, source))

    import pyjson5

    try:
        value = pyjson5.decode(text, maxdepth=MAX_DEPTH + 1)
    except pyjson5.Json5NestingTooDeep:
        raise too_deep(source) from None
    except pyjson5.Json5Exception as error:
        raise _syntax_error(text, source, strict_error, error) from None
    _check_size(value, text, source)
    _refuse_dropped_keys(value, text, source)
    return value


def _syntax_error(
    text: str, source: Path | str, strict_error: json.JSONDecodeError, json5_error: "Json5Exception"
) -> DocumentError:
    position, problem = _locate_problem(text, strict_error, json5_error)
    character = text[position : position + 1]
    if character in _CURLY_QUOTES:
        problem = f'{character} is a curly quote, and JSON needs a straight one (")'
    elif character == "`":
        problem = CODE_FENCE
    column = position - text.rfind("\n", 0, position)
    return DocumentError(source, f"invalid JSON. {problem}; fix that line.", _line_at(text, position), column)


def _locate_problem(
    text: str, strict_error: json.JSONDecodeError, json5_error: "Json5Exception"
) -> tuple[int, str]:
    """Return the position of a syntax error and a description of it."""
    from pyjson5 import Json5EOF

    # The strict parser words it better, unless it stopped at a comment or a trailing comma.
    last_read = text[: strict_error.pos + 2][-200:]
    if not re.search(_COMMENT_OR_TRAILING_COMMA, last_read):
        return strict_error.pos, strict_error.msg.removesuffix(" at")

    position = strict_error.pos
    # pyjson5 gives the position only in its message.
    near = re.search(r"near (\d+)", str(json5_error.message))
    if near:
        position = max(int(near[1]) - 1, 0)
    if isinstance(json5_error, Json5EOF):
        return position, "This is never closed"
    return position, f"Unexpected {text[position : position + 1]!r}"


def _refuse_dropped_keys(value: Any, text: str, source: Path | str) -> None:
    """A key that the text has more often than the parsed value is repeated somewhere."""
    tokens = [token for token in re.findall(_JSON5_TOKEN, text, re.DOTALL) if not token.startswith("/")]
    in_text = Counter(token.strip("\"'") for token, following in pairwise(tokens) if following == ":")
    in_value: Counter[str] = Counter()
    for level in levels(value):
        for item in level:
            if isinstance(item, dict):
                in_value.update(item.keys())

    if in_text.total() <= in_value.total():
        return
    for key in in_text - in_value:
        if not key.startswith(_COMMENT_KEY_PREFIXES):
            raise RepeatedKey(source, key)
