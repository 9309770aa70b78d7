"""Codex's transcripts, which it calls rollouts. All projects share one tree, with a folder for each day."""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from superagent.authoring.backtest.checkouts import Checkouts
from superagent.authoring.backtest.transcripts import OtherProject, RecordedCall, translate
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject
from superagent.export.agents.registry import find_agent

TITLE = "Codex"

_AGENT = find_agent("codex")
# The argument that holds the command, for each shell tool. Hooks get them all as `Bash`.
_SHELL_TOOLS = {"exec_command": "cmd", "shell_command": "command", "shell": "command"}


def find_files(checkouts: Checkouts) -> Iterator[Path]:
    env = checkouts.project.env
    home = Path(env.expanduser(env.get("CODEX_HOME") or "~/.codex"))
    for name in ("sessions", "archived_sessions"):
        yield from (home / name).rglob("*.jsonl")
        yield from (home / name).rglob("*.jsonl.zst")


def open_reader(path: Path, checkouts: Checkouts) -> "_Reader":
    if path.suffix == ".zst":
        raise SuperagentError(f"{checkouts.project.display(path)} is compressed. Unpack it with `zstd -d`.")
    return _Reader(checkouts)


@dataclass
class _Reader:
    checkouts: Checkouts
    folder: str = ""
    by_subagent: bool = False

    def calls(self, record: JsonObject) -> list[RecordedCall]:
        kind = record.get("type")
        if kind in ("session_meta", "turn_context"):
            self._note_context(record["payload"])
        if kind != "response_item":
            return []
        item = record["payload"]
        payload = _hook_payload(item)
        if payload is None:
            return []
        if not self.folder:
            raise ValueError("No line has said where the session ran.")

        payload["cwd"] = os.path.join(self.folder, payload.pop("workdir", ""))
        identity = ""
        calls = []
        for position, call in enumerate(translate(_AGENT, payload, self.checkouts)):
            if item.get("id"):  # A forked session repeats its parent's items.
                identity = f"{item['id']} {item.get('call_id')} {position}"
            recorded = RecordedCall(
                name=call.name,
                args=call.args,
                agent_name=payload["tool_name"],
                folder=payload["cwd"],
                by_subagent=self.by_subagent,
                identity=identity,
            )
            calls.append(recorded)
        return calls

    def _note_context(self, context: JsonObject) -> None:
        if not self.folder:
            if not self.checkouts.root_of(context["cwd"]):
                raise OtherProject
            source = context.get("source")
            self.by_subagent = isinstance(source, dict) and "subagent" in source
        self.folder = context.get("cwd") or self.folder


def _hook_payload(item: JsonObject) -> JsonObject | None:
    """Return what Codex tells a hook of this item, or None if it is no tool call."""
    kind = item["type"]
    if kind == "local_shell_call":
        action = item["action"]
        return _shell_payload(action["command"], action.get("working_directory"))
    if kind == "custom_tool_call":
        return {"tool_name": item["name"], "tool_input": {"command": item["input"]}}
    if kind != "function_call":
        return None

    name = item["name"]
    args = json.loads(item["arguments"] or "{}")
    namespace = item.get("namespace") or ""
    if namespace.startswith("mcp__"):
        return {"tool_name": f"{namespace.removesuffix('__')}__{name}", "tool_input": args}
    if name in _SHELL_TOOLS:
        return _shell_payload(args[_SHELL_TOOLS[name]], args.get("workdir"))
    if name == "apply_patch":
        return {"tool_name": name, "tool_input": {"command": args["input"]}}
    return {"tool_name": name, "tool_input": args}


def _shell_payload(command: Any, workdir: str | None) -> JsonObject:
    if not isinstance(command, str):
        command = _shell_line(command)
    return {"tool_name": "Bash", "tool_input": {"command": command}, "workdir": workdir or ""}


def _shell_line(words: list[str]) -> str:
    """Earlier releases took a list of words, which was nearly always `bash -lc LINE`."""
    if len(words) == 3 and os.path.basename(words[0]) in ("bash", "zsh", "sh") and words[1] in ("-c", "-lc"):
        return words[2]
    if len(words) == 2 and words[0] == "apply_patch":
        return f"apply_patch <<'EOF'\n{words[1]}\nEOF"
    return shlex.join(words)
