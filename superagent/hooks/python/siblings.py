"""The modules that lie beside a hook's file. Each file gets its own copies, and the host never sees them."""

import builtins
import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_PREFIX = "superagent_hook_"
_HOST_PATH = list(sys.path)  # Before any hook could add to it.


def is_installed(name: str) -> bool:
    """Such a module comes first, so that no project file can stand in for it."""
    if name in sys.stdlib_module_names or name in ("cecli", "superagent"):
        return True
    return PathFinder.find_spec(name, _HOST_PATH) is not None


def files_for(place: Path) -> tuple[Path, Path]:
    """The files that the module at this place could be, in Python's order."""
    return place / "__init__.py", Path(f"{place}.py")


def source_of(place: Path) -> Path | None:
    return next(filter(os.path.isfile, files_for(place)), None)


class PrivatePackage:
    """A folder under a name of its own. In its modules, `import rules` means this package's `rules`."""

    def __init__(self, folder: Path) -> None:
        self.name, self._folder = f"{_PREFIX}{os.urandom(8).hex()}", folder
        self.files: set[str] = set()  # Those that have run.

    def load(self, path: Path) -> ModuleType:
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        package = sys.modules[self.name] = ModuleType(self.name)
        own_builtins = vars(builtins) | {"__import__": self._import}
        vars(package).update(__path__=[str(self._folder)], __builtins__=own_builtins, __files__=self.files)
        loader = _Loader(f"{self.name}.{path.stem.replace('.', '_')}", str(path))
        module = sys.modules[loader.name] = module_from_spec(loader.spec())
        loader.exec_module(module)
        return module

    def drop(self) -> None:
        for name in list(sys.modules):
            if name.partition(".")[0] == self.name:
                sys.modules.pop(name, None)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        is_beside = not level and top and (source_of(self._folder / top) or os.path.isdir(self._folder / top))
        if not is_beside or is_installed(top):
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self.name}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self.name}.{top}"]


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        for folder in path if path and name.startswith(_PREFIX) else ():
            if source := source_of(Path(folder, name.rpartition(".")[2])):
                return _Loader(name, str(source)).spec()
        return None


class _Loader(SourceFileLoader):
    def spec(self) -> ModuleSpec:
        spec = spec_from_file_location(self.name, self.path, loader=self)
        assert spec
        return spec

    def get_code(self, fullname: str) -> CodeType:
        """Never from `__pycache__`, which is not the hook's content and can miss a quick edit."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        package = vars(sys.modules[self.name.partition(".")[0]])
        package["__files__"].add(self.path)
        vars(module)["__builtins__"] = package["__builtins__"]
        exec(self.get_code(self.name), vars(module))
