"""JSON, with the comments and trailing commas that people add."""

import json
import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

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

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[]}}])", re.DOTALL)
_JSON5_TOKEN = rf"""(?s){_STRING}|'(?:[^'\\]|\\.)*+'|//[^\n]*|/\*.*?\*/|[\w$]+|:"""
_CURLY_QUOTES = "“”„‘’‚«»"
_REMARKS = ("//", "_", "#")


def read_json(path: Path) -> Any:
    return parse_json(read_text(path, strict=True), path)


def read_json_object(path: Path) -> JsonObject:
    return as_object(read_json(path), path)


def parse_json(text: str, source: Path | str) -> Any:
    """Parse JSON that may have comments and trailing commas."""
    if not text.strip():
        raise DocumentError(source, "the file is empty. Write a JSON object, at least {}.", 1)
    try:
        value = json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(pairs, text, source))
    except json.JSONDecodeError as error:
        value = _parse_commented_json(text, source, error)
    except RecursionError:
        raise too_deep(source) from None
    except ValueError:
        raise DocumentError(source, "a number has too many digits. Shorten it.") from None
    _check_size(value, text, source)
    return clean_json(value) if "\\" in text or "\0" in text else value


def _check_size(value: object, text: str, source: Path | str) -> None:
    if len(text) > MAX_VALUES and sum(map(len, levels(value))) > MAX_VALUES:
        raise too_many(source)
    if text.count("{") + text.count("[") >= MAX_DEPTH and is_too_deep(value):
        raise too_deep(source)


def refuse_lossy_write(text: str, source: Path | str) -> None:
    try:
        json.loads(text)
    except ValueError:
        problem = (
            "it has comments or trailing commas, which a write would lose. "
            "Remove them, or make this change by hand."
        )
        raise DocumentError(source, problem) from None


def _without_repeats(pairs: list[tuple[str, Any]], text: str, source: Path | str) -> JsonObject:
    seen: JsonObject = {}
    for key, value in pairs:
        if key in seen and seen[key] != value and not key.startswith(_REMARKS):
            raise RepeatedKey(source, key, text.count("\n", 0, max(text.rfind(json.dumps(key)), 0)) + 1)
        seen[key] = value
    return seen


def _parse_commented_json(text: str, source: Path | str, strict_error: json.JSONDecodeError) -> Any:
    # pyjson5 drops a repeated key in silence, so it reads only what needs more than this.
    plain = _COMMENT.sub(lambda match: match[1] or match[2] or " ", text)
    plain = _TRAILING_COMMA.sub(lambda match: match[1] or "", plain)
    with suppress(ValueError, RecursionError):
        return json.loads(plain, object_pairs_hook=lambda pairs: _without_repeats(pairs, text, source))

    import pyjson5

    try:
        return _with_all_keys(pyjson5.decode(text, maxdepth=MAX_DEPTH + 1), text, source)
    except pyjson5.Json5NestingTooDeep:
        raise too_deep(source) from None
    except pyjson5.Json5Exception as error:
        near = re.search(r"near (\d+)", str(error.message))
        position = max(int(near[1]) - 1, 0) if near else strict_error.pos
        # The strict parser words it better, unless it stopped at a comment or a trailing comma.
        if not re.search(r",\s*[]}/]|/[/*]$", text[: strict_error.pos + 2][-200:]):
            position, problem = strict_error.pos, strict_error.msg.removesuffix(" at")
        elif isinstance(error, pyjson5.Json5EOF):
            problem = "This is never closed"
        else:
            problem = f"Unexpected {text[position : position + 1]!r}"
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    if (found := text[position : position + 1]) and found in _CURLY_QUOTES:
        problem = f'{found} is a curly quote, and JSON needs a straight one (")'
    elif found == "`":
        problem = CODE_FENCE
    raise DocumentError(source, f"invalid JSON. {problem}; fix that line.", line, column)


def _with_all_keys(value: Any, text: str, source: Path | str) -> Any:
    """A key that is written more often than it was read stands twice somewhere."""
    _check_size(value, text, source)
    tokens = [token[0] for token in re.finditer(_JSON5_TOKEN, text) if not token[0].startswith("/")]
    written = Counter(key.strip("\"'") for key, after in pairwise(tokens) if after == ":")
    read = Counter(key for level in levels(value) for item in level if isinstance(item, dict) for key in item)
    if written.total() > read.total():
        for key in written - read:
            if not key.startswith(_REMARKS):
                raise RepeatedKey(source, key)
    return value
