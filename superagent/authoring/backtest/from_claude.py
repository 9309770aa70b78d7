"""Claude Code's transcripts: a folder for each place where it was started, and a file for each session.

A sub-agent's transcript is in `SESSION/subagents/`, and has the same lines.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from superagent.authoring.backtest.checkouts import Checkouts
from superagent.authoring.backtest.transcripts import OtherProject, RecordedCall, translate
from superagent.core.text import JsonObject
from superagent.export.agents.registry import find_agent

TITLE = "Claude Code"

_AGENT = find_agent("claude")
_MAX_FOLDER_NAME = 200  # A longer name is cut there, and gets a hash.


def find_files(checkouts: Checkouts) -> Iterator[Path]:
    env = checkouts.project.env
    home = Path(env.expanduser(env.get("CLAUDE_CONFIG_DIR") or "~/.claude"))
    # A folder's name is its path with dashes for all other signs, so only a line's `cwd` is certain.
    prefixes = []
    for root in checkouts.roots:
        path = unicodedata.normalize("NFC", str(root))
        prefixes.append(_letters_and_digits(path[: _MAX_FOLDER_NAME // 2]))
    for folder in home.glob("projects/*"):
        if _letters_and_digits(folder.name).startswith(tuple(prefixes)):
            yield from folder.rglob("*.jsonl")


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)


def open_reader(path: Path, checkouts: Checkouts) -> "_Reader":
    return _Reader(checkouts)


@dataclass
class _Reader:
    checkouts: Checkouts
    folder: str = ""  # It follows the agent's `cd`.

    def calls(self, record: JsonObject) -> list[RecordedCall]:
        folder = record.get("cwd")
        if folder:
            if not self.folder and not self.checkouts.root_of(folder):
                raise OtherProject
            self.folder = folder
        if record.get("type") != "assistant":
            return []
        content = record["message"]["content"]
        if isinstance(content, str):
            return []

        calls: list[RecordedCall] = []
        for block in content:
            if block["type"] == "tool_use":
                calls += self._translate(block, record)
        return calls

    def _translate(self, block: JsonObject, record: JsonObject) -> Iterator[RecordedCall]:
        folder = self.folder or str(self.checkouts.project.root)
        payload = {"tool_name": block["name"], "tool_input": block["input"], "cwd": folder}
        for position, call in enumerate(translate(_AGENT, payload, self.checkouts)):
            identity = ""
            if record.get("uuid"):  # A forked session repeats its parent's lines.
                identity = f"{record['uuid']} {block.get('id')} {position}"
            yield RecordedCall(
                name=call.name,
                args=call.args,
                agent_name=block["name"],
                folder=folder,
                by_subagent=bool(record.get("isSidechain")),
                identity=identity,
            )
