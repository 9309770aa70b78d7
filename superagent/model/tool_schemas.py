"""Puts a tool's schema into a form that model APIs accept. Calls are still checked against the original."""

from superagent.core.text import JsonObject, compact_json, join_lines, one_line

# OpenAI refuses all of these at the top of a schema, and Anthropic the first three.
_REFUSED_AT_TOP = ("allOf", "anyOf", "oneOf", "not", "enum", "const")
_MAX_BRANCHES = 200
_MAX_RULE_CHARACTERS = 2_000


def sendable_schema(schema: JsonObject) -> JsonObject:
    """Return one object schema with the properties of all the branches. The rest becomes its description."""
    rules = {key: schema[key] for key in _REFUSED_AT_TOP if key in schema}
    if not rules:
        return {"type": "object"} | schema

    forms: dict[str, list[object]] = {}
    required: list[str] = []
    for branch, always_applies in _branches(schema):
        properties = branch.get("properties")
        if isinstance(properties, dict):
            for name, form in properties.items():
                if form not in forms.setdefault(name, []):
                    forms[name].append(form)
        if always_applies and isinstance(branch.get("required"), list):
            required += [name for name in branch["required"] if name not in required]

    flat = {key: value for key, value in schema.items() if key not in rules}
    flat["type"] = "object"
    flat["properties"] = {name: _one_form(name, schema, found) for name, found in forms.items()}
    if required:
        flat["required"] = required
    note = f"The arguments must also match: {one_line(compact_json(rules), _MAX_RULE_CHARACTERS)}"
    flat["description"] = join_lines(str(schema.get("description", "")), note)
    return flat


def _branches(schema: JsonObject) -> list[tuple[JsonObject, bool]]:
    """Return the schema and those that it combines, each with whether every call must match it."""
    found = [(schema, True)]
    for branch, always_applies in found:  # The list grows as it is read.
        if len(found) > _MAX_BRANCHES:  # References may form a circle.
            break
        if "$ref" in branch:
            found.append((_referenced(schema, str(branch["$ref"])), always_applies))
        for keyword in ("allOf", "anyOf", "oneOf"):
            children = branch.get(keyword)
            if isinstance(children, list):
                applies = always_applies and keyword == "allOf"
                found += [(child, applies) for child in children if isinstance(child, dict)]
    return found


def _referenced(schema: JsonObject, pointer: str) -> JsonObject:
    target = schema
    for key in pointer.split("/")[1:]:
        child = target.get(key)
        if not isinstance(child, dict):
            return {}
        target = child
    return target


def _one_form(name: str, schema: JsonObject, forms: list[object]) -> object:
    own = schema.get("properties")
    if len(forms) == 1 or (isinstance(own, dict) and name in own):
        return forms[0]
    return {"anyOf": forms}
