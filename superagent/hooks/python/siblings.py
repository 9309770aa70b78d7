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
    """Tell whether the host can import this module. It then comes first, so no project file replaces it."""
    if name in sys.stdlib_module_names or name in ("cecli", "superagent"):
        return True
    return PathFinder.find_spec(name, _HOST_PATH) is not None


def possible_sources(location: Path) -> tuple[Path, Path]:
    """Return the files that the module at this path, given without `.py`, could be, in Python's order."""
    return location / "__init__.py", Path(f"{location}.py")


def find_source(location: Path) -> Path | None:
    """Return the file of the module at this path, given without `.py`, if there is one."""
    for path in possible_sources(location):
        if os.path.isfile(path):
            return path
    return None


class PrivatePackage:
    """A folder under a name of its own. In its modules, `import rules` means this package's `rules`."""

    def __init__(self, folder: Path) -> None:
        self.name = f"{_PREFIX}{os.urandom(8).hex()}"
        self.files: set[str] = set()  # Those that have run.
        self._folder = folder

    def load(self, path: Path) -> ModuleType:
        """Run the file as a module of this package."""
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        package = ModuleType(self.name)
        own_builtins = vars(builtins) | {"__import__": self._import}
        vars(package).update(__path__=[str(self._folder)], __builtins__=own_builtins, __files__=self.files)
        sys.modules[self.name] = package

        module_name = f"{self.name}.{path.stem.replace('.', '_')}"
        loader = _Loader(module_name, str(path))
        module = module_from_spec(loader.spec())
        sys.modules[module_name] = module
        loader.exec_module(module)
        return module

    def unload(self) -> None:
        """Remove the package and its modules from `sys.modules`."""
        for name in list(sys.modules):
            if _top_level(name) == self.name:
                sys.modules.pop(name, None)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        """This is `__import__` for the package's modules."""
        top_level = _top_level(name)
        if level or not self._has_sibling(top_level) or is_installed(top_level):
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self.name}.{name}", globals, locals, fromlist)
        if fromlist:
            return module
        return sys.modules[f"{self.name}.{top_level}"]  # `import a.b` binds `a`.

    def _has_sibling(self, name: str) -> bool:
        if not name:
            return False
        location = self._folder / name
        return find_source(location) is not None or os.path.isdir(location)


def _top_level(module_name: str) -> str:
    return module_name.partition(".")[0]


class _Finder:
    """Has the modules of private packages loaded by `_Loader`."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith(_PREFIX):
            return None
        last_part = name.rpartition(".")[2]
        for folder in path:
            source = find_source(Path(folder, last_part))
            if source:
                return _Loader(name, str(source)).spec()
        return None


class _Loader(SourceFileLoader):
    """Runs a module with its private package's `__import__`."""

    def spec(self) -> ModuleSpec:
        spec = spec_from_file_location(self.name, self.path, loader=self)
        assert spec
        return spec

    def get_code(self, fullname: str) -> CodeType:
        """Compile the source. `__pycache__` is not the hook's content, and can miss a quick edit."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        package = vars(sys.modules[_top_level(self.name)])
        package["__files__"].add(self.path)
        vars(module)["__builtins__"] = package["__builtins__"]
        exec(self.get_code(self.name), vars(module))
