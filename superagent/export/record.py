"""What this machine remembers of a project's exports.

The choice of hooks is kept here and not in the entries, because Codex skips a changed entry until the user
trusts it again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.project import Project, is_global_hook, main_checkout
from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.hooks.definitions import Handler, Hook
from superagent.hooks.formats import agents_yaml, cecli, mcp_files
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import Requirements
from superagent.system.storage import read_state, write_json

VERSION = 1
# Claude Code runs its own files, and their deny rules would not hold in another agent.
PORTABLE_FILES = ("hooks.json", cecli.CONFIG, agents_yaml.HOOK)


class Export(NamedTuple):
    """What was exported to one agent. The field names are those of exports.json."""

    only: Sequence[str] | None = None  # None is every active internal hook.
    without: Sequence[str] = ()
    events: Mapping[str, bool] = MappingProxyType({})  # Those with an entry, and whether it fails closed.
    links: Sequence[str] = ()
    originals: Mapping[str, str] = MappingProxyType({})  # The bytes of each file before, in Base64.
    others: Sequence[str] = ()  # Files of other formats, and entries of agents.yaml. They go only by name.

    def includes(self, name: str) -> bool:
        """Tell whether this hook, or this entry of agents.yaml, is exported."""
        if not is_internal(name):
            return any(name in (other, hook_of(other)) for other in self.others)
        if name in self.without:
            return False
        return self.only is None or name in self.only


def is_internal(name: str) -> bool:
    """Tell an internal hook's name from that of a file in another format."""
    if is_global_hook(name):
        return True
    return "/" not in name and name not in (*PORTABLE_FILES, mcp_files.PROJECT_FILE)


def yaml_entry(name: str) -> str:
    """Return the name under which an entry of agents.yaml is recorded."""
    return f"{agents_yaml.HOOK}#{name}"


def hook_of(name: str) -> str:
    """Return the hook that a recorded name belongs to."""
    return name.partition("#")[0]


def record_path(project: Project) -> Path:
    return project.state_folder / "exports.json"


def read_exports(project: Project) -> dict[str, Export]:
    """Return what is exported, by the agent's name."""
    path = record_path(project)
    state = read_state(path, VERSION)
    try:
        return {agent: _read_export(stored) for agent, stored in state.get("agents", {}).items()}
    except (TypeError, KeyError, AttributeError):
        raise DocumentError(path, "it is damaged. Delete it, and export again.") from None


def exports_in_force(project: Project) -> dict[str, Export]:
    """Return what each agent runs here, by the project's export and the global one together."""
    exports = read_exports(project)
    for agent, global_export in read_exports(project.global_project).items():
        export = exports.get(agent, Export())
        events = dict(export.events)
        for event, fails_closed in global_export.events.items():
            events[event] = fails_closed or events.get(event, False)
        exports[agent] = export._replace(only=None, without=(), events=events)
    return exports


def session_exports(project: Project) -> dict[str, Export]:
    """Like `exports_in_force`, but a worktree also has the exports of the checkouts that lend it hooks."""
    exports = exports_in_force(project)
    for root in (main_checkout(project.root), project.session_root):
        if root is None:
            continue
        for agent, lent in read_exports(replace(project, root=root)).items():
            exports[agent] = _union(exports.get(agent, lent), lent)
    return exports


def _union(first: Export, second: Export) -> Export:
    only = None
    if first.only is not None and second.only is not None:
        only = sorted({*first.only, *second.only})
    left_out = {*first.without, *second.without}
    return first._replace(
        only=only,
        without=[name for name in left_out if not first.includes(name) and not second.includes(name)],
        others=sorted({*first.others, *second.others}),
        events={**second.events, **first.events},
    )


def _read_export(stored: JsonObject) -> Export:
    # Unpacking raises TypeError for a value of the wrong kind.
    only = None
    if stored["only"] is not None:
        only = [*stored["only"]]
    return Export(
        only=only,
        without=[*stored["without"]],
        events={**stored["events"]},
        links=[*stored["links"]],
        originals={**stored["originals"]},
        others=[*stored.get("others", ())],
    )


def write_exports(project: Project, exports: Mapping[str, Export]) -> None:
    """Store the exports, and forget the agents that have no entry left."""
    agents = {agent: export._asdict() for agent, export in exports.items() if export.events}
    write_json(record_path(project), {"version": VERSION, "agents": agents}, new_mode=0o600)


def required_names(project: Project) -> frozenset[str]:
    """Return the hooks that hooks.lock requires."""
    try:
        return Requirements(project).names()
    except ConfigError:  # The loader reports a broken lock file.
        return frozenset()


def exported_names(hub: HookHub, export: Export) -> list[str]:
    """Return the active hooks that this export covers."""
    chosen = {name for name in hub.activated if export.includes(name)}
    if not chosen:
        return []
    # No hook runs without those that the project requires, so they come along.
    required = required_names(hub.project) & hub.activated
    return sorted(chosen | required)


def exported_parts(hook: Hook, export: Export) -> list[Hook]:
    """Return the hook itself or, for agents.yaml, a hook for each exported entry."""
    if hook.name != agents_yaml.HOOK:
        return [hook]
    entries: dict[str, list[Handler]] = {}
    for handler in hook.handlers:
        if export.includes(yaml_entry(handler.name)):
            entries.setdefault(handler.name, []).append(handler)
    return [replace(hook, name=name, handlers=tuple(handlers)) for name, handlers in entries.items()]
