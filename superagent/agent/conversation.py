"""A conversation's messages and token use, stored as they come."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from superagent.agent.transcript import Transcript, parse_record
from superagent.core.errors import ConfigError, SuperagentError, explain
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean_json, compact_json, one_line

BYTES_PER_TOKEN = 4
MAX_SEEN_FILES = 2_000
INTERRUPTED = "The call was interrupted before its result was stored. It may or may not have taken effect."


class Summary(NamedTuple):
    id: str
    updated: datetime
    title: str
    unattended: bool = False  # A daemon's run.


class Conversation:
    def __init__(self, path: Path) -> None:
        self.id = path.stem
        self.path = path
        self.copied_from: str | None = None
        self.messages: list[JsonObject] = []
        self.context_tokens = 0
        self.total_tokens = 0
        self.seen_files: dict[str, str] = {}  # A digest of each, as it was last read or written.
        self.unattended = False
        self._answer_is_counted = False
        self._transcript = Transcript(path)

    @classmethod
    def new(cls, project: Project, subfolder: str = "") -> "Conversation":
        """One in a subfolder is stored, but not listed for resuming."""
        return cls(_folder(project) / subfolder / f"{os.urandom(6).hex()}.jsonl")

    @classmethod
    def open(cls, project: Project, id: str) -> "Conversation":
        original = cls(_find(project, id))
        conversation = original if original._transcript.claim() else cls.new(project)
        try:
            conversation._load(original.path)
        except BaseException:
            conversation.close()
            raise
        return conversation

    @property
    def stored(self) -> bool:
        return self._transcript.exists

    def save(self) -> None:
        self._transcript.write(b"")

    def append(self, message: JsonObject) -> None:
        # A full disk can end a turn between a call and its result.
        unanswered = open_call_ids(self.messages) if message["role"] != "tool" else []
        messages = [*(_result(id, INTERRUPTED) for id in unanswered), message]
        mark = [{"unattended": True}] if self.unattended and not self.messages else []
        self._record(*mark, *({"message": each} for each in messages))

    def note_file(self, path: str, digest: str) -> None:
        is_news = self.seen_files.get(path) != digest
        self._remember_file(path, digest)
        if is_news and self.stored:  # A call with no model, as by `ih call`, starts no conversation.
            with suppress(SuperagentError):
                self._record({"file": [path, digest]})

    def _remember_file(self, path: str, digest: str) -> None:
        self.seen_files.pop(path, None)
        self.seen_files[path] = digest
        if len(self.seen_files) > MAX_SEEN_FILES:
            del self.seen_files[next(iter(self.seen_files))]

    def replace_history(self, messages: Sequence[JsonObject]) -> None:
        self._record({"history": list(messages)})

    def answer_open_calls(self, text: str) -> None:
        if ids := open_call_ids(self.messages):
            self._record(*({"message": _result(call_id, text)} for call_id in ids))

    def record_usage(self, input_tokens: int, output_tokens: int) -> None:
        # A failure here would part an answer from its message. The next append reports it.
        with suppress(SuperagentError):
            self._record({"usage": [input_tokens, output_tokens]})

    def close(self) -> None:
        self._transcript.close()

    def _record(self, *records: JsonObject) -> None:
        lines = [f"{compact_json(record)}\n".encode() for record in map(clean_json, records)]
        for record, line in zip(records, lines, strict=True):
            self._apply(record, len(line) // BYTES_PER_TOKEN)
        self._transcript.write(b"".join(lines))

    def _apply(self, record: JsonObject, tokens: int) -> None:
        match record:
            case {"message": message} if _is_message(message):
                self.messages.append(message)
                if not (self._answer_is_counted and message["role"] == "assistant"):
                    self.context_tokens += tokens
                self._answer_is_counted = False
            case {"history": list(messages)}:
                self.messages[:] = filter(_is_message, messages)
                self.context_tokens, self._answer_is_counted = tokens, False
            case {"file": [str(path), str(digest)]}:
                self._remember_file(path, digest)
            case {"usage": [int(input_tokens), int(output_tokens)]}:
                self.total_tokens += input_tokens + output_tokens
                if input_tokens:
                    self.context_tokens = input_tokens + output_tokens
                    self._answer_is_counted = bool(self.messages) and self.messages[-1]["role"] != "assistant"

    def _load(self, source: Path) -> None:
        try:
            data = source.read_bytes()
        except OSError as error:
            raise ConfigError(f"{explain(error)}. Fix that file, or resume another conversation.") from None
        *lines, torn = data.split(b"\n")
        for line in lines or [torn]:
            self._apply(parse_record(line, source), len(line) // BYTES_PER_TOKEN)
        if source == self.path:
            self._transcript.resume_at(len(data) - len(torn))
        else:
            self.copied_from = source.stem
            self._transcript.write(b"".join(line + b"\n" for line in lines[1:]))
        self.answer_open_calls(INTERRUPTED)
        if (paired := _paired(self.messages)) != self.messages:
            self.replace_history(paired)


def open_call_ids(messages: Sequence[JsonObject]) -> list[str]:
    answered = set()
    for message in reversed(messages):
        if message["role"] != "tool":
            return [call_id for call_id in _call_ids(message) if call_id not in answered]
        answered.add(message.get("tool_call_id"))
    return []


def list_conversations(project: Project) -> list[Summary]:
    summaries = []
    for path in _folder(project).glob("*.jsonl"):
        with suppress(OSError), path.open("rb") as file:
            # A full disk leaves an empty file, which `--continue` must not take for the latest.
            if (status := os.fstat(file.fileno())).st_size:
                updated = datetime.fromtimestamp(status.st_mtime).astimezone()
                summaries.append(Summary(path.stem, updated, *_opening(islice(file, 10), path)))
    return sorted(summaries, key=lambda summary: summary.updated, reverse=True)


def _opening(lines: Iterable[bytes], path: Path) -> tuple[str, bool]:
    """The title, and whether nobody attended."""
    unattended = False
    try:
        for record in (parse_record(line, path) for line in lines):
            unattended = unattended or bool(record.get("unattended"))
            message: Any = record.get("message")
            if _is_message(message) and message["role"] == "user":
                return one_line(str(message.get("_title") or message.get("content") or ""), 80), unattended
    except ConfigError:
        return "(stored by a newer release)", False
    return "(no prompt yet)", unattended


def _folder(project: Project) -> Path:
    return project.state_folder / "conversations"


def _find(project: Project, prefix: str) -> Path:
    found = sorted(
        path for path in _folder(project).glob("*.jsonl") if prefix and path.stem.startswith(prefix)
    )
    if not found:
        raise ConfigError(f'This project has no conversation "{one_line(prefix)}". /resume lists them.')
    if len(found) > 1:
        ids = ", ".join(path.stem for path in found[:5])
        raise ConfigError(f'Several conversations begin with "{prefix}": {ids}. Give more of the id.')
    return found[0]


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("role"), str):
        return False
    calls = value.get("tool_calls") or []
    return isinstance(calls, list) and all(isinstance(call, dict) and "id" in call for call in calls)


def _call_ids(message: JsonObject) -> list[str]:
    return [call["id"] for call in message.get("tool_calls") or ()]


def _result(call_id: str, text: str) -> JsonObject:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def _paired(messages: Sequence[JsonObject]) -> list[JsonObject]:
    """Each call with one result, and no result without a call, even where a damaged line was dropped."""
    paired: list[JsonObject] = []
    waiting: list[str] = []
    for message in messages:
        if message["role"] != "tool":
            paired += [*(_result(call_id, INTERRUPTED) for call_id in waiting), message]
            waiting = _call_ids(message)
        elif message.get("tool_call_id") in waiting:
            waiting.remove(message["tool_call_id"])
            paired.append(message)
    return paired
