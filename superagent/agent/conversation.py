"""A conversation's messages and token use, stored as they come."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from superagent.agent.transcript import Transcript, parse_record
from superagent.core.errors import ConfigError, SuperagentError, explain
from superagent.core.message_codec import message_from_json, message_to_json
from superagent.core.messages import Message, NativeOutput, tool_message
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean_json, compact_json, one_line
from superagent.model.usage import BilledModel, Ledger, Usage, token_count

BYTES_PER_TOKEN = 4
IMAGE_TOKENS = 1_600  # Providers scale a large image down to about this.
MAX_SEEN_FILES = 2_000
TITLE_SEARCH_LINES = 10
RUNS_FOLDER = "runs"  # A daemon's conversations are many, so they are kept apart from the user's.
INTERRUPTED = "The call was interrupted before its result was stored. It may or may not have taken effect."


class ConversationSummary(NamedTuple):
    """One row of the list of stored conversations."""

    id: str
    updated: datetime
    title: str
    unattended: bool = False  # A daemon's run.


class Conversation:
    """Every change is a record, which is applied in the same way when it is made and when it is loaded."""

    def __init__(self, path: Path) -> None:
        self.id = path.stem
        self.path = path
        self.copied_from: str | None = None
        self.messages: list[Message] = []
        self.context_tokens = 0
        self.total_tokens = 0
        self.ledger = Ledger()  # Also has the requests of sub-agents and hooks.
        self.seen_files: dict[str, str] = {}  # A digest of each, as it was last read or written.
        self.skills_in_use: set[str] = set()
        self.unattended = False
        self.situation = ""  # The start folder, date and branch that the system prompt names.
        self._is_situation_stored = False
        self._next_answer_is_counted = False  # Its usage came first, so it adds nothing to the estimate.
        self._is_resumed_run = False  # A daemon's run that the user has opened, and not yet added to.
        self._transcript = Transcript(path)

    @classmethod
    def new(cls, project: Project, subfolder: str = "") -> "Conversation":
        """Start a conversation. One in a subfolder is stored, but not listed for resuming."""
        return cls(_folder(project) / subfolder / f"{os.urandom(6).hex()}.jsonl")

    @classmethod
    def open(cls, project: Project, id_prefix: str) -> "Conversation":
        """Resume a stored conversation, or a copy of it if its file cannot be claimed for writing."""
        path = _find(project, id_prefix)
        conversation = cls(path)
        if not conversation._transcript.claim():
            conversation = cls.new(project)
        try:
            conversation._load(path)
        except BaseException:
            conversation.close()
            raise
        return conversation

    @property
    def stored(self) -> bool:
        return self._transcript.exists

    def mark_unattended(self) -> None:
        """Make this a daemon's run. Call it before anything is stored."""
        if not self.unattended and not self.stored:
            self.path = self.path.parent / RUNS_FOLDER / self.path.name
            self._transcript.path = self.path
        self.unattended = True

    def save(self) -> None:
        """Make sure that the conversation has a file, even with no message in it."""
        self._transcript.write(b"")

    def append(self, message: Message) -> None:
        records: list[JsonObject] = []
        if self.unattended and not self.messages:
            records.append({"unattended": True})
        if self.situation and not self._is_situation_stored:
            records.append({"situation": self.situation})
        if self._is_resumed_run and message.role == "user":
            records.append({"resumed": True})  # `superagent prune` then keeps it.
        if message.role != "tool":
            # A full disk can end a turn between a call and its result.
            records += self._results_for_open_calls(INTERRUPTED)
        records.append({"message": message_to_json(message)})
        self._record(*records)

    def note_answer(self, model_name: str, usage: Usage) -> None:
        """Attach to the last message what it cost. This is for hooks that read it, and is not stored."""
        self.messages[-1] = replace(self.messages[-1], model=model_name, usage=usage._asdict())

    def use_skill(self, path: str) -> None:
        """Remember a skill that has handlers, so that they also run after a resume."""
        if path not in self.skills_in_use:
            self._record({"skill": path})

    def keep_first_situation(self, situation: str) -> None:
        """It is stored with the next message, so that a resumed conversation has the same system prompt."""
        if not self.situation:
            self.situation = situation

    def note_file(self, path: str, digest: str) -> None:
        """Remember a file's digest as the agent last read or wrote it."""
        has_changed = self.seen_files.get(path) != digest
        self._remember_file(path, digest)
        if has_changed and self.stored:  # A call with no model, as by `ih call`, starts no conversation.
            with suppress(SuperagentError):
                self._record({"file": [path, digest]})

    def replace_history(self, messages: Sequence[Message]) -> None:
        self._record({"history": [message_to_json(message) for message in messages]})

    def answer_open_calls(self, text: str) -> None:
        """Give this text as the result of each call that has none."""
        records = self._results_for_open_calls(text)
        if records:
            self._record(*records)

    def record_usage(self, input_tokens: int, output_tokens: int) -> None:
        # A failure here would part an answer from its message. The next append reports it.
        with suppress(SuperagentError):
            self._record({"usage": [input_tokens, output_tokens]})

    def record_charge(self, model: BilledModel, usage: Usage) -> None:
        """Note a request that may be billed."""
        if not self.stored:  # A hook's own model call starts no conversation.
            self.ledger.add(model, usage)
            return
        with suppress(SuperagentError):
            self._record({"charge": [*model, *usage]})

    def close(self) -> None:
        self._transcript.close()

    def _results_for_open_calls(self, text: str) -> list[JsonObject]:
        results = [tool_message(call_id, text) for call_id in open_call_ids(self.messages)]
        return [{"message": message_to_json(result)} for result in results]

    def _record(self, *records: JsonObject) -> None:
        lines = []
        for record in records:
            cleaned = clean_json(record)
            line = f"{compact_json(cleaned)}\n".encode()
            self._apply(cleaned, len(line) // BYTES_PER_TOKEN)
            lines.append(line)
        self._transcript.write(b"".join(lines))

    def _apply(self, record: JsonObject, tokens: int) -> None:
        match record:
            case {"message": value}:
                self._apply_message(value, tokens)
            case {"history": list(values)}:
                self._apply_history(values, tokens)
            case {"unattended": True}:
                self._is_resumed_run = not self.unattended
            case {"situation": str(situation)}:
                self.situation = situation
                self._is_situation_stored = True
            case {"skill": str(path)}:
                self.skills_in_use.add(path)
            case {"resumed": True}:
                self._is_resumed_run = False
            case {"file": [str(path), str(digest)]}:
                self._remember_file(path, digest)
            case {"usage": [int(input_tokens), int(output_tokens)]}:
                self._apply_usage(input_tokens, output_tokens)
            case {"charge": [str(provider), str(name), *counts]} if len(counts) == len(Usage._fields):
                self.ledger.add(BilledModel(provider, name), Usage(*map(token_count, counts)))

    def _apply_message(self, value: object, tokens: int) -> None:
        message = message_from_json(value)
        if message is None:
            return
        self.messages.append(message)
        is_counted = self._next_answer_is_counted and message.role == "assistant"
        if not is_counted:
            self.context_tokens += tokens - _excess_tokens(message)
        self._next_answer_is_counted = False

    def _apply_history(self, values: list[object], tokens: int) -> None:
        messages = [message_from_json(value) for value in values]
        self.messages[:] = [message for message in messages if message is not None]
        self.context_tokens = tokens - sum(_excess_tokens(message) for message in self.messages)
        self._next_answer_is_counted = False

    def _apply_usage(self, input_tokens: int, output_tokens: int) -> None:
        self.total_tokens += input_tokens + output_tokens
        if input_tokens:
            self.context_tokens = input_tokens + output_tokens
            self._next_answer_is_counted = bool(self.messages) and self.messages[-1].role != "assistant"

    def _remember_file(self, path: str, digest: str) -> None:
        self.seen_files.pop(path, None)  # So that it moves to the end.
        self.seen_files[path] = digest
        if len(self.seen_files) > MAX_SEEN_FILES:
            oldest = next(iter(self.seen_files))
            del self.seen_files[oldest]

    def _load(self, source: Path) -> None:
        try:
            data = source.read_bytes()
        except OSError as error:
            raise ConfigError(f"{explain(error)}. Fix that file, or resume another conversation.") from None
        *lines, torn_line = data.split(b"\n")
        # A file with no whole line may still hold a newer release's header.
        for line in lines or [torn_line]:
            self._apply(parse_record(line, source), len(line) // BYTES_PER_TOKEN)

        if source == self.path:
            self._transcript.resume_at(len(data) - len(torn_line))
        else:
            self.copied_from = source.stem
            records = lines[1:]  # The copy gets a header of its own.
            self._transcript.write(b"".join(line + b"\n" for line in records))

        self.answer_open_calls(INTERRUPTED)
        paired = _pair_calls_and_results(self.messages)
        if paired != self.messages:
            self.replace_history(paired)


def estimated_size(message: Message) -> int:
    """Return the room that a message takes in the context, in characters."""
    return len(compact_json(message_to_json(message))) - _excess_tokens(message) * BYTES_PER_TOKEN


def _excess_tokens(message: Message) -> int:
    """Return by how much the stored size overstates a message: images and encrypted reasoning are bulky."""
    excess = sum(len(image.data) // BYTES_PER_TOKEN - IMAGE_TOKENS for image in message.images)
    for part in message.parts:
        if isinstance(part, NativeOutput):
            excess += len(compact_json(part.items)) // BYTES_PER_TOKEN
    return excess


def open_call_ids(messages: Sequence[Message]) -> list[str]:
    """Return the ids of the latest calls that have no result yet."""
    answered = set()
    for message in reversed(messages):
        if message.role != "tool":
            return [call.id for call in message.calls if call.id not in answered]
        answered.add(message.call_id)
    return []


def conversation_files(project: Project) -> Iterator[Path]:
    yield from _folder(project).glob("*.jsonl")
    yield from _folder(project).glob(f"{RUNS_FOLDER}/*.jsonl")


def list_conversations(project: Project, limit: int | None = None) -> list[ConversationSummary]:
    """List the project's conversations, newest first, but a daemon's runs after all others."""
    return list(islice(_own_conversations_then_runs(project), limit))


def _own_conversations_then_runs(project: Project) -> Iterator[ConversationSummary]:
    earlier_runs = []  # The first release stored them among the others.
    for summary in _newest_first(_folder(project)):
        if summary.unattended:
            earlier_runs.append(summary)
        else:
            yield summary
    yield from _newest_first(_folder(project) / RUNS_FOLDER)
    yield from earlier_runs


def _newest_first(folder: Path) -> Iterator[ConversationSummary]:
    """A file is opened only when its summary is asked for."""
    files = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                # A full disk leaves an empty file, which `--continue` must not take for the latest.
                if entry.name.endswith(".jsonl") and entry.stat().st_size:
                    files.append((entry.stat().st_mtime, entry.name))
    for modified, name in sorted(files, reverse=True):
        path = folder / name
        try:
            with path.open("rb") as file:
                title, unattended = _read_title(islice(file, TITLE_SEARCH_LINES), path)
        except OSError:
            continue
        updated = datetime.fromtimestamp(modified).astimezone()
        yield ConversationSummary(id=path.stem, updated=updated, title=title, unattended=unattended)


def _read_title(lines: Iterable[bytes], path: Path) -> tuple[str, bool]:
    """Return the title, and whether the conversation was unattended."""
    unattended = False
    for line in lines:
        try:
            record = parse_record(line, path)
        except ConfigError:
            return "(stored by a newer release)", False
        if record.get("unattended"):
            unattended = True
        message = message_from_json(record.get("message"))
        if message and message.role == "user":
            return one_line(message.title or message.text, 80), unattended
    return "(no prompt yet)", unattended


def _folder(project: Project) -> Path:
    return project.state_folder / "conversations"


def _find(project: Project, prefix: str) -> Path:
    """Find a conversation in this project, or else in any other."""
    if prefix.isalnum():  # A whole id needs no look at the other files.
        for folder in (_folder(project), _folder(project) / RUNS_FOLDER):
            if os.path.isfile(folder / f"{prefix}.jsonl"):
                return folder / f"{prefix}.jsonl"
    found = _with_prefix(conversation_files(project), prefix)
    if not found:
        projects = project.state_folder.parent
        found = _with_prefix(projects.glob("*/conversations/*.jsonl"), prefix)
        found += _with_prefix(projects.glob(f"*/conversations/{RUNS_FOLDER}/*.jsonl"), prefix)
    if not prefix or not found:
        raise ConfigError(f'There is no conversation "{one_line(prefix)}". /resume lists those begun here.')
    if len(found) > 1:
        ids = ", ".join(path.stem for path in found[:5])
        raise ConfigError(f'Several conversations begin with "{prefix}": {ids}. Give more of the id.')
    return found[0]


def _with_prefix(paths: Iterable[Path], prefix: str) -> list[Path]:
    return sorted(path for path in paths if path.stem.startswith(prefix))


def _pair_calls_and_results(messages: Sequence[Message]) -> list[Message]:
    """Give each call one result, and drop results without a call. A damaged line can leave either."""
    paired: list[Message] = []
    waiting: list[str] = []
    for message in messages:
        if message.role != "tool":
            paired += [tool_message(call_id, INTERRUPTED) for call_id in waiting]
            paired.append(message)
            waiting = [call.id for call in message.calls]
        elif message.call_id in waiting:
            waiting.remove(message.call_id)
            paired.append(message)
    return paired
