"""Which hooks a project has, in every format, and which of them the user switched on."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.project import Project, main_checkout
from superagent.hooks import activation
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.formats import FORMATS
from superagent.hooks.loading.fingerprint import FingerprintReader
from superagent.hooks.loading.trust import TrustRecord, TrustStore
from superagent.settings import Settings

ALL = "all"


class Catalog:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        extra: Sequence[Source] = (),
        *,
        disabled: bool = False,
        strict: bool = False,
    ) -> None:
        self.project, self.disabled = project, disabled
        self._settings, self._extra, self._strict = settings, extra, strict
        self.sources: dict[str, Source] = {}
        self.stored: set[str] = set()  # The names that the settings file activates here.
        self._this_run: set[str] = set()
        self._inherited: dict[str, bool] = {}
        self._drifted: set[str] = set()

    def rescan(self) -> None:
        sources: dict[str, Source] = {}
        for source in (*self._extra, *(found for each in FORMATS for found in each.discover(self.project))):
            sources.setdefault(source.name, source._replace(strict=self._strict, is_active=self.is_active))
        self.sources = dict(sorted(sources.items()))
        own = activation.project_names(self._settings, self.project.root)
        self.stored = {
            *(self._from_main_checkout() if own is None else own),
            *activation.global_names(self._settings),
        }

    def active_names(self) -> set[str]:
        always = {name for name, source in self.sources.items() if source.always_active}
        return set() if self.disabled else self.stored | self._this_run | always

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
        path = (self.project.start / name).expanduser().absolute()
        if source := next((each for each in self.sources.values() if each.path == path), None):
            return source
        advice = did_you_mean(name, self.sources) or " `superagent ih list` shows those that it has."
        raise SuperagentError(f'{self.project.root} has no hook "{name}".{advice}')

    def load(self, name: str) -> Hook:
        """Read a hook as it is on disk, active or not. None of its code runs."""
        source = self.find(name)
        return source.format.load(source, self.project)

    def activate_for_this_run(self, names: Collection[str]) -> None:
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
