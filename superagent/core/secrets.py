"""The secret config values that a process knows of, and their masking in text."""

import json
import os
from pathlib import Path
from threading import Lock
from typing import Any

from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project
from superagent.core.text import map_strings

MASK = "***"
MIN_SECRET_LENGTH = 4  # A shorter one would be found in ordinary text.
_MIN_LINE_LENGTH = 8

_CONFIG_COMMAND = lazy_regex(r"\s*/(?:ih|internal-hooks)\s+config(?:\s+-\S*)*\s+\S+\s+\S+\s+(?=\S)")


class Secrets:
    """It only grows: a secret that was replaced may still be valid, or lie in a file."""

    def __init__(self) -> None:
        self.variables: set[str] = set()  # Those that supply a secret, which only its hook may inherit.
        self.taken_from_process: dict[str, str] = {}
        self._lock = Lock()
        self._values: set[str] = set()
        self._spellings: list[str] = []  # The longest first, since one may be a part of another.

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def add(self, value: str) -> None:
        if value in self._values or len(value.strip()) < MIN_SECRET_LENGTH:
            return
        with self._lock:  # A host has a thread for each session.
            spellings = {*self._spellings, *_spellings_of(value.strip())}
            self._spellings = sorted(spellings, key=len, reverse=True)
            self._values.add(value)

    def take_from_process(self) -> None:
        """Move the secret variables out of `os.environ`, before a hook's code runs inside this process."""
        for name in self.variables:
            value = os.environ.pop(name, None)  # noqa: TID251
            if value is not None:
                self.taken_from_process[name] = value

    def mask(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        return text

    def mask_json(self, value: Any) -> Any:
        """Mask every string of a JSON value."""
        if not self._spellings:
            return value
        return map_strings(value, self.mask)


# By each project's state folder. A host makes a new `Project` for each request, but keeps its workers.
_KNOWN: dict[Path, Secrets] = {}


def known_secrets(project: Project) -> Secrets:
    secrets = _KNOWN.get(project.state_folder)
    if secrets is None:
        secrets = _KNOWN.setdefault(project.state_folder, Secrets())
    return secrets


def inherited_variables(project: Project) -> dict[str, str]:
    """Return the variables for a program that Superagent starts, without those that supply a secret."""
    variables = project.env.copy()
    for name in tuple(known_secrets(project).variables):
        variables.pop(name, None)
    return variables


def _spellings_of(secret: str) -> set[str]:
    """Return the secret as programs commonly print it: plain, in JSON, in a URL, or line by line."""
    from urllib.parse import quote, quote_plus

    spellings = {
        secret,
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        quote(secret, errors="replace"),
        quote(secret, safe="", errors="replace"),
        quote_plus(secret, errors="replace"),
    }
    for line in secret.splitlines():
        if len(line.strip()) >= _MIN_LINE_LENGTH:
            spellings.add(line.strip())
    return spellings


def store_path(settings_folder: Path) -> Path:
    """Return the file that holds the config values and secrets of every project's hooks."""
    return settings_folder / "hook-config.json"


def without_config_value(line: str) -> str:
    """Mask the VALUE of a typed `/ih config NAME KEY VALUE`, which may be a secret that is not known yet."""
    start = _CONFIG_COMMAND.match(line)
    if start is None:
        return line
    return start[0] + MASK
