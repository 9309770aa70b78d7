"""Reads text, JSON and YAML files in the forms that editors save, within stated limits."""

import codecs
import json
import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from superagent.errors import ConfigError
from superagent.text import JsonObject, clean_json

MAX_BYTES = 5 * 2**20
MAX_DEPTH = 64
MAX_YAML_VALUES = 200_000

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[]}}])", re.DOTALL)


class DocumentError(ConfigError):
    def __init__(self, source: Path | str, problem: str, line: int = 0, column: int = 0) -> None:
        place = "".join(f":{number}" for number in (line, column) if number)
        super().__init__(f"{source}{place}: {problem}")


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) >= 4 and data[1] == data[3] == 0 and data[0] and data[2]:
        return "utf-16-le"
    if len(data) >= 4 and data[0] == data[2] == 0 and data[1] and data[3]:
        return "utf-16-be"
    return "utf-8"


def read_text(path: Path, *, strict: bool = False) -> str:
    """The file's text with LF line ends. Unless `strict`, what is not Unicode is read as Windows-1252."""
    data = _read_bytes(path)
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        if strict:
            line = data.count(b"\n", 0, error.start) + 1
            raise DocumentError(path, "this is not valid Unicode. Save the file as UTF-8.", line) from None
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path) -> bytes:
    try:
        # Opening a named pipe would otherwise wait for a writer.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise DocumentError(path, "this is not a regular file. Replace it with one.")
            if status.st_size > MAX_BYTES:
                raise DocumentError(path, f"the file is over the limit of {MAX_BYTES >> 20} MiB. Shorten it.")
            return file.read()
    except OSError as error:
        raise DocumentError(path, f"cannot be read ({error.strerror}).") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path, strict=True), path)


def read_json_object(path: Path) -> JsonObject:
    return as_object(read_json(path), path)


def as_object(value: object, source: Path | str) -> JsonObject:
    if not isinstance(value, dict):
        raise DocumentError(source, "the top level must be an object of keys and values.", 1)
    return value


def parse_json(text: str, source: Path | str) -> Any:
    """Parse JSON that may have comments and trailing commas."""
    if not text.strip():
        raise DocumentError(source, "the file is empty. Write a JSON object, at least {}.", 1)
    try:
        value = json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(pairs, text, source))
    except json.JSONDecodeError as error:
        value = _parse_commented_json(text, source, error)
    except RecursionError:
        raise _too_deep(source) from None
    except ValueError:
        raise DocumentError(source, "a number has too many digits. Shorten it.") from None
    if is_too_deep(value):
        raise _too_deep(source)
    return clean_json(value) if "\\" in text or "\0" in text else value


def _without_repeats(pairs: list[tuple[str, Any]], text: str, source: Path | str) -> JsonObject:
    """A repeated key would drop its first value in silence, and that may be a guard."""
    seen: JsonObject = {}
    for key, value in pairs:
        if key in seen and seen[key] != value and not key.startswith(("//", "_", "#")):
            line = text.count("\n", 0, max(text.rfind(json.dumps(key)), 0)) + 1
            raise DocumentError(source, f'the key "{key}" stands twice in one object. Merge the two.', line)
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
        return pyjson5.decode(text, maxdepth=MAX_DEPTH + 1)
    except pyjson5.Json5NestingTooDeep:
        raise _too_deep(source) from None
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
    raise DocumentError(source, f"invalid JSON. {problem}; mend that line.", line, column)


def is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return False
    return True


def _too_deep(source: Path | str) -> DocumentError:
    return DocumentError(source, f"nesting is over the limit of {MAX_DEPTH} levels. Flatten it.")


class YamlSyntaxError(DocumentError):
    """Not YAML at all, as opposed to YAML that is over a limit."""


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path, strict=True), path)


def parse_yaml(text: str, source: Path | str) -> Any:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        if "*" in text or len(text) > 400:
            _check_yaml_size(text, source, loader)
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # Newer libyaml has a limit of its own.
            raise _too_deep(source) from None
        mark = error.problem_mark
        place = (mark.line + 1, mark.column + 1) if mark else ()
        raise YamlSyntaxError(source, f"invalid YAML: {error.problem}; mend that line.", *place) from None
    except (yaml.YAMLError, ValueError) as error:
        raise YamlSyntaxError(source, f"invalid YAML: {str(error).splitlines()[0]}.") from None
    except (LookupError, AttributeError):
        raise YamlSyntaxError(
            source, "invalid YAML: a value does not fit its !! tag. Remove the tag."
        ) from None


def _check_yaml_size(text: str, source: Path | str, loader: Any) -> None:
    """Count the values that aliases expand to, before anything is built."""
    import yaml

    total = 0
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
            sizes[event.anchor] = MAX_YAML_VALUES  # An alias inside its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = total - start
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_collections) > MAX_DEPTH:
            raise _too_deep(source)
        if total > MAX_YAML_VALUES:
            problem = f"it expands past the limit of {MAX_YAML_VALUES:,} values. Use fewer aliases."
            raise DocumentError(source, problem)


def split_front_matter(text: str, source: Path | str) -> tuple[JsonObject, str]:
    """The front matter and the body of a Markdown file."""
    parts = re.match(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", text, re.DOTALL | re.MULTILINE)
    if not parts:
        return {}, text
    try:
        fields = parse_yaml(parts[1], source)
    except YamlSyntaxError:
        fields = _front_matter_by_key(parts[1], source)
    return fields if isinstance(fields, dict) else {}, text[parts.end() :]


def _front_matter_by_key(block: str, source: Path | str) -> JsonObject:
    """People write `description: Use for: releases`. Each key that is not YAML is taken as plain text."""
    fields: JsonObject = {}
    for entry in re.split(r"^(?=[\w-]+:)", block, flags=re.MULTILINE):
        key, colon, rest = entry.partition(":")
        try:
            parsed = parse_yaml(entry, source)
        except YamlSyntaxError:
            parsed = None
        if isinstance(parsed, dict):
            fields |= parsed
        elif colon:
            fields[key] = " ".join(rest.split())
    return fields
