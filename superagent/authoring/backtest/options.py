"""Reads the flags of `/ih backtest`."""

import re
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib import import_module
from typing import NamedTuple

from superagent.authoring.backtest.transcripts import TranscriptFormat
from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.text import split_names

# Each has a module `from_NAME` beside this one.
SOURCES = ("superagent", "claude", "codex")

_AGE = re.compile(r"(?P<number>[0-9]{1,6}(?:\.[0-9]+)?) ?(?P<unit>m|minutes?|h|hours?|d|days?|w|weeks?)")
_UNIT_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


class Options(NamedTuple):
    formats: Sequence[TranscriptFormat]
    since: float = 0  # In seconds from the epoch.
    save: bool = False
    in_json: bool = False


def read_sources(values: Iterable[str]) -> list[TranscriptFormat]:
    """Read `--from`. With no name, only Superagent's own conversations count."""
    names = [name.lower() for name in split_names(*values)] or ["superagent"]
    formats = []
    for name in dict.fromkeys(names):
        if name not in SOURCES:
            advice = did_you_mean(name, SOURCES) or f" Write --from {','.join(SOURCES)}, or some of those."
            raise ConfigError(f'--from: the transcripts of "{name}" cannot be read.{advice}')
        transcript_format: TranscriptFormat = import_module(f"{__package__}.from_{name}")
        formats.append(transcript_format)
    return formats


def read_since(text: str | None) -> float:
    """Read `--since`: an age, or a date in local time."""
    if text is None:
        return 0
    age = _AGE.fullmatch(text.strip().lower())
    if age:
        return time.time() - float(age["number"]) * _UNIT_SECONDS[age["unit"][0]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise ConfigError(
            f'--since: "{text}" is no age or date. Write one like 12h, 30d, 2w or 2026-01-31.'
        ) from None
