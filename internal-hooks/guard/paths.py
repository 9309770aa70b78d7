"""Tell what a path means to the user: vital, expendable, or neither."""

from __future__ import annotations

import os
import re

from scope import Glob, Scope

SYSTEM_FOLDER = re.compile(
    r"/(bin|boot|dev|etc|home|lib|lib64|opt|root|sbin|srv|usr(/(bin|lib|local|share))?|var(/lib)?"
    r"|applications|library|system|users|volumes|private(/(etc|var))?)"
)
# A last part that matches all of a folder: `*`, `**/*` or `.*`.
EVERYTHING = re.compile(r"(^|/)(\*+/?)+$|(^|/)\.\*$")


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def is_within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or lies below it."""
    return (path + "/").startswith(folder + "/")


def describe_vital(path: str, project: str) -> str | None:
    """Say why this folder must never be deleted, or return None if it may be."""
    # macOS ignores case, so this does too.
    path = path.lower()
    project = project.lower()
    home = home_folder().lower()
    if path == "/":
        return "the whole file system"
    if path == project:
        return "the whole project"
    if path == home:
        return "the home folder"
    if is_within(project, path):
        return "a folder that holds the project"
    if is_within(home, path) or SYSTEM_FOLDER.fullmatch(path):
        return "a system folder"
    if path == project + "/.git":
        return "the project's git history"
    return None


def affected_path(argument: str, scope: Scope) -> str:
    """Return the real path that is lost. `dir/*` loses dir, and a symlink without a slash only itself."""
    if isinstance(argument, Glob) and EVERYTHING.search(argument):
        argument = EVERYTHING.sub(r"\1\3", argument) + "./"
    folder, name = os.path.split(os.path.join(scope.cwd, argument))
    return scope.path(os.path.join(os.path.realpath(folder), name))


def is_expendable(path: str, project: str) -> bool:
    """Return whether the path lies below the project or a temporary folder."""
    if path.startswith(project + "/"):
        return True
    if path.startswith(home_folder() + "/"):
        return False
    temporary = ["/tmp", "/var/tmp", os.environ.get("TMPDIR") or "/tmp"]
    return any(path.startswith(os.path.realpath(folder) + "/") for folder in temporary)
