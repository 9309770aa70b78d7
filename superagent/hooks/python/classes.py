"""Imports a Python hook's file on first use, and finds the class that an entry names."""

import inspect
import sys
import threading
import weakref
from pathlib import Path
from types import ModuleType

from superagent.hooks.python.api import BaseHook, HookType
from superagent.hooks.python.siblings import PrivatePackage


def not_found(name: str) -> str:
    return f"Hook '{name}' not found in file"


def no_execute(name: str) -> str:
    return f"Hook '{name}' lacks `execute`. Add: async def execute(self, coder, metadata)"


class NoSuchHook(Exception):
    pass


class HookFile:
    """The entries that name one file share its module, and each keeps its object between calls."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._module: ModuleType | None = None
        self._hooks: dict[type[BaseHook], BaseHook] = {}
        self._importing = threading.Lock()
        self.package = PrivatePackage(path.parent)
        weakref.finalize(self, self.package.drop)  # A reload makes a new HookFile.

    def find(self, name: str, kind: HookType | None) -> BaseHook:
        """Without a name, the class of that kind or the only one."""
        with self._importing:
            self._module = self._module or self._import()
        members = vars(self._module).values()
        derived = [each for each in members if inspect.isclass(each) and issubclass(each, BaseHook)]
        derived = [each for each in derived if each is not BaseHook]
        classes = [each for each in derived if not inspect.isabstract(each)]
        for each in sorted(classes, key=lambda each: each.__name__ != name):
            if each not in self._hooks:
                self._hooks[each] = each()
            hook = self._hooks[each]
            unnamed_fits = len(classes) == 1 or getattr(hook, "type", None) is kind
            if name in (each.__name__, getattr(hook, "name", None)) or (not name and unnamed_fits):
                return hook
        for each in derived:
            is_meant = name in ("", each.__name__, getattr(each, "name", None))
            if is_meant and "execute" in each.__abstractmethods__:
                raise NoSuchHook(no_execute(each.__name__))
        if name and name not in (each.__name__ for each in derived) and name in vars(self._module):
            raise NoSuchHook(f"{not_found(name)}: it is no subclass of BaseHook")
        raise NoSuchHook(not_found(name or self.path.stem))

    def _import(self) -> ModuleType:
        _answer_to_cecli()
        self.package.drop()  # What an import that failed has left.
        return self.package.load(self.path)


def _answer_to_cecli() -> None:
    from superagent import hooks

    package = ModuleType("cecli")
    vars(package).update(__path__=[], hooks=hooks)
    sys.modules.update({"cecli": package, "cecli.hooks": hooks, "cecli.hooks.types": hooks})
