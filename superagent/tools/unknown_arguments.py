"""Tells a caller about arguments that the tool does not have, so that it does not rely on their effect."""

from superagent.core.text import JsonObject, one_line
from superagent.core.tool import Tool

# With one of these, a schema may take arguments that `properties` does not list.
_OPEN_KEYWORDS = frozenset(
    {"additionalProperties", "patternProperties", "unevaluatedProperties", "dependentSchemas"}
    | {"allOf", "anyOf", "oneOf", "if", "$ref"}
)


def unknown_arguments_note(tool: Tool, given: JsonObject, *, by_model: bool) -> str:
    known = tool.parameters.get("properties") or {}
    unknown = [name for name in given if name not in known and name not in tool.argument_aliases]
    if not unknown:
        return ""
    # A hook's tool gets every argument, and a program that calls it expects its output unchanged.
    if tool.hook and (not by_model or not known or _OPEN_KEYWORDS & tool.parameters.keys()):
        return ""
    names = one_line(", ".join(f'"{name}"' for name in unknown), 200)
    takes = ", ".join(known) or "none"
    return f"[{tool.name} has no argument {names}. It takes: {takes}.]"
