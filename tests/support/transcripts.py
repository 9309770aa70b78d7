"""Writes small transcripts in the shapes of Claude Code and Codex. scripts/check-backtest runs the real ones."""

import json
import re
import uuid
from datetime import UTC, datetime

from tests.support.files import write

NOW = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def write_lines(path, records):
    lines = [record if isinstance(record, bytes) else json.dumps(record).encode() for record in records]
    return write(path, b"\n".join(lines) + b"\n")


def claude_call(name, tool_input, **more):
    block = {"type": "tool_use", "id": "toolu_1", "name": name, "input": tool_input}
    message = {"role": "assistant", "content": [{"type": "text", "text": "Next."}, block]}
    return {"type": "assistant", "message": message, "uuid": str(uuid.uuid4())} | more


def claude_bash(command, **more):
    return claude_call("Bash", {"command": command}, **more)


def claude_session(config_folder, cwd, *records, name="session"):
    common = {"cwd": str(cwd), "isSidechain": False, "timestamp": NOW}
    lines = [
        {"type": "queue-operation", "operation": "enqueue", "timestamp": NOW},
        common | {"type": "user", "message": {"role": "user", "content": "Do the task."}},
    ]
    lines += [record if isinstance(record, bytes) else common | record for record in records]
    folder = config_folder / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
    return write_lines(folder / f"{name}.jsonl", lines)


def codex_call(name, args, **more):
    return {"type": "function_call", "name": name, "arguments": json.dumps(args), "call_id": "call_1"} | more


def codex_patch(body):
    patch = f"*** Begin Patch\n{body}*** End Patch\n"
    return {"type": "custom_tool_call", "name": "apply_patch", "input": patch, "call_id": "call_1"}


def codex_session(codex_home, cwd, *items, name="rollout", source="exec"):
    lines = [{"timestamp": NOW, "type": "session_meta", "payload": {"cwd": str(cwd), "source": source}}]
    lines += [{"timestamp": NOW, "type": "response_item", "payload": item} for item in items]
    return write_lines(codex_home / f"sessions/2026/01/31/{name}.jsonl", lines)
