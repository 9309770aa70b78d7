"""The fields of the event payloads that hooks are tested with."""

from superagent.core.text import JsonObject
from superagent.hooks.derived_fields import FROM_ARGS
from superagent.hooks.event_table import EVENTS, Event

COMMON_FIELDS = ("event", "cwd", "sessionId")  # Every event's payload has these.
NAME_FIELDS = {"tool": "toolName", "command": "name"}  # The field that names an event's subject.


def default_fields(event: Event) -> JsonObject:
    """Return an event's own fields, with the values that they get when a test payload leaves them out."""
    defaults: JsonObject = {}
    for field in EVENTS[event].fields:
        if field.test_default is None:
            defaults[field.name] = field.default
        else:
            defaults[field.name] = field.test_default
    return defaults


def complete_fields(event: Event, given: JsonObject) -> JsonObject:
    """Fill in the fields that a test payload leaves out."""
    fields = default_fields(event)
    if EVENTS[event].subject == "command":
        fields |= _command_fields(given, defaults=fields)
    return fields | without_derived_fields(given)


def without_derived_fields(payload: JsonObject) -> JsonObject:
    """Leave out what is worked out from `args`, as a payload that was copied from a real run has it."""
    return {key: value for key, value in payload.items() if key not in FROM_ARGS}


def _command_fields(given: JsonObject, defaults: JsonObject) -> JsonObject:
    """Derive a command's name and arguments from its line, or its line from them."""
    parts = defaults | given
    line = str(given.get("command") or f"/{parts['name']} {parts['args']}").strip()
    name, _, args = line.removeprefix("/").partition(" ")
    return {"command": line, "name": name, "args": args.strip()}


def without_common_fields(payload: JsonObject) -> JsonObject:
    return {key: value for key, value in payload.items() if key not in COMMON_FIELDS}
