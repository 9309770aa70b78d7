"""Imports a Python hook's file on first use, and finds the class that an entry names."""

import inspect
import os
import sys
import threading
from pathlib import Path
from types import ModuleType

from superagent.hooks.python.api import BaseHook, HookType


class NotFound(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"Hook '{name}' not found in file")


class HookFile:
    """The entries that name one file share its module, and each keeps its object between calls."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._module: ModuleType | None = None
        self._hooks: dict[type[BaseHook], BaseHook] = {}
        self._importing = threading.Lock()

    def find(self, name: str, kind: HookType | None) -> BaseHook:
        """Without a name, the class of that kind or the only one."""
        with self._importing:
            self._module = self._module or self._import()
        members = vars(self._module).values()
        classes = [each for each in members if inspect.isclass(each) and issubclass(each, BaseHook)]
        classes = [each for each in classes if not inspect.isabstract(each)]
        for each in sorted(classes, key=lambda each: each.__name__ != name):
            if each not in self._hooks:
                self._hooks[each] = each()
            hook = self._hooks[each]
            unnamed_fits = len(classes) == 1 or getattr(hook, "type", None) is kind
            if name in (each.__name__, getattr(hook, "name", None)) or (not name and unnamed_fits):
                return hook
        raise NotFound(name or self.path.stem)

    def _import(self) -> ModuleType:
        _answer_to_cecli()
        module = ModuleType(f"superagent_hook_{os.urandom(4).hex()}")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module  # Dataclasses look their module up there.
        # Last, so that a hook's own files never hide a module that the host imports later.
        if str(self.path.parent) not in sys.path:
            sys.path.append(str(self.path.parent))
        exec(compile(self.path.read_bytes(), self.path, "exec", dont_inherit=True), vars(module))
        return module


def _answer_to_cecli() -> None:
    from superagent import hooks

    package = ModuleType("cecli")
    vars(package).update(__path__=[], hooks=hooks)
    sys.modules.update({"cecli": package, "cecli.hooks": hooks, "cecli.hooks.types": hooks})
