"""Finds and removes the conversations of old scheduled runs."""

import fcntl
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from superagent.agent.conversation import TITLE_SEARCH_LINES, conversation_files
from superagent.agent.transcript import parse_record
from superagent.core.errors import ConfigError
from superagent.core.project import Project


class OldRun(NamedTuple):
    path: Path
    size: int
    modified: float


def find_old_runs(project: Project, before: float) -> list[OldRun]:
    """Return the daemon's conversations that were last written before this time."""
    runs = []
    for path in conversation_files(project):
        # One from a newer release is left alone.
        with suppress(OSError, ConfigError):
            status = path.stat()
            if status.st_mtime < before and _is_only_a_run(path):
                runs.append(OldRun(path, status.st_size, status.st_mtime))
    return runs


def remove_runs(runs: Sequence[OldRun]) -> list[OldRun]:
    """Remove those that nobody has opened or added to meanwhile, and return them. Raises OSError."""
    removed = []
    for run in runs:
        with suppress(FileNotFoundError, BlockingIOError), run.path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            if os.fstat(file.fileno()).st_mtime == run.modified:
                run.path.unlink()
                removed.append(run)
    return removed


def _is_only_a_run(path: Path) -> bool:
    """A run that the user resumed and talked in is their conversation too."""
    with path.open("rb") as file:
        first_records = [parse_record(line, path) for line in islice(file, TITLE_SEARCH_LINES)]
        if not any(record.get("unattended") for record in first_records):
            return False
        file.seek(0)
        return not any(line.startswith(b'{"resumed":') for line in file)
