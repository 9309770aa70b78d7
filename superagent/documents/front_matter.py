"""The YAML at the top of a Markdown file, which is often not quite YAML."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from superagent.core.text import JsonObject
from superagent.documents.checks import DocumentError, RepeatedKey
from superagent.documents.yaml_text import YamlSyntaxError, parse_yaml

MAX_FRONT_MATTER = 64_000

# YAML that was pasted in may bring a --- of its own.
_OPENING = re.compile(r"\s*+---+[ \t]*\n(?:---\n(?=[a-z-]+:))?")
_PLAIN_PAIR = re.compile(r"""([A-Za-z][\w-]{0,99}): +(?:"([^"\\]*)"|'([^']*)'|([A-Za-z].*))""")
_YAML_WORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null"})
_CLOSING = re.compile(r"^(?:---+|\.\.\.)[ \t]*$\n?", re.MULTILINE)


def split_front_matter(text: str, source: Path | str, used: Collection[str] = ()) -> tuple[JsonObject, str]:
    """The front matter and the body of a Markdown file. Where `used` is given, other keys may repeat."""
    if not (opening := _OPENING.match(text)):
        return {}, text
    if not (closing := _CLOSING.search(text, opening.end())):
        if re.match(r"\s*+[\w-]+:", text[opening.end() :]):
            raise DocumentError(source, "the front matter is never closed. End it with a line of ---.", 1)
        return {}, text
    # Blank lines stand in for the opening, so that an error names the file's own line.
    block = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    if len(block) > MAX_FRONT_MATTER:
        problem = f"the front matter is over the limit of {MAX_FRONT_MATTER:,} characters. Shorten it."
        raise DocumentError(source, problem)
    if (fields := plain_pairs(block)) is None:
        with suppress(*_tolerated(used)):
            fields = parse_yaml(block, source)
    if not isinstance(fields, dict):
        fields = _front_matter_by_key(block, source, used)
    return fields, text[closing.end() :]


def plain_pairs(block: str) -> JsonObject | None:
    """What YAML makes of one-line pairs, without its slow import. None where it might see more in them."""
    fields: JsonObject = {}
    for line in filter(None, block.split("\n")):
        if not (pair := _PLAIN_PAIR.fullmatch(line.rstrip(" "))) or not line.isprintable():
            return None
        key, double, single, plain = pair.groups()
        if key in fields or key.lower() in _YAML_WORDS:
            return None
        if plain in ("true", "false"):
            fields[key] = plain == "true"
        elif plain and (": " in plain or " #" in plain or plain[-1] == ":" or plain.lower() in _YAML_WORDS):
            return None
        else:
            fields[key] = plain or double or single or ""
    return fields


def _front_matter_by_key(block: str, source: Path | str, used: Collection[str]) -> JsonObject:
    """People write `description: Use for: releases`. Each key that is not YAML is taken as plain text."""
    fields: JsonObject = {}
    for entry in re.split(r"""^(?=["']?[\w-]+["']? *:)""", _dedented(block), flags=re.MULTILINE):
        key, colon, rest = entry.partition(":")
        key, parsed = key.strip("\"' "), None
        with suppress(*_tolerated(used)):
            parsed = parse_yaml(entry, source)
        if not isinstance(parsed, dict):
            parsed = {key: " ".join(rest.split())} if colon else {}
        for key, value in parsed.items():
            if fields.get(key, value) != value and (not used or key in used):
                raise RepeatedKey(source, key)
            fields[key] = value
    return fields


def _tolerated(used: Collection[str]) -> tuple[type[DocumentError], ...]:
    return (YamlSyntaxError, RepeatedKey) if used else (YamlSyntaxError,)


def _dedented(block: str) -> str:
    margin = re.match(r"(?:[ \t]*\n)*+([ \t]*)", block)
    return block.replace(f"\n{margin[1]}", "\n") if margin else block
