"""Shell output that is too long for the model: how much handlers see of it, and the file that keeps it."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import SuperagentError, explain
from superagent.core.project import Project
from superagent.core.secrets import known_secrets
from superagent.core.text import cut_middle, join_lines
from superagent.core.tool import MAX_RESULT_CHARACTERS
from superagent.system.storage import make_private_folder, write_atomically

KEPT_FILES = 20
# A redactor must be able to print it all again as JSON, within a handler's limit of 1 MiB.
MAX_REDACTED_BYTES = 900_000


def output_folder(project: Project) -> Path:
    return project.state_folder / "output"


def fits_a_redactor(text: str) -> bool:
    return len(text) <= MAX_REDACTED_BYTES and len(json.dumps(text)) <= MAX_REDACTED_BYTES


def cut_and_save(text: str, to_save: str, project: Project) -> str:
    """Return the text cut to the model's limit, with a line that names the file which holds `to_save`."""
    try:
        path = _save(known_secrets(project).mask(to_save), project)
    except OSError as error:
        note = f"[The rest could not be saved: {explain(error)}]"
    except SuperagentError as error:
        note = f"[The rest could not be saved: {error}]"
    else:
        note = f"[Use read_file or grep for the rest. The output is saved in {path} ]"
    room = MAX_RESULT_CHARACTERS - len(note) - 100  # The mark at the cut takes some too.
    return join_lines(cut_middle(text, room), note)


def _save(text: str, project: Project) -> Path:
    folder = output_folder(project)
    make_private_folder(folder)
    path = folder / f"{time.time_ns()}-{os.getpid()}.txt"
    write_atomically(path, f"{text}\n".encode(), new_mode=0o600)
    for old in sorted(folder.glob("*.txt"))[:-KEPT_FILES]:
        with suppress(OSError):
            old.unlink()
    return path
