"""What a back-test and its reader process send each other."""

from pathlib import Path
from typing import NamedTuple

from superagent.authoring.backtest.transcripts import RecordedCall
from superagent.core.project import Project
from superagent.core.text import JsonObject

LENGTH_BYTES = 8  # Each of the reader's messages is a pickle, after its length.


class Order(NamedTuple):
    """What to read. The reader answers with batches, and then with a `Summary` or an exception."""

    project: Project
    roots: list[Path]  # Of the project's checkouts.
    formats: list[str]  # The names of their modules.
    since: float
    counts_file: Path
    derive: bool  # Whether to work out the derived payload fields. Rules have no use for them.


class Job(NamedTuple):
    """A call that is the first of its kind."""

    call: RecordedCall
    derived: JsonObject | None  # Its derived payload fields, if they were ordered.
    digest: bytes
    position: int  # How many calls there are up to this one.
    fraction: float  # Of the transcripts, up to this call.


class Batch(NamedTuple):
    jobs: list[Job]
    position: int  # As for a job, up to the end of the batch.
    fraction: float
