"""A quick check of simple arguments, which spares most sessions the import of jsonschema.

That import costs over 100 ms of CPU time: more than a fifth of a launch, or dozens of tool steps.
"""

from typing import Any

from superagent.core.text import JsonObject

_SCALAR_TYPES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}


def plainly_valid(schema: object, value: object) -> bool:
    """Return True only for what jsonschema would accept too. False means that jsonschema must decide."""
    if not isinstance(schema, dict):
        return False
    return all(_satisfies(keyword, rule, value, schema) for keyword, rule in schema.items())


def _satisfies(keyword: str, rule: Any, value: Any, schema: JsonObject) -> bool:
    match keyword, rule, value:
        case ("description" | "title" | "format", str(), _) | ("default", _, _) | ("examples", list(), _):
            return True
        case ("type", "object", dict()) | ("type", "array", list()):
            return True
        case "type", str(), _:
            return type(value) in _SCALAR_TYPES.get(rule, ())
        case "properties", dict(), dict():
            return all(plainly_valid(rule[name], item) for name, item in value.items() if name in rule)
        case "required", list(), dict():
            return all(isinstance(name, str) and name in value for name in rule)
        case "additionalProperties", bool(), dict():
            known = schema.get("properties", {})
            return rule or (isinstance(known, dict) and value.keys() <= known.keys())
        case "items", dict(), list():
            return all(plainly_valid(rule, item) for item in value)
        case "enum", list(), str():
            return value in rule
        case ("minLength", int(), str()) | ("minItems", int(), list()):
            return bool(len(value) >= rule)
        case ("maxLength", int(), str()) | ("maxItems", int(), list()):
            return bool(len(value) <= rule)
        case "minimum", int() | float(), int() | float():
            return bool(value >= rule)
        case "exclusiveMinimum", int() | float(), int() | float():
            return bool(value > rule)
        case "maximum", int() | float(), int() | float():
            return bool(value <= rule)
    return False
