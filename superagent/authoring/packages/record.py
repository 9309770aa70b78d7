"""Remembers what each install step was given and what it left, so that a later change shows by content."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.generated import INSTALL_STATE, NODE_MODULES, VENV
from superagent.authoring.packages.installed import python_distributions, venv_python
from superagent.authoring.packages.steps import InstallStep
from superagent.core.errors import ConfigError
from superagent.documents import DocumentError
from superagent.system.storage import read_state, write_json

VERSION = 1

_FILE = "record.json"


class StepRecord(NamedTuple):
    """The field names are the file's keys."""

    wanted: str  # A digest of what the dependency files asked for.
    installed: str  # A digest of the package manager's own list of what is there.
    python: str = ""


def current_record(step: InstallStep, folder: Path) -> StepRecord:
    """Describe a step's dependency files and packages as they are now."""
    asked = [package.encode(errors="replace") for package in sorted(step.packages)]
    wanted = _digest([*asked, *(_content(folder / name) for name in step.files)])
    if step.creates == NODE_MODULES:
        return StepRecord(wanted, _digest([_content(folder / NODE_MODULES / ".package-lock.json")]))
    if step.creates == VENV:
        installed = _digest(os.fsencode(name) for name in python_distributions(folder))
        return StepRecord(wanted, installed, python=venv_python(folder))
    return StepRecord(wanted, installed="")


def read_records(folder: Path) -> dict[str, StepRecord]:
    """Return the records by step name. A damaged file counts as none, since an install replaces it."""
    try:
        steps = read_state(folder / INSTALL_STATE / _FILE, VERSION).get("steps", {})
        return {name: StepRecord(**fields) for name, fields in steps.items()}
    except (ConfigError, TypeError, AttributeError):
        return {}


def write_records(folder: Path, steps: Iterable[InstallStep]) -> None:
    """Record that these steps have just been carried out."""
    records = read_records(folder)
    for step in steps:
        records[step.name] = current_record(step, folder)
    fields = {name: record._asdict() for name, record in records.items()}
    write_json(make_state_folder(folder) / _FILE, {"version": VERSION, "steps": fields})


def make_state_folder(folder: Path) -> Path:
    state = folder / INSTALL_STATE
    for path in (state, state / _FILE):
        if path.is_symlink():
            raise DocumentError(path, "it is a link, so a write would land elsewhere. Remove it.")
    state.mkdir(exist_ok=True)
    hide_from_git(state)
    return state


def hide_from_git(folder: Path) -> None:
    """Make git ignore a generated folder, without a change to any file that it tracks."""
    ignore_file = folder / ".gitignore"
    if folder.is_dir() and not folder.is_symlink() and not os.path.lexists(ignore_file):
        ignore_file.write_text("*\n")


def _content(path: Path) -> bytes:
    if not os.path.isfile(path):
        return b""
    return path.read_bytes()


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()
