"""What loops and jobs have in common: ids, due times, claimed runs and their endings."""

import os
from typing import Literal, NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen

LIMIT = 50  # For each conversation, and for each project.
MAX_TASK_CHARACTERS = 25_000

Kind = Literal["job", "loop"]
RunOutcome = Literal["done", "failed", "skipped", "interrupted", "needs approval"]


class Due(NamedTuple):
    """The next run of a job or a loop. These sort by time."""

    time: float
    id: str
    kind: Kind
    title: str


@frozen
class Run:
    """A run that this process has claimed, so that no other process starts it."""

    due: Due
    started: float
    task: str
    note: str = ""  # For the model.
    last_answer: str = ""  # Empty where this conversation holds it already.
    condition: str = ""
    is_reminder: bool = False
    is_last: bool = False  # The loop has expired.
    just_typed: bool = False  # The first run of a loop whose task the user has just typed.


@frozen
class Ending:
    """How a run ended."""

    outcome: RunOutcome
    text: str = ""  # The answer, or why there is none.
    tokens: int = 0
    conversation: str = ""
    failed: bool = False  # A run whose outcome is "needs approval" may also have failed.


@frozen
class ScheduleEntry:
    """A row of the list of schedules."""

    id: str
    kind: Kind
    task: str
    label: str
    schedule: str
    state: str
    next_run: float | None
    last_run: float | None
    last_outcome: str


def new_id() -> str:
    return os.urandom(4).hex()


def check_task(task: str) -> str:
    """Return the task without surrounding space. Raise ConfigError if it is empty or too long."""
    if not task.strip():
        raise ConfigError('The task is empty. Say what to run, like "check the deploy".')
    if len(task) > MAX_TASK_CHARACTERS:
        raise ConfigError(f"A task has at most {MAX_TASK_CHARACTERS:,} characters. Put the rest in a file.")
    return task.strip()
