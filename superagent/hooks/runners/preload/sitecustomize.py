"""Holds Python back, before it reads the hook's script, until the host releases it.

Python imports this at start-up, through PYTHONPATH, and afterwards runs the script as it always does.
It runs in the hook's interpreter, which may be as old as 3.9.
"""

import os
import sys

VARIABLE = "SUPERAGENT_STANDBY"
FORGET = "-"


def _wait_for_release() -> None:
    descriptor, *names = os.environ[VARIABLE].split()
    here = os.path.dirname(__file__)
    sys.path.remove(here)
    sys.path_importer_cache.pop(here, None)
    library = os.path.dirname(os.__file__)
    warmed, folders = _warm(["json", *set(names) - {FORGET}], library), _folder_times()
    import json

    with open(int(descriptor), "r+b", buffering=0) as control:
        control.write(b"w")
        # The host closes its half after one message. If it is gone there is none, and parsing raises.
        variables = json.loads(control.read())
        if _folder_times() != folders:  # A package was installed meanwhile, perhaps with a .pth file.
            os._exit(1)
        for name, value in variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        script_folder = os.path.dirname(os.path.realpath(sys.argv[0]))
        if FORGET in names or _has_module([script_folder, *sys.path[: sys.path.index(library)]], warmed):
            for name in warmed:
                del sys.modules[name]
        control.write(b"r")


def _warm(names: list[str], library: str) -> set[str]:
    """From the standard library alone, as the rest of the path may hold the hook's own code."""
    before, path = set(sys.modules), sys.path[:]
    dynamic = [folder for folder in path if os.path.basename(folder) == "lib-dynload"]
    sys.path[:] = [library, *dynamic]
    for name in names:
        __import__(name)
    sys.path[:] = path
    return set(sys.modules) - before


def _folder_times() -> list[float]:
    return [os.path.getmtime(folder) for folder in sys.path if os.path.exists(folder)]


def _has_module(folders: list[str], names: set[str]) -> bool:
    return any(
        os.path.isfile(folder) or any(entry.partition(".")[0] in names for entry in os.listdir(folder))
        for folder in folders
        if os.path.exists(folder)
    )


if __name__ == "sitecustomize":
    try:
        _wait_for_release()
    except BaseException:  # Python would only print the error, and run the script before its time.
        os._exit(1)
    # Make way for the interpreter's own sitecustomize. Python ignores the error when there is none.
    del sys.modules[__name__]
    __import__(__name__)
