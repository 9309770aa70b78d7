"""Internal hooks: `internal-hooks/<name>/hook.json`."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast, get_args

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.frozen import frozen
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.core.text import split_names
from superagent.documents import DocumentError, read_json_object
from superagent.documents.schemas import repair_schema
from superagent.hooks import replies
from superagent.hooks.config.declaring import owner_of, read_config
from superagent.hooks.config.keys import Owner
from superagent.hooks.definitions import (
    DEFAULT_PRIORITY,
    DEFAULT_TIMEOUT,
    Action,
    Dialect,
    Format,
    Handler,
    Hook,
    HookCommand,
    HookTool,
    LeftoverFolder,
    Program,
    RunMode,
    Source,
)
from superagent.hooks.event_table import REWRITABLE, TOOL_EVENTS, Event
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.commands import with_skill_hooks
from superagent.hooks.formats.claude.tool_names import native_name
from superagent.hooks.formats.places import hook_folders, is_empty_folder
from superagent.hooks.gitlinks import gitlink_problem, stray_gitlinks
from superagent.hooks.matching import read_matches
from superagent.hooks.own_scripts import point_at_hook_folder, point_outside_project, scripts_in_hook_folder
from superagent.hooks.programs import hook_variables, resolved_variables
from superagent.hooks.scripts import code_files, find_scripts
from superagent.hooks.skills import link_problem, read_skills
from superagent.hooks.utf8 import as_utf8
from superagent.system.git import GitError

if TYPE_CHECKING:
    from superagent.hooks.python.classes import HookFile

NAME = "internal"
MANIFEST = "hook.json"
HOOK_NAME = lazy_regex(r"[A-Za-z0-9][A-Za-z0-9_-]*")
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
    "rules",
    "dev",
    "config",
    "mcp_servers",
    "sandbox",
)

_PROGRAM_FOLDERS = (".venv/bin", "node_modules/.bin")
_BOTH_HAVE_SCRIPT = (
    "the project's {name} runs, not the hook's own. "
    'Say which you mean: "$SUPERAGENT_HOOK_DIR/{name}" or "$SUPERAGENT_CWD/{name}".'
)
_THIS_FORMAT: Format = sys.modules[__name__]
_EVENT_ALIASES = {
    "pretooluse": Event.PRE_TOOL,
    "posttooluse": Event.POST_TOOL,
    "userpromptsubmit": Event.USER_PROMPT,
}
_EVENT_SPELLINGS = {event.replace("_", ""): event for event in Event} | _EVENT_ALIASES


def discover(project: Project) -> Iterator[Source]:
    for name, folder in hook_folders(project):
        if HOOK_NAME.fullmatch(folder.name) or (folder / MANIFEST).exists():
            yield Source(name, folder, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    _check_folder(source, project)
    path = source.path / MANIFEST
    manifest = Fields(read_json_object(path), path)
    manifest.warn_of_unknown(MANIFEST_KEYS)
    defaults = _RunSettings(env=_dependency_variables(source.path)).overridden_by(manifest)
    owner = owner_of(source, project, read_config(manifest))
    hook = _ManifestReader(source, project, manifest, defaults, owner).read_hook()
    if any(isinstance(action, Program) and action.mode == "worker" for action in hook.actions):
        # A worker holds the modules that it imported, also those that git does not track.
        hook = replace(hook, watched=(*hook.watched, *code_files(source.path)))
    if "sandbox" in manifest:
        return _with_sandbox(hook, manifest, source, project)
    return with_skill_hooks(hook, source, project)


def _with_sandbox(hook: Hook, manifest: Fields, source: Source, project: Project) -> Hook:
    from superagent.hooks.confinement.confining import complete_rights, confine, unconfinable_parts
    from superagent.hooks.confinement.declaring import read_rights

    rights = read_rights(manifest)
    warnings = tuple(dict.fromkeys((*hook.warnings, *manifest.warnings)))
    hook = with_skill_hooks(replace(hook, sandbox=rights, warnings=warnings), source, project)
    if rights is None:
        return hook
    for part in unconfinable_parts(hook):
        raise manifest.error(
            "sandbox", f"{part} would run outside it. Make that a command, or remove the sandbox."
        )
    rights = complete_rights(hook, rights)
    return replace(confine(hook, rights), sandbox=rights)


def _check_folder(source: Source, project: Project) -> None:
    folder = source.path
    if not HOOK_NAME.fullmatch(folder.name):
        raise DocumentError(folder, "a hook's name has only letters, digits, - and _. Rename the folder.")
    if os.path.lexists(folder / MANIFEST):
        return
    problem = link_problem(folder)
    if problem:
        raise ConfigError(problem)
    if not any(folder.glob("*")):
        raise LeftoverFolder(folder, _why_empty(source.name, project))
    raise LeftoverFolder(folder, f"it has no {MANIFEST}. Add one, or remove the folder.")


def _why_empty(name: str, project: Project) -> str:
    try:
        is_stray = name in stray_gitlinks(project)
    except GitError as error:
        return f"the folder is empty, and git cannot say why ({error})."
    if is_stray:
        return f"the folder is empty. {gitlink_problem(name)}"
    return "the folder is empty. If it is a nested repository, clone it (git submodule update --init)."


def read_event(entry: Fields, key: str = "event") -> Event:
    """Return the event that the entry names, whatever its case and separators."""
    spelling = entry.text(key)
    event = _EVENT_SPELLINGS.get(re.sub(r"[-_\s]", "", spelling.lower()))
    if event is None:
        advice = did_you_mean(spelling, Event) or f" Use one of {', '.join(Event)}."
        raise entry.error(key, f'unknown event "{spelling}".{advice}')
    return event


class _RunSettings(NamedTuple):
    """What the manifest sets for all its entries, and each entry may override."""

    env: dict[str, str]
    timeout: float = DEFAULT_TIMEOUT
    cwd: str = "hook"
    mode: str = ""

    def overridden_by(self, entry: Fields) -> "_RunSettings":
        own_variables = {name: as_utf8(value) for name, value in entry.variables("env").items()}
        return _RunSettings(
            env=self.env | own_variables,
            timeout=entry.seconds("timeout", self.timeout),
            cwd=entry.choice("cwd", ("hook", "project"), self.cwd),
            mode=entry.choice("mode", MODES, self.mode),
        )


@frozen
class _ManifestReader:
    source: Source
    project: Project
    manifest: Fields
    defaults: _RunSettings
    owner: Owner
    python_files: dict[Path, "HookFile"] = field(default_factory=dict)
    # For each program, the files that would run in place of the hook's own scripts if the project had them.
    rivals: dict[Program, list[Path]] = field(default_factory=dict)

    def read_hook(self) -> Hook:
        folder = self.source.path
        tool_entries = self._entries("tools", known_keys=TOOL_KEYS)
        if "command" in self.manifest or "parameters" in self.manifest:
            tool_entries.insert(0, self.manifest)  # The manifest itself describes a tool.

        handlers = self._rule_handlers()
        for entry in self._entries("event_hooks", "hooks", known_keys=HANDLER_KEYS):
            handler = self._read_handler(entry)
            if handler is not None:
                handlers.append(handler)

        skill_set = read_skills(folder / "skills", folder / ".agents/skills")
        description = self.manifest.text("description", "")
        tools = [self._read_tool(entry) for entry in tool_entries]
        command_entries = self._entries("slash_commands", "slashCommands", known_keys=COMMAND_KEYS)
        commands = [self._read_slash_command(entry) for entry in command_entries]
        dev = None
        if "dev" in self.manifest:
            dev = self._read_program(self.manifest, "dev")

        hook = Hook(
            self.source.name,
            description=description,
            folder=folder,
            tools=tuple(tools),
            commands=tuple(commands),
            handlers=tuple(handlers),
            skills=skill_set.skills,
            dev=dev,
            owner=self.owner,
            warnings=(*self.manifest.warnings, *skill_set.warnings),
            configs=(folder / MANIFEST,),
            code=(*self.python_files, *self._rival_scripts(handlers)),
            watched=(*skill_set.watched, folder / ".venv", folder / "node_modules/.bin"),
        )
        if "mcp_servers" in self.manifest:
            return self._with_mcp_servers(hook)
        return hook

    def _with_mcp_servers(self, hook: Hook) -> Hook:
        from superagent.hooks.formats.mcp_entries import ServerReader

        def make_program(words: tuple[str, ...], timeout: float) -> Program:
            return replace(self._program(words, self.manifest), timeout=timeout)

        reader = ServerReader(make_program)
        try:
            reader.read_table(self.manifest.child("mcp_servers"))
        except ConfigError as error:
            reader.warnings.append(f"{error} It is ignored.")
        return reader.add_to(hook)

    def _rule_handlers(self) -> list[Handler]:
        if "rules" not in self.manifest:
            return []
        from superagent.hooks.rules.reading import read_rule_gate

        gate = read_rule_gate(self.manifest)
        if gate is None:
            return []
        return [gate.as_handler(self.source.name)]

    def _rival_scripts(self, handlers: list[Handler]) -> Iterator[Path]:
        """A file that could take over a guard is watched and protected before it exists."""
        for handler in handlers:
            if isinstance(handler.action, Program) and (handler.is_gate or handler.is_redactor):
                yield from self.rivals.get(handler.action, [])

    def _entries(self, *list_keys: str, known_keys: tuple[str, ...]) -> list[Fields]:
        entries: list[Fields] = []
        for key in list_keys:
            entries.extend(self.manifest.entries(key))
        for entry in entries:
            entry.warn_of_unknown(known_keys)
        return entries

    def _read_tool(self, entry: Fields) -> HookTool:
        schema = entry.values.get("parameters") or {"type": "object", "properties": {}}
        try:
            parameters, repairs = repair_schema(schema)
        except ConfigError as error:
            raise entry.error("parameters", str(error)) from None
        for repair in repairs:
            entry.warn("parameters", repair)
        if "description" not in entry:
            entry.warn("description", "missing. Add it, so that the model knows when to use the tool.")

        name = entry.text("name").strip()
        description = entry.text("description", "")
        if "parameters" in entry and "command" not in entry:
            program = self._program(DEFAULT_TOOL_COMMAND, entry)
        else:
            program = self._read_program(entry)
        return HookTool(
            name=name,
            description=description,
            parameters=parameters,
            action=program,
            read_only=entry.flag("read_only"),
            confirm=entry.flag("confirm"),
        )

    def _read_slash_command(self, entry: Fields) -> HookCommand:
        name = _command_name(entry, "name", entry.text("name"))
        alias_words = split_names(*entry.texts("aliases"))
        aliases = tuple(_command_name(entry, "aliases", word) for word in alias_words)
        return HookCommand(
            name=name,
            description=entry.text("description", ""),
            action=self._read_program(entry),
            aliases=aliases,
            prompt=entry.flag("prompt"),
        )

    def _read_handler(self, entry: Fields) -> Handler | None:
        event = read_event(entry)
        rewrites = entry.flag("rewrites")
        is_async = entry.flag("async")
        if rewrites and is_async:
            raise entry.error("async", 'its reply is ignored, so it cannot rewrite. Remove "async".')
        if rewrites and event not in REWRITABLE:
            entry.warn("rewrites", f"has no effect on {event}. Remove it.")
            rewrites = False

        action, dialect = self._read_action(entry, event)
        if action is None:
            return None
        _warn_of_unmatchable_names(entry.child("matches"))
        return Handler(
            hook=self.source.name,
            name=entry.text("name", "") or self.source.name,
            event=event,
            action=action,
            dialect=dialect,
            matches=read_matches(entry, event),
            priority=int(entry.number("priority", DEFAULT_PRIORITY)),
            fails_closed=entry.choice("on_error", ("block", "warn")) != "warn",
            is_async=is_async,
            rewrites=rewrites,
            subagents=entry.flag("subagents", default=True) and event in (*TOOL_EVENTS, Event.SUBAGENT_START),
        )

    def _read_action(self, entry: Fields, event: Event) -> tuple[Action | None, Dialect]:
        """Read a handler's command or Python class. The action is None for a class that is left out."""
        if "file" not in entry:
            return self._read_program(entry), replies
        if "command" in entry:
            raise entry.error("file", 'give either "command" or "file".')

        from superagent.hooks.formats.cecli.dialects import ClassDialect
        from superagent.hooks.formats.cecli.handlers import EntryReader

        reader = EntryReader(self.source.name, self.project, self.python_files)
        timeout = self._run_settings(entry).timeout
        action = reader.read_python_class(entry, event, self.source.path, timeout)
        if action is not None:
            action = replace(action, owner=self.owner)
        return action, ClassDialect(internal=True)

    def _run_settings(self, entry: Fields) -> _RunSettings:
        if entry is self.manifest:
            return self.defaults
        return self.defaults.overridden_by(entry)

    def _read_program(self, entry: Fields, key: str = "command") -> Program:
        return self._program(_read_command_line(entry, key), entry)

    def _program(self, command: str | tuple[str, ...], entry: Fields) -> Program:
        folder = self.source.path
        settings = self._run_settings(entry)
        line = command if isinstance(command, str) else " ".join(command)
        # A command that spells the hook's path from the project's root only works from there.
        if settings.cwd == "project" or f"{HOOKS_FOLDER}/{folder.name}/" in line:
            cwd = self.project.root
            command = self._with_real_folder(command)
        else:
            cwd = folder
        variables = resolved_variables(settings.env, hook_variables(folder, self.project))
        program = Program(
            command,
            cwd=cwd,
            hook_folder=folder,
            env=settings.env,
            timeout=settings.timeout,
            mode=cast(RunMode, settings.mode) or None,
            scripts=find_scripts(command, cwd, variables, self.project.env),
            owner=self.owner,
        )
        if settings.cwd == "project":
            return self._with_own_scripts(program, entry, variables)
        return program

    def _with_real_folder(self, command: str | tuple[str, ...]) -> str | tuple[str, ...]:
        if self.source.path.parent == self.project.hooks_folder:
            return command
        return point_outside_project(command, self.source.path)

    def _with_own_scripts(self, program: Program, entry: Fields, variables: dict[str, str]) -> Program:
        """Take the scripts that the project does not have from the hook's folder."""
        root = self.project.root
        folder = self.source.path
        command = program.command
        rivals = []
        # No project can replace a global hook's script.
        is_global = folder.parent == self.project.global_project.hooks_folder
        for name in scripts_in_hook_folder(program.scripts, root, folder):
            pointed = point_at_hook_folder(command, name, folder.name)
            if pointed == command:
                continue  # The command says which one it means, as with $SUPERAGENT_CWD.
            if os.path.lexists(root / name) and not is_global and not is_empty_folder(root / name):
                entry.warn("command", _BOTH_HAVE_SCRIPT.format(name=name))
            else:
                command = pointed
                rivals.append(root / name)
        if not rivals:
            return program
        command = self._with_real_folder(command)
        scripts = find_scripts(command, root, variables, self.project.env)
        program = replace(program, command=command, scripts=scripts, written=program.line)
        if not is_global:
            self.rivals[program] = rivals
        return program


def _warn_of_unmatchable_names(matches: Fields) -> None:
    """Warn of tool names that never match. Nothing else would say that a guard for `Bash` never runs."""
    names = matches.texts("tool_name")
    if not names and "tool_name" in matches:
        matches.warn("tool_name", "the list is empty, so the handler never runs. Name a tool, or remove it.")
    for name in names:
        if re.search("[|*,]", name):
            matches.warn("tool_name", f'"{name}" is no tool, and no pattern is read here. List whole names.')
        elif native_name(name) not in names:
            matches.warn("tool_name", f'"{name}" matches no built-in tool. Write "{native_name(name)}".')


def _dependency_variables(folder: Path) -> dict[str, str]:
    """Put the programs of the hook's dependencies on PATH, such as the `python3` that has its packages."""
    installed = [f"{folder}/{name}" for name in _PROGRAM_FOLDERS if os.path.isdir(f"{folder}/{name}")]
    if not installed:
        return {}
    return {"PATH": os.pathsep.join([*installed, "${PATH}"])}


def _read_command_line(entry: Fields, key: str) -> str | tuple[str, ...]:
    value = entry.values.get(key)
    if isinstance(value, str) and value.strip():
        return value
    if isinstance(value, list) and value and all(isinstance(word, str | int) for word in value):
        return tuple(as_utf8(str(word)) for word in value)
    raise entry.wrong(key, 'a shell line such as "node index.js", or a list of words')


def _command_name(entry: Fields, key: str, written: str) -> str:
    name = written.strip().removeprefix("/")
    if not re.fullmatch(r"[^\s/]+", name):
        raise entry.error(key, f'"{written}" cannot be typed as a command. Use one word with no slash in it.')
    return name
