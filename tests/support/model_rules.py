"""What the scripted server's three protocols share: the parts of a step, and the rules for any request."""

import re
from dataclasses import dataclass

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
UNSENDABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class ScriptedCall:
    name: str
    args: dict


@dataclass(frozen=True)
class Thought:
    text: str


class Rejected(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Rejected(complaint)


def require_keys(value, required, optional=""):
    """The keys are given as words."""
    for key in required.split():
        require(key in value, f"{key}: Field required")
    for key in value:
        require(key in f"{required} {optional}".split(), f"{key}: Extra inputs are not permitted")


def walk(value):
    yield value
    if isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from walk(child)


def check_texts(body):
    texts = (value for value in walk(body) if isinstance(value, str))
    require(not any(map(UNSENDABLE.search, texts)), "NUL or a lone surrogate")


def check_schema(name, parameters):
    for keyword in ("oneOf", "anyOf", "allOf", "enum", "not"):
        require(keyword not in (parameters or {}), f"{name}: {keyword} at the top level")
    for schema in walk(parameters):
        if isinstance(schema, dict) and schema.get("type") == "array":
            require("items" in schema, f"{name}: an array schema without items")


def without_cache_markers(value):
    if isinstance(value, dict):
        return {key: without_cache_markers(item) for key, item in value.items() if key != "cache_control"}
    if isinstance(value, list):
        return [without_cache_markers(item) for item in value]
    return value


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]
