"""The log of a project's scheduled runs on this machine: one JSON object a line, oldest first."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from superagent.core.errors import SuperagentError, explain
from superagent.core.text import one_line
from superagent.schedule.runs import Due, Ending
from superagent.system.storage import append_record, check_version, locked

VERSION = 1
ROTATE_BYTES = 2**20


@dataclass(frozen=True)
class LoggedRun:
    id: str
    title: str
    due: float
    started: float
    outcome: str
    tokens: int
    conversation: str
    text: str


class RunLog:
    def __init__(self, folder: Path) -> None:
        self._path, self._older = folder / "runs.jsonl", folder / "runs.older.jsonl"

    def append(self, due: Due, started: float, ending: Ending) -> None:
        text = one_line(ending.text, 200)
        run = LoggedRun(
            due.id, due.title, due.time, started, ending.outcome, ending.tokens, ending.conversation, text
        )
        try:
            with locked(self._path.with_suffix(".lock")):
                append_record(self._path, {"version": VERSION} | vars(run), self._older, ROTATE_BYTES)
        except OSError as error:
            raise SuperagentError(f"The run could not be logged ({explain(error)}).") from None

    def read(self) -> list[LoggedRun]:
        runs: dict[tuple[str, float], LoggedRun] = {}
        for path in (self._older, self._path):
            for line in path.read_bytes().splitlines() if path.exists() else ():
                with suppress(ValueError, TypeError, AttributeError):  # Torn by a crash.
                    values = json.loads(line)
                    check_version(values, VERSION, path)
                    run = LoggedRun(**{key: value for key, value in values.items() if key != "version"})
                    # A process killed just after it logged a run has that run logged again as interrupted.
                    runs.setdefault((run.id, run.started), run)
        return sorted(runs.values(), key=lambda run: run.started)
