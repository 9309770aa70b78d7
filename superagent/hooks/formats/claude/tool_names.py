"""Claude Code's tool names and arguments, to and from ours. A tool that only one side has keeps its name."""

import os
from collections.abc import Mapping
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.text import JsonObject
from superagent.core.tool_table import TOOLS, native_tool_names

# Claude Code has no MultiEdit any more, and a matcher or a rule for it leaves Edit alone.
REMOVED_NAMES = ("MultiEdit",)

_CLAUDE_TOOLS = {name: spec.agents["claude"] for name, spec in TOOLS.items() if "claude" in spec.agents}
CLAUDE_NAMES = {name: tool.names[0] for name, tool in _CLAUDE_TOOLS.items()}
NATIVE_NAMES = native_tool_names("claude")


def claude_name(native: str) -> str:
    return CLAUDE_NAMES.get(native, native)


def native_name(claude: str) -> str:
    return NATIVE_NAMES.get(claude, claude)


def matching_names(native: str) -> list[str]:
    """Return the names by which a Claude Code matcher selects our tool."""
    if native not in _CLAUDE_TOOLS:
        return [native]
    return [name for name in _CLAUDE_TOOLS[native].names if name not in REMOVED_NAMES]


def claude_input(tool: str, args: JsonObject, root: Path, *, env: Environment) -> JsonObject:
    """Return the `tool_input` for a call of our `tool`. `env` gives the home folder that `~` stands for."""
    argument_names = _argument_names(tool)
    tool_input = _renamed(args, argument_names)

    # Claude Code's `file_path` is always absolute, unlike the `path` of its searches.
    path_argument = TOOLS[tool].path_argument if tool in TOOLS else ""
    path = tool_input.get("file_path")
    if argument_names.get(path_argument, path_argument) == "file_path" and isinstance(path, str):
        tool_input["file_path"] = _absolute(path, root, env)

    if tool == "file_edit":
        tool_input.setdefault("replace_all", False)
    seconds = tool_input.get("timeout")
    if tool == "bash" and isinstance(seconds, int | float):
        tool_input["timeout"] = round(seconds * 1000)
    return tool_input


def native_args(tool: str, tool_input: JsonObject) -> JsonObject:
    """Return the arguments of our `tool` for a `tool_input`. Keys that only Claude Code has are kept."""
    native_keys = {theirs: ours for ours, theirs in _argument_names(tool).items()}
    args = _renamed(tool_input, native_keys)
    milliseconds = args.get("timeout")
    if tool == "bash" and isinstance(milliseconds, int | float):
        args["timeout"] = milliseconds / 1000
    return args


def _argument_names(tool: str) -> Mapping[str, str]:
    """Map the tool's argument names to Claude Code's, where they differ."""
    if tool not in _CLAUDE_TOOLS:
        return {}
    return _CLAUDE_TOOLS[tool].arguments


def _renamed(values: JsonObject, new_keys: Mapping[str, str]) -> JsonObject:
    kept = {key: value for key, value in values.items() if key not in new_keys}
    renamed = {new: values[old] for old, new in new_keys.items() if old in values}
    # A renamed key comes last, so that a stray key of its new name cannot hide it from a guard.
    return kept | renamed


def _absolute(path: str, root: Path, env: Environment) -> str:
    expanded = env.expanduser(path)
    joined = os.path.join(root, expanded)
    if ".." in joined.split("/"):
        # After a symlink, `..` does not undo the name before it.
        return os.path.realpath(joined)
    return os.path.normpath(joined)
