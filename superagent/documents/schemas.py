"""Repairs tools' JSON Schemas and checks arguments against them. Nothing is ever fetched."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from superagent.core.errors import ConfigError
from superagent.core.patterns import compile_pattern
from superagent.core.text import JsonObject, one_line
from superagent.documents.checks import MAX_DEPTH, is_too_deep
from superagent.documents.quick_validation import plainly_valid

if TYPE_CHECKING:
    from jsonschema import ValidationError

PATTERN_SECONDS = 0.25

# Keywords whose value maps names to schemas.
_SCHEMA_MAP_KEYWORDS = (
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
)
# Keywords whose value is a schema or a list of schemas.
_SCHEMA_KEYWORDS = (
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "propertyNames",
    "additionalProperties",
    "unevaluatedProperties",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
)
_TYPE_NAMES = ("string", "integer", "number", "boolean", "object", "array", "null")


def _subschemas(schema: object, place: str = "parameters") -> Iterator[tuple[str, JsonObject]]:
    """Yield the schema and every schema inside it, each with its place for messages."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _subschemas(item, f"{place}[{index}]")
    elif isinstance(schema, dict):
        yield place, schema
        for keyword, value in list(schema.items()):
            if keyword in _SCHEMA_KEYWORDS:
                yield from _subschemas(value, f"{place}.{keyword}")
            elif keyword in _SCHEMA_MAP_KEYWORDS and isinstance(value, dict):
                for name, item in value.items():
                    yield from _subschemas(item, f"{place}.{keyword}.{name}")


def repair_schema(schema: object) -> tuple[JsonObject, list[str]]:
    """Return a copy that model APIs accept, and a warning for each repair and each remaining problem."""
    if not isinstance(schema, dict):
        raise ConfigError('parameters must be a JSON Schema, such as {"type": "object", "properties": {}}.')
    repaired = json.loads(json.dumps(schema))
    warnings = []
    declared_type = repaired.setdefault("type", "object")
    if declared_type != "object":
        warnings.append(f'parameters had the type {json.dumps(declared_type)}; it is taken as "object".')
        repaired["type"] = "object"
    repaired.setdefault("properties", {})

    for place, subschema in _subschemas(repaired):
        _refuse_remote_references(subschema, place)
        if "items" not in subschema and "array" in _types_of(subschema):
            subschema["items"] = {}
            warnings.append(f'{place} is an array without "items"; it is taken to hold anything.')
        for problem in _portability_problems(subschema):
            warnings.append(f"{place} {problem}, which some model servers refuse. Fix it.")
    return repaired, warnings


def _refuse_remote_references(schema: JsonObject, place: str) -> None:
    for keyword in ("$ref", "$dynamicRef"):
        target = schema.get(keyword)
        if isinstance(target, str) and not target.startswith("#"):
            raise ConfigError(
                f"{place} has a {keyword} to {one_line(target)}, and nothing is fetched. "
                "Copy that schema into $defs."
            )


def _types_of(schema: JsonObject) -> list[object]:
    declared = schema.get("type", [])
    if isinstance(declared, list):
        return declared
    return [declared]


def _portability_problems(schema: JsonObject) -> Iterator[str]:
    for name in _types_of(schema):
        if name not in _TYPE_NAMES:
            yield f"has the unknown type {json.dumps(name)}"
    if schema.get("enum") == []:
        yield 'has an empty "enum"'
    if isinstance(schema.get("items"), bool):
        yield 'has true or false for "items"'

    required = schema.get("required")
    properties = schema.get("properties")
    # A branch such as `then` has no type of its own, and may require what its parent defines.
    if schema.get("type") == "object" and isinstance(required, list) and isinstance(properties, dict):
        for name in required:
            if str(name) not in properties:
                yield f'requires "{name}" but has no such property'


def schema_problem(schema: object) -> str:
    """Say what is wrong with the schema. The result is empty when it is valid."""
    return _schema_problem(json.dumps(schema, default=str))


@lru_cache(maxsize=512)
def _schema_problem(schema_text: str) -> str:
    from jsonschema import SchemaError

    schema = json.loads(schema_text)
    try:
        _validator_class(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        path = error.json_path.removeprefix("$")
        return f"parameters{path} is not valid JSON Schema: {one_line(error.message, 200)}."
    for place, subschema in _subschemas(schema):
        patterns = [subschema.get("pattern", ""), *subschema.get("patternProperties", ())]
        for pattern in patterns:
            try:
                compile_pattern(str(pattern))
            except ValueError as error:
                return f"{place} has a pattern that is not valid: {error}."
    return ""


def _validator_class(schema: object) -> Any:
    from jsonschema import Draft202012Validator, validators

    if isinstance(schema, dict) and isinstance(schema.get("$schema"), str):
        return validators.validator_for(schema, default=Draft202012Validator)
    return Draft202012Validator


def argument_problem(schema: JsonObject, args: JsonObject) -> str:
    """Say what is wrong, in a sentence that a model can act on. The result is empty for valid arguments."""
    if plainly_valid(schema, args):
        return ""
    if is_too_deep(args):
        return f"The arguments are nested more than {MAX_DEPTH} levels deep. Flatten them."
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    schema_text = json.dumps(schema, default=str)
    problem = _schema_problem(schema_text)
    if problem:
        return f"The tool's own schema must be fixed: {problem}"
    try:
        if '"patternProperties"' in schema_text:
            schema_text = _expand_pattern_properties(schema_text, args)
        error = best_match(_validator(schema_text).iter_errors(args))
    except TimeoutError:
        return "An argument took too long to match its pattern. Send a shorter or plainer value."
    except (Unresolvable, RecursionError):
        return "The tool's own schema must be fixed: it has a $ref that leads nowhere, or in a circle."
    except (ArithmeticError, ValueError, TypeError, AttributeError) as failure:
        # The meta-schema does not look at what a $ref points to, and numbers have no bounds in JSON.
        return f"The arguments could not be checked against the tool's schema: {one_line(str(failure))}."
    if error is None:
        return ""
    return _describe(error)


def _describe(error: "ValidationError") -> str:
    message = error.message
    if len(message) >= 300:
        message = f"{message[:100]}…{message[-150:]}"
    if not error.absolute_path:
        return f"The arguments are not valid: {message}."
    path = error.json_path.removeprefix("$").lstrip(".")
    return f"Argument {path} is not valid: {message}."


@lru_cache(maxsize=512)
def _validator(schema_text: str) -> Any:
    """Build a validator that matches patterns under a time limit and fetches nothing."""
    from jsonschema import validators
    from referencing import Registry

    schema = json.loads(schema_text)
    extend: Callable[..., Any] = validators.extend
    timed_class = extend(_validator_class(schema), {"pattern": _check_pattern})
    for _, subschema in _subschemas(schema):
        subschema.pop("$schema", None)  # On meeting one, jsonschema goes back to its own untimed class.
    return timed_class(schema, registry=Registry())


def _matches(pattern: str, text: str) -> bool:
    return bool(compile_pattern(pattern).search(text, timeout=PATTERN_SECONDS))


def _check_pattern(validator: object, pattern: str, value: object, schema: object) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _expand_pattern_properties(schema_text: str, args: JsonObject) -> str:
    """Replace each pattern of `patternProperties` with the names that it matches in the arguments.

    Three of jsonschema's keywords would otherwise run those patterns with no time limit.
    """
    schema = json.loads(schema_text)
    names = sorted(set(_keys_in(args)))
    for _, subschema in _subschemas(schema):
        rules = subschema.get("patternProperties", {})
        expanded = {}
        for index, (pattern, rule) in enumerate(rules.items()):
            matched = [re.escape(name) for name in names if _matches(pattern, name)]
            if matched:
                # The regex comment keeps two patterns apart when they match the same names.
                expanded[rf"(?#{index})^(?:{'|'.join(matched)})\Z"] = rule
        subschema["patternProperties"] = expanded
    return json.dumps(schema)


def _keys_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _keys_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from _keys_in(item)
