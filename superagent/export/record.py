"""What this machine remembers of a project's exports.

The choice of hooks is kept here and not in the entries, because Codex skips a changed entry until the user
trusts it again.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import DocumentError
from superagent.hooks.definitions import Hook
from superagent.hooks.formats import agents_yaml, cecli
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import Requirements
from superagent.system.storage import read_state

VERSION = 1
# Claude Code runs its own files, and their deny rules would not hold in another agent.
PORTABLE_FILES = ("hooks.json", cecli.CONFIG, agents_yaml.HOOK)


class Export(NamedTuple):
    only: Sequence[str] | None = None  # None is every active internal hook.
    without: Sequence[str] = ()
    events: Mapping[str, bool] = MappingProxyType({})  # Those with an entry, and whether it fails closed.
    links: Sequence[str] = ()
    originals: Mapping[str, str] = MappingProxyType({})  # The bytes of each file before, in Base64.
    others: Sequence[str] = ()  # Files of other formats, and entries of agents.yaml. They go only by name.

    def includes(self, name: str) -> bool:
        if is_internal(name):
            return name not in self.without and (self.only is None or name in self.only)
        return any(name in (each, hook_of(each)) for each in self.others)


def is_internal(name: str) -> bool:
    return "/" not in name and name not in PORTABLE_FILES


def yaml_entry(name: str) -> str:
    return f"{agents_yaml.HOOK}#{name}"


def hook_of(name: str) -> str:
    return name.partition("#")[0]


def record_path(project: Project) -> Path:
    return project.state_folder / "exports.json"


def read_exports(project: Project) -> dict[str, Export]:
    state = read_state(record_path(project), VERSION)
    try:
        return {
            agent: Export(
                None if kept["only"] is None else [*kept["only"]],
                [*kept["without"]],
                {**kept["events"]},
                [*kept["links"]],
                {**kept["originals"]},
                [*kept.get("others", ())],
            )
            for agent, kept in state.get("agents", {}).items()
        }
    except (TypeError, KeyError, AttributeError):
        raise DocumentError(record_path(project), "it is damaged. Delete it, and export again.") from None


def required_names(project: Project) -> frozenset[str]:
    with suppress(ConfigError):  # The loader reports a broken lock file.
        return Requirements(project).names()
    return frozenset()


def exported_names(hub: HookHub, export: Export) -> list[str]:
    """No hook runs without those that the project requires, so they come along."""
    chosen = set(filter(export.includes, hub.activated))
    return sorted(chosen and chosen | (required_names(hub.project) & hub.activated))


def exported_parts(hook: Hook, export: Export) -> list[Hook]:
    """Each entry of agents.yaml is a hook to its user."""
    if hook.name != agents_yaml.HOOK:
        return [hook]
    return [
        replace(hook, name=name, handlers=tuple(each for each in hook.handlers if each.name == name))
        for name in dict.fromkeys(handler.name for handler in hook.handlers)
        if export.includes(yaml_entry(name))
    ]
