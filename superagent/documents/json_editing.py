"""Adds to a JSON file as a person would, so that its comments, layout and encoding stay as they are."""

import json
import re
from pathlib import Path

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, folded
from superagent.documents.checks import DocumentError
from superagent.documents.json_text import parse_json, read_json_object

_TOKEN = lazy_regex(
    r"""
      (?P<comment> //[^\r\n]* | /\*.*?\*/ )
    | "(?:[^"\\]|\\.)*+"
    | '(?:[^'\\]|\\.)*+'
    | [\w$.+-]+
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_INDENT = lazy_regex(r"[ \t]*")
_TO_LINE_END = lazy_regex(r"(?:[ \t]|/\*[^\r\n]*?\*/)*+(?://[^\r\n]*)?(?=[\r\n])")
_OPENERS = ("{", "[")
_CLOSERS = ("}", "]")

Token = re.Match[str]


def with_item_appended(path: Path, key: str, item: JsonObject) -> bytes:
    """Return the file's content with one more item in the list under a top-level key, which may be new."""
    document = read_json_object(path)
    written_key = next((name for name in document if folded(name) == folded(key)), key)
    items = document.get(written_key, [])
    if not isinstance(items, list):
        raise DocumentError(path, f'"{written_key}" is not a list. Make it one, or remove it.')

    data = path.read_bytes()
    encoding = _exact_encoding(data)
    text = _append(data.decode(encoding), written_key, item)
    expected = document | {written_key: [*items, item]}
    if not _reads_as(text, expected, path):
        raise DocumentError(path, f'"{written_key}" cannot be extended as it is written. Do it by hand.')
    return text.encode(encoding)


def _exact_encoding(data: bytes) -> str:
    """Name the codec that keeps a byte order mark as a character, and so keeps the byte order."""
    encoding = json.detect_encoding(data)
    if encoding in ("utf-16", "utf-32"):
        if data.startswith(b"\xff"):
            return f"{encoding}-le"
        return f"{encoding}-be"
    return encoding.removesuffix("-sig")


def _reads_as(text: str, expected: JsonObject, path: Path) -> bool:
    try:
        return bool(parse_json(text.lstrip("\ufeff").replace("\r", "\n"), path) == expected)
    except DocumentError:
        return False


def _append(text: str, key: str, item: JsonObject) -> str:
    tokens = [token for token in _TOKEN.finditer(text) if not token["comment"] and token[0] != "\ufeff"]
    start = _start_of_value(tokens, key)
    if start is None:
        with_empty_list = _add_member(text, tokens, f"{json.dumps(key)}: []")
        return _append(with_empty_list, key, item)
    end = _end_of_value(tokens, start)
    return _add_member(text, tokens[start : end + 1], json.dumps(item, ensure_ascii=False))


def _start_of_value(tokens: list[Token], key: str) -> int | None:
    """Return the index of the first token of a top-level key's value."""
    depth = 0
    for index, token in enumerate(tokens):
        if token[0] in _OPENERS:
            depth += 1
        elif token[0] in _CLOSERS:
            depth -= 1
        elif depth == 1 and token[0] == ":" and tokens[index - 1][0].strip("\"'") == key:
            return index + 1
    return None


def _end_of_value(tokens: list[Token], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        if tokens[index][0] in _OPENERS:
            depth += 1
        elif tokens[index][0] in _CLOSERS:
            depth -= 1
        if depth == 0:
            return index
    return len(tokens) - 1


def _add_member(text: str, container: list[Token], member: str) -> str:
    """Add a last member to a list or an object, whose tokens are given with both brackets."""
    opener = container[0]
    last = container[-2]
    line_end = "\r\n" if "\r\n" in text else "\n"
    outer_indent = _indent_at(text, opener.start())
    indent = outer_indent + _indent_step(text)
    if last is not opener and "\n" in text[opener.end() : container[1].start()]:
        indent = _indent_at(text, container[1].start())

    comma = ","
    if last is opener or last[0] == ",":
        comma = ""
    if last[0] == ",":
        member += ","
    before = text[: last.end()] + comma
    after = text[last.end() :]

    # A comment at the end of the line stays with the member that it is about.
    rest_of_line = _TO_LINE_END.match(after)
    if rest_of_line:
        return before + rest_of_line[0] + line_end + indent + member + after[rest_of_line.end() :]
    if last is opener:
        return before + line_end + indent + member + line_end + outer_indent + after
    return f"{before} {member}{after}"


def _indent_at(text: str, position: int) -> str:
    line_start = text.rfind("\n", 0, position) + 1
    indent = _INDENT.match(text, line_start)
    assert indent  # The pattern matches the empty string too.
    return indent[0]


def _indent_step(text: str) -> str:
    first_indented = re.search(r"""^[ \t]+(?=["'\w])""", text, re.MULTILINE)
    if first_indented:
        return first_indented[0]
    return "  "
