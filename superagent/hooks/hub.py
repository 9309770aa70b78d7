"""The active hooks of one project, ready to be called: the one object that an agent needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from superagent.core.console import Console, Note
from superagent.core.errors import ConfigError
from superagent.core.host import Host, SystemOne
from superagent.core.tool import Access
from superagent.core.tool_table import TOOLS
from superagent.hooks.definitions import Action, Handler, Hook
from superagent.hooks.engine.engine import ArgsValidator, Engine
from superagent.hooks.engine.journal import Journal
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Verdict
from superagent.hooks.formats import cecli
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.config_watch import ConfigWatch
from superagent.hooks.manager import HookManager
from superagent.hooks.naming import ReservedNames, name_offers
from superagent.hooks.observers import observing_handlers
from superagent.hooks.runners import Runners
from superagent.permissions.rules import Rule

if TYPE_CHECKING:
    from superagent.hooks.engine.observing import ObservingEngine

# In the order in which they can follow a model request.
_TURN_EVENTS = (Event.PRE_TOOL, Event.POST_TOOL, Event.STOP, Event.USER_PROMPT)


class HookHub(HookManager):
    """Fires events at the loaded hooks, and holds what they offer. `HookManager` has the rest."""

    def __init__(
        self,
        catalog: Catalog,
        console: Console,
        reserved: ReservedNames,
        *,
        attended: bool = False,
        runners: Runners | None = None,
    ) -> None:
        """Where nobody attends, a hook that cannot be loaded stops the run."""
        super().__init__(catalog, console)
        self.reserved = reserved
        self.journal = Journal(self.project, console)
        self.runners = runners or Runners(self.project)
        # A runtime with permissions replaces this, since it also has the rules of the command line.
        self.all_deny_rules: Callable[[], Sequence[Rule]] = self._stored_deny_rules
        self.limit_sandboxes(self.runners)
        self.active: dict[str, Hook] = {}  # Those that only observe too.
        self.offers = name_offers((), reserved)
        self.deny_rules: tuple[Rule, ...] = ()
        self.problems: list[str] = []
        self.selector = Selector((), self.journal)
        self._attended = attended
        self._engine = Engine(self.runners, self.journal, console, self.changed)
        self._unloadable: list[str] = []  # Hooks with a problem, and guards that may be missing.
        self._config_watch: ConfigWatch | None = None
        self._switches: dict[tuple[str, str], bool] = {}  # What `/hooks` has switched on or off.
        self._observers: set[str] = set()  # The names in `active` that only observe.
        self._observing_engine: ObservingEngine | None = None
        self._notes_shown: set[str] = set()

    def refresh(self, *, user_present: bool = True) -> None:
        is_first = not self.states
        super().refresh(user_present=user_present)
        self._sync_with_loader()
        if is_first and self._attended and self._observers:
            names = ", ".join(sorted(self._observers))
            self.console.show(Note(f"Observing, not enforced: {names}. /ih log shows what would happen."))
        for name in sorted(self._catalog.kept_enforced):
            self._warn_once(
                f'Another process set hook "{name}" to observe. It stays enforced here until you restart, '
                f"or type: /ih activate {name} --observe"
            )

    def limit_sandboxes(self, runners: Runners) -> None:
        """Have the sandboxes that these runners start respect this project's deny rules and hooks."""
        runners.launcher.deny_rules = lambda: self.all_deny_rules()
        runners.launcher.protected_paths = self.protected_paths

    def _stored_deny_rules(self) -> list[Rule]:
        from superagent.permissions.stored_rules import read_rules

        return [*read_rules(self._catalog.settings, self.project, "deny"), *self.deny_rules]

    def _warn_once(self, text: str) -> None:
        if text not in self._notes_shown:
            self._notes_shown.add(text)
            self.console.show(Note(text, "warning"))

    def require_loaded(self) -> None:
        """Raise ConfigError if a hook has a problem and nobody is there to be asked."""
        if self.problems and not self._attended:
            raise ConfigError("\n".join(self.problems))

    def changed(self, names: set[str]) -> set[str]:
        """Check these hooks' files, and return the hooks whose code may not run any more."""
        if self._loader.verify(names & self.active.keys()):
            self._sync_with_loader()
        return names - self.active.keys()

    async def fire(
        self,
        context: EventContext,
        validate_args: ArgsValidator | None = None,
        selector: Selector | None = None,
    ) -> Verdict:
        """Run an event's handlers, and return their verdict. A sub-agent brings its own selector."""
        verdict = await self._enforce(context, validate_args, selector)
        selector = selector or self.selector
        if selector.observers:
            await self._observe(selector, _as_rewritten(context, verdict))
        return verdict

    async def _observe(self, selector: Selector, context: EventContext) -> None:
        names = {handler.hook for observer in selector.observers for handler in observer.candidates(context)}
        await self._engine_for_observers().observe(selector, context, self.changed(names))

    def _engine_for_observers(self) -> "ObservingEngine":
        if self._observing_engine is None:
            from superagent.hooks.engine.observing import ObservingEngine

            self._observing_engine = ObservingEngine(self._engine)
        return self._observing_engine

    async def _enforce(
        self, context: EventContext, validate_args: ArgsValidator | None, selector: Selector | None
    ) -> Verdict:
        deny_rules = self.deny_rules
        if context.event is Event.PRE_TOOL:
            self._check_configs(context)
        selector = selector or self.selector
        untrusted = self.changed({handler.hook for handler in selector.candidates(context)})
        if context.event is not Event.PRE_TOOL:
            return await self._engine.fire(selector, context, untrusted=untrusted)
        self.require_loaded()
        if validate_args and self.deny_rules != deny_rules:
            refusal = validate_args(context.fields["args"])
            if refusal:
                return Verdict(context.fields, decision="deny", reason=refusal)
        verdict = await self._engine.fire(selector, context, validate_args, untrusted)
        if self._unloadable and verdict.decision != "deny":
            names = ", ".join(f'"{name}"' for name in self._unloadable)
            reason = f"The guards of hook {names} are missing, as it cannot be loaded."
            return verdict._replace(decision="ask", reason=reason)
        return verdict

    def _check_configs(self, context: EventContext) -> None:
        """Hold back a hook whose guards changed, even if none of its old handlers matches this call."""
        spec = TOOLS.get(context.fields.get("toolName", ""))
        read_only = spec is not None and spec.access is Access.READ and not spec.yields_to_hooks
        touched = self._configs().touched_hooks(read_only=read_only)
        if touched and self._loader.verify_guards(touched):
            self._sync_with_loader()

    def _configs(self) -> ConfigWatch:
        if self._config_watch is None:
            self._config_watch = ConfigWatch(self.states)
        return self._config_watch

    def has_redactor(self, event: EventContext, selector: Selector | None = None) -> bool:
        candidates = (selector or self.selector).candidates(event)
        return any(handler.is_redactor for handler in candidates)

    def defer_async_handlers(self, defer: Callable[[Handler, EventContext], None]) -> None:
        """Hand each `async` handler to `defer` instead of starting it."""
        self._engine.defer = defer

    async def run_handler(self, handler: Handler, event: EventContext) -> None:
        """Run one handler that nobody waits for, and journal it."""
        engine = self._engine
        if handler.hook in self._observers:
            engine = self._engine_for_observers()
        engine.record(await engine.ask(handler, event))

    @contextmanager
    def accepting_edit(self, path: str) -> Iterator[None]:
        """Accept the edit that the block makes to this file, but no change that came before it."""
        owners = self._loader.owners(self.project.resolve(path))
        self.changed(set(owners))  # This holds back the earlier changes.
        not_held = [name for name in owners if not self.states[name].held]
        yield
        if not_held:
            with suppress(ConfigError):  # The refresh reports an edit that broke the hook.
                self._loader.accept(not_held)
            self.refresh(user_present=False)

    def prepare(self, host: Host, selector: Selector | None = None) -> None:
        """Start interpreters ahead of their use. Call it as a model request leaves."""
        handlers = (selector or self.selector).handlers
        actions: list[Action] = []
        for event in _TURN_EVENTS:
            actions += [handler.action for handler in handlers if handler.event is event]
        actions += [tool.offer.action for tool in self.offers.tools]
        self.runners.prepare(actions, host)
        self._configs().look_ahead()

    async def close(self) -> None:
        try:
            await self._engine.close()
            if self._observing_engine:
                await self._observing_engine.close()
        finally:
            await self.runners.close()

    def is_switched_off(self, handler: Handler) -> bool:
        hook = self.active.get(handler.hook)
        starts_on = hook is None or handler not in hook.disabled_handlers
        if not self._switches.get((handler.hook, handler.name), starts_on):
            return True
        return self._catalog.is_handler_left_out(handler)

    def switch(self, handlers: Iterable[Handler], *, on: bool) -> None:
        """Switch single handlers on or off, for this run only."""
        for handler in handlers:
            self._switches[handler.hook, handler.name] = on
        self._rebuild_selector()

    def subagent_selector(self, own: Iterable[Handler] = (), caller: str = "") -> Selector:
        """Select a sub-agent's own handlers, and those that follow the agent into sub-agents.

        `caller` is the `hook:name` of the handler that started the sub-agent. It does not follow.
        """
        inherited = [
            handler
            for handler in self.selector.handlers
            if handler.subagents and f"{handler.hook}:{handler.name}" != caller
        ]
        return self._make_selector(inherited, own)

    def _make_selector(self, handlers: list[Handler], own: Iterable[Handler] = ()) -> Selector:
        enforced = [handler for handler in handlers if handler.hook not in self._observers]
        selector = Selector([*enforced, *own], self.journal, filter(self.is_switched_off, enforced))
        for name in sorted(self._observers):
            observing = [handler for handler in handlers if handler.hook == name]
            selector.add_observer(observing, filter(self.is_switched_off, observing))
        return selector

    def system_one(self) -> SystemOne:
        """Return the System One settings of the active hooks and the command line."""
        chosen = SystemOne()
        for hook in sorted(self.active.values(), key=lambda hook: hook.name in self._observers):
            if hook.system_one:
                chosen = hook.system_one
                break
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
        """Yield the files and folders that decide what hooks do."""
        for source in self.sources.values():
            yield source.path
        for hook in self.active.values():
            yield from hook.configs
            yield from hook.scripts

    def skill_folders(self) -> list[Path]:
        return [skill.path.parent for skill in self.offers.skills.values()]

    def _sync_with_loader(self) -> None:
        self._update_problems()
        active = {name: state.hook for name, state in self.states.items() if state.hook}
        # The loader keeps the same object for a hook that has not changed.
        is_same = list(map(id, active.values())) == list(map(id, self.active.values()))
        observers = self.observing & active.keys()
        if not is_same or observers != self._observers:
            self._observers = observers
            self._use(active)
        self._config_watch = None

        # A deny rule runs no code and can only forbid, so a version that is held back adds its own.
        deny_rules: list[Rule] = []
        for name, state in self.states.items():
            for hook in (state.hook, state.waiting):
                if hook and name not in self.observing:
                    deny_rules += hook.deny_rules
        self.deny_rules = tuple(dict.fromkeys(deny_rules))

    def _update_problems(self) -> None:
        failed = {name: state for name, state in self.states.items() if state.problem}
        for name in sorted(failed.keys() & self.observing):
            # A required hook that observes has a state that is not active, and that does stop a run.
            if failed[name].active:
                self._warn_once(f"{failed.pop(name).problem}\nIt only observes, so nothing is blocked.")
        self._unloadable = [name for name, state in failed.items() if state.lacks_guards]
        for state in failed.values():
            if self._attended and state.problem not in self.problems:
                meanwhile = (
                    "every tool call asks first" if state.lacks_guards else "its last good version runs"
                )
                self.console.show(Note(f"{state.problem}\nUntil then, {meanwhile}.", "error"))
        self.problems = [state.problem for state in failed.values()]

    def _use(self, active: dict[str, Hook]) -> None:
        # Hooks in folders come before files of other formats, which the user cannot rename.
        enforced = [hook for name, hook in active.items() if name not in self._observers]
        folders_first = sorted(enforced, key=lambda hook: hook.folder is None)
        offers = name_offers(folders_first, self.reserved)
        for collision in offers.collisions:
            if collision.is_mistake and collision not in self.offers.collisions:
                self.console.show(Note(collision.message, "warning"))
        self.active = active
        self.offers = offers
        self.runners.follow(active.values())

        actions: list[Action] = []
        for hook in active.values():
            actions += hook.actions
        self.journal.keep_secrets_of(actions)
        self._rebuild_selector()

    def _rebuild_selector(self) -> None:
        handlers: list[Handler] = []
        for name, hook in self.active.items():
            if name in self._observers:
                handlers += observing_handlers(hook)
            else:
                handlers += [*hook.handlers, *hook.disabled_handlers]
        self.selector = self._make_selector(handlers)


def _as_rewritten(context: EventContext, verdict: Verdict) -> EventContext:
    if verdict.fields == context.fields:
        return context
    return context.with_fields(verdict.fields)
