"""Reads cecli's mapping of events to entries into handlers."""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from superagent.core.errors import did_you_mean
from superagent.core.host import SystemOne
from superagent.core.project import Project
from superagent.core.text import folded
from superagent.documents import read_text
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
from superagent.hooks.formats.cecli.dialects import EVENTS, PLACEHOLDERS, Classes, CommandDialect
from superagent.hooks.formats.cecli.placeholders import UnsafePlace, bind
from superagent.hooks.formats.misplaced import holds, is_table_or_tables, outside_hooks
from superagent.hooks.formats.validation import LOOSE_LIKENESS, nearest, refuse_unknown, skipping
from superagent.hooks.programs import hook_variables
from superagent.hooks.python.classes import HookFile, no_execute, not_found
from superagent.hooks.python.reading import imported_files, lacks_execute
from superagent.hooks.runners.python import PythonClass
from superagent.hooks.scripts import find_scripts

ENTRY_KEYS = ("name", "command", "file", "priority", "enabled", "description", "timeout", "subagents")


def read_hook(name: str, config: Fields, project: Project, mapping: Fields | None = None) -> Hook:
    reader = EntryReader(name, project)
    if mapping is None:
        for key, problem in outside_hooks(config, _is_event):
            raise config.error(key, problem)
        mapping = config.child("hooks")
    handlers = reader.handlers(mapping)
    return Hook(
        name,
        handlers=handlers,
        system_one=_system_one(config),
        warnings=tuple(config.warnings),
        configs=(config.source,) if isinstance(config.source, Path) else (),
        code=tuple(reader.files),
    )


def _is_event(key: str, value: object) -> bool:
    return is_table_or_tables(value) and bool(nearest(key, EVENTS))


def _is_guard(key: str, value: object) -> bool:
    return folded(key) == folded("pre_tool")


def _system_one(config: Fields) -> SystemOne | None:
    if "system-one" not in config:
        return None
    if isinstance(base := config.values["system-one"], str):
        return SystemOne(project_base=base)
    section = config.child("system-one")
    section.warn_of_unknown(("api_base", "model_name"))
    return SystemOne(project_base=section.text("api_base", ""), project_model=section.text("model_name", ""))


@dataclass(frozen=True)
class EntryReader:
    hook: str
    project: Project
    files: dict[Path, HookFile] = field(default_factory=dict)  # Those that entries name, and their imports.

    def handlers(self, mapping: Fields) -> tuple[Handler, ...]:
        handlers = []
        for key in map(str, mapping.values):
            event = EVENTS.get(key.lower().replace("-", "_"))
            if event is None:
                advice = did_you_mean(key, EVENTS) or f" Use one of {', '.join(EVENTS)}."
                if "pre_tool?" in advice or holds(key, mapping.values.get(key), _is_guard):
                    raise mapping.error(key, f"unknown event, so a guard would be missing.{advice}")
                mapping.warn(key, f"unknown event, skipped.{advice}")
                continue
            for entry in mapping.entries(key):
                with skipping(entry, vital=event is Event.PRE_TOOL):
                    if entry.flag("enabled", default=True) and (handler := self._handler(entry, event)):
                        handlers.append(handler)
        return tuple(handlers)

    def _handler(self, entry: Fields, event: Event) -> Handler | None:
        refuse_unknown(entry, ENTRY_KEYS)
        if entry.flag("subagents"):
            raise entry.error("subagents", "these hooks never follow into a sub-agent. Remove it.")
        name, timeout = entry.text("name", "") or self.hook, entry.seconds("timeout", DEFAULT_TIMEOUT)
        action: Action | None
        dialect: Dialect = Classes(internal=False)
        if ("command" in entry) == ("file" in entry):
            raise entry.error("", 'give either "command" or "file".')
        if "command" in entry:
            action, dialect = self._command(entry, event, timeout)
        elif (action := self.python_class(entry, event, self.project.root, timeout)) is None:
            return None
        priority = int(entry.number("priority", DEFAULT_PRIORITY))
        is_guard = event is Event.PRE_TOOL
        return Handler(self.hook, name, event, action, dialect, priority=priority, fails_closed=is_guard)

    def _command(self, entry: Fields, event: Event, timeout: float) -> tuple[Program, CommandDialect]:
        written, root = entry.text("command"), self.project.root
        known = {name for names in PLACEHOLDERS.values() for name in names}
        for name in dict.fromkeys(re.findall(r"(?<![$\\])\{( *[\w-]+ *)\}", written)):
            if name in PLACEHOLDERS[event]:
                continue
            if name in known:
                entry.warn("command", f"{{{name}}} has no value on this event, and stays as written.")
            elif meant := nearest(name, known, LOOSE_LIKENESS):
                entry.warn("command", f"{{{name}}} is no placeholder. Did you mean {{{meant}}}?")
        try:
            line, used = bind(written, PLACEHOLDERS[event])
        except UnsafePlace as error:
            raise entry.error("command", str(error)) from None
        scripts = find_scripts(written, root, hook_variables(root, self.project))
        # The `echo` of some other shells alters backslashes.
        shell = shutil.which("bash") or "/bin/sh"
        program = Program(line, root, root, {}, timeout, shell=shell, scripts=scripts, written=written)
        return program, CommandDialect(used)

    def python_class(self, entry: Fields, event: Event, folder: Path, timeout: float) -> PythonClass | None:
        """A gate whose class is not in its file stays, so that it blocks."""
        path, name = folder / os.path.expanduser(entry.text("file")), entry.text("name", "")
        if not path.is_file():
            entry.warn("file", f"{path} does not exist. Fix the path.")
        elif name and not re.search(rf"\b{re.escape(name)}\b", read_text(path)):
            entry.warn("name", f"{not_found(name)} {path}. Use the name of its class.")
            if event not in GATED:
                return None
        elif lacks_execute(path, name):
            entry.warn("file", no_execute(name or path.stem))
        self.files.update(
            {each: HookFile(each) for each in (path, *imported_files(path)) if each not in self.files}
        )
        caller = f"{self.hook}:{name or self.hook}"
        return PythonClass(self.files[path], name, Classes.kind_of(event), caller, self.project.root, timeout)
