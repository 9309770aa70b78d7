"""A catalog and a hub that hold only what was exported to one agent."""

from collections.abc import Sequence

from superagent.core.console import Console
from superagent.core.errors import ConfigError
from superagent.core.host import SystemOne
from superagent.core.project import Project
from superagent.export.record import Export, read_exports, required_names, yaml_entry
from superagent.hooks.definitions import Handler, Source
from superagent.hooks.formats import agents_yaml, cecli
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.fingerprint import FingerprintReader
from superagent.hooks.naming import ReservedNames
from superagent.settings import Settings


class ExportedCatalog(Catalog):
    """Leaves out all that was not exported: the calling agent runs the hooks of its own config itself.

    What the command line names stays, and with no agent everything does.
    """

    def __init__(
        self, project: Project, agent: str | None, extra: Sequence[Source], *, disabled: bool, strict: bool
    ) -> None:
        super().__init__(project, Settings(project.settings_folder), extra, disabled=disabled, strict=strict)
        self._agent = agent
        self.export = Export()
        self._required: frozenset[str] = frozenset()

    def rescan(self) -> None:
        super().rescan()
        if self._agent:
            self.export = read_exports(self.project).get(self._agent, Export())
            self._required = required_names(self.project)

    def runs_whole(self, name: str) -> bool:
        """Whatever the export says."""
        is_named = name in self._this_run or any(source.name == name for source in self._extra)
        return not self._agent or is_named or name in self._required

    def active_names(self) -> set[str]:
        return {
            name for name in super().active_names() if self.export.includes(name) or self.runs_whole(name)
        }


class ExportedHub(HookHub):
    catalog: ExportedCatalog

    def __init__(self, catalog: ExportedCatalog, console: Console, system_one: str) -> None:
        super().__init__(catalog, console, ReservedNames(), system_one=system_one)

    def is_switched_off(self, handler: Handler) -> bool:
        if handler.hook != agents_yaml.HOOK or self.catalog.runs_whole(handler.hook):
            return False
        return not self.catalog.export.includes(yaml_entry(handler.name))

    def system_one(self) -> SystemOne:
        """An active .cecli.conf.yml says where it is, even when the file's own hooks are not exported."""
        chosen, catalog, name = super().system_one(), self.catalog, cecli.CONFIG
        is_left_out = name in catalog.stored and name in catalog.sources and name not in self.active
        if chosen.project_base or chosen.project_model or not is_left_out:
            return chosen
        hook = catalog.load(name)
        if hook.system_one is None:
            return chosen
        seen = self.loader.trust.get(name)
        if seen and seen.digest != FingerprintReader(catalog.project).read(hook).digest:
            raise ConfigError(
                f"{name} says where System One is, and it changed. "
                f"Review it, then accept it: superagent ih activate {name}"
            )
        return hook.system_one._replace(flag=chosen.flag)
