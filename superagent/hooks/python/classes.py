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
    """Return the message for a class that the file does not define."""
    return f"Hook '{name}' not found in file"


def no_execute(name: str) -> str:
    """Return the message for a class that has no `execute` method."""
    return f"Hook '{name}' lacks `execute`. Add: async def execute(self, coder, metadata)"


class NoSuchHook(Exception):
    """The file has no usable class for an entry."""


class HookFile:
    """The entries that name one file share its module, and each keeps its object between calls."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._module: ModuleType | None = None
        self._instances: dict[type[BaseHook], BaseHook] = {}
        self._import_lock = threading.Lock()
        self.package = PrivatePackage(path.parent)
        weakref.finalize(self, self.package.unload)  # A reload makes a new HookFile.

    def find(self, name: str, kind: HookType | None) -> BaseHook:
        """Return the hook with this name. Without a name, return the only hook or the one of that kind."""
        module = self._import_once()
        classes = [cls for cls in _hook_classes(module) if not inspect.isabstract(cls)]
        # The class of that name comes first, so that the others need not be instantiated.
        classes.sort(key=lambda cls: cls.__name__ != name)
        for cls in classes:
            hook = self._instance_of(cls)
            if name in (cls.__name__, getattr(hook, "name", None)):
                return hook
            if not name and (len(classes) == 1 or getattr(hook, "type", None) is kind):
                return hook
        raise NoSuchHook(self._explain_missing(module, name))

    def _import_once(self) -> ModuleType:
        with self._import_lock:
            if self._module is None:
                _install_cecli_aliases()
                self.package.unload()  # A failed import may have left modules behind.
                self._module = self.package.load(self.path)
            return self._module

    def _instance_of(self, cls: type[BaseHook]) -> BaseHook:
        if cls not in self._instances:
            self._instances[cls] = cls()
        return self._instances[cls]

    def _explain_missing(self, module: ModuleType, name: str) -> str:
        classes = _hook_classes(module)
        for cls in classes:
            is_meant = name in ("", cls.__name__, getattr(cls, "name", None))
            if is_meant and "execute" in cls.__abstractmethods__:
                return no_execute(cls.__name__)
        class_names = [cls.__name__ for cls in classes]
        if name and name in vars(module) and name not in class_names:
            return f"{not_found(name)}: it is no subclass of BaseHook"
        return not_found(name or self.path.stem)


def _hook_classes(module: ModuleType) -> list[type[BaseHook]]:
    classes = []
    for member in vars(module).values():
        if inspect.isclass(member) and issubclass(member, BaseHook) and member is not BaseHook:
            classes.append(member)
    return classes


def _install_cecli_aliases() -> None:
    """Let a hook that was written for cecli import our classes under cecli's names."""
    from superagent import hooks
    from superagent.hooks.python import cecli_system_one

    helpers = ModuleType("cecli.helpers")
    vars(helpers).update(__path__=[], system_one=cecli_system_one)
    package = ModuleType("cecli")
    vars(package).update(__path__=[], hooks=hooks, helpers=helpers)
    sys.modules.update({"cecli": package, "cecli.hooks": hooks, "cecli.hooks.types": hooks})
    sys.modules.update({"cecli.helpers": helpers, "cecli.helpers.system_one": cecli_system_one})
