"""Imports the openai package without its hundreds of typed models, which the transport never uses."""

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# Each of these only gathers names from its submodules. Together they are half of the import's time.
_CATALOGUES = ("openai.types", "openai.types.responses", "openai.types.shared")

_importing = threading.Lock()


def preload() -> None:
    threading.Thread(target=import_client, daemon=True).start()


def import_client() -> None:
    with _importing:
        if "openai" not in sys.modules:
            _import_leanly()
    import_module("superagent.model.transport")
    # The client would otherwise load these at its first request, on the thread that draws the screen.
    with suppress(ImportError):
        import_module("httpcore2")
        import_module("anyio._backends._asyncio")


def _import_leanly() -> None:
    finder = _CatalogueFinder()
    sys.meta_path.insert(0, finder)
    try:
        import_module("openai")
    except Exception:  # A release that needs its own import order gets it, from a clean slate.
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == "openai"]:
            del sys.modules[name]
    finally:
        sys.meta_path.remove(finder)


class _CatalogueFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _CATALOGUES else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _OnFirstUse(name, spec.loader.path)
        return spec


class _OnFirstUse(SourceFileLoader):
    """Unlike importlib's LazyLoader, it lets a submodule be imported without running the package."""

    def exec_module(self, module: ModuleType) -> None:
        run = super().exec_module

        def first_use(name: str) -> object:
            if vars(module).pop("__getattr__", None):
                run(module)
            return getattr(module, name)

        vars(module)["__getattr__"] = first_use
