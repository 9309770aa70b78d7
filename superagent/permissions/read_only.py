"""Decides whether a shell line only reads inside the project, and so needs no approval."""

import os
from collections.abc import Callable, Sequence

from superagent.core.project import Project
from superagent.core.tool import Access
from superagent.core.tool_table import TOOLS
from superagent.permissions.path_patterns import is_within, path_touches
from superagent.permissions.rules import Rule
from superagent.shell.read_only import Reading, reading_of

_CONTENT_TOOLS = ("read_file", "grep", "git_diff")
_SHELL_BUILTINS = {"pwd", "true"}


def reads_inside_project(
    line: str, project: Project, deny: Sequence[Rule], hooks_guard_reads: Callable[[], bool]
) -> bool:
    """`hooks_guard_reads` tells whether a hook checks file reads in a way that a shell line would evade."""
    reading = reading_of(line, str(project.root))
    if reading is None or not _runs_the_usual_programs(reading, project):
        return False
    for path in [reading.folder, *reading.paths]:
        if not _may_look_at(os.path.join(reading.folder, path), project, deny):
            return False
    if reading.prints_content and (_some_file_is_secret(project, deny) or hooks_guard_reads()):
        return False
    if reading.git_commands:
        from superagent.system.reading_git import git_only_reads

        return git_only_reads(reading.folder, project)
    return True


def _runs_the_usual_programs(reading: Reading, project: Project) -> bool:
    env = project.env
    if env.get("CDPATH") and reading.folder != str(project.root):
        return False
    if "rg" in reading.programs and env.get("RIPGREP_CONFIG_PATH"):  # It can name a preprocessor.
        return False
    return all(
        _is_installed(program, reading.folder, project) for program in reading.programs - _SHELL_BUILTINS
    )


def _is_installed(program: str, folder: str, project: Project) -> bool:
    """A program of that name which the project itself puts on PATH may do anything."""
    for entry in project.env.get("PATH", os.defpath).split(os.pathsep):
        path = os.path.join(folder, project.env.expanduser(entry), program)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            spellings = (os.path.normpath(path), os.path.realpath(path))
            return not any(is_within(spelling, str(project.root)) for spelling in spellings)
    return False


def _may_look_at(path: str, project: Project, deny: Sequence[Rule]) -> bool:
    if not is_within(os.path.realpath(path), str(project.root)):
        return False
    for rule in deny:
        spec = TOOLS.get(rule.tool.lower())
        if spec is None or not spec.path_argument:
            continue
        if rule.pattern and path_touches(rule.pattern, path, project):
            return False
        if not rule.pattern and spec.access is Access.READ:
            return False
    return True


def _some_file_is_secret(project: Project, deny: Sequence[Rule]) -> bool:
    if is_within(os.path.realpath(project.settings_folder), str(project.root)):  # It holds API keys.
        return True
    return any(rule.tool.lower() in _CONTENT_TOOLS for rule in deny)
