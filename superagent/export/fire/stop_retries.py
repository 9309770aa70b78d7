"""Remembers, from one `ih fire` to the next, that a stop handler sent the agent back to work."""

import hashlib

from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.system.storage import editing_state, read_state

VERSION = 1
KEPT_SESSIONS = 50


class StopRetryCounter:
    """Counts for the session, or the sub-agent, that the payload comes from."""

    def __init__(self, project: Project, payload: JsonObject) -> None:
        self._path = project.state_folder / "sent-back.json"
        self._is_retry = bool(payload.get("stop_hook_active"))
        session_id = payload.get("session_id") or ""
        agent_id = payload.get("agent_id") or ""
        self._key = f"{session_id}{agent_id}"

    def add(self, reason: str) -> int:
        """Record that the agent is sent back, and return how many times in a row that makes."""
        with editing_state(self._path, VERSION) as state:
            sessions = state.get("last", {})
            # Taking it out and putting it back makes it the newest.
            previous = sessions.pop(self._key, {})
            times = 1
            if self._is_retry:
                times += previous.get("times", 0)
            sessions[self._key] = {"times": times, "reason": _digest(reason)}
            newest = list(sessions.items())[-KEPT_SESSIONS:]
            state["last"] = dict(newest)
        return times

    def is_last_reason(self, prompt: str) -> bool:
        """Tell whether this prompt is the reason with which the agent was last sent back."""
        sessions = read_state(self._path, VERSION).get("last", {})
        last = sessions.get(self._key, {})
        return bool(last.get("reason") == _digest(prompt))


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()
