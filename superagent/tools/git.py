"""git_status and git_diff."""

import os

from superagent.core.project import git_root
from superagent.core.text import JsonObject, count, one_line
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.system.git import Git, GitError
from superagent.system.processes import KEPT_BYTES
from superagent.tools.text_files import resolve_path

# A repository's configuration can name programs for these, and a read-only tool must run none.
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--relative")


def git_tools() -> list[Tool]:
    return [
        builtin_tool(
            "git_status",
            "The branch, and the changed and untracked files.",
            object_schema(),
            _status,
        ),
        builtin_tool(
            "git_diff",
            "The unstaged changes to tracked files, or the staged ones.",
            object_schema(
                path={"type": "string", "description": "Only this file or folder."},
                staged={"type": "boolean"},
            ),
            _diff,
        ),
    ]


async def _git(git: Git, *arguments: str, max_stdout: int = 64 * KEPT_BYTES) -> str:
    no_repository = ToolError(f"{git.folder} is not in a git repository.")
    if git_root(git.folder) is None:
        raise no_repository
    try:
        return await git.run(*arguments, max_stdout=max_stdout)
    except GitError as error:
        done = error.result
        if "not a git repository" in done.stderr.lower():  # A stray `.git` above it.
            raise no_repository from None
        raise ToolError(f"git {done.ending}. {one_line(done.stderr, 500)}".strip()) from None


async def _status(args: JsonObject, context: ToolContext) -> ToolResult:
    project = context.project
    status = await _git(
        Git(project.root, project.env), "-c", "color.status=false", "status", "--short", "--branch", "--", "."
    )
    return ToolResult(status.rstrip("\n") if status.count("\n") > 1 else f"{status}No changes.")


def _unquoted(name: str) -> str:
    """Git writes an unusual name as a C string of bytes."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))


async def _diff(args: JsonObject, context: ToolContext) -> ToolResult:
    project = context.project
    path = resolve_path(project, args.get("path") or ".")
    folder = git_root(path) or project.root  # A hook is often a repository of its own.
    if path.is_relative_to(project.root) and not folder.is_relative_to(project.root):
        folder = project.root
    diff = (*_DIFF, "--cached") if args.get("staged") else _DIFF
    scope = f":(literal){path}"
    # The limit refuses a list that would be cut, since a name that is missing from it could not be hidden.
    listing = ("-c", "core.quotePath=true", *diff, "--name-only", "--no-renames", "--", scope)
    names = map(
        _unquoted, (await _git(Git(folder, project.env), *listing, max_stdout=KEPT_BYTES)).splitlines()
    )
    left_out = [name for name in names if context.is_hidden(folder / name)]
    exclusions = [f":(exclude,literal){name}" for name in left_out]
    text = (await _git(Git(folder, project.env), *diff, "--", scope, *exclusions)).rstrip("\n")
    note = f"[The permission rules keep {count(len(left_out), 'changed file')} out.]" if left_out else ""
    nothing = "No staged changes." if args.get("staged") else "No unstaged changes."
    return ToolResult("\n".join(filter(None, (text, note))) or nothing)
