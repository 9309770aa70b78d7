"""Finds the session that a request belongs to, and closes those that are no longer used."""

import asyncio
import json
import time
from typing import NamedTuple

from superagent.export.resident.requests import Request
from superagent.export.resident.session import Session

MAX_SESSIONS = 16  # More are kept only while each has a request running.
IDLE_SECONDS = 1800
CLOSE_SECONDS = 5


class _Key(NamedTuple):
    command: tuple[str, ...]
    session_id: str
    env: frozenset[tuple[str, str]]


class SessionTable:
    def __init__(self) -> None:
        self._sessions: dict[_Key, Session] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._sessions)

    def find(self, request: Request, payload: bytes) -> Session:
        """Return the session of this command, session id and environment. It is opened if necessary."""
        env = dict(request.header.env)
        env.pop("PWD", None)  # It follows the agent's `cd`, and every hook gets its own.
        key = _Key(tuple(request.header.command), _session_id(payload), frozenset(env.items()))
        if key not in self._sessions:
            self._make_room_for(key)
            self._sessions[key] = Session(key.session_id)
        return self._sessions[key]

    def close_unused(self) -> None:
        now = time.monotonic()
        ended = [key for key, session in self._sessions.items() if session.has_ended]
        for key, session in self._idle():
            has_ended = any(_is_same_conversation(key, other) for other in ended)
            if has_ended or now - session.last_used > IDLE_SECONDS:
                self._close(key)

    async def close(self) -> None:
        for key in list(self._sessions):
            self._close(key)
        if self._closing:
            await asyncio.wait(self._closing, timeout=CLOSE_SECONDS)

    def _make_room_for(self, new_key: _Key) -> None:
        # An agent gives some events variables of their own. Only the newest environment keeps standbys.
        for key, session in self._sessions.items():
            if _is_same_conversation(key, new_key):
                session.drop_standbys()
        for key, _ in self._idle():
            if len(self._sessions) >= MAX_SESSIONS:
                self._close(key)

    def _idle(self) -> list[tuple[_Key, Session]]:
        """Return the sessions with no request running, the least recently used first."""
        idle = [(key, session) for key, session in self._sessions.items() if not session.running]
        return sorted(idle, key=lambda item: item[1].last_used)

    def _close(self, key: _Key) -> None:
        task = asyncio.create_task(self._sessions.pop(key).close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)


def _is_same_conversation(first: _Key, second: _Key) -> bool:
    return first.command == second.command and first.session_id == second.session_id


def _session_id(payload: bytes) -> str:
    try:
        fields = json.loads(payload.decode(json.detect_encoding(payload), "replace"))
    except (ValueError, RecursionError):
        return ""  # The firing says what is wrong with it.
    if not isinstance(fields, dict):
        return ""
    return str(fields.get("session_id") or fields.get("sessionId") or "")
