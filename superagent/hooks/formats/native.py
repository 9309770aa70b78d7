"""Internal hooks: `internal-hooks/<name>/hook.json`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast, get_args

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.core.text import split_names
from superagent.documents import DocumentError, read_json_object
from superagent.documents.schemas import repair_schema
from superagent.hooks import replies
from superagent.hooks.definitions import (
    DEFAULT_PRIORITY,
    DEFAULT_TIMEOUT,
    Action,
    Dialect,
    Handler,
    Hook,
    HookCommand,
    HookTool,
    LeftoverFolder,
    Program,
    RunMode,
    Source,
)
from superagent.hooks.event_table import REWRITABLE, Event
from superagent.hooks.fields import Fields
from superagent.hooks.formats import native
from superagent.hooks.formats.claude.tool_names import native_name
from superagent.hooks.matching import read_matches
from superagent.hooks.programs import hook_variables, resolved_variables
from superagent.hooks.scripts import code_files, find_scripts
from superagent.hooks.skills import link_problem, read_skills, subfolders

if TYPE_CHECKING:
    from superagent.hooks.python.classes import HookFile

NAME = "internal"
MANIFEST = "hook.json"
HOOK_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
DEFAULT_TOOL_COMMAND = "node index.js"
MODES = get_args(RunMode)

RUN_KEYS = ("command", "timeout", "cwd", "env", "mode")
TOOL_KEYS = (*RUN_KEYS, "name", "description", "parameters", "read_only", "confirm")
COMMAND_KEYS = (*RUN_KEYS, "name", "aliases", "description", "prompt")
HANDLER_KEYS = (
    *RUN_KEYS,
    "event",
    "file",
    "name",
    "description",
    "matches",
    "priority",
    "on_error",
    "async",
    "rewrites",
    "subagents",
)
MANIFEST_KEYS = (
    *TOOL_KEYS,
    "version",
    "tools",
    "slash_commands",
    "slashCommands",
    "event_hooks",
    "hooks",
    "dev",
)

_EVENT_SPELLINGS = {event.replace("_", ""): event for event in Event} | {
    "pretooluse": Event.PRE_TOOL,
    "posttooluse": Event.POST_TOOL,
    "userpromptsubmit": Event.USER_PROMPT,
}


def discover(project: Project) -> Iterator[Source]:
    for folder in subfolders(project.hooks_folder):
        if HOOK_NAME.fullmatch(folder.name) or (folder / MANIFEST).exists():
            yield Source(folder.name, folder, native)


def load(source: Source, project: Project) -> Hook:
    folder, path = source.path, source.path / MANIFEST
    _check_folder(source)
    manifest = Fields(read_json_object(path), path)
    manifest.warn_of_unknown(MANIFEST_KEYS)
    reader = _Reader(source, project, manifest, _RunOptions(_own_python(folder)).under(manifest))
    own_tool = [manifest] if "command" in manifest or "parameters" in manifest else []
    tools = own_tool + reader.entries(TOOL_KEYS, "tools")
    handlers = tuple(filter(None, map(reader.handler, reader.entries(HANDLER_KEYS, "event_hooks", "hooks"))))
    shelf = read_skills(folder / "skills", folder / ".agents/skills")
    hook = Hook(
        source.name,
        manifest.text("description", ""),
        folder,
        tuple(map(reader.tool, tools)),
        tuple(map(reader.command, reader.entries(COMMAND_KEYS, "slash_commands", "slashCommands"))),
        handlers,
        shelf.skills,
        dev=reader.program(manifest, "dev") if "dev" in manifest else None,
        warnings=(*manifest.warnings, *shelf.warnings),
        configs=(path,),
        code=tuple(reader.python_files),
        watched=(*shelf.watched, folder / ".venv"),
    )
    if any(isinstance(action, Program) and action.mode == "worker" for action in hook.actions):
        # A worker holds the modules that it imported, also those that git does not track.
        return replace(hook, watched=(*hook.watched, *code_files(folder)))
    return hook


def _check_folder(source: Source) -> None:
    folder = source.path
    if not HOOK_NAME.fullmatch(source.name):
        raise DocumentError(folder, "a hook's name has only letters, digits, - and _. Rename the folder.")
    if os.path.lexists(folder / MANIFEST):
        return
    if problem := link_problem(folder):
        raise ConfigError(problem)
    if not any(folder.glob("*")):
        problem = "the folder is empty. If it is a nested repository, clone it (git submodule update --init)."
        raise LeftoverFolder(folder, problem)
    raise LeftoverFolder(folder, f"it has no {MANIFEST}. Add one, or remove the folder.")


def read_event(entry: Fields, key: str = "event") -> Event:
    spelled = entry.text(key)
    if event := _EVENT_SPELLINGS.get(re.sub(r"[-_\s]", "", spelled.lower())):
        return event
    advice = did_you_mean(spelled, Event) or f" Use one of {', '.join(Event)}."
    raise entry.error(key, f'unknown event "{spelled}".{advice}')


class _RunOptions(NamedTuple):
    """What the hook sets for all its entries, and each entry may set again."""

    env: dict[str, str]
    timeout: float = DEFAULT_TIMEOUT
    cwd: str = "hook"
    mode: str = ""

    def under(self, entry: Fields) -> "_RunOptions":
        return _RunOptions(
            self.env | entry.variables("env"),
            entry.seconds("timeout", self.timeout),
            entry.choice("cwd", ("hook", "project"), self.cwd),
            entry.choice("mode", MODES, self.mode),
        )


@dataclass(frozen=True)
class _Reader:
    source: Source
    project: Project
    manifest: Fields
    options: _RunOptions
    python_files: dict[Path, "HookFile"] = field(default_factory=dict)

    def entries(self, known: tuple[str, ...], *spellings: str) -> list[Fields]:
        entries = [entry for key in spellings for entry in self.manifest.entries(key)]
        for entry in entries:
            entry.warn_of_unknown(known)
        return entries

    def tool(self, entry: Fields) -> HookTool:
        try:
            parameters, repairs = repair_schema(
                entry.values.get("parameters") or {"type": "object", "properties": {}}
            )
        except ConfigError as error:
            raise entry.error("parameters", str(error)) from None
        for repair in repairs:
            entry.warn("parameters", repair)
        if "description" not in entry:
            entry.warn("description", "missing. Add it, so that the model knows when to use the tool.")
        return HookTool(
            entry.text("name").strip(),
            entry.text("description", ""),
            parameters,
            self.program(entry, default=DEFAULT_TOOL_COMMAND if "parameters" in entry else None),
            entry.flag("read_only"),
            entry.flag("confirm"),
        )

    def command(self, entry: Fields) -> HookCommand:
        name = _command_name(entry, "name", entry.text("name"))
        spelled = split_names(*entry.texts("aliases"))
        aliases = tuple(_command_name(entry, "aliases", word) for word in spelled)
        return HookCommand(
            name, entry.text("description", ""), self.program(entry), aliases, entry.flag("prompt")
        )

    def handler(self, entry: Fields) -> Handler | None:
        event, rewrites, is_async = read_event(entry), entry.flag("rewrites"), entry.flag("async")
        if rewrites and is_async:
            raise entry.error("async", 'its reply is ignored, so it cannot rewrite. Remove "async".')
        if rewrites and event not in REWRITABLE:
            entry.warn("rewrites", f"has no effect on {event}. Remove it.")
        action, dialect = (
            self._python_class(entry, event) if "file" in entry else (self.program(entry), replies)
        )
        if action is None:
            return None
        _warn_of_dead_names(entry.child("matches"))
        return Handler(
            self.source.name,
            entry.text("name", "") or self.source.name,
            event,
            action,
            dialect,
            read_matches(entry, event),
            int(entry.number("priority", DEFAULT_PRIORITY)),
            fails_closed=entry.choice("on_error", ("block", "warn")) != "warn",
            is_async=is_async,
            rewrites=rewrites and event in REWRITABLE,
            subagents=entry.flag("subagents", default=True) and event in REWRITABLE,
        )

    def _python_class(self, entry: Fields, event: Event) -> tuple[Action | None, Dialect]:
        from superagent.hooks.formats.cecli.dialects import Classes
        from superagent.hooks.formats.cecli.handlers import EntryReader

        if "command" in entry:
            raise entry.error("file", 'give either "command" or "file".')
        reader = EntryReader(self.source.name, self.project, self.python_files)
        timeout = self._options(entry).timeout
        return reader.python_class(entry, event, self.source.path, timeout), Classes(internal=True)

    def _options(self, entry: Fields) -> _RunOptions:
        return self.options if entry is self.manifest else self.options.under(entry)

    def program(self, entry: Fields, key: str = "command", default: str | None = None) -> Program:
        command = default if default and key not in entry else _command(entry, key)
        folder, options = self.source.path, self._options(entry)
        line = command if isinstance(command, str) else " ".join(command)
        in_project = options.cwd == "project" or f"{HOOKS_FOLDER}/{self.source.name}/" in line
        cwd = self.project.root if in_project else folder
        scripts = find_scripts(
            command, cwd, resolved_variables(options.env, hook_variables(folder, self.project))
        )
        mode = cast(RunMode, options.mode) or None
        return Program(command, cwd, folder, options.env, options.timeout, mode, scripts=scripts)


def _warn_of_dead_names(matches: Fields) -> None:
    """A guard for `Bash` would never run, and nothing else would say so."""
    names = matches.texts("tool_name")
    if not names and "tool_name" in matches:
        matches.warn("tool_name", "the list is empty, so the handler never runs. Name a tool, or remove it.")
    for name in names:
        if re.search("[|*,]", name):
            matches.warn("tool_name", f'"{name}" is no tool, and no pattern is read here. List whole names.')
        elif native_name(name) not in names:
            matches.warn("tool_name", f'"{name}" matches no built-in tool. Write "{native_name(name)}".')


def _own_python(folder: Path) -> dict[str, str]:
    """Where a hook has a virtual environment, `python3` must be the one that has its dependencies."""
    return {"PATH": f"{folder}/.venv/bin:${{PATH}}"} if os.path.isdir(f"{folder}/.venv/bin") else {}


def _command(entry: Fields, key: str) -> str | tuple[str, ...]:
    value = entry.values.get(key)
    if isinstance(value, str) and value.strip():
        return value
    if isinstance(value, list) and value and all(isinstance(word, str | int) for word in value):
        return tuple(map(str, value))
    raise entry.wrong(key, 'a shell line such as "node index.js", or a list of words')


def _command_name(entry: Fields, key: str, spelled: str) -> str:
    name = spelled.strip().removeprefix("/")
    if not re.fullmatch(r"[^\s/]+", name):
        raise entry.error(key, f'"{spelled}" cannot be typed as a command. Use one word with no slash in it.')
    return name
