"""Parses what follows `/loop`, so that no model has to guess a schedule."""

import re
from typing import NamedTuple

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.frozen import frozen
from superagent.schedule.cron_file import Job, parse_max_runs
from superagent.schedule.runs import check_task, new_id
from superagent.schedule.timing import UNIT, parse_interval, parse_timing
from superagent.shell.words import split_words

_TIMING_FLAGS = ("--every", "--cron", "--at")
FLAGS = (*_TIMING_FLAGS, "--tz", "--label", "--max-runs", "--if")

# Wider than what is valid, so that `2w` or `-5m` is refused and does not become part of a task.
_NUMBER = r"[-+]?[0-9]*[.,]?[0-9]+"
_WRONG_UNIT = r"(?:ms|wks?|weeks?|mos?|months?|yrs?|years?|milliseconds?)"
_SPAN_WITH_UNITS = rf"(?:{_NUMBER} ?{UNIT} ?){{0,3}}{_NUMBER} ?(?:{UNIT}|{_WRONG_UNIT})"  # 5m, 1h 30m
_SPAN_WITH_LETTER = rf"{_NUMBER}[a-z][0-9]*"  # 2w, 1h30
_SPAN = rf"(?:{_SPAN_WITH_UNITS}|{_SPAN_WITH_LETTER})"

# An interval before the task, as in `5m check` or `every hour: check`, but not `5m ago`.
_OPTIONAL_EVERY = r"(?:every\s+(?=[-+0-9]|minute|hour))?"
_LEADING_SPAN = rf"{_SPAN}|(?<=\s)(?:minute|hour)|{_NUMBER}$"
_BEFORE_TASK = r"[,:]?(?:\s++(?!ago\b)|$)"
_LEADING = re.compile(rf"{_OPTIONAL_EVERY}(?P<span>{_LEADING_SPAN}){_BEFORE_TASK}", re.I)
# An interval after the task, as in `check the deploy every 5m`.
_TRAILING = re.compile(rf"(?<!\S)every\s+(?P<span>{_SPAN}|second|minute|hour|day|week|month)[.!]?$", re.I)

# Text in double, single or curly quotes, which ends a word.
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|“[^”]*”)(?!\S)"""
_FLAG = rf"(?P<flag>{'|'.join(FLAGS)})(?:=|(?!\S))"
# Quoted text is matched too, so that a flag inside it is passed over.
_FLAG_OR_QUOTED = re.compile(rf"(?<![^\s=])(?:{_QUOTED}|{_FLAG})", re.DOTALL)
_ANY_FLAG = re.compile(r"(?<!\S)--[\w-]+")

_CRON_FIELDS = r"(?:[-0-9*/,]+\s+){4}\S+"
_WORD_OR_TIME = r"\S+(?: [ap]m\b)?"
# Where the task follows the flags, the last flag's value: quoted, a span, five cron fields or a word.
_FIRST_VALUE = re.compile(rf"{_QUOTED}|{_SPAN}(?!\S)|{_CRON_FIELDS}|{_WORD_OR_TIME}|$", re.I | re.DOTALL)


class StartLoop(NamedTuple):
    task: str  # Empty for the default task.
    seconds: int | None  # Not yet rounded to a cadence. None for a self-paced loop.


class Cancel(NamedTuple):
    id: str


@frozen
class ListAll:
    pass


@frozen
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
        case ["add", *_]:
            job = _parse_job(line.removeprefix("add"), now)
            if job:
                return job
    return _parse_loop(line)


def _parse_loop(line: str) -> StartLoop:
    leading = _LEADING.match(line)
    if leading:
        task = line[leading.end() :]
        return StartLoop(_unquote(task), _seconds(leading["span"]))
    trailing = _TRAILING.search(line)
    if trailing:
        task = line[: trailing.start()].rstrip().rstrip(",")
        return StartLoop(_unquote(task), _seconds(trailing["span"]))
    return StartLoop(_unquote(line), None)


def _seconds(span: str) -> int:
    if not re.search("[a-z]", span, re.I):
        raise ConfigError(f"{span} needs a unit: s, m, h or d. Write an interval like 5m.")
    if span.isalpha():  # As in `every hour`.
        return parse_interval(f"1 {span}")
    return parse_interval(span)


def _parse_job(text: str, now: float) -> Job | None:
    """Parse what follows `add`. Without a timing flag it is no job, and "add" is part of a loop's task."""
    flags = [match for match in _FLAG_OR_QUOTED.finditer(text) if match["flag"]]
    if not any(match["flag"] in _TIMING_FLAGS for match in flags):
        return None
    task, raw_values = _split_at_flags(text, flags)
    values = {flag: _flag_value(flag, value) for flag, value in raw_values.items()}
    timing = parse_timing(
        now,
        every=values.get("--every"),
        cron=values.get("--cron"),
        at=values.get("--at"),
        zone=values.get("--tz", ""),
    )
    max_runs = parse_max_runs(values.get("--max-runs"))
    return Job(
        id=new_id(),
        task=check_task(_unquote(task)),
        timing=timing,
        label=values.get("--label", ""),
        max_runs=max_runs,
        condition=values.get("--if", ""),
    )


def _split_at_flags(text: str, flags: list[re.Match[str]]) -> tuple[str, dict[str, str]]:
    """Return the task and each flag's value. A value runs to the next flag, so quotes are optional."""
    ends = [match.start() for match in flags[1:]]
    ends.append(len(text))
    values: dict[str, str] = {}
    for match, end in zip(flags, ends, strict=True):
        if match["flag"] in values:
            raise ConfigError("An option stands twice. Give each once, and quote a task that has its own.")
        values[match["flag"]] = text[match.end() : end].strip()

    task = text[: flags[0].start()].strip()
    if not task:
        last_flag = flags[-1]["flag"]
        value_and_task = values[last_flag]
        value = _FIRST_VALUE.match(value_and_task)
        if value:
            values[last_flag] = value[0]
            task = value_and_task[value.end() :].strip()
    return task, values


def _flag_value(flag: str, text: str) -> str:
    value = _unquote(text)
    if not value:
        raise ConfigError(
            f"{flag} needs a value, as in: /loop add check the deploy --every 5m --label deploy"
        )
    was_quoted = value != text
    stray = _ANY_FLAG.search(text)
    if stray and not was_quoted:
        hint = did_you_mean(stray[0], FLAGS) or " Quote a value that holds it."
        raise ConfigError(f"{stray[0]} is not an option of /loop add.{hint}")
    return value


def _unquote(text: str) -> str:
    if not re.fullmatch(_QUOTED, text, re.DOTALL):
        return text
    if text.startswith("“"):
        return text[1:-1].strip()
    return split_words(text)[0].strip()
