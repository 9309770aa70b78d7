"""Which hooks a project has, in every format, and which of them the user switched on."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.project import GLOBAL_PREFIX, Project, is_global_hook, main_checkout
from superagent.hooks import activation
from superagent.hooks.confinement.rights import Consent
from superagent.hooks.definitions import Handler, Hook, Source
from superagent.hooks.flags import NO_FLAGS, HookFlags
from superagent.hooks.formats import FORMATS, flag_sources, mcp_files
from superagent.hooks.formats.places import is_empty_folder
from superagent.hooks.loading.approved_parts import as_approved, store_approvals
from superagent.hooks.loading.consents import Consents
from superagent.hooks.loading.worktrees import Inheritance, lacks_packages
from superagent.settings import Settings

ALL = "all"


class HookFilter(Protocol):
    """Narrows the active hooks. What the command line names is never left out."""

    def reload(self) -> None: ...

    def includes_hook(self, name: str) -> bool: ...

    def includes_handler(self, handler: Handler) -> bool: ...


class Catalog:
    """Finds a project's hooks, and knows which are active. It runs none of their code."""

    def __init__(
        self,
        project: Project,
        settings: Settings,
        flags: HookFlags = NO_FLAGS,
        hook_filter: HookFilter | None = None,
        *,
        borrows: bool = False,
    ) -> None:
        """A worktree that `borrows` runs another checkout's copy of a hook that it lacks.

        With a filter it always does: another agent makes and enters worktrees without asking us.
        """
        self.project = project
        self.flags = flags
        self.sources: dict[str, Source] = {}
        self.stored: set[str] = set()  # The names that the settings file activates here.
        self.observing: set[str] = set()  # Those of them that only observe.
        self.kept_enforced: set[str] = set()  # Another process set these to observe while they were enforced.
        self._enforced: set[str] = set()
        self._observed: set[str] = set()
        self.lenders: dict[str, Project] = {}  # For each borrowed hook, the checkout that has it.
        self._borrows = borrows or hook_filter is not None
        self.settings = settings
        self.consents = Consents(project, settings)
        self._filter = hook_filter
        self._flag_sources = flag_sources(flags.hooks, project)
        self._activated_by_flag: set[str] = set()
        self._inheritance = Inheritance(project, settings, self._copy_of)
        if flags.activate:
            self._activate_for_this_run(flags.activate)

    def rescan(self) -> None:
        """Look for hooks on disk again, and read again which ones the settings activate."""
        sources: dict[str, Source] = {}
        for source in self._discover():
            if source.name not in sources:
                sources[source.name] = source._replace(
                    strict=self.flags.strict_hooks, is_active=self.is_active
                )
        self.sources = dict(sorted(sources.items()))

        self._read_lists()
        if self._borrows:
            self._borrow()
        only_observed = self._observed - self.stored
        self.stored |= only_observed
        self._choose_observers(only_observed - self._activated_by_flag)
        if self._filter:
            self._filter.reload()

    def _read_lists(self) -> None:
        """Read the enforced hooks into `stored`, and those that are set to observe into `_observed`."""
        everywhere = activation.observed_names(self.settings, None)
        if self.project.is_global:
            self.stored = set(activation.global_hook_names(self.settings))
            self._observed = {name.removeprefix(GLOBAL_PREFIX) for name in everywhere if is_global_hook(name)}
            return
        self._observed = {*activation.observed_names(self.settings, self.project.root), *everywhere}
        names = self._own_names()
        if names is None:
            names = self._inheritance.names()
            self._observed.update(self._inheritance.observers())
        self.stored = {*names, *activation.global_names(self.settings)}

    def _choose_observers(self, wanted: set[str]) -> None:
        """Only `store` makes an enforced hook observe, as the model may be behind another process."""
        self.kept_enforced = wanted & self._enforced
        self.observing = wanted - self.kept_enforced
        # With a filter we answer for another agent, where the user could not confirm the change.
        if self._filter is None:
            self._enforced = self.stored - self.observing

    def _borrow(self) -> None:
        self.lenders = {}
        if self.project.session_root:
            # No move to another worktree ends a hook that the session began with.
            self._borrow_from(self.project.session_root, even_if_present=True)
        main_root = main_checkout(self.project.root)
        if main_root and main_root != self.project.session_root:
            self._borrow_from(main_root, even_if_present=self._own_names() is None)

    def _borrow_from(self, root: Path, *, even_if_present: bool) -> None:
        project = replace(self.project, root=root, start=root, session_root=None)
        lender = Catalog(project, self.settings, self.flags._replace(activate=(), hooks=None), borrows=True)
        lender.rescan()
        for name in sorted(lender.stored):
            if activation.is_home_file(name) or name in self._inheritance.drifted:
                continue
            if self._runs_own_copy(name, lender, even_if_present=even_if_present):
                continue
            if name in lender.observing:
                self._observed.add(name)
            else:
                self.stored.add(name)
            self.lenders[name] = lender.lenders.get(name, project)
            if name in lender.sources:
                self.sources[name] = lender.sources[name]
            else:
                self.sources.pop(name, None)  # It is gone there, and this copy was never accepted.

    def _runs_own_copy(self, name: str, lender: "Catalog", *, even_if_present: bool) -> bool:
        if name not in self.sources:
            return False
        is_same = self._inheritance.is_same(name) and name in lender.sources
        if is_same and lacks_packages(self.sources[name].path, lender.sources[name].path):
            return False
        return name in self.stored or not even_if_present

    def active_names(self) -> set[str]:
        if self.flags.no_hooks:
            return set()
        always_active = {name for name, source in self.sources.items() if source.always_active}
        names = self.stored | self._activated_by_flag | always_active
        return {name for name in names if not self.is_left_out(name)}

    def is_active(self, name: str) -> bool:
        return name in self.active_names()

    def is_left_out(self, name: str) -> bool:
        """Whether the filter excludes this hook."""
        if self._filter is None or self._is_named_by_flag(name):
            return False
        return not self._filter.includes_hook(name)

    def is_handler_left_out(self, handler: Handler) -> bool:
        """Whether the filter excludes this handler."""
        if self._filter is None or self._is_named_by_flag(handler.hook):
            return False
        return not self._filter.includes_handler(handler)

    def has_drifted(self, name: str) -> bool:
        """Whether this worktree inherited a guard that is no longer the same as the main checkout's."""
        return name in self._inheritance.drifted and self._own_names() is None

    def is_for_this_run(self, name: str) -> bool:
        """Whether something other than the settings file activates this hook."""
        return name not in self.stored

    def find(self, name: str) -> Source:
        """Find a hook by its name or its path, since a shell may expand `~` or complete a folder."""
        if name in self.sources:
            return self.sources[name]
        path = self.project.start / name
        global_name = global_hook_name(name, self.project)
        places = [path]
        if global_name:
            places.append(self.project.global_project.hooks_folder / global_name)
        for place in places:
            for source in self.sources.values():
                if source.path == place:
                    return source
        if global_name:
            name = GLOBAL_PREFIX + global_name
        advice = did_you_mean(name, self.sources) or " `superagent ih list` shows those that it has."
        raise SuperagentError(f'{self.project.root} has no hook "{name}".{advice}')

    def load(self, name: str) -> Hook:
        """Read a hook as it is on disk, active or not. None of its code runs."""
        source = self.find(name)
        return self._under_consent(source.format.load(source, self.project))

    def load_approved(self, name: str) -> Hook:
        """Like `load`, but without the parts that wait for `ih activate`."""
        source = self.find(name)
        hook = source.format.load(source, self.project)
        if name not in self._activated_by_flag or name in self.stored:
            hook = as_approved(hook, self.lenders.get(name, self.project))
        return self._under_consent(hook)

    def consent_for(self, name: str) -> Consent:
        consent = self.consents.get(name, self.lenders.get(name))
        # `--activate` stores nothing, so where no sandbox can start there is no agreement to break.
        return consent or Consent(unconfined=name in self._activated_by_flag)

    def _under_consent(self, hook: Hook) -> Hook:
        consent = self.consent_for(hook.name)
        if hook.sandbox is None and consent.rights is None:
            return hook
        from superagent.hooks.confinement.consent import under_consent

        return under_consent(hook, consent, self.project)

    def _store_approvals(self, activated: Collection[str], removed: Collection[str]) -> None:
        kinds: dict[str, set[str]] = {name: set() for name in removed}
        for name in activated:
            with suppress(SuperagentError):  # Accepting the hook reports that.
                kinds[name] = {part.kind for part in self.load(name).new_parts}
        store_approvals(self.project, kinds)

    def store(
        self,
        add: Collection[str] = (),
        remove: Collection[str] = (),
        observe: Collection[str] = (),
        *,
        everywhere: bool = False,
    ) -> None:
        """Change the settings file's active hooks. A removed name leaves the global list too."""
        if self.project.is_global:
            activation.change(
                self.settings,
                root=None,
                add=_as_global(add),
                remove=_as_global(remove),
                observe=_as_global(observe),
            )
        elif everywhere:
            _refuse_project_hooks([*add, *observe])
            activation.change(self.settings, root=None, add=add, remove=remove, observe=observe)
            if remove or observe:
                self._change_project_list(add=(), remove=[*remove, *observe], observe=())
        else:
            self._store_in_project(add, remove, observe)
        self._activated_by_flag -= {*remove, *observe}
        self._enforced -= set(observe)
        self.rescan()
        self._store_approvals([*add, *observe], remove)
        self.consents.store(dict.fromkeys(name for name in remove if not self._is_active_elsewhere(name)))

    def _is_active_elsewhere(self, name: str) -> bool:
        """A file in the home folder has one consent, which another project may still rely on."""
        return activation.is_home_file(name) and activation.is_listed_anywhere(self.settings, name)

    def _store_in_project(
        self, add: Collection[str], remove: Collection[str], observe: Collection[str]
    ) -> None:
        """Change this project's lists. A global hook goes into those for every project."""
        global_names = {
            *activation.global_names(self.settings),
            *activation.observed_names(self.settings, None),
        }
        global_hooks = {name for name in (*add, *observe) if is_global_hook(name)}
        if global_hooks or global_names.intersection(remove):
            activation.change(
                self.settings,
                root=None,
                add=[name for name in add if name in global_hooks],
                remove=remove,
                observe=[name for name in observe if name in global_hooks],
            )
        if not all(is_global_hook(name) for name in (*add, *remove, *observe)):
            self._change_project_list(
                add=[name for name in add if name not in global_hooks],
                remove=remove,
                observe=[name for name in observe if name not in global_hooks],
            )

    def _change_project_list(
        self, add: Collection[str], remove: Collection[str], observe: Collection[str]
    ) -> None:
        kept = []
        kept_observers = []
        if self._own_names() is None:
            # A worktree's first list of its own must not cost it the hooks that it inherited.
            named = {*add, *remove, *observe}
            kept = [name for name in self._inheritance.names() if name not in named]
            kept_observers = [name for name in self._inheritance.observers() if name not in named]
        activation.change(
            self.settings,
            root=self.project.root,
            add=[*kept, *add],
            remove=remove,
            observe=[*kept_observers, *observe],
        )

    def _discover(self) -> Iterator[Source]:
        yield from self._flag_sources
        for hook_format in FORMATS:
            for source in hook_format.discover(self.project):
                is_file_name = source.name.endswith((".json", ".yml"))
                if not is_file_name or not is_empty_folder(source.path):
                    yield source

    def _is_named_by_flag(self, name: str) -> bool:
        if name in self._activated_by_flag:
            return True
        return any(source.name == name for source in self._flag_sources)

    def _activate_for_this_run(self, names: Collection[str]) -> None:
        self.rescan()
        try:
            self._activated_by_flag = {self.find(name).name for name in names if name != ALL}
        except SuperagentError as error:
            raise ConfigError(f"--activate: {error}") from None
        if ALL in names:
            project_hooks = {name for name in self.sources if not activation.is_home_file(name)}
            # Scripts passed `all` before this file was read, and its servers were not meant.
            self._activated_by_flag |= project_hooks - {mcp_files.PROJECT_FILE}

    def _copy_of(self, name: str) -> tuple[Source, Hook] | None:
        if name not in self.sources:
            return None
        return self.sources[name], self.load(name)

    def _own_names(self) -> list[str] | None:
        return activation.project_names(self.settings, self.project.root)


def global_hook_name(given: str, project: Project) -> str:
    """Return NAME for `~/NAME`, also after a shell has expanded the `~`. Otherwise return ""."""
    path = Path(project.env.expanduser(given))
    if path.parent != project.env.home or not is_global_hook(GLOBAL_PREFIX + path.name):
        return ""
    return path.name


def _as_global(names: Collection[str]) -> list[str]:
    return [GLOBAL_PREFIX + name for name in names]


def _refuse_project_hooks(names: Collection[str]) -> None:
    for name in names:
        if not activation.is_home_file(name):
            raise SuperagentError(f'--global takes only files in your home. Activate "{name}" without it.')
