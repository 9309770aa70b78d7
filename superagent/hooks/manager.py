"""Finds, activates and deactivates a project's hooks."""

from collections.abc import Callable, Collection, Iterable, Mapping

from superagent.core.console import Console
from superagent.hooks.confinement.rights import Consent
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.loader import Loaded, Loader
from superagent.hooks.loading.lock_file import Requirements
from superagent.hooks.loading.policy import Recording, User


class HookManager:
    """The part of `HookHub` that decides which hooks are loaded. It runs none of them."""

    def __init__(self, catalog: Catalog, console: Console) -> None:
        self.project = catalog.project
        self.flags = catalog.flags
        self.console = console
        self._catalog = catalog
        self._loader = Loader(catalog, console)

    def refresh(self, *, user_present: bool = True) -> None:
        """Load what changed. A change is accepted only when the user has just typed something."""
        self._loader.refresh(User.PRESENT if user_present else User.AWAY)

    @property
    def sources(self) -> Mapping[str, Source]:
        """Every hook that was found, active or not."""
        return self._catalog.sources

    @property
    def activated(self) -> set[str]:
        """The names that the settings file activates here, also to observe."""
        return self._catalog.stored

    @property
    def observing(self) -> set[str]:
        """The activated hooks whose replies are journalled and have no effect."""
        return self._catalog.observing

    @property
    def states(self) -> Mapping[str, Loaded]:
        """How loading went, for each hook that is active or required."""
        return self._loader.loaded

    def rescan(self) -> None:
        """Look for hooks again, without loading them."""
        self._catalog.rescan()

    def find(self, name: str) -> Source:
        """Find a hook by its name or its path. Raises SuperagentError when there is none."""
        return self._catalog.find(name)

    def load(self, name: str) -> Hook:
        """Read a hook as it is on disk, active or not. None of its code runs."""
        return self._catalog.load(name)

    def would_run(self, name: str) -> bool:
        """Whether a hook of this name would run, if it were there."""
        return name in self.activated or self._catalog.is_active(name)

    def is_pinned(self, name: str) -> bool:
        record = self._loader.trust.get(name)
        return record is not None and record.pinned

    def activate(
        self,
        names: Collection[str],
        *,
        pin: bool = False,
        everywhere: bool = False,
        observe: bool | None = None,
        sandbox: bool = False,
        unconfined: Collection[str] = (),
    ) -> None:
        """Switch these hooks on, and accept them as they are on disk now, with the rights that they want.

        `sandbox` imposes one on those that declare none. The `unconfined` may run where none can start.
        Unless `observe` says, one that observes goes on doing so, if the project does not require it.
        """
        observers = []
        if observe:
            observers = list(names)
        elif observe is None and self.observing:
            required = Requirements(self.project).names()
            observers = [name for name in names if name in self.observing and name not in required]
        enforced = [name for name in names if name not in observers]
        self.agree(names, sandbox=sandbox, unconfined=unconfined)  # First, so that none runs without it.
        self._catalog.store(add=enforced, observe=observers, everywhere=everywhere)
        self._loader.accept(names, pin=pin)
        self.refresh()

    def agree(self, names: Collection[str], *, sandbox: bool, unconfined: Collection[str] = ()) -> None:
        """Store the rights that these hooks want now. What the user chose for one earlier stays."""
        for name in names:
            hook = self.load(name)
            earlier = self._catalog.consents.get(name)
            if hook.sandbox is None and earlier is None and not sandbox:
                continue
            from superagent.hooks.confinement.consent import wanted_rights

            earlier = earlier or Consent()
            imposed = earlier.imposed or sandbox
            rights = wanted_rights(hook, imposed=imposed)
            consent = Consent(rights, imposed, unconfined=earlier.unconfined or name in unconfined)
            self._catalog.consents.store({name: consent})

    def accept_changes(self, names: Collection[str]) -> None:
        """Accept these active hooks as they are on disk now, and no other."""
        self._loader.accept(names)
        self.refresh(user_present=False)

    def deactivate(self, names: Collection[str], *, everywhere: bool = False) -> None:
        """Switch these hooks off, and forget what was accepted of them."""
        self._catalog.store(remove=names, everywhere=everywhere)
        self._loader.forget(names)
        self.refresh()

    def activation_restorer(self, names: Collection[str]) -> Callable[[], None]:
        """Return a function that switches these hooks back to how they are now."""
        trust = self._loader.trust
        active_before = self.activated & set(names)
        observing_before = self.observing & set(names)
        records = {name: trust.get(name) for name in names}
        consents = {name: self._catalog.consents.get(name) for name in names}

        def restore() -> None:
            active_now = self.activated & set(names)
            observing_now = self.observing & set(names)
            if (active_now, observing_now) != (active_before, observing_before):
                self._catalog.store(
                    add=(active_before - observing_before) - (active_now - observing_now),
                    remove=active_now - active_before,
                    observe=observing_before - observing_now,
                )
            for name, record in records.items():
                trust.put(name, record)
            trust.save()
            self._catalog.consents.store(consents)

        return restore

    def was_offered(self, name: str) -> bool:
        """Whether the user has been asked about this hook."""
        return name in self._loader.trust.offered

    def mark_offered(self, names: Iterable[str]) -> None:
        self._loader.trust.save(offered=names)

    def defer_accepting_changes(self) -> None:
        """Until `keep_changes`, a changed hook runs here but is not accepted for other processes."""
        self._loader.recording = Recording.LOOK_ONLY

    def keep_changes(self) -> None:
        """Accept the changes that are in use here, for other processes too."""
        self._loader.keep_changes()
