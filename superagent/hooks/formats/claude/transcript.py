"""Keeps a copy of the conversation in the shape of Claude Code's transcripts."""

import json
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from superagent.core.text import JsonObject, compact_json
from superagent.hooks.events import EventContext
from superagent.hooks.formats.claude.tool_names import claude_input, claude_name
from superagent.system.storage import make_private_folder, private_opener

KEPT_SECONDS = 30 * 24 * 3600


def current_transcript(it: EventContext) -> Path:
    path = it.project.state_folder / "transcripts" / f"{it.host.session_id}.jsonl"
    with suppress(OSError):  # A full disk must not stop a guard from running.
        _copy_at(path).catch_up(it)
    return path


class _Copy:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._written = self._size = 0
        self._last: JsonObject | None = None
        self._parent: str | None = None

    def catch_up(self, it: EventContext) -> None:
        messages = it.host.messages
        if not self._continues(messages):
            self._written, self._parent = 0, None
            make_private_folder(self._path.parent)
            _remove_old_copies(self._path.parent)
        elif self._written == len(messages):
            return
        lines = "".join(self._line(message, it) for message in messages[self._written :])
        mode = "ab" if self._written else "wb"
        with open(self._path, mode, opener=private_opener) as file:
            file.write(lines.encode())
            size = file.tell()
        self._written, self._size, self._last = len(messages), size, messages[-1] if messages else None

    def _continues(self, messages: Sequence[JsonObject]) -> bool:
        """False after a compaction, and when the file is no longer as it was written."""
        same_start = 0 < self._written <= len(messages) and messages[self._written - 1] is self._last
        return same_start and self._path.exists() and self._path.stat().st_size == self._size

    def _line(self, message: JsonObject, it: EventContext) -> str:
        role = "assistant" if message["role"] == "assistant" else "user"
        parent, self._parent = self._parent, str(uuid.uuid4())
        record = {
            "parentUuid": parent,
            "isSidechain": bool(it.host.subagent),
            "type": role,
            "message": {"role": role, "content": _content(message, it.project.root)},
            "uuid": self._parent,
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": str(it.project.root),
            "sessionId": it.host.session_id,
        }
        return f"{compact_json(record)}\n"


_copy_at = lru_cache(maxsize=16)(_Copy)


def _remove_old_copies(folder: Path) -> None:
    """A conversation that is resumed later gets a new copy."""
    for path in folder.glob("*.jsonl"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                path.unlink()


def _content(message: JsonObject, root: Path) -> str | list[JsonObject]:
    text = message.get("content") or ""
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "type": "tool_result", "content": text}
        return [result | {"is_error": text.startswith("Error: ")}]
    if message["role"] != "assistant":
        return text
    uses = [_tool_use(call, root) for call in message.get("tool_calls", ())]
    return [{"type": "text", "text": text}, *uses] if text else uses


def _tool_use(call: JsonObject, root: Path) -> JsonObject:
    name, args = call["function"]["name"], {}
    with suppress(ValueError, TypeError, AttributeError):
        args = claude_input(name, json.loads(call["function"]["arguments"]), root)
    return {"type": "tool_use", "id": call["id"], "name": claude_name(name), "input": args}
