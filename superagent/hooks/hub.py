"""The active hooks of one project, ready to be called: the one object that an agent needs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.core.console import Console, Note
from superagent.core.errors import ConfigError
from superagent.core.host import Host, SystemOne
from superagent.hooks.definitions import Handler, Hook, Source
from superagent.hooks.engine.engine import ArgsValidator, Engine
from superagent.hooks.engine.journal import Journal
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Verdict
from superagent.hooks.formats import cecli
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.loader import Loaded, Loader
from superagent.hooks.naming import Offers, ReservedNames, name_offers
from superagent.hooks.runners import Runners
from superagent.permissions.rules import Rule

_DURING_A_TURN = (Event.PRE_TOOL, Event.POST_TOOL, Event.STOP, Event.USER_PROMPT)


class HookHub:
    def __init__(
        self, catalog: Catalog, console: Console, reserved: ReservedNames, *, attended: bool = False
    ) -> None:
        """Where nobody attends, a hook that cannot be loaded stops the run."""
        self.project = catalog.project
        self.flags = catalog.flags
        self.console = console
        self.reserved = reserved
        self.journal = Journal(self.project, console)
        self.runners = Runners(self.project)
        self._attended = attended
        self._catalog = catalog
        self._loader = Loader(catalog, console)
        self._engine = Engine(self.runners, self.journal, console)
        self.active: dict[str, Hook] = {}
        self.offers = Offers()
        self.deny_rules: tuple[Rule, ...] = ()
        self.problems: list[str] = []
        self.selector = Selector((), self.journal)
        self._unguarded: list[str] = []
        self._switched_off: set[tuple[str, str]] = set()

    def refresh(self, *, user_present: bool = True) -> None:
        self._loader.refresh(user_present=user_present)
        self._follow_loader()

    def require_loaded(self) -> None:
        if self.problems and not self._attended:
            raise ConfigError("\n".join(self.problems))

    def changed(self, names: set[str]) -> set[str]:
        """Those of these hooks whose code may not run any more."""
        if self._loader.verify(names & self.active.keys()):
            self._follow_loader()
        return names - self.active.keys()

    async def fire(
        self,
        occurrence: EventContext,
        validate_args: ArgsValidator | None = None,
        selector: Selector | None = None,
    ) -> Verdict:
        """A sub-agent brings its own selector."""
        selector = selector or self.selector
        untrusted = self.changed({handler.hook for handler in selector.candidates(occurrence)})
        if occurrence.event is not Event.PRE_TOOL:
            return await self._engine.fire(selector, occurrence, untrusted=untrusted)
        self.require_loaded()
        verdict = await self._engine.fire(selector, occurrence, validate_args, untrusted)
        if self._unguarded and verdict.decision != "deny":
            reason = f"The guards of hook {', '.join(self._unguarded)} are missing, as it cannot be loaded."
            return verdict._replace(decision="ask", reason=reason)
        return verdict

    def has_redactor(self, event: EventContext, selector: Selector | None = None) -> bool:
        candidates = (selector or self.selector).candidates(event)
        return any(handler.is_redactor for handler in candidates)

    def defer_async_handlers(self, defer: Callable[[Handler, EventContext], None]) -> None:
        """Hand each `async` handler to `defer` instead of starting it."""
        self._engine.defer = defer

    async def run_handler(self, handler: Handler, event: EventContext) -> None:
        """Run one handler that nobody waits for, and journal it."""
        self._engine.record(await self._engine.ask(handler, event))

    @contextmanager
    def accepting_edit(self, path: str) -> Iterator[None]:
        """The edit made meanwhile is approved, but no change that came before it."""
        owners = self._loader.owners(self.project.resolve(path))
        self.changed(set(owners))
        unheld = [name for name in owners if not self._loader.loaded[name].held]
        yield
        if unheld:
            with suppress(ConfigError):  # The refresh reports an edit that broke the hook.
                self._loader.accept(unheld)
            self.refresh(user_present=False)

    def prepare(self, host: Host, selector: Selector | None = None) -> None:
        """Call it as a model request leaves, so that interpreters can start while the model thinks."""
        handlers = (each for each in (selector or self.selector).handlers if each.event in _DURING_A_TURN)
        ordered = sorted(handlers, key=lambda handler: _DURING_A_TURN.index(handler.event))
        actions = [*(each.action for each in ordered), *(tool.offer.action for tool in self.offers.tools)]
        self.runners.prepare(actions, host)

    async def close(self) -> None:
        try:
            await self._engine.close()
        finally:
            await self.runners.close()

    def is_switched_off(self, handler: Handler) -> bool:
        if (handler.hook, handler.name) in self._switched_off:
            return True
        return self._catalog.is_handler_left_out(handler)

    def switch(self, handlers: Iterable[Handler], *, on: bool) -> None:
        """For this run."""
        names = {(handler.hook, handler.name) for handler in handlers}
        self._switched_off = self._switched_off - names if on else self._switched_off | names
        self._select()

    def subagent_selector(self, own: Iterable[Handler] = (), caller: str = "") -> Selector:
        """A sub-agent's own handlers, and those that follow into it, but for the `hook:name` that asked."""
        following = [
            each for each in self.selector.handlers if each.subagents and f"{each.hook}:{each.name}" != caller
        ]
        return Selector([*following, *own], self.journal, filter(self.is_switched_off, following))

    def system_one(self) -> SystemOne:
        chosen = next((hook.system_one for hook in self.active.values() if hook.system_one), SystemOne())
        if not (chosen.project_base or chosen.project_model):
            chosen = self._system_one_of_left_out_config() or chosen
        return chosen._replace(flag=self.flags.system_one or "")

    def _system_one_of_left_out_config(self) -> SystemOne | None:
        """An active .cecli.conf.yml says where it is, even when the file's own hooks are left out."""
        name = cecli.CONFIG
        if name not in self.activated or name not in self.sources or not self._catalog.is_left_out(name):
            return None
        hook = self.load(name)
        if hook.system_one and self._loader.differs_from_accepted(hook):
            raise ConfigError(
                f"{name} says where System One is, and it changed. "
                f"Review it, then accept it: superagent ih activate {name}"
            )
        return hook.system_one

    def protected_paths(self) -> Iterator[Path]:
        for source in self._catalog.sources.values():
            yield source.path
        for hook in self.active.values():
            yield from (*hook.configs, *hook.scripts)

    def skill_folders(self) -> list[Path]:
        return [skill.path.parent for skill in self.offers.skills.values()]

    @property
    def sources(self) -> Mapping[str, Source]:
        """Every hook that was found, active or not."""
        return self._catalog.sources

    @property
    def activated(self) -> set[str]:
        """The names that the settings file activates here."""
        return self._catalog.stored

    @property
    def states(self) -> Mapping[str, Loaded]:
        """How loading went, for each hook that is active or required."""
        return self._loader.loaded

    def rescan(self) -> None:
        """Look for hooks again, without loading them."""
        self._catalog.rescan()

    def find(self, name: str) -> Source:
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

    def activate(self, names: Collection[str], *, pin: bool = False, everywhere: bool = False) -> None:
        """Switch these hooks on, and accept them as they are on disk now."""
        self._catalog.store(add=names, everywhere=everywhere)
        self._loader.accept(names, pin=pin)
        self.refresh()

    def deactivate(self, names: Collection[str], *, everywhere: bool = False) -> None:
        self._catalog.store(remove=names, everywhere=everywhere)
        self._loader.forget(names)
        self.refresh()

    def activation_restorer(self, names: Collection[str]) -> Callable[[], None]:
        """Return a function that switches these hooks back to how they are now."""
        trust = self._loader.trust
        active_before = self.activated & set(names)
        records = {name: trust.get(name) for name in names}

        def restore() -> None:
            active_now = self.activated & set(names)
            if active_now != active_before:
                self._catalog.store(add=active_before - active_now, remove=active_now - active_before)
            for name, record in records.items():
                trust.put(name, record)
            trust.save()

        return restore

    def was_offered(self, name: str) -> bool:
        """Whether the user has been asked about this hook."""
        return name in self._loader.trust.offered

    def mark_offered(self, names: Iterable[str]) -> None:
        self._loader.trust.save(offered=names)

    def only_look(self) -> None:
        """Until `keep_changes`, a changed hook runs here but is not accepted for other processes."""
        self._loader.stores_changes = False

    def keep_changes(self) -> None:
        """Accept the changes that are in use here, for other processes too."""
        self._loader.keep_changes()

    def _follow_loader(self) -> None:
        loaded = self._loader.loaded
        self._unguarded = [f'"{name}"' for name, state in loaded.items() if state.problem and not state.hook]
        if self._attended:
            for state in loaded.values():
                if state.problem and state.problem not in self.problems:
                    meanwhile = "its last good version runs" if state.hook else "every tool call asks first"
                    self.console.show(Note(f"{state.problem}\nUntil then, {meanwhile}.", "error"))
        self.problems = [state.problem for state in loaded.values() if state.problem]
        active = {name: state.hook for name, state in loaded.items() if state.hook}
        if [*map(id, active.values())] == [*map(id, self.active.values())]:
            return
        # Hooks in folders come before files of other formats, which the user cannot rename.
        offers = name_offers(sorted(active.values(), key=lambda hook: hook.folder is None), self.reserved)
        for collision in offers.collisions:
            if collision not in self.offers.collisions:
                self.console.show(Note(collision[1], "warning"))
        self.active, self.offers = active, offers
        self.runners.follow(active.values())
        self.journal.keep_secrets_of(action for hook in active.values() for action in hook.actions)
        self.deny_rules = tuple(rule for hook in active.values() for rule in hook.deny_rules)
        self._select()

    def _select(self) -> None:
        handlers = [handler for hook in self.active.values() for handler in hook.handlers]
        self.selector = Selector(handlers, self.journal, filter(self.is_switched_off, handlers))
