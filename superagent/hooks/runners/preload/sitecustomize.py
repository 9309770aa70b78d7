"""Holds Python back, before it reads the hook's script, until the host releases it.

Python imports this at start-up, through PYTHONPATH, and afterwards runs the script as it always does.
It runs in the hook's interpreter, which may be as old as 3.9.
"""

import os
import sys

VARIABLE = "SUPERAGENT_STANDBY"
FORGET = "-"  # In place of module names: the script changes its import path.
WAITING = b"w"
RELEASED = b"r"


def _wait_for_release() -> None:
    descriptor, *names = os.environ[VARIABLE].split()
    here = os.path.dirname(__file__)
    sys.path.remove(here)
    sys.path_importer_cache.pop(here, None)

    library = os.path.dirname(os.__file__)
    modules = [name for name in names if name != FORGET]
    warmed = _import_standard_modules(["json", *modules], library)
    times_at_start = _import_path_times()
    import json

    with open(int(descriptor), "r+b", buffering=0) as control:
        control.write(WAITING)
        # The host closes its half after one message. If it is gone there is none, and parsing raises.
        variables = json.loads(control.read())
        # A package may have been installed meanwhile, perhaps with a .pth file.
        if _import_path_times() != times_at_start:
            os._exit(1)
        for name, value in variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        if FORGET in names or _is_any_shadowed(warmed, library):
            for name in warmed:
                del sys.modules[name]
        control.write(RELEASED)


def _import_standard_modules(names: list[str], library: str) -> set[str]:
    """Return the modules that this loaded. The rest of the path is not used: it may hold the hook's code."""
    already_loaded = set(sys.modules)
    full_path = sys.path[:]
    extension_folders = [folder for folder in full_path if os.path.basename(folder) == "lib-dynload"]
    sys.path[:] = [library, *extension_folders]
    for name in names:
        __import__(name)
    sys.path[:] = full_path
    return set(sys.modules) - already_loaded


def _import_path_times() -> list[float]:
    return [os.path.getmtime(folder) for folder in sys.path if os.path.exists(folder)]


def _is_any_shadowed(modules: set[str], library: str) -> bool:
    """Tell whether the script could find one of these modules ahead of the standard library."""
    script_folder = os.path.dirname(os.path.realpath(sys.argv[0]))
    ahead_of_library = sys.path[: sys.path.index(library)]
    for folder in [script_folder, *ahead_of_library]:
        if os.path.isfile(folder):  # A zip archive may hold anything.
            return True
        if not os.path.exists(folder):
            continue
        for entry in os.listdir(folder):
            if entry.partition(".")[0] in modules:
                return True
    return False


if __name__ == "sitecustomize":
    try:
        _wait_for_release()
    except BaseException:  # Python would only print the error, and run the script before its time.
        os._exit(1)
    # Make way for the interpreter's own sitecustomize. Python ignores the error when there is none.
    del sys.modules[__name__]
    __import__(__name__)
