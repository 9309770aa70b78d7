"""`.agent/cron.json`: the definitions of a project's jobs, which people may edit and commit."""

import hashlib
import json
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property

from superagent.core.errors import ConfigError, did_you_mean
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
_REMARKS = ("//", "_", "#", "$")


@dataclass(frozen=True)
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
        """What an approval covers: all but the names."""
        timing = round(self.timing.moment) if isinstance(self.timing, At) else self.timing.to_json()
        content = json.dumps([self.task, timing, self.max_runs, self.condition])
        return hashlib.sha256(content.encode()).hexdigest()

    @property
    def schedule(self) -> str:
        limit = f", at most {self.max_runs}×" if self.max_runs else ""
        return f"{self.timing}{limit}{f', if {self.condition}' if self.condition else ''}"

    def describe(self) -> str:
        """All that an approval covers, uncut, and with nothing hidden behind a control character."""
        lines = (f"{key}: {value}" for key, value in self.to_json().items())
        return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)

    def to_json(self) -> JsonObject:
        optional = {"label": self.label, "max_runs": self.max_runs, "if": self.condition}
        given = {key: value for key, value in optional.items() if value}
        return {"id": self.id, "prompt": self.task} | self.timing.to_json() | given


def parse_max_runs(text: str | None) -> int | None:
    if text is None:
        return None
    if not (whole := re.fullmatch(r"\s*0*([1-9][0-9]{0,8})(?:\.0+)?\s*", text)):
        raise ConfigError(f'"{one_line(text)}" is not a number of runs. Write a whole number from 1, like 3.')
    return int(whole[1])


def as_stored(job: Job, now: float) -> Job:
    """The job as it will be read back, which is what an approval must cover."""
    return _parse_job(_job_values(clean_json(job.to_json())), now)


class CronFile:
    def __init__(self, project: Project, clock: Clock) -> None:
        self.path = project.root / ".agent" / "cron.json"
        self._project, self._clock = project, clock
        self._stamp: Stamp = None
        self._jobs: dict[str, Job] | str = {}  # Or what is wrong with the file.

    def read(self) -> dict[str, Job]:
        current = stamp(self.path)
        if current != self._stamp or (current is None and (self._jobs or self.path.is_symlink())):
            self._stamp = current
            try:
                self._jobs = self._parse(self._document(self._text()))
            except ConfigError as error:
                self._jobs = str(error)
        if isinstance(self._jobs, str):
            raise ConfigError(self._jobs)
        return self._jobs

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
        text = read_text(self.path, strict=True) if os.path.lexists(self.path) else ""
        return text if text.strip() else "{}"

    def _document(self, text: str) -> JsonObject:
        document = as_object(parse_json(text, self.path), self.path)
        check_version(document, VERSION, self.path)
        others = [key for key in document if key != "version" and not key.startswith(_REMARKS)]
        if others and not isinstance(document.get("jobs"), list):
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
    """An unknown key is refused, because a misspelt `if` or `max_runs` would run the job without it."""
    if not isinstance(entry, dict):
        raise ConfigError('A job is an object, like {"prompt": "check the deploy", "every_seconds": 300}.')
    values: dict[str, str] = {}
    for spelled, value in entry.items():
        if spelled.startswith(_REMARKS) or value is None or value == "":
            continue
        if not (key := _SPELLINGS.get(folded(spelled))):
            hint = did_you_mean(spelled, _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise ConfigError(f'"{one_line(spelled)}" is not a key of a job.{hint}')
        if key in values or isinstance(value, bool | list | dict):
            raise ConfigError(f'"{key}" takes one string or number. Change it.')
        values[key] = str(value).strip()
    return values


def _parse_job(values: dict[str, str], now: float) -> Job:
    if sum(key in values for key in ("every_seconds", "cron", "at")) != 1:
        raise ConfigError('It needs exactly one of "every_seconds", "cron" and "at", like "cron": "@daily".')
    zone = values.get("tz", "")
    job = Job(
        values.get("id", ""),
        check_task(values.get("prompt", "")),
        At(parse_iso(values["at"], zone))
        if "at" in values
        else parse_timing(now, values.get("every_seconds"), values.get("cron"), zone=zone),
        values.get("label", ""),
        parse_max_runs(values.get("max_runs")),
        values.get("if", ""),
    )
    if job.id == "all" or not re.fullmatch(r"[A-Za-z0-9_-]{0,40}", job.id):
        raise ConfigError(f'"{one_line(job.id)}" cannot be an id. Use letters and digits, like "nightly1".')
    return job if job.id else replace(job, id=job.digest[:8])
