"""Lets one of several entries answer an event, when an agent runs them all.

No entry steps aside for another that only exists in a file, since the agent may be skipping that one: it may
be untrusted, or newer than the session. It steps aside for one that the agent has just been seen to run.
"""

import fcntl
import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.core.project import Project, main_checkout
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.agents.registry import find_agent
from superagent.hooks.formats.claude.settings_files import EXPORT_MARK
from superagent.system.storage import make_private_folder, private_opener, stamp

VERSION = 1
RECENT_SECONDS = 10  # The entries for one event start within this time of one another.
KEPT_SECONDS = 24 * 60 * 60


class Turn:
    """One entry's claim to one kind of event in one session."""

    def __init__(self, project: Project, agent: ExternalAgent, payload: JsonObject, entry: str) -> None:
        """`entry` tells this entry from the others."""
        self._entry = entry
        self._path: Path | None = None
        session_id = payload.get("session_id")
        files = _files_with_entries(project, agent) if session_id else []
        if len(files) > 1:
            # After a change to one of the files, the agent may run other entries.
            key = repr((agent.name, session_id, payload["hook_event_name"], [stamp(path) for path in files]))
            self._path = project.settings_folder / "turns" / hashlib.sha256(key.encode()).hexdigest()[:32]

    def take(self) -> bool:
        """Return whether this entry must run the hooks. In doubt it must."""
        try:
            with self._state() as state:
                return self._take(state, time.time())
        except OSError:
            return True

    def renew(self) -> None:
        """Call this after the hooks, as an agent may start the next entry only now."""
        with suppress(OSError), self._state() as state:
            if state.get("owner") == self._entry:
                state["ran"] = time.time()

    def _take(self, state: JsonObject, now: float) -> bool:
        if state.get("owner", self._entry) != self._entry:
            if 0 <= now - state["ran"] < RECENT_SECONDS:
                state["yielded"] = now
                return False
            if now - state.get("yielded", 0) < RECENT_SECONDS:
                return True  # The owner may still have to answer an event that was left to it.
        state.update(version=VERSION, owner=self._entry, ran=now, yielded=0)
        return True

    @contextmanager
    def _state(self) -> Iterator[JsonObject]:
        if self._path is None:
            yield {}
            return
        if not self._path.exists():
            make_private_folder(self._path.parent)
            _remove_old_files(self._path.parent)
        with open(self._path, "a+", opener=private_opener) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            state = {}
            with suppress(ValueError):
                state = json.load(file)
            if state.get("version") != VERSION:
                state = {}
            yield state
            file.truncate(0)
            json.dump(state, file)


def _files_with_entries(project: Project, agent: ExternalAgent) -> list[Path]:
    paths = [agent.hooks_path(project.global_project)]
    for root in (project.root, main_checkout(project.root)):
        if root:
            paths += [
                root / find_agent(name).project_places.hooks_file for name in (agent.name, *agent.also_runs)
            ]
    existing = [path for path in dict.fromkeys(paths) if os.path.isfile(path)]
    if len(existing) < 2:
        return []
    return [path for path in existing if _has_entries(path)]


def _has_entries(path: Path) -> bool:
    try:
        return EXPORT_MARK.encode() in path.read_bytes()
    except OSError:
        return False


def _remove_old_files(folder: Path) -> None:
    oldest = time.time() - KEPT_SECONDS
    for entry in os.scandir(folder):
        with suppress(OSError):
            if entry.stat().st_mtime < oldest:
                os.unlink(entry.path)
