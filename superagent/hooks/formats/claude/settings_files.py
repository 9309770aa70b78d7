"""Where Claude Code's settings files are, and what their readers share."""

from pathlib import Path

from superagent.core.project import Project
from superagent.hooks.formats.places import is_home_project

HOME_FILE = "~/.claude/settings.json"
EXPORT_MARK = " ih fire --agent "

_SHARED_FILE = ".claude/settings.json"
_LOCAL_FILE = ".claude/settings.local.json"


def settings_files(project: Project) -> dict[str, Path]:
    """Map the name that activates each settings file to its path, lowest precedence first."""
    files = {HOME_FILE: project.env.home / _SHARED_FILE}
    if not is_home_project(project):
        files[_SHARED_FILE] = project.root / _SHARED_FILE
    files[_LOCAL_FILE] = project.root / _LOCAL_FILE
    return files


def is_exported(entry: object) -> bool:
    """Return whether a handler's entry is one that Superagent exported, which it must not run again."""
    return isinstance(entry, dict) and EXPORT_MARK in str(entry.get("command"))


def ignored_note(names: list[str]) -> str:
    """Return a sentence for a hook's description that lists the parts that are not read, if any."""
    if not names:
        return ""
    return f"Ignored here: {', '.join(dict.fromkeys(names))}."
