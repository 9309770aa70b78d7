"""The active hooks of one project, ready to be called: the one object that an agent needs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.core.console import Console, Note
from superagent.core.errors import ConfigError
from superagent.core.host import Host, SystemOne
from superagent.hooks.definitions import Handler, Hook
from superagent.hooks.engine.engine import ArgsValidator, Engine
from superagent.hooks.engine.journal import Journal
from superagent.hooks.engine.selection import Selector
from superagent.hooks.events import Event, EventContext, Verdict
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.loader import Loader
from superagent.hooks.naming import Offers, ReservedNames, name_offers
from superagent.hooks.runners import Runners
from superagent.permissions.rules import Rule

_DURING_A_TURN = (Event.PRE_TOOL, Event.POST_TOOL, Event.STOP, Event.USER_PROMPT)


class HookHub:
    def __init__(
        self,
        catalog: Catalog,
        console: Console,
        reserved: ReservedNames,
        *,
        attended: bool = False,
        system_one: str = "",
    ) -> None:
        """Where nobody attends, a hook that cannot be loaded stops the run."""
        self.catalog, self.console, self.reserved, self._attended = catalog, console, reserved, attended
        self._system_one_flag = system_one
        self.loader = Loader(catalog, console)
        self.journal = Journal(catalog.project, console)
        self.engine = Engine(Runners(catalog.project), self.journal, console)
        self.active: dict[str, Hook] = {}
        self.offers = Offers()
        self.deny_rules: tuple[Rule, ...] = ()
        self.problems: list[str] = []
        self.selector = Selector((), self.journal)
        self._unguarded: list[str] = []
        self._switched_off: set[tuple[str, str]] = set()

    def refresh(self, *, user_present: bool = True) -> None:
        self.loader.refresh(user_present=user_present)
        self._follow_loader()

    def require_loaded(self) -> None:
        if self.problems and not self._attended:
            raise ConfigError("\n".join(self.problems))

    def changed(self, names: set[str]) -> set[str]:
        """Those of these hooks whose code may not run any more."""
        if self.loader.verify(names & self.active.keys()):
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
            return await self.engine.fire(selector, occurrence, untrusted=untrusted)
        self.require_loaded()
        verdict = await self.engine.fire(selector, occurrence, validate_args, untrusted)
        if self._unguarded and verdict.decision != "deny":
            reason = f"The guards of hook {', '.join(self._unguarded)} are missing, as it cannot be loaded."
            return verdict._replace(decision="ask", reason=reason)
        return verdict

    @contextmanager
    def accepting_edit(self, path: str) -> Iterator[None]:
        """The edit made meanwhile has the user's word, but no change that came before it."""
        owners = self.loader.owners(self.catalog.project.resolve(path))
        self.changed(set(owners))
        unheld = [name for name in owners if not self.loader.loaded[name].held]
        yield
        if unheld:
            with suppress(ConfigError):  # The refresh reports an edit that broke the hook.
                self.loader.accept(unheld)
            self.refresh(user_present=False)

    def prepare(self, host: Host, selector: Selector | None = None) -> None:
        """Call it as a model request leaves, so that interpreters can start while the model thinks."""
        handlers = (each for each in (selector or self.selector).handlers if each.event in _DURING_A_TURN)
        ordered = sorted(handlers, key=lambda handler: _DURING_A_TURN.index(handler.event))
        actions = [*(each.action for each in ordered), *(tool.offer.action for tool in self.offers.tools)]
        self.engine.runners.prepare(actions, host)

    async def close(self) -> None:
        try:
            await self.engine.close()
        finally:
            await self.engine.runners.close()

    def is_switched_off(self, handler: Handler) -> bool:
        return (handler.hook, handler.name) in self._switched_off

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
        return chosen._replace(flag=self._system_one_flag)

    def protected_paths(self) -> Iterator[Path]:
        for source in self.catalog.sources.values():
            yield source.path
        for hook in self.active.values():
            yield from (*hook.configs, *hook.scripts)

    def skill_folders(self) -> list[Path]:
        return [skill.path.parent for skill in self.offers.skills.values()]

    def _follow_loader(self) -> None:
        loaded = self.loader.loaded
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
        self.engine.runners.follow(active.values())
        self.journal.keep_secrets_of(action for hook in active.values() for action in hook.actions)
        self.deny_rules = tuple(rule for hook in active.values() for rule in hook.deny_rules)
        self._select()

    def _select(self) -> None:
        handlers = [handler for hook in self.active.values() for handler in hook.handlers]
        self.selector = Selector(handlers, self.journal, filter(self.is_switched_off, handlers))
