"""Remembers, from one `ih fire` to the next, that a stop handler sent the agent back to work."""

import hashlib

from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.system.storage import editing_state, read_state

VERSION = 1
KEPT_SESSIONS = 50


class StopRetryCounter:
    def __init__(self, project: Project, payload: JsonObject) -> None:
        self._path, self._payload = project.state_folder / "sent-back.json", payload
        self._session = f"{payload.get('session_id') or ''}{payload.get('agent_id') or ''}"

    def add(self, reason: str) -> int:
        """How many times in a row that makes."""
        with editing_state(self._path, VERSION) as state:
            sessions = state.get("last", {})
            earlier = sessions.pop(self._session, {}).get("times", 0)
            times: int = 1 + (earlier if self._payload.get("stop_hook_active") else 0)
            last = {"times": times, "reason": _digest(reason)}
            state["last"] = dict([*sessions.items(), (self._session, last)][-KEPT_SESSIONS:])
        return times

    def is_last_reason(self, prompt: str) -> bool:
        last = read_state(self._path, VERSION).get("last", {}).get(self._session, {})
        return bool(last.get("reason") == _digest(prompt))


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()
