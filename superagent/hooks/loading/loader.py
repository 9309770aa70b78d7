"""Keeps the active hooks loaded, and holds back one that changed without approval."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from superagent.core.console import Console, Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.hooks.definitions import Hook, LeftoverFolder, Source
from superagent.hooks.loading import lock_file
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.fingerprint import Fingerprint, FingerprintReader
from superagent.hooks.loading.trust import TrustRecord, TrustStore
from superagent.system.storage import Stamp, stamp


@dataclass(frozen=True)
class Loaded:
    hook: Hook | None  # Beside a problem, the last good version.
    content: Fingerprint | None = None
    watched: Sequence[tuple[Path, Stamp]] = ()
    problem: str = ""
    held: bool = False  # Accepting the change would end the problem.
    active: bool = True  # Else it is here only because the lock file requires it.

    def is_current(self) -> bool:
        if self.problem or self.content is None or self.content.is_touched():
            return False
        return all(stamp(path) == known for path, known in self.watched)


class Loader:
    def __init__(self, catalog: Catalog, console: Console) -> None:
        self.catalog, self._console = catalog, console
        self.trust = TrustStore(catalog.project)
        self.loaded: dict[str, Loaded] = {}
        self.stores_changes = True  # Else a changed hook runs here, but is not accepted for other processes.
        self._reader = FingerprintReader(catalog.project)
        self._required = lock_file.Requirements(catalog.project)
        self._for_this_run: dict[str, TrustRecord] = {}

    def refresh(self, *, user_present: bool) -> None:
        """A change is accepted only when the user has just typed something, and so was there to make it."""
        self.catalog.rescan()
        self.trust.reread()
        names = self.catalog.active_names()
        if not user_present:
            for name in self.loaded.keys() - names:
                if self.loaded[name].active:
                    self._console.show(Note(f'Hook "{name}" is no longer active.', "warning"))
        self.loaded = {name: self._current(name, user_present) for name in sorted(names)}
        if not self.catalog.flags.no_hooks:
            self.loaded |= self._unmet_requirements()
        self._save()

    def _unmet_requirements(self) -> dict[str, Loaded]:
        try:
            required = self._required.names()
        except ConfigError as error:
            problem = f"It is not known which hooks this project requires. {error}"
            return {lock_file.NAME: Loaded(None, problem=problem, active=False)}
        unmet = {}
        for name in sorted(required):
            active, present = name in self.loaded, name in self.catalog.sources
            if not (active and present):
                problem = (
                    f'Hook "{name}" is required by {lock_file.lock_path(self.catalog.project)}, but it '
                    f"is not {'active' if present else 'installed'}. Run: superagent ih sync"
                )
                unmet[name] = Loaded(None, problem=problem, active=active)
        return unmet

    def verify(self, names: Iterable[str]) -> bool:
        """Hold back those that changed, just before their code would run. False when none was touched."""
        touched = [name for name in names if (content := self.loaded[name].content) and content.is_touched()]
        for name in touched:
            self.loaded[name] = self._current(name, user_present=False)
        if touched:
            self._save()
        return bool(touched)

    def owners(self, path: Path) -> list[str]:
        """The hooks whose content an edit to this real path changes."""
        return [
            name
            for name, state in self.loaded.items()
            if state.content
            and any(
                each.endswith(path.name) and Path(each).resolve() == path for each in state.content.stamps
            )
        ]

    def accept(self, names: Collection[str], *, pin: bool = False) -> None:
        """Take these hooks as they are on disk now. Raises ConfigError for one that does not load."""
        self.trust.reread()
        for name in names:
            hook = self.catalog.load(name)
            seen = self._seen(name)
            pinned = pin or bool(seen and seen.pinned)
            self._remember(name, TrustRecord(self._reader.read(hook).digest, hook.guards, pinned))
            self.loaded.pop(name, None)
        self.trust.save()

    def differs_from_accepted(self, hook: Hook) -> bool:
        record = self.trust.get(hook.name)
        return record is not None and record.digest != self._reader.read(hook).digest

    def keep_changes(self) -> None:
        """Accept the changes that are in use here, for other processes too."""
        self.stores_changes = True
        for name, state in self.loaded.items():
            if state.content and not state.problem and (seen := self._seen(name)):
                self._remember(name, seen._replace(digest=state.content.digest))
        self._save()

    def forget(self, names: Collection[str]) -> None:
        for name in names:
            self.trust.put(name, None)
        self.trust.save(offered=names)

    def _current(self, name: str, user_present: bool) -> Loaded:
        old = self.loaded.get(name)
        if (source := self.catalog.sources.get(name)) is None:
            return self._missing(name, old)
        if old and old.is_current():
            return old
        try:
            hook = source.format.load(source, self.catalog.project)
        except ConfigError as error:
            if isinstance(error, LeftoverFolder) and self._seen(name):
                return self._missing(name, old, f"\n{error}")
            return self._unreadable(name, old, str(error), user_present)
        return self._admit(source, hook, old, user_present)

    def _admit(self, source: Source, hook: Hook, old: Loaded | None, user_present: bool) -> Loaded:
        name, content, seen = source.name, self._reader.read(hook), self._seen(source.name)
        digest = content.digest
        same = old and old.content and not old.problem and not self._reader.changes(old.content, content)
        if seen and seen.digest != digest and not same:
            if when := self._why_held(name, seen, user_present):
                self._remember(name, seen._replace(held=seen.held or not (seen.pinned or user_present)))
                problem = f'Hook "{name}" {when}. Review it, then accept it: superagent ih activate {name}'
                return replace(self._last_good(old, trusted=False), problem=problem, held=True)
            self._console.show(Note(f'Hook "{name}" changed since its last run.'))
        if seen and not self.stores_changes:
            self._remember(name, seen._replace(guards=seen.guards or hook.guards))
        else:
            self._remember(name, TrustRecord(digest, hook.guards, bool(seen and seen.pinned)))
        watched = [(path, stamp(path)) for path in hook.watched]
        if same and old and old.hook and watched == old.watched:
            return Loaded(old.hook, content, watched)
        for warning in hook.warnings:
            if not (old and old.hook and warning in old.hook.warnings):
                self._console.show(Note(warning, "warning"))
        return Loaded(hook, content, watched)

    def _why_held(self, name: str, seen: TrustRecord, user_present: bool) -> str:
        if seen.pinned:
            return "is pinned, and its content changed"
        if self.catalog.has_drifted(name):
            return "now differs from the one in the main checkout"
        if seen.held or not user_present:
            return "changed while the agent was working, or before a scheduled run"
        return ""

    def _unreadable(self, name: str, old: Loaded | None, error: str, user_present: bool) -> Loaded:
        seen = self._seen(name)
        trusted = user_present and not (seen and (seen.pinned or seen.held))
        return replace(self._last_good(old, trusted), problem=f'Hook "{name}" cannot be loaded. {error}')

    def _last_good(self, old: Loaded | None, trusted: bool) -> Loaded:
        """The old version can go on, unless its code changed without approval."""
        if old is None or old.hook is None or old.content is None:
            return Loaded(None)
        content = self._reader.read(old.hook)
        if trusted or self._reader.changes(old.content, content) <= set(old.hook.configs):
            return Loaded(old.hook, content)
        return Loaded(None)

    def _missing(self, name: str, old: Loaded | None, detail: str = "") -> Loaded:
        advice = f"Restore it, or run: superagent ih deactivate {name}{detail}"
        if (seen := self._seen(name)) and seen.guards:
            return Loaded(None, problem=f'Hook "{name}" is active and had a gate, but it is gone. {advice}')
        if old != Loaded(None):
            self._console.show(Note(f'Hook "{name}" is active, but it is gone. {advice}', "warning"))
        return Loaded(None)

    def _seen(self, name: str) -> TrustRecord | None:
        return self._for_this_run.get(name) if self.catalog.is_for_this_run(name) else self.trust.get(name)

    def _remember(self, name: str, seen: TrustRecord) -> None:
        if self.catalog.is_for_this_run(name):
            self._for_this_run[name] = seen
        else:
            self.trust.put(name, seen)

    def _save(self) -> None:
        self._reader.save_cache()
        try:
            self.trust.save()
        except (SuperagentError, OSError) as error:
            self._console.show(Note(f"Changes to hooks cannot be remembered: {error}", "warning"))
