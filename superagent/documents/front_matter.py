"""The YAML at the top of a Markdown file, which is often not quite YAML."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from superagent.documents.checks import DocumentError, RepeatedKey
from superagent.documents.yaml_text import YamlSyntaxError, parse_yaml
from superagent.text import JsonObject

MAX_FRONT_MATTER = 64_000

_CLOSING = re.compile(r"^(?:---+|\.\.\.)[ \t]*$\n?", re.MULTILINE)


def split_front_matter(text: str, source: Path | str, used: Collection[str] = ()) -> tuple[JsonObject, str]:
    """The front matter and the body of a Markdown file. Where `used` is given, other keys may repeat."""
    if not (opening := re.match(r"\s*+---+[ \t]*\n", text)):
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
    fields = None
    with suppress(YamlSyntaxError, *[RepeatedKey] * bool(used)):
        fields = parse_yaml(block, source)
    if not isinstance(fields, dict):
        fields = _front_matter_by_key(block, source, used)
    return fields, text[closing.end() :]


def _front_matter_by_key(block: str, source: Path | str, used: Collection[str]) -> JsonObject:
    """People write `description: Use for: releases`. Each key that is not YAML is taken as plain text."""
    fields: JsonObject = {}
    for entry in re.split(r"""^(?=["']?[\w-]+["']? *:)""", _dedented(block), flags=re.MULTILINE):
        key, colon, rest = entry.partition(":")
        key, parsed = key.strip("\"' "), None
        with suppress(YamlSyntaxError, *[RepeatedKey] * bool(used)):
            parsed = parse_yaml(entry, source)
        if not isinstance(parsed, dict):
            parsed = {key: " ".join(rest.split())} if colon else {}
        for key, value in parsed.items():
            if fields.get(key, value) != value and (not used or key in used):
                raise RepeatedKey(source, key)
            fields[key] = value
    return fields


def _dedented(block: str) -> str:
    margin = re.match(r"(?:[ \t]*\n)*+([ \t]*)", block)
    return block.replace(f"\n{margin[1]}", "\n") if margin else block
