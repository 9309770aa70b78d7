"""Decides which of a hook's install steps have to run, by reading files only."""

import os
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.generated import NODE_MODULES, VENV
from superagent.authoring.packages.installed import unmet_node_packages, unmet_python_packages, venv_fault
from superagent.authoring.packages.rebuilding import was_interrupted
from superagent.authoring.packages.record import StepRecord, current_record, read_records
from superagent.authoring.packages.steps import InstallStep, install_steps
from superagent.core.project import HOOKS_FOLDER
from superagent.core.text import one_line
from superagent.hooks.definitions import Hook


class Lack(Enum):
    MISSING = auto()  # The folder for the packages is not there.
    BROKEN = auto()
    OUTDATED = auto()
    UNFETCHED = auto()  # The tool has a cache of its own, and fills it at the first run if it must.


class Need(NamedTuple):
    step: InstallStep
    lack: Lack
    reason: str  # A sentence about "it", the hook.


def own_folder(hook: Hook) -> Path | None:
    """Return the folder that the hook's packages go into. Another tool's folder is left to that tool."""
    if hook.folder and hook.folder.parent.name == HOOKS_FOLDER:
        return hook.folder
    return None


def install_needs(folder: Path) -> list[Need]:
    """Return the steps that have to run. Raises ConfigError for a broken dependency file."""
    steps = install_steps(folder)
    if not steps:
        return []
    records = read_records(folder)
    needs = [_need(step, folder, records.get(step.name)) for step in steps]
    return [need for need in needs if need]


def urgent_needs(hook: Hook) -> list[Need]:
    """Return the needs that the hook will not meet by itself when it runs."""
    folder = own_folder(hook)
    if folder is None:
        return []
    return [need for need in install_needs(folder) if need.lack is not Lack.UNFETCHED]


def _need(step: InstallStep, folder: Path, record: StepRecord | None) -> Need | None:
    if not step.creates:
        if record == current_record(step, folder):
            return None
        return Need(step, Lack.UNFETCHED, f"{step.program} may have to fetch its dependencies first.")

    if was_interrupted(folder, step.creates):
        return Need(step, Lack.BROKEN, f"The last install into its {step.creates} was interrupted.")
    if not os.path.isdir(folder / step.creates):
        packages = one_line(", ".join(step.packages), 200)
        return Need(step, Lack.MISSING, f"Its dependencies are not installed ({packages}).")
    if step.creates == VENV:
        fault = venv_fault(folder)
        if fault:
            return Need(step, Lack.BROKEN, fault)
    if not step.packages:
        return None
    return _need_of_installed(step, folder, record)


def _need_of_installed(step: InstallStep, folder: Path, record: StepRecord | None) -> Need | None:
    current = current_record(step, folder)
    # The record says nothing about packages that someone has installed by hand since.
    if record and record.installed == current.installed:
        if record.python != current.python:
            return Need(step, Lack.BROKEN, f"The Python of its {VENV} has changed.")
        if record.wanted != current.wanted:
            reason = f"The packages in its {step.creates} are older than its dependency files."
            return Need(step, Lack.OUTDATED, reason)
        if step.creates == VENV:
            return None

    if step.creates == NODE_MODULES:
        unmet = unmet_node_packages(folder)
    else:
        unmet = unmet_python_packages(folder, step.packages)
    if not unmet:
        return None
    reason = f"Its dependencies are not installed as its dependency files ask ({', '.join(unmet)})."
    return Need(step, Lack.OUTDATED, reason)
