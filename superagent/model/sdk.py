"""Imports the openai package without its hundreds of typed models, which we never use.

The import hook earns its place: it cuts the import from 945 modules to 456, and its CPU time by over half.
That is several hundred milliseconds on the way to the first request.
"""

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# Each of these only gathers names from its submodules, so it can run late, and more than once.
_DEFERRED_PACKAGES = ("openai.types", "openai.types.responses", "openai.types.shared")

_import_lock = threading.Lock()


def preload(api: str = "chat") -> None:
    """Start importing the client in the background."""
    threading.Thread(target=import_client, args=(api,), daemon=True).start()


def import_client(api: str = "chat") -> None:
    """Import everything that the first request over this protocol needs."""
    if api != "messages":
        with _import_lock:
            if "openai" not in sys.modules:
                _import_without_types()
        import_module("superagent.model.openai_sender")
    import_module("superagent.model.transport")
    # The client would otherwise load these at its first request, on the thread that draws the screen.
    with suppress(ImportError):
        import_module("httpcore2")
        import_module("anyio._backends._asyncio")


def _import_without_types() -> None:
    finder = _DeferringFinder()
    sys.meta_path.insert(0, finder)
    try:
        import_module("openai")
    except Exception:  # A release that needs its own import order gets it, from a clean slate.
        for name in list(sys.modules):
            if name.partition(".")[0] == "openai":
                del sys.modules[name]
    finally:
        sys.meta_path.remove(finder)


class _DeferringFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _DEFERRED_PACKAGES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _DeferringLoader(name, spec.loader.path)
        return spec


class _DeferringLoader(SourceFileLoader):
    """Runs a package when one of its names is first used.

    Unlike importlib's LazyLoader, it lets a submodule be imported without running the package.
    """

    def exec_module(self, module: ModuleType) -> None:
        run_package = super().exec_module
        namespace = vars(module)
        started_in: set[int] = set()

        def load_attribute(name: str) -> object:
            # A second thread runs the package too. A lock of ours could deadlock with Python's import locks.
            thread = threading.get_ident()
            if thread in started_in:  # The package's own imports look for a submodule in this way.
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            started_in.add(thread)
            run_package(module)
            if namespace.get("__getattr__") is load_attribute:
                namespace.pop("__getattr__", None)
            return getattr(module, name)

        namespace["__getattr__"] = load_attribute
