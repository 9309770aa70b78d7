"""Parses what follows `/loop`, so that no model has to guess a schedule."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from superagent.core.errors import ConfigError, did_you_mean
from superagent.schedule.cron_file import Job, parse_max_runs
from superagent.schedule.runs import check_task, new_id
from superagent.schedule.timing import UNIT, parse_interval, parse_timing
from superagent.shell.words import split_words

FLAGS = ("--every", "--cron", "--at", "--tz", "--label", "--max-runs", "--if")

# Wider than what is valid, so that `2w` or `-5m` is refused and does not become part of a task.
_NUMBER = r"[-+]?[0-9]*[.,]?[0-9]+"
_WRONG_UNIT = r"(?:ms|wks?|weeks?|mos?|months?|yrs?|years?|milliseconds?)"
_SPAN = rf"(?:(?:{_NUMBER} ?{UNIT} ?){{0,3}}{_NUMBER} ?(?:{UNIT}|{_WRONG_UNIT})|{_NUMBER}[a-z][0-9]*)"
_EVERY = rf"every\s+({_SPAN}|second|minute|hour|day|week|month)"
# An interval before the task, as in `5m check` or `every hour: check`, but not `5m ago`.
_LEADING = re.compile(
    rf"(?:every\s+(?=[-+0-9]|minute|hour))?({_SPAN}|(?<=\s)(?:minute|hour)|{_NUMBER}$)[,:]?(?:\s++(?!ago\b)|$)",
    re.I,
)
_TRAILING = re.compile(rf"(?<!\S){_EVERY}[.!]?$", re.I)

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|“[^”]*”)(?!\S)"""
_FLAG_OR_QUOTED = re.compile(rf"(?<![^\s=])(?:{_QUOTED}|({'|'.join(FLAGS)})(?:=|(?!\S)))", re.DOTALL)
# Where the task follows the flags, the last flag's value: quoted, a span, five cron fields or a word.
_FIRST_VALUE = re.compile(
    rf"{_QUOTED}|{_SPAN}(?!\S)|(?:[-0-9*/,]+\s+){{4}}\S+|\S+(?: [ap]m\b)?|$", re.I | re.DOTALL
)


class StartLoop(NamedTuple):
    task: str  # Empty for the default task.
    seconds: int | None  # As asked. None is self-paced.


class Cancel(NamedTuple):
    id: str


@dataclass(frozen=True)
class ListAll:
    pass


@dataclass(frozen=True)
class StopAll:
    pass


def parse_loop_line(line: str, now: float) -> StartLoop | Job | Cancel | ListAll | StopAll:
    line = line.strip()
    match line.split():
        case ["list"]:
            return ListAll()
        case ["stop"]:
            return StopAll()
        case ["cancel", schedule_id]:
            return Cancel(schedule_id)
        case ["cancel"]:
            raise ConfigError("Name what to cancel: /loop cancel ID. /loop list shows the ids.")
        case ["add"]:
            raise ConfigError("Name the task and its timing, like: /loop add check the deploy --every 5m")
        case ["add", *_] if job := _parse_job(line.removeprefix("add"), now):
            return job
    if leading := _LEADING.match(line):
        return StartLoop(_unquote(line[leading.end() :]), _seconds(leading[1]))
    if trailing := _TRAILING.search(line):
        return StartLoop(_unquote(line[: trailing.start()].rstrip().rstrip(",")), _seconds(trailing[1]))
    return StartLoop(_unquote(line), None)


def _seconds(span: str) -> int:
    if not re.search("[a-z]", span, re.I):
        raise ConfigError(f"{span} needs a unit: s, m, h or d. Write an interval like 5m.")
    return parse_interval(f"1 {span}" if span.isalpha() else span)


def _parse_job(text: str, now: float) -> Job | None:
    """A value runs to the next flag, so quotes are optional. The task keeps its own quotes and flags."""
    flags = [found for found in _FLAG_OR_QUOTED.finditer(text) if found[1]]
    if not any(flag[1] in FLAGS[:3] for flag in flags):
        return None
    ends = [flag.start() for flag in flags[1:]] + [len(text)]
    values = {flag[1]: text[flag.end() : end].strip() for flag, end in zip(flags, ends, strict=True)}
    if len(values) < len(flags):
        raise ConfigError("An option stands twice. Give each once, and quote a task that has its own.")
    task = text[: flags[0].start()].strip()
    if not task and (first := _FIRST_VALUE.match(last := values[flags[-1][1]])):
        values[flags[-1][1]], task = first[0], last[first.end() :].strip()
    given = {flag: _value(flag, value) for flag, value in values.items()}
    timing = parse_timing(
        now, given.get("--every"), given.get("--cron"), given.get("--at"), given.get("--tz", "")
    )
    limit = parse_max_runs(given.get("--max-runs"))
    return Job(
        new_id(), check_task(_unquote(task)), timing, given.get("--label", ""), limit, given.get("--if", "")
    )


def _value(flag: str, text: str) -> str:
    value = _unquote(text)
    if not value:
        raise ConfigError(
            f"{flag} needs a value, as in: /loop add check the deploy --every 5m --label deploy"
        )
    if value == text and (stray := re.search(r"(?<!\S)--[\w-]+", text)):
        hint = did_you_mean(stray[0], FLAGS) or " Quote a value that holds it."
        raise ConfigError(f"{stray[0]} is not an option of /loop add.{hint}")
    return value


def _unquote(text: str) -> str:
    if not re.fullmatch(_QUOTED, text, re.DOTALL):
        return text
    return (text[1:-1] if text.startswith("“") else split_words(text)[0]).strip()
