"""Superagent's own stored conversations."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from superagent.agent.transcript import VERSION
from superagent.authoring.backtest.checkouts import Checkouts
from superagent.authoring.backtest.transcripts import RecordedCall
from superagent.core.message_codec import message_from_json
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import NativeCall
from superagent.system.storage import check_version

TITLE = "Superagent"


def find_files(checkouts: Checkouts) -> Iterator[Path]:
    for folder in _conversation_folders(checkouts):
        yield from folder.rglob("*.jsonl")


def open_reader(path: Path, checkouts: Checkouts) -> "_Reader":
    folders = _conversation_folders(checkouts)
    if path.parent in folders:
        return _Reader(path, checkouts, root=folders[path.parent], by_subagent=False)
    return _Reader(path, checkouts, root=folders.get(path.parent.parent, ""), by_subagent=True)


def _conversation_folders(checkouts: Checkouts) -> dict[Path, str]:
    """Map each checkout's folder of conversations to the checkout's root."""
    folders = {}
    for root in checkouts.roots:
        project = replace(checkouts.project, root=root)
        folders[project.state_folder / "conversations"] = str(root)
    return folders


@dataclass
class _Reader:
    path: Path
    checkouts: Checkouts
    root: str
    by_subagent: bool

    def calls(self, record: JsonObject) -> list[RecordedCall]:
        # A "history" record only repeats calls that earlier lines hold.
        stored = record.get("message")
        if stored is None:
            if "version" in record:
                check_version(record, VERSION, self.path)
            return []
        if not stored.get("tool_calls"):
            return []
        message = message_from_json(stored)
        if message is None:
            raise ValueError("It is not a message.")

        calls = []
        for stored_call in message.calls:
            args = json.loads(stored_call.arguments or "{}")
            if not isinstance(args, dict):
                raise TypeError("The arguments are not an object.")
            call = self.checkouts.moved_here(NativeCall(stored_call.name, args), self.root)
            calls.append(RecordedCall(call.name, call.args, by_subagent=self.by_subagent))
        return calls
