"""What this machine remembers of a project's exports.

The choice of hooks is kept here and not in the entries, because Codex skips a changed entry until the user
trusts it again.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from superagent.documents import DocumentError
from superagent.hooks.catalog import Catalog
from superagent.hooks.formats.native import HOOK_NAME
from superagent.project import Project
from superagent.settings import Settings
from superagent.storage import read_state

VERSION = 1


class Export(NamedTuple):
    only: Sequence[str] | None = None  # None is every active internal hook.
    without: Sequence[str] = ()
    events: Mapping[str, bool] = MappingProxyType({})  # Those with an entry, and whether it fails closed.
    links: Sequence[str] = ()
    originals: Mapping[str, str] = MappingProxyType({})  # The bytes of each file before, in Base64.

    def includes(self, name: str) -> bool:
        return name not in self.without and (self.only is None or name in self.only)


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
            )
            for agent, kept in state.get("agents", {}).items()
        }
    except (TypeError, KeyError, AttributeError):
        raise DocumentError(record_path(project), "it is damaged. Delete it, and export again.") from None


def is_internal(catalog: Catalog, name: str) -> bool:
    if source := catalog.sources.get(name):
        return source.path.parent == catalog.project.hooks_folder
    return bool(HOOK_NAME.fullmatch(name))


def exported_names(catalog: Catalog, export: Export) -> list[str]:
    return sorted(name for name in catalog.stored if is_internal(catalog, name) and export.includes(name))


class ExportedCatalog(Catalog):
    """Leaves out the other formats: the calling agent runs the hooks of its own config itself."""

    def __init__(self, project: Project, agent: str, *, disabled: bool = False) -> None:
        super().__init__(project, Settings(project.settings_folder), disabled=disabled)
        self._agent = agent
        self.export = Export()

    def rescan(self) -> None:
        super().rescan()
        self.export = read_exports(self.project).get(self._agent, Export())

    def active_names(self) -> set[str]:
        names = super().active_names()
        return {name for name in names if is_internal(self, name) and self.export.includes(name)}
