"""The files that an install leaves for later runs. Every start looks at them, so this imports little."""

from pathlib import Path

from superagent.core.project import Project

RECEIPT = ".git/superagent-installed"  # In the hook's folder.
SET_ASIDE = "old-"  # In a stage, this starts the name of something that was moved out of the project.


def undo_log_path(project: Project) -> Path:
    return project.state_folder / "install-undo.json"


def install_lock_path(project: Project) -> Path:
    return project.state_folder / "install.lock"


def receipt_heading(version: str, path: str) -> str:
    """Return the lines that start the receipt of this commit or digest, and this path in the source."""
    return f"version 1\n{version}\n{path}\n"
