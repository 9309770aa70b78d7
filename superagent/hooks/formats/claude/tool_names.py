"""Claude Code's tool names and arguments, to and from ours. A tool that only one side has keeps its name."""

import os
from collections.abc import Mapping
from pathlib import Path

from superagent.core.text import JsonObject

CLAUDE_NAMES = {
    "bash": "Bash",
    "read_file": "Read",
    "file_write": "Write",
    "file_edit": "Edit",
    "glob": "Glob",
    "grep": "Grep",
    "list_files": "LS",
    "skill": "Skill",
    "subagent": "Agent",
}
# Other names under which Claude Code has, or had, the same work done.
_OTHER_NAMES = {"MultiEdit": "file_edit", "Task": "subagent"}
_NATIVE_NAMES = {theirs: ours for ours, theirs in CLAUDE_NAMES.items()} | _OTHER_NAMES

_CLAUDE_KEYS = {
    "grep": {"ignore_case": "-i"},
    "skill": {"name": "skill"},
    "subagent": {"name": "subagent_type"},
}
_FILE_TOOLS = ("read_file", "file_write", "file_edit")


def claude_name(native: str) -> str:
    return CLAUDE_NAMES.get(native, native)


def native_name(claude: str) -> str:
    return _NATIVE_NAMES.get(claude, claude)


def claude_input(tool: str, args: JsonObject, root: Path) -> JsonObject:
    """The `tool_input` for a call of our `tool`."""
    given = _renamed(args, _CLAUDE_KEYS.get(tool, {}))
    if tool in _FILE_TOOLS and isinstance(path := given.get("file_path"), str):
        given["file_path"] = _absolute(path, root)
    if tool == "file_edit":
        given.setdefault("replace_all", False)
    if tool == "bash" and isinstance(seconds := given.get("timeout"), int | float):
        given["timeout"] = round(seconds * 1000)
    return given


def native_args(tool: str, tool_input: JsonObject) -> JsonObject:
    """The arguments of our `tool` for a `tool_input`. Keys that only Claude Code has are kept."""
    args = _renamed(tool_input, {theirs: ours for ours, theirs in _CLAUDE_KEYS.get(tool, {}).items()})
    if tool == "bash" and isinstance(milliseconds := args.get("timeout"), int | float):
        args["timeout"] = milliseconds / 1000
    return args


def _renamed(values: JsonObject, keys: Mapping[str, str]) -> JsonObject:
    # A renamed key comes last, so that a stray key of its new name cannot hide it from a guard.
    kept = {key: value for key, value in values.items() if key not in keys}
    return kept | {new: values[old] for old, new in keys.items() if old in values}


def _absolute(path: str, root: Path) -> str:
    joined = os.path.join(root, os.path.expanduser(path))
    # After a symlink, `..` does not undo the name before it.
    return os.path.realpath(joined) if ".." in joined.split("/") else os.path.normpath(joined)
