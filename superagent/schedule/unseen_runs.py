"""What jobs did while nobody watched, kept until a REPL has said so."""

from dataclasses import replace
from pathlib import Path

from superagent.core.console import Note
from superagent.core.frozen import frozen
from superagent.core.text import count, one_line
from superagent.schedule.record_file import RecordFile
from superagent.schedule.runs import LIMIT, Due, Ending

MAX_JOBS_SHOWN = 5


@frozen
class UnseenJob:
    """One job's record in unseen.json. The field names are part of that file's format."""

    title: str
    runs: int = 0
    problems: int = 0  # Runs that failed, were interrupted or needed approval.
    outcome: str = ""  # Of the last run, as is the text.
    text: str = ""


class UnseenRuns:
    def __init__(self, folder: Path) -> None:
        self._file = RecordFile(folder / "unseen.json", UnseenJob)

    def add(self, due: Due, ending: Ending) -> None:
        if ending.outcome == "skipped":
            return
        with self._file.editing() as jobs:
            job = jobs.pop(due.id, UnseenJob(due.title))
            if ending.outcome != "done":
                job = replace(job, problems=job.problems + 1)
            text = one_line(ending.text, 200)
            jobs[due.id] = replace(job, runs=job.runs + 1, outcome=ending.outcome, text=text)
            if len(jobs) > LIMIT:
                del jobs[next(iter(jobs))]

    def take_report(self) -> list[Note]:
        """Return a few lines about the runs, those with problems first. They then count as seen."""
        if not self._file.read():
            return []
        with self._file.editing() as records:
            latest_first = list(records.values())[::-1]
            jobs = sorted(latest_first, key=lambda job: not job.problems)
            records.clear()
        if not jobs:  # Another REPL has just taken them.
            return []
        heading = f"{count(sum(job.runs for job in jobs), 'scheduled run')} since you last looked"
        problems = sum(job.problems for job in jobs)
        if problems:
            heading += f", {problems:,} needing attention"
        lines = [f"{heading} · superagent cron log"]
        lines += [f"  {_describe(job)}" for job in jobs[:MAX_JOBS_SHOWN]]
        return [Note("\n".join(lines), "warning" if problems else "info")]


def _describe(job: UnseenJob) -> str:
    last = job.text or job.outcome
    if job.text and job.outcome != "done":
        last = f"{job.outcome}: {job.text}"
    line = f"{one_line(job.title, 40)} → {last}"
    if job.problems and job.runs > 1:
        line += f" ({job.problems:,} of {job.runs:,} runs need attention)"
    return line
