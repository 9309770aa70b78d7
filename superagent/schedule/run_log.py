"""The log of a project's scheduled runs on this machine: one JSON object a line, oldest first."""

import json
from pathlib import Path

from superagent.core.errors import SuperagentError, explain
from superagent.core.frozen import frozen
from superagent.core.text import one_line
from superagent.schedule.runs import Due, Ending
from superagent.system.storage import append_record, check_version, locked

VERSION = 1
ROTATE_BYTES = 2**20


@frozen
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
        self._path = folder / "runs.jsonl"
        self._older = folder / "runs.older.jsonl"

    def append(self, due: Due, started: float, ending: Ending) -> None:
        run = LoggedRun(
            id=due.id,
            title=due.title,
            due=due.time,
            started=started,
            outcome=ending.outcome,
            tokens=ending.tokens,
            conversation=ending.conversation,
            text=one_line(ending.text, 200),
        )
        record = {"version": VERSION} | vars(run)
        try:
            with locked(self._path.with_suffix(".lock")):
                append_record(self._path, record, self._older, ROTATE_BYTES)
        except OSError as error:
            raise SuperagentError(f"The run could not be logged ({explain(error)}).") from None

    def read(self) -> list[LoggedRun]:
        """Return the logged runs, oldest first."""
        runs: dict[tuple[str, float], LoggedRun] = {}
        for path in (self._older, self._path):
            if not path.exists():
                continue
            for line in path.read_bytes().splitlines():
                try:
                    run = _parse_run(line, path)
                    # A process killed just after it logged a run has that run logged again as interrupted.
                    runs.setdefault((run.id, run.started), run)
                except (ValueError, TypeError, AttributeError):
                    continue  # A crash cut the line short.
        return sorted(runs.values(), key=lambda run: run.started)


def _parse_run(line: bytes, path: Path) -> LoggedRun:
    record = json.loads(line)
    check_version(record, VERSION, path)
    fields = {key: value for key, value in record.items() if key != "version"}
    return LoggedRun(**fields)
