"""Keeps the traceback of a bug in Superagent, so that the user can report it."""

import sys
import time

from superagent import __version__
from superagent.core.console import Console, Note
from superagent.core.errors import explain
from superagent.core.project import Project
from superagent.core.secrets import known_secrets
from superagent.system.storage import append_private

DEBUG_VARIABLE = "SUPERAGENT_DEBUG"  # `--debug` sets it.
MAX_LOG_BYTES = 2**20  # One older file is kept beside it.


def report_crash(error: BaseException, project: Project, console: Console) -> None:
    """Append the traceback to the crash log, and tell the user where it is."""
    import traceback

    trace = known_secrets(project).mask("".join(traceback.format_exception(error)))
    if project.env.get(DEBUG_VARIABLE):
        console.show(Note(trace.rstrip(), "error"))

    path = project.settings_folder / "crash.log"
    now = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    heading = f"## {now} superagent {__version__}, Python {sys.version.split()[0]}, {sys.platform}"
    entry = f"{heading}\n{trace}\n".encode(errors="backslashreplace")
    try:
        append_private(path, entry, older=path.with_name("crash.1.log"), limit=MAX_LOG_BYTES)
    except OSError as log_error:
        where = f"The crash log cannot be written ({explain(log_error)}). --debug prints the traceback."
    else:
        where = f"The traceback is in {path}."
    console.show(Note(f"This is a bug in Superagent ({type(error).__name__}). {where}", "error"))
