"""Reads cecli's mapping of events to entries into handlers."""

import re
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.frozen import frozen
from superagent.core.host import SystemOne
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project
from superagent.core.text import folded
from superagent.documents import read_text
from superagent.hooks.config.keys import Owner
from superagent.hooks.definitions import (
    DEFAULT_PRIORITY,
    DEFAULT_TIMEOUT,
    Action,
    Dialect,
    Handler,
    Hook,
    Program,
)
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.fields import Fields
from superagent.hooks.formats.cecli.dialects import (
    EVENTS,
    PLACEHOLDERS,
    ClassDialect,
    CommandDialect,
    hook_type,
)
from superagent.hooks.formats.cecli.placeholders import UnsafePlace, bind
from superagent.hooks.formats.misplaced import has_pair, is_table_or_tables, misplaced_keys
from superagent.hooks.formats.validation import LOOSE_SIMILARITY, nearest, refuse_unknown, skip_on_error
from superagent.hooks.programs import hook_variables
from superagent.hooks.python.classes import HookFile, no_execute, not_found
from superagent.hooks.python.reading import imported_files, lacks_execute
from superagent.hooks.runners.python import PythonClass
from superagent.hooks.scripts import find_scripts

ENTRY_KEYS = ("name", "command", "file", "priority", "enabled", "description", "timeout", "subagents")

# `{name}`, but not the shell's `${name}` or an escaped `\{name}`.
_PLACEHOLDER = lazy_regex(r"(?<![$\\])\{( *[\w-]+ *)\}")


def read_hook(name: str, config: Fields, project: Project, events: Fields | None = None) -> Hook:
    """Read a cecli config. `events` is the mapping of events, when that is not under `hooks`."""
    if events is None:
        for key, problem in misplaced_keys(config, _is_event):
            raise config.error(key, problem)
        events = config.child("hooks")
    reader = EntryReader(name, project)
    handlers = reader.read_handlers(events)
    disabled_reader = EntryReader(name, project)
    disabled = disabled_reader.read_disabled_handlers(events)
    disabled_code = list(disabled_reader.python_files)
    for handler in disabled:
        if isinstance(handler.action, Program):
            disabled_code += handler.action.own_scripts
    system_one = _read_system_one(config)
    configs: tuple[Path, ...] = ()
    if isinstance(config.source, Path):
        configs = (config.source,)
    return Hook(
        name,
        handlers=handlers,
        disabled_handlers=disabled,
        disabled_code=tuple(disabled_code),
        system_one=system_one,
        warnings=tuple(config.warnings),
        configs=configs,
        code=tuple(reader.python_files),
    )


def _is_event(key: str, value: object) -> bool:
    return is_table_or_tables(value) and bool(nearest(key, EVENTS))


def _is_guard(key: str, value: object) -> bool:
    return folded(key) == folded("pre_tool")


def _read_system_one(config: Fields) -> SystemOne | None:
    if "system-one" not in config:
        return None
    value = config.values["system-one"]
    if isinstance(value, str):
        return SystemOne(project_base=value)
    section = config.child("system-one")
    section.warn_of_unknown(("api_base", "model_name"))
    return SystemOne(project_base=section.text("api_base", ""), project_model=section.text("model_name", ""))


def _report_unknown_event(events: Fields, key: str) -> None:
    """Warn of the event, or raise if skipping it might lose a guard."""
    suggestion = did_you_mean(key, EVENTS)
    advice = suggestion or f" Use one of {', '.join(EVENTS)}."
    suggests_guard = bool(suggestion) and suggestion == did_you_mean(key, ["pre_tool"])
    if suggests_guard or has_pair(key, events.values.get(key), _is_guard):
        raise events.error(key, f"unknown event, so a guard would be missing.{advice}")
    events.warn(key, f"unknown event, skipped.{advice}")


def _warn_of_unfilled_placeholders(entry: Fields, command: str, event: Event) -> None:
    known: set[str] = set()
    for names in PLACEHOLDERS.values():
        known.update(names)
    for name in dict.fromkeys(_PLACEHOLDER.findall(command)):
        if name in PLACEHOLDERS[event]:
            continue
        if name in known:
            entry.warn("command", f"{{{name}}} has no value on this event, and stays as written.")
            continue
        intended = nearest(name, known, LOOSE_SIMILARITY)
        if intended:
            entry.warn("command", f"{{{name}}} is no placeholder. Did you mean {{{intended}}}?")


@frozen
class EntryReader:
    """Reads one hook's entries, and collects the Python files that they name or import."""

    hook_name: str
    project: Project
    python_files: dict[Path, HookFile] = field(default_factory=dict)

    def read_handlers(self, events: Fields) -> tuple[Handler, ...]:
        handlers = []
        for key in map(str, events.values):
            event = EVENTS.get(key.lower().replace("-", "_"))
            if event is None:
                _report_unknown_event(events, key)
                continue
            for entry in events.entries(key):
                with skip_on_error(entry, required=event is Event.PRE_TOOL):
                    if entry.flag("enabled", default=True):
                        handlers.append(self._read_handler(entry, event))
        return tuple(filter(None, handlers))

    def read_disabled_handlers(self, events: Fields) -> tuple[Handler, ...]:
        """People switch an entry off because it is broken, so a mistake in one is not reported."""
        handlers = []
        quiet = replace(events, warnings=[])
        for key in map(str, events.values):
            event = EVENTS.get(key.lower().replace("-", "_"))
            if event is None:
                continue
            for entry in quiet.entries(key):
                with suppress(ConfigError):
                    if not entry.flag("enabled", default=True):
                        handlers.append(self._read_handler(entry, event))
        return tuple(filter(None, handlers))

    def _read_handler(self, entry: Fields, event: Event) -> Handler | None:
        refuse_unknown(entry, ENTRY_KEYS)
        if entry.flag("subagents"):
            raise entry.error("subagents", "these hooks never follow into a sub-agent. Remove it.")
        name = entry.text("name", "") or self.hook_name
        timeout = entry.seconds("timeout", DEFAULT_TIMEOUT)
        action, dialect = self._read_action(entry, event, timeout)
        if action is None:
            return None
        return Handler(
            hook=self.hook_name,
            name=name,
            event=event,
            action=action,
            dialect=dialect,
            priority=int(entry.number("priority", DEFAULT_PRIORITY)),
            fails_closed=event is Event.PRE_TOOL,
        )

    def _read_action(self, entry: Fields, event: Event, timeout: float) -> tuple[Action | None, Dialect]:
        if "command" in entry and "file" not in entry:
            return self._read_command(entry, event, timeout)
        if "file" in entry and "command" not in entry:
            return self.read_python_class(entry, event, self.project.root, timeout), ClassDialect(
                internal=False
            )
        raise entry.error("", 'give either "command" or "file".')

    def _read_command(self, entry: Fields, event: Event, timeout: float) -> tuple[Program, CommandDialect]:
        written = entry.text("command")
        _warn_of_unfilled_placeholders(entry, written, event)
        try:
            line, used_placeholders = bind(written, PLACEHOLDERS[event])
        except UnsafePlace as error:
            raise entry.error("command", str(error)) from None
        root = self.project.root
        program = Program(
            line,
            cwd=root,
            hook_folder=root,
            env={},
            timeout=timeout,
            shell=self.project.env.bash(),  # The `echo` of some other shells alters backslashes.
            scripts=find_scripts(written, root, hook_variables(root, self.project), self.project.env),
            written=written,
            owner=Owner(self.hook_name),
        )
        return program, CommandDialect(used_placeholders)

    def read_python_class(
        self, entry: Fields, event: Event, folder: Path, timeout: float
    ) -> PythonClass | None:
        """Return the entry's class, or None if its file lacks it. A gate is kept, so that it blocks."""
        path = folder / self.project.env.expanduser(entry.text("file"))
        name = entry.text("name", "")
        if not path.is_file():
            entry.warn("file", f"{path} does not exist. Fix the path.")
        elif name and not re.search(rf"\b{re.escape(name)}\b", read_text(path)):
            entry.warn("name", f"{not_found(name)} {path}. Use the name of its class.")
            if event not in GATED:
                return None
        elif lacks_execute(path, name):
            entry.warn("file", no_execute(name or path.stem))

        for file in (path, *imported_files(path)):
            if file not in self.python_files:
                self.python_files[file] = HookFile(file)
        caller = f"{self.hook_name}:{name or self.hook_name}"
        return PythonClass(
            self.python_files[path],
            name,
            hook_type(event),
            caller,
            self.project,
            timeout,
            Owner(self.hook_name),
        )
