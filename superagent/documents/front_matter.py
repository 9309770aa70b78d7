"""The YAML at the top of a Markdown file, which is often not quite YAML."""

import re
from collections.abc import Collection
from pathlib import Path

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject
from superagent.documents.checks import DocumentError, RepeatedKey
from superagent.documents.yaml_text import YamlSyntaxError, parse_yaml

MAX_FRONT_MATTER = 64_000

_OPENING = lazy_regex(
    r"""
    \s*+ ---+ [ \t]* \n
    (?: ---\n (?=[a-z-]+:) )?  # YAML that was pasted in may bring a --- of its own.
    """,
    re.VERBOSE,
)
_CLOSING = lazy_regex(r"^(?:---+|\.\.\.)[ \t]*$\n?", re.MULTILINE)
_FIRST_KEY = lazy_regex(r"\s*+[\w-]+:")
_BEFORE_KEY = lazy_regex(r"""^(?=["']?[\w-]+["']? *:)""", re.MULTILINE)
_FIRST_INDENT = lazy_regex(r"(?:[ \t]*\n)*+(?P<indent>[ \t]*)")
_PLAIN_PAIR = lazy_regex(
    r"""
    (?P<key> [A-Za-z][\w-]{0,99} ) :[ ]+
    (?: "(?P<double_quoted> [^"\\]* )"
      | '(?P<single_quoted> [^']* )'
      | (?P<unquoted> [A-Za-z].* )
    )
    """,
    re.VERBOSE,
)
_YAML_KEYWORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null"})


def split_front_matter(text: str, source: Path | str, used: Collection[str] = ()) -> tuple[JsonObject, str]:
    """Return a Markdown file's front matter and body. If `used` names keys, the other keys may repeat."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        if _FIRST_KEY.match(text, opening.end()):
            problem = "the front matter is never closed. End it with a line of ---."
            raise DocumentError(source, problem, line=1)
        return {}, text

    # Blank lines stand in for the opening, so that an error names the file's own line.
    padding = "\n" * opening[0].count("\n")
    block = padding + text[opening.end() : closing.start()]
    if len(block) > MAX_FRONT_MATTER:
        problem = f"the front matter is over the limit of {MAX_FRONT_MATTER:,} characters. Shorten it."
        raise DocumentError(source, problem)

    fields = plain_pairs(block)
    if fields is None:
        fields = _parse_mapping(block, source, used)
    if fields is None:
        fields = _parse_key_by_key(block, source, used)
    return fields, text[closing.end() :]


def plain_pairs(block: str) -> JsonObject | None:
    """Parse one-line `key: text` pairs as YAML would. Return None where YAML might read them otherwise.

    With PyYAML alone, `/help` with 1,000 skills takes about a sixth more CPU time.
    """
    fields: JsonObject = {}
    for line in block.split("\n"):
        if not line:
            continue
        pair = _PLAIN_PAIR.fullmatch(line.rstrip(" "))
        if not pair or not line.isprintable():
            return None
        key = pair["key"]
        if key in fields or key.lower() in _YAML_KEYWORDS:
            return None

        unquoted = pair["unquoted"]
        if unquoted is None:
            fields[key] = pair["double_quoted"] or pair["single_quoted"] or ""
        elif unquoted in ("true", "false"):
            fields[key] = unquoted == "true"
        elif _has_yaml_syntax(unquoted):
            return None
        else:
            fields[key] = unquoted
    return fields


def _has_yaml_syntax(value: str) -> bool:
    return ": " in value or " #" in value or value.endswith(":") or value.lower() in _YAML_KEYWORDS


def _parse_mapping(text: str, source: Path | str, used: Collection[str]) -> JsonObject | None:
    """Return None if the text is not a YAML mapping."""
    try:
        value = parse_yaml(text, source)
    except YamlSyntaxError:
        return None
    except RepeatedKey:
        if not used:
            raise
        return None
    if not isinstance(value, dict):
        return None
    return value


def _parse_key_by_key(block: str, source: Path | str, used: Collection[str]) -> JsonObject:
    """People write `description: Use for: releases`. Each entry that is not YAML is taken as plain text."""
    fields: JsonObject = {}
    for entry in _BEFORE_KEY.split(_dedent(block)):
        parsed = _parse_mapping(entry, source, used)
        if parsed is None:
            parsed = _parse_as_text(entry)
        for key, value in parsed.items():
            conflicts = key in fields and fields[key] != value
            if conflicts and (not used or key in used):
                raise RepeatedKey(source, key)
            fields[key] = value
    return fields


def _parse_as_text(entry: str) -> JsonObject:
    key, colon, value = entry.partition(":")
    if not colon:
        return {}
    return {key.strip("\"' "): " ".join(value.split())}


def _dedent(block: str) -> str:
    """Remove the first line's indentation from every line that has it."""
    first_line = _FIRST_INDENT.match(block)
    if not first_line:
        return block
    return block.replace("\n" + first_line["indent"], "\n")
