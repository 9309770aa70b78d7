"""`.agent/cron.json`: the definitions of a project's jobs, which people may edit and commit."""

import hashlib
import json
import os
import re
from dataclasses import replace
from functools import cached_property

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.frozen import frozen
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean_json, folded, one_line
from superagent.documents import DocumentError, as_object, parse_json, read_text, refuse_lossy_write
from superagent.schedule.clock import Clock
from superagent.schedule.runs import LIMIT, check_task
from superagent.schedule.timing import At, Timing, parse_iso, parse_timing
from superagent.system.storage import Stamp, check_version, stamp, write_json

VERSION = 1

_KEYS = ("id", "prompt", "every_seconds", "cron", "at", "tz", "label", "max_runs", "if")
_SPELLINGS = {folded(key): key for key in _KEYS} | {
    "slash": "prompt",
    "task": "prompt",
    "every": "every_seconds",
    "timezone": "tz",
}
_TIMING_KEYS = ("every_seconds", "cron", "at")
_COMMENT_PREFIXES = ("//", "_", "#", "$")  # A key that starts with one of these is ignored.
_JOB_ID = re.compile(r"[A-Za-z0-9_-]{0,40}")
# From 1 to 999999999. JSON writers may add ".0".
_RUN_COUNT = re.compile(r"\s*0*(?P<number>[1-9][0-9]{0,8})(?:\.0+)?\s*")


@frozen
class Job:
    id: str
    task: str
    timing: Timing
    label: str = ""
    max_runs: int | None = None
    condition: str = ""  # A shell line that must exit 0 for a run to happen.

    @cached_property
    def title(self) -> str:
        return one_line(self.label or self.task, 60)

    @cached_property
    def digest(self) -> str:
        """A hash of what an approval covers, which is everything but the id and the label."""
        timing = round(self.timing.moment) if isinstance(self.timing, At) else self.timing.to_json()
        content = json.dumps([self.task, timing, self.max_runs, self.condition])
        return hashlib.sha256(content.encode()).hexdigest()

    @property
    def schedule(self) -> str:
        text = str(self.timing)
        if self.max_runs:
            text += f", at most {self.max_runs}×"
        if self.condition:
            text += f", if {self.condition}"
        return text

    def describe(self) -> str:
        """Return the whole job for approval, with nothing hidden behind a control character."""
        return "\n".join(_escape_unprintable(f"{key}: {value}") for key, value in self.to_json().items())

    def to_json(self) -> JsonObject:
        entry: JsonObject = {"id": self.id, "prompt": self.task, **self.timing.to_json()}
        if self.label:
            entry["label"] = self.label
        if self.max_runs:
            entry["max_runs"] = self.max_runs
        if self.condition:
            entry["if"] = self.condition
        return entry


def _escape_unprintable(text: str) -> str:
    characters = []
    for character in text:
        if character.isprintable():
            characters.append(character)
        else:
            characters.append(repr(character)[1:-1])
    return "".join(characters)


def parse_max_runs(text: str | None) -> int | None:
    if text is None:
        return None
    match = _RUN_COUNT.fullmatch(text)
    if not match:
        raise ConfigError(f'"{one_line(text)}" is not a number of runs. Write a whole number from 1, like 3.')
    return int(match["number"])


def as_stored(job: Job, now: float) -> Job:
    """Return the job as it will be read back, which is what an approval must cover."""
    entry = clean_json(job.to_json())
    return _parse_job(_job_values(entry), now)


class CronFile:
    def __init__(self, project: Project, clock: Clock) -> None:
        self.path = project.root / ".agent" / "cron.json"
        self._project = project
        self._clock = clock
        self._stamp: Stamp = None
        self._jobs: dict[str, Job] = {}
        self._error = ""  # What was wrong with the file when it was last read.

    def read(self) -> dict[str, Job]:
        """Return the jobs by id. The file is parsed again only after it has changed."""
        current = stamp(self.path)
        if self._is_stale(current):
            self._stamp = current
            try:
                self._jobs = self._parse(self._document(self._text()))
                self._error = ""
            except ConfigError as error:
                self._error = str(error)
        if self._error:
            raise ConfigError(self._error)
        return self._jobs

    def _is_stale(self, current: Stamp) -> bool:
        if current != self._stamp:
            return True
        if current is not None:
            return False
        # A missing file and a broken link both have no stamp.
        return bool(self._jobs or self._error) or self.path.is_symlink()

    def add(self, job: Job) -> None:
        document = self._editable()
        if len(self._parse(document)) >= LIMIT:
            raise ConfigError(f"A project has at most {LIMIT} jobs. Cancel one first: /loop list shows them.")
        document["jobs"].append(job.to_json())
        write_json(self.path, document)

    def remove(self, job_id: str) -> None:
        document = self._editable()
        pairs = zip(self._parse(document), document["jobs"], strict=True)
        document["jobs"] = [entry for entry_id, entry in pairs if entry_id != job_id]
        write_json(self.path, document)

    def _text(self) -> str:
        if not self._project.contains(self.path):
            raise DocumentError(self.path, "it leads outside the project. Replace the link with a file.")
        if not os.path.lexists(self.path):
            return "{}"
        text = read_text(self.path, strict=True)
        if not text.strip():
            return "{}"
        return text

    def _document(self, text: str) -> JsonObject:
        document = as_object(parse_json(text, self.path), self.path)
        check_version(document, VERSION, self.path)
        has_content = any(key != "version" and not key.startswith(_COMMENT_PREFIXES) for key in document)
        if has_content and not isinstance(document.get("jobs"), list):
            raise DocumentError(self.path, 'the jobs must be in a list: {"version": 1, "jobs": [...]}.')
        return {"version": VERSION, "jobs": []} | document

    def _editable(self) -> JsonObject:
        text = self._text()
        document = self._document(text)
        refuse_lossy_write(text, self.path)
        return document

    def _parse(self, document: JsonObject) -> dict[str, Job]:
        if len(document["jobs"]) > LIMIT:
            raise DocumentError(self.path, f"a project has at most {LIMIT} jobs. Remove some.")
        jobs: dict[str, Job] = {}
        for number, entry in enumerate(document["jobs"], 1):
            try:
                job = _parse_job(_job_values(entry), self._clock.now())
                if job.id in jobs:
                    raise ConfigError(f'The id "{job.id}" is taken. Give each job its own.')
            except ConfigError as error:
                raise DocumentError(self.path, f"job {number}: {error}") from None
            jobs[job.id] = job
        return jobs


def _job_values(entry: object) -> dict[str, str]:
    """Return an entry's values as text, under the standard spelling of each key."""
    if not isinstance(entry, dict):
        raise ConfigError('A job is an object, like {"prompt": "check the deploy", "every_seconds": 300}.')
    values: dict[str, str] = {}
    for written_key, value in entry.items():
        if written_key.startswith(_COMMENT_PREFIXES) or value is None or value == "":
            continue
        key = _SPELLINGS.get(folded(written_key))
        if not key:
            # If it were ignored, a misspelt `if` or `max_runs` would run the job without that limit.
            hint = did_you_mean(written_key, _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise ConfigError(f'"{one_line(written_key)}" is not a key of a job.{hint}')
        if key in values or isinstance(value, bool | list | dict):
            raise ConfigError(f'"{key}" takes one string or number. Change it.')
        values[key] = str(value).strip()
    return values


def _parse_job(values: dict[str, str], now: float) -> Job:
    timing_keys = [key for key in _TIMING_KEYS if key in values]
    if len(timing_keys) != 1:
        raise ConfigError('It needs exactly one of "every_seconds", "cron" and "at", like "cron": "@daily".')
    job = Job(
        id=values.get("id", ""),
        task=check_task(values.get("prompt", "")),
        timing=_stored_timing(values, now),
        label=values.get("label", ""),
        max_runs=parse_max_runs(values.get("max_runs")),
        condition=values.get("if", ""),
    )
    if job.id == "all" or not _JOB_ID.fullmatch(job.id):
        raise ConfigError(f'"{one_line(job.id)}" cannot be an id. Use letters and digits, like "nightly1".')
    if not job.id:
        return replace(job, id=job.digest[:8])
    return job


def _stored_timing(values: dict[str, str], now: float) -> Timing:
    zone = values.get("tz", "")
    if "at" in values:
        # Unlike a typed time, a stored one may have passed.
        return At(parse_iso(values["at"], zone))
    return parse_timing(now, every=values.get("every_seconds"), cron=values.get("cron"), zone=zone)
