"""Keeps the stamps of the project's files from another agent's prompt to the end of its turn."""

import hashlib
import json
from contextlib import suppress

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.hooks.changed_files import Snapshot, changed_since, take_snapshot
from superagent.system.storage import make_private_folder, write_atomically

VERSION = 1
KEPT_SESSIONS = 20


class TurnFiles:
    """One session's snapshot. Where it cannot be written or read, the changed files are unknown."""

    def __init__(self, project: Project, session_id: str) -> None:
        self._project = project
        self._folder = project.state_folder / "turns"
        self._path = self._folder / f"{hashlib.sha256(session_id.encode()).hexdigest()[:32]}.json"
        self._ended = self._path.with_suffix(".ended")

    def start(self) -> None:
        """Take a snapshot, unless a turn is under way: a prompt may be typed in the middle of one."""
        if self._path.exists() and not self._ended.exists():
            return
        document = {"version": VERSION, "files": take_snapshot(self._project)}
        with suppress(SuperagentError, OSError):
            make_private_folder(self._folder)
            self._path.unlink(missing_ok=True)
            self._ended.unlink(missing_ok=True)
            write_atomically(self._path, json.dumps(document).encode(), new_mode=0o600)
            self._forget_old_sessions()

    def changed(self) -> list[str] | None:
        return changed_since(self._read(), self._project)

    def end(self) -> None:
        """Let the next prompt start a turn. The snapshot stays, as the agent's own hooks may send it back."""
        if self._path.exists():
            with suppress(OSError):
                self._ended.touch(mode=0o600)

    def _read(self) -> Snapshot | None:
        try:
            document = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return None
        if not isinstance(document, dict) or document.get("version") != VERSION:
            return None
        files = document.get("files")
        if not isinstance(files, dict):
            return None
        return files

    def _forget_old_sessions(self) -> None:
        oldest_first = sorted(self._folder.glob("*.json"), key=lambda path: path.stat().st_mtime)
        for path in oldest_first[:-KEPT_SESSIONS]:
            path.unlink(missing_ok=True)
            path.with_suffix(".ended").unlink(missing_ok=True)
