"""What this machine remembers of a project's exports.

The choice of hooks is kept here and not in the entries, because Codex skips a changed entry until the user
trusts it again.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from superagent.console import Console
from superagent.documents import DocumentError
from superagent.errors import ConfigError
from superagent.hooks.catalog import Catalog
from superagent.hooks.formats import agents_yaml
from superagent.hooks.hub import HookHub
from superagent.hooks.lock_file import Requirements
from superagent.hooks.naming import Reserved
from superagent.hooks.records import Handler
from superagent.project import Project
from superagent.settings import Settings
from superagent.storage import read_state

VERSION = 1
# Claude Code runs its own files, and their deny rules would not hold in another agent.
PORTABLE_FILES = ("hooks.json", ".cecli.conf.yml", agents_yaml.HOOK)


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


def exported_names(catalog: Catalog, export: Export) -> list[str]:
    """No hook runs without those that the project requires, so they come along."""
    chosen = set(filter(export.includes, catalog.stored))
    return sorted(chosen and chosen | (required_names(catalog.project) & catalog.stored))


class ExportedCatalog(Catalog):
    """Leaves out all that was not exported: the calling agent runs the hooks of its own config itself."""

    def __init__(self, project: Project, agent: str, *, disabled: bool = False) -> None:
        super().__init__(project, Settings(project.settings_folder), disabled=disabled)
        self._agent = agent
        self.export = Export()
        self._required: frozenset[str] = frozenset()

    def rescan(self) -> None:
        super().rescan()
        self.export = read_exports(self.project).get(self._agent, Export())
        self._required = required_names(self.project)

    def active_names(self) -> set[str]:
        return {
            name for name in super().active_names() if self.export.includes(name) or name in self._required
        }


class ExportedHub(HookHub):
    catalog: ExportedCatalog

    def __init__(self, catalog: ExportedCatalog, console: Console) -> None:
        super().__init__(catalog, console, Reserved())

    def is_switched_off(self, handler: Handler) -> bool:
        return handler.hook == agents_yaml.HOOK and not self.catalog.export.includes(yaml_entry(handler.name))
