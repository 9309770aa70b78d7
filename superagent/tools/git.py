"""git_status and git_diff."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from superagent.core.project import Project, git_root
from superagent.core.text import JsonObject, count, one_line
from superagent.core.tool import Access, Tool, ToolError, ToolResult, object_schema
from superagent.system.processes import GIT, KEPT_BYTES, RunOptions, run_process
from superagent.tools.text_files import resolve_path

GIT_SECONDS = 30

# A repository's configuration can name programs for these, and a read-only tool must run none.
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--relative")


def git_tools(project: Project, hidden: Callable[[Path], bool]) -> list[Tool]:
    return [
        Tool(
            "git_status",
            "The branch, and the changed and untracked files.",
            object_schema(),
            partial(_status, project),
            Access.READ,
        ),
        Tool(
            "git_diff",
            "The unstaged changes to tracked files, or the staged ones.",
            object_schema(
                path={"type": "string", "description": "Only this file or folder."},
                staged={"type": "boolean"},
            ),
            partial(_diff, project, hidden),
            Access.READ,
            path_argument="path",
        ),
    ]


async def _git(folder: Path, *arguments: str, max_stdout: int = 64 * KEPT_BYTES) -> str:
    no_repository = ToolError(f"{folder} is not in a git repository.")
    if git_root(folder) is None:
        raise no_repository
    done = await run_process([*GIT, *arguments], folder, RunOptions(GIT_SECONDS, max_stdout))
    if done.exit_code != 0 and "not a git repository" in done.stderr.lower():  # A stray `.git` above it.
        raise no_repository
    if done.exit_code != 0:
        raise ToolError(f"git {done.ending}. {one_line(done.stderr, 500)}".strip())
    return done.stdout


async def _status(project: Project, args: JsonObject) -> ToolResult:
    status = await _git(project.root, "-c", "color.status=false", "status", "--short", "--branch", "--", ".")
    return ToolResult(status.rstrip("\n") if status.count("\n") > 1 else f"{status}No changes.")


def _unquoted(name: str) -> str:
    """Git writes an unusual name as a C string of bytes."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))


async def _diff(project: Project, hidden: Callable[[Path], bool], args: JsonObject) -> ToolResult:
    path = resolve_path(project, args.get("path") or ".")
    folder = git_root(path) or project.root  # A hook is often a repository of its own.
    if path.is_relative_to(project.root) and not folder.is_relative_to(project.root):
        folder = project.root
    diff = (*_DIFF, "--cached") if args.get("staged") else _DIFF
    scope = f":(literal){path}"
    # The limit refuses a list that would be cut, since a name that is missing from it could not be hidden.
    listing = ("-c", "core.quotePath=true", *diff, "--name-only", "--no-renames", "--", scope)
    names = map(_unquoted, (await _git(folder, *listing, max_stdout=KEPT_BYTES)).splitlines())
    left_out = [name for name in names if hidden(folder / name)]
    exclusions = [f":(exclude,literal){name}" for name in left_out]
    text = (await _git(folder, *diff, "--", scope, *exclusions)).rstrip("\n")
    note = f"[The permission rules keep {count(len(left_out), 'changed file')} out.]" if left_out else ""
    nothing = "No staged changes." if args.get("staged") else "No unstaged changes."
    return ToolResult("\n".join(filter(None, (text, note))) or nothing)
