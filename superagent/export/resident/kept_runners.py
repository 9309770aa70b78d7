"""Workers and standbys that outlive a request, although each request loads the hooks afresh."""

from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from superagent.core.project import Project
from superagent.hooks.definitions import Action, Hook, Program, Request
from superagent.hooks.hub import HookHub
from superagent.hooks.runners import Runners
from superagent.hooks.runners.python import PythonClass
from superagent.system.processes import ProcessResult


class _KeptHook(NamedTuple):
    hook: Hook  # As it was first loaded.
    version: object  # Equal for two loads of the same content.


class KeptRunners(Runners):
    """The pools know a program by its identity, so this runs each as it was first loaded."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._kept: dict[str, _KeptHook] = {}
        self._first_loaded: WeakKeyDictionary[Program, Program] = WeakKeyDictionary()

    def follow(self, hooks: Iterable[Hook]) -> None:
        """A hub that is still loading must not end any worker. `adopt` does this once it has loaded."""

    def adopt(self, hub: HookHub) -> None:
        """Keep the workers and standbys of the hub's hooks that have not changed, and no others."""
        kept = {}
        for name, hook in hub.active.items():
            version = _version_of(hub, hook)
            known = self._kept.get(name)
            if known is None or known.version != version:
                kept[name] = _KeptHook(hook, version)
                continue
            kept[name] = known
            if known.hook is not hook:
                self._first_loaded.update(zip(_programs(hook), _programs(known.hook), strict=True))
        self._kept = kept
        super().follow(each.hook for each in kept.values())

    def first_loaded(self, action: Action) -> Action:
        if isinstance(action, Program):
            return self._first_loaded.get(action, action)
        return action

    async def run(self, action: Action, request: Request) -> ProcessResult:
        if isinstance(action, PythonClass):  # Only a hook that changes during the request gets this far.
            return ProcessResult(failure="did not start (a Python class cannot run in the host)")
        return await super().run(self.first_loaded(action), request)

    async def close(self) -> None:
        """The end of one request ends nothing."""

    async def shut_down(self) -> None:
        await super().close()


def _programs(hook: Hook) -> list[Program]:
    return [action for action in hook.actions if isinstance(action, Program)]


def _version_of(hub: HookHub, hook: Hook) -> object:
    fingerprint = hub.states[hook.name].fingerprint
    assert fingerprint, "An active hook has been read."
    return fingerprint.hashes, [vars(program) for program in _programs(hook)]
