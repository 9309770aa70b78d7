"""Keeps a copy of the conversation in the shape of Claude Code's transcripts."""

import json
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from superagent.core.messages import Message, ToolCall
from superagent.core.project import Project
from superagent.core.text import JsonObject, compact_json
from superagent.hooks.events import EventContext
from superagent.hooks.formats.claude.tool_names import claude_input, claude_name
from superagent.system.storage import make_private_folder, private_opener

KEPT_SECONDS = 30 * 24 * 3600


def current_transcript(context: EventContext) -> Path:
    """Bring the copy up to date, and return its path."""
    path = context.project.state_folder / "transcripts" / f"{context.host.session_id}.jsonl"
    with suppress(OSError):  # A full disk must not stop a guard from running.
        _writer_for(path).update(context)
    return path


class _TranscriptWriter:
    """Appends only the new messages, so that an event costs no more in a long conversation."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._message_count = 0
        self._file_size = 0
        self._last_message: Message | None = None
        self._last_uuid: str | None = None

    def update(self, context: EventContext) -> None:
        messages = context.host.messages
        mode = "ab"
        if not self._can_append(messages):
            mode = "wb"
            self._message_count = 0
            self._last_uuid = None
            make_private_folder(self._path.parent)
            _remove_old_copies(self._path.parent)
        elif self._message_count == len(messages):
            return

        lines = "".join(self._line(message, context) for message in messages[self._message_count :])
        with open(self._path, mode, opener=private_opener) as file:
            file.write(lines.encode())
            file_size = file.tell()
        self._file_size = file_size
        self._message_count = len(messages)
        if messages:
            self._last_message = messages[-1]

    def _can_append(self, messages: Sequence[Message]) -> bool:
        """False after a compaction, and when the file is no longer as it was written."""
        if not 0 < self._message_count <= len(messages):
            return False
        if messages[self._message_count - 1] is not self._last_message:
            return False
        return self._path.exists() and self._path.stat().st_size == self._file_size

    def _line(self, message: Message, context: EventContext) -> str:
        role = "assistant" if message.role == "assistant" else "user"
        parent_uuid = self._last_uuid
        self._last_uuid = str(uuid.uuid4())
        record = {
            "parentUuid": parent_uuid,
            "isSidechain": bool(context.host.subagent),
            "type": role,
            "message": {"role": role, "content": _content(message, context.project)}
            | _answer_fields(message, context),
            "uuid": self._last_uuid,
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": str(context.project.root),
            "sessionId": context.host.session_id,
        }
        return f"{compact_json(record)}\n"


@lru_cache(maxsize=16)
def _writer_for(path: Path) -> _TranscriptWriter:
    return _TranscriptWriter(path)


def _remove_old_copies(folder: Path) -> None:
    """A conversation that is resumed later gets a new copy."""
    for path in folder.glob("*.jsonl"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                path.unlink()


def _answer_fields(message: Message, context: EventContext) -> JsonObject:
    if message.role != "assistant":
        return {}
    usage = message.usage or {}
    cached = usage.get("cached", 0)
    written = usage.get("cache_write", 0)
    return {
        "model": message.model or context.host.model_name,
        "usage": {
            "input_tokens": usage.get("input", 0) - cached - written,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": cached,
            "output_tokens": usage.get("output", 0),
        },
    }


def _content(message: Message, project: Project) -> str | list[JsonObject]:
    if message.role == "tool":
        result = {
            "tool_use_id": message.call_id,
            "type": "tool_result",
            "content": message.text,
            "is_error": message.is_error,
        }
        return [result]
    if message.role != "assistant":
        return message.text

    blocks: list[JsonObject] = []
    if message.text:
        blocks.append({"type": "text", "text": message.text})
    blocks += [_tool_use(call, project) for call in message.calls]
    return blocks


def _tool_use(call: ToolCall, project: Project) -> JsonObject:
    tool_input = {}
    with suppress(ValueError, TypeError, AttributeError):  # The model's arguments may be of any shape.
        tool_input = claude_input(call.name, json.loads(call.arguments), project.root, env=project.env)
    return {"type": "tool_use", "id": call.id, "name": claude_name(call.name), "input": tool_input}
