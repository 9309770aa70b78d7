"""The payload fields that are worked out from a tool's arguments, so that no hook has to do it."""

import os

from superagent.core.project import Project
from superagent.core.text import JsonObject, clean
from superagent.core.tool_table import TOOLS
from superagent.hooks.event_table import TOOL_EVENTS, Event
from superagent.permissions.path_patterns import is_within, real_path
from superagent.shell.unwrap import command_words

FROM_ARGS = ("path", "relativePath", "commands")
CHANGED_FILES = "changedFiles"


def derived_fields(event: Event, fields: JsonObject, project: Project) -> JsonObject:
    """Return what a native payload has besides the event's own fields. What cannot be known is None."""
    if event is Event.STOP:
        return {CHANGED_FILES: fields.get(CHANGED_FILES)}
    if event not in TOOL_EVENTS:
        return {}
    spec = TOOLS.get(str(fields.get("toolName")))
    if spec is None:
        return {}
    args = fields.get("args")
    if not isinstance(args, dict):  # A test payload may hold anything.
        args = {}
    if spec.shell_argument:
        return {"commands": _commands(args.get(spec.shell_argument))}
    if spec.path_argument == "path":  # A search that names no folder covers the project.
        return _path_fields(args.get("path") or ".", project)
    if spec.path_argument:
        return _path_fields(args.get(spec.path_argument), project)
    return {}


def _commands(line: object) -> list[list[str]] | None:
    if not isinstance(line, str):
        return None
    return command_words(line)


def _path_fields(named: object, project: Project) -> JsonObject:
    if not isinstance(named, str) or not named:
        return {"path": None, "relativePath": None}
    path = real_path(named.replace("\0", "\ufffd"), project)  # The functions of `os` refuse a NUL.
    relative = None
    if is_within(path, str(project.root)):
        relative = clean(os.path.relpath(path, project.root))
    return {"path": clean(path), "relativePath": relative}
