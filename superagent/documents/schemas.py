"""Repairs tools' JSON Schemas and checks arguments against them. Nothing is ever fetched."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from superagent.core.errors import ConfigError
from superagent.core.patterns import compile_pattern
from superagent.core.text import JsonObject, one_line
from superagent.documents import MAX_DEPTH, is_too_deep

PATTERN_SECONDS = 0.25

_MAPS_OF_SCHEMAS = (
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
)
_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "propertyNames"),
    *("additionalProperties", "unevaluatedProperties"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_TYPES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}


def _subschemas(schema: object, place: str = "parameters") -> Iterator[tuple[str, JsonObject]]:
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _subschemas(item, f"{place}[{index}]")
    elif isinstance(schema, dict):
        yield place, schema
        for keyword, value in list(schema.items()):
            if keyword in _SCHEMAS:
                yield from _subschemas(value, f"{place}.{keyword}")
            elif keyword in _MAPS_OF_SCHEMAS and isinstance(value, dict):
                for name, item in value.items():
                    yield from _subschemas(item, f"{place}.{keyword}.{name}")


def repair_schema(schema: object) -> tuple[JsonObject, list[str]]:
    """A copy that model APIs accept, and a sentence for each repair and each oddity that is left."""
    if not isinstance(schema, dict):
        raise ConfigError('parameters must be a JSON Schema, such as {"type": "object", "properties": {}}.')
    repaired, repairs = json.loads(json.dumps(schema)), []
    if repaired.setdefault("type", "object") != "object":
        repairs.append(f'parameters had the type {json.dumps(repaired["type"])}; it is taken as "object".')
        repaired["type"] = "object"
    repaired.setdefault("properties", {})
    for place, part in _subschemas(repaired):
        for keyword in ("$ref", "$dynamicRef"):
            if isinstance(target := part.get(keyword), str) and not target.startswith("#"):
                raise ConfigError(
                    f"{place} has a {keyword} to {one_line(target)}, and nothing is fetched. "
                    "Copy that schema into $defs."
                )
        kind = part.get("type")
        if "items" not in part and "array" in (kind if isinstance(kind, list) else [kind]):
            part["items"] = {}
            repairs.append(f'{place} is an array without "items"; it is taken to hold anything.')
        repairs += (
            f"{place} {oddity}, which some model servers refuse. Fix it." for oddity in _oddities(part)
        )
    return repaired, repairs


def _oddities(schema: JsonObject) -> Iterator[str]:
    kind, required, properties = schema.get("type", []), schema.get("required"), schema.get("properties")
    for name in kind if isinstance(kind, list) else [kind]:
        if name not in (*_TYPES, "object", "array", "null"):
            yield f"has the unknown type {json.dumps(name)}"
    if schema.get("enum") == []:
        yield 'has an empty "enum"'
    if isinstance(schema.get("items"), bool):
        yield 'has true or false for "items"'
    # A branch such as `then` has no type of its own, and may require what its parent defines.
    if kind == "object" and isinstance(required, list) and isinstance(properties, dict):
        yield from (
            f'requires "{name}" but has no such property'
            for name in map(str, required)
            if name not in properties
        )


def schema_problem(schema: object) -> str:
    """Empty when the schema is valid."""
    return _schema_problem(json.dumps(schema, default=str))


@lru_cache(maxsize=512)
def _schema_problem(schema_text: str) -> str:
    from jsonschema import SchemaError

    schema = json.loads(schema_text)
    try:
        _dialect(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        return f"parameters{error.json_path[1:]} is not valid JSON Schema: {one_line(error.message, 200)}."
    for place, part in _subschemas(schema):
        for pattern in (part.get("pattern", ""), *part.get("patternProperties", ())):
            try:
                compile_pattern(str(pattern))
            except ValueError as error:
                return f"{place} has a pattern that is not valid: {error}."
    return ""


def _dialect(schema: object) -> Any:
    from jsonschema import Draft202012Validator, validators

    if isinstance(schema, dict) and isinstance(schema.get("$schema"), str):
        return validators.validator_for(schema, default=Draft202012Validator)
    return Draft202012Validator


def argument_problem(schema: JsonObject, args: JsonObject) -> str:
    """Empty when the arguments are valid; otherwise a sentence that a model can act on."""
    if plainly_valid(schema, args):
        return ""
    if is_too_deep(args):
        return f"The arguments are nested more than {MAX_DEPTH} levels deep. Flatten them."
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    text = json.dumps(schema, default=str)
    if problem := _schema_problem(text):
        return f"The tool's own schema must be fixed: {problem}"
    try:
        if '"patternProperties"' in text:
            text = _with_matched_names(text, args)
        error = best_match(_validator(text).iter_errors(args))
    except TimeoutError:
        return "An argument took too long to match its pattern. Send a shorter or plainer value."
    except (Unresolvable, RecursionError):
        return "The tool's own schema must be fixed: it has a $ref that leads nowhere, or in a circle."
    except (ArithmeticError, ValueError, TypeError, AttributeError) as failure:
        # The meta-schema does not look at what a $ref points to, and numbers have no bounds in JSON.
        return f"The arguments could not be checked against the tool's schema: {one_line(str(failure))}."
    if error is None:
        return ""
    subject = f"Argument {error.json_path[1:].lstrip('.')} is" if error.absolute_path else "The arguments are"
    message = error.message if len(error.message) < 300 else f"{error.message[:100]}…{error.message[-150:]}"
    return f"{subject} not valid: {message}."


@lru_cache(maxsize=512)
def _validator(schema_text: str) -> Any:
    from jsonschema import validators
    from referencing import Registry

    schema = json.loads(schema_text)
    extend: Callable[..., Any] = validators.extend
    timed = extend(_dialect(schema), {"pattern": _check_pattern})
    for _, part in _subschemas(schema):
        part.pop("$schema", None)  # On meeting one, jsonschema goes back to its own untimed class.
    return timed(schema, registry=Registry())


def _is_found(pattern: str, text: str) -> bool:
    return bool(compile_pattern(pattern).search(text, timeout=PATTERN_SECONDS))


def _check_pattern(validator: object, pattern: str, value: object, schema: object) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _is_found(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _with_matched_names(schema_text: str, args: JsonObject) -> str:
    """Three keywords run `patternProperties` with no time limit, so each becomes the names it matches."""
    schema, names = json.loads(schema_text), sorted(set(_keys_in(args)))
    for _, part in _subschemas(schema):
        by_names = {}
        for index, (pattern, rule) in enumerate(part.get("patternProperties", {}).items()):
            if found := [re.escape(name) for name in names if _is_found(pattern, name)]:
                by_names[rf"(?#{index})^(?:{'|'.join(found)})\Z"] = rule
        part["patternProperties"] = by_names
    return json.dumps(schema)


def _keys_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _keys_in(item)


def plainly_valid(schema: object, value: object) -> bool:
    """True only for what jsonschema would accept too. Most calls thus skip its slow import."""
    return isinstance(schema, dict) and all(
        _plainly_holds(keyword, rule, value, schema) for keyword, rule in schema.items()
    )


def _plainly_holds(keyword: str, rule: Any, value: Any, schema: JsonObject) -> bool:
    match keyword, rule, value:
        case ("description" | "title" | "format", str(), _) | ("default", _, _) | ("examples", list(), _):
            return True
        case ("type", "object", dict()) | ("type", "array", list()):
            return True
        case "type", str(), _:
            return type(value) in _TYPES.get(rule, ())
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
