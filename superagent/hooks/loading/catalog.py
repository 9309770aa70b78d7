"""Which hooks a project has, in every format, and which of them the user switched on."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.project import Project, main_checkout
from superagent.hooks import activation
from superagent.hooks.definitions import Handler, Hook, Source
from superagent.hooks.flags import NO_FLAGS, HookFlags
from superagent.hooks.formats import FORMATS, flag_sources
from superagent.hooks.loading.fingerprint import FingerprintReader
from superagent.hooks.loading.trust import TrustRecord, TrustStore
from superagent.settings import Settings

ALL = "all"


class HookFilter(Protocol):
    """Narrows the active hooks. What the command line names is never left out."""

    def reload(self) -> None: ...

    def includes_hook(self, name: str) -> bool: ...

    def includes_handler(self, handler: Handler) -> bool: ...


class Catalog:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        flags: HookFlags = NO_FLAGS,
        hook_filter: HookFilter | None = None,
    ) -> None:
        self.project = project
        self.flags = flags
        self._settings = settings
        self._filter = hook_filter
        self._extra = flag_sources(flags.hooks, project)
        self.sources: dict[str, Source] = {}
        self.stored: set[str] = set()  # The names that the settings file activates here.
        self._this_run: set[str] = set()
        self._inherited: dict[str, bool] = {}
        self._drifted: set[str] = set()
        if flags.activate:
            self._activate_for_this_run(flags.activate)

    def rescan(self) -> None:
        sources: dict[str, Source] = {}
        for source in (*self._extra, *(found for each in FORMATS for found in each.discover(self.project))):
            sources.setdefault(
                source.name, source._replace(strict=self.flags.strict_hooks, is_active=self.is_active)
            )
        self.sources = dict(sorted(sources.items()))
        own = activation.project_names(self._settings, self.project.root)
        self.stored = {
            *(self._from_main_checkout() if own is None else own),
            *activation.global_names(self._settings),
        }
        if self._filter:
            self._filter.reload()

    def active_names(self) -> set[str]:
        always = {name for name, source in self.sources.items() if source.always_active}
        if self.flags.no_hooks:
            return set()
        return {name for name in self.stored | self._this_run | always if not self.is_left_out(name)}

    def is_left_out(self, name: str) -> bool:
        if self._filter is None or self._is_named_by_flag(name):
            return False
        return not self._filter.includes_hook(name)

    def is_handler_left_out(self, handler: Handler) -> bool:
        if self._filter is None or self._is_named_by_flag(handler.hook):
            return False
        return not self._filter.includes_handler(handler)

    def _is_named_by_flag(self, name: str) -> bool:
        return name in self._this_run or any(source.name == name for source in self._extra)

    def is_active(self, name: str) -> bool:
        return name in self.active_names()

    def has_drifted(self, name: str) -> bool:
        """Whether this worktree inherited a guard that is no longer the same as the main checkout's."""
        return name in self._drifted and activation.project_names(self._settings, self.project.root) is None

    def is_for_this_run(self, name: str) -> bool:
        return name not in self.stored

    def find(self, name: str) -> Source:
        """A shell may have expanded `~` or completed the folder's path, so a path does too."""
        if source := self.sources.get(name):
            return source
        path = self.project.start / name
        if source := next((each for each in self.sources.values() if each.path == path), None):
            return source
        advice = did_you_mean(name, self.sources) or " `superagent ih list` shows those that it has."
        raise SuperagentError(f'{self.project.root} has no hook "{name}".{advice}')

    def load(self, name: str) -> Hook:
        """Read a hook as it is on disk, active or not. None of its code runs."""
        source = self.find(name)
        return source.format.load(source, self.project)

    def _activate_for_this_run(self, names: Collection[str]) -> None:
        self.rescan()
        try:
            self._this_run = {self.find(name).name for name in names if name != ALL}
        except SuperagentError as error:
            raise ConfigError(f"--activate: {error}") from None
        if ALL in names:
            self._this_run |= {name for name in self.sources if not activation.is_home_file(name)}

    def store(
        self, add: Collection[str] = (), remove: Collection[str] = (), *, everywhere: bool = False
    ) -> None:
        if everywhere and (local := [name for name in add if not activation.is_home_file(name)]):
            raise SuperagentError(
                f'--global takes only files in your home. Activate "{local[0]}" without it.'
            )
        shared = activation.global_names(self._settings)
        if everywhere or not set(shared).isdisjoint(remove):
            activation.change(self._settings, None, add if everywhere else (), remove)
        if not everywhere or remove:
            # A worktree's first key of its own must not cost it the hooks that it inherited.
            has_key = activation.project_names(self._settings, self.project.root) is not None
            kept = [] if has_key else [name for name in self._from_main_checkout() if name not in remove]
            activation.change(
                self._settings, self.project.root, [*kept, *([] if everywhere else add)], remove
            )
        self._this_run -= set(remove)
        self.rescan()

    def _from_main_checkout(self) -> list[str]:
        if (main := main_checkout(self.project.root)) is None:
            return []
        names = activation.project_names(self._settings, main) or []
        for name in names:
            # Decided once, so that a later change is held back like any other, not dropped.
            if name not in self._inherited:
                self._inherited[name] = self._is_same_in(replace(self.project, root=main, start=main), name)
                if not self._inherited[name] and (seen := _seen_in(self.project, name)) and seen.guards:
                    self._drifted.add(name)
        return [name for name in names if self._inherited[name] or name in self._drifted]

    def _is_same_in(self, main: Project, name: str) -> bool:
        if (here := self.sources.get(name)) is None:
            return False
        with suppress(ConfigError):
            for there in here.format.discover(main):
                if there.name == name:
                    theirs = FingerprintReader(main).read(there.format.load(there, main)).digest
                    # A change that waits to be accepted there is not accepted here either.
                    if (seen := _seen_in(main, name)) and (seen.pinned or seen.held):
                        theirs = seen.digest
                    return FingerprintReader(self.project).read(self.load(name)).digest == theirs
        return False


def _seen_in(project: Project, name: str) -> TrustRecord | None:
    trust = TrustStore(project)
    trust.reread()
    return trust.get(name)
