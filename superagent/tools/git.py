"""git_status and git_diff."""

import asyncio
import os
from pathlib import Path

from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project, git_root
from superagent.core.text import JsonObject, count, decode, join_lines, one_line
from superagent.core.tool import MAX_RESULT_CHARACTERS, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.system.git import Git, GitError
from superagent.system.processes import KEPT_BYTES
from superagent.tools.text_files import resolve_path

# A repository's configuration can name programs for a diff, and a read-only tool must run none.
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--relative")
_FILE_START = lazy_regex(r"\n(?=diff --(?:git|cc) )")
_MAX_DIFF_CHARACTERS = MAX_RESULT_CHARACTERS - 500  # The rest is for notes.


async def _git_status(args: JsonObject, context: ToolContext) -> ToolResult:
    git = Git(context.project.root, context.project.env, settings=("color.status=false",))
    status = await _run(git, "status", "--short", "--branch", "--", ".")
    has_changes = status.count("\n") > 1  # The first line names the branch.
    if not has_changes:
        return ToolResult(f"{status}No changes.")
    return ToolResult(status.rstrip("\n"))


async def _git_diff(args: JsonObject, context: ToolContext) -> ToolResult:
    path = resolve_path(context.project, args.get("path") or ".")
    git = Git(_folder_to_run_in(path, context.project), context.project.env)
    command = list(_DIFF)
    if args.get("staged"):
        command.append("--cached")
    pathspec = f":(literal){path}"

    changed = await _changed_files(git, command, pathspec)
    hidden = [name for name in changed if context.is_hidden(git.folder / name)]
    exclusions = [f":(exclude,literal){name}" for name in hidden]
    paths = ["--", pathspec, *exclusions]
    text = decode(await asyncio.to_thread(_whole_output, git, *command, *paths)).rstrip("\n")
    if len(text) > _MAX_DIFF_CHARACTERS and len(changed) - len(hidden) > 1:
        summary = await _run(git, *command, "--numstat", *paths)
        text = _shortened(text, summary)
    if hidden:
        text = join_lines(text, f"[The permission rules keep {count(len(hidden), 'changed file')} out.]")
    if text:
        return ToolResult(text)
    if args.get("staged"):
        return ToolResult("No staged changes.")
    return ToolResult("No unstaged changes.")


def _whole_output(git: Git, *arguments: str) -> bytes:
    try:
        return git.output(*arguments)
    except GitError as error:
        raise ToolError(str(error)) from None


def _shortened(diff: str, summary: str) -> str:
    """Name every file, and show the smallest diffs. None is cut, so a redactor sees a secret whole."""
    heading = f"[Lines added and removed in each changed file:]\n{summary}"
    patches = _FILE_START.split(diff)
    room = _MAX_DIFF_CHARACTERS - len(heading)
    kept = set()
    for number in sorted(range(len(patches)), key=lambda number: len(patches[number])):
        room -= len(patches[number]) + 1
        if room < 0:
            break
        kept.add(number)
    shown = [patch for number, patch in enumerate(patches) if number in kept]
    left_out = count(len(patches) - len(kept), "file")
    note = f"[The diff of {left_out} does not fit. Name one in `path` to see it.]"
    return join_lines(heading.rstrip("\n"), *shown, note)


def _folder_to_run_in(path: Path, project: Project) -> Path:
    repository = git_root(path) or project.root  # A hook is often a repository of its own.
    if path.is_relative_to(project.root) and not repository.is_relative_to(project.root):
        return project.root
    return repository


async def _changed_files(git: Git, diff_command: list[str], pathspec: str) -> list[str]:
    command = ["-c", "core.quotePath=true", *diff_command, "--name-only", "--no-renames", "--", pathspec]
    # The limit refuses a list that would be cut, since a name that is missing from it could not be hidden.
    listing = await _run(git, *command, max_stdout=KEPT_BYTES)
    return [_unquote(name) for name in listing.splitlines()]


def _unquote(name: str) -> str:
    """Git writes an unusual name as a C string of bytes."""
    if not name.startswith('"'):
        return name
    unescaped = name[1:-1].encode().decode("unicode_escape")
    return os.fsdecode(unescaped.encode("latin-1"))


async def _run(git: Git, *arguments: str, max_stdout: int = 64 * KEPT_BYTES) -> str:
    no_repository = ToolError(f"{git.folder} is not in a git repository.")
    if git_root(git.folder) is None:
        raise no_repository
    try:
        return await git.run(*arguments, max_stdout=max_stdout)
    except GitError as error:
        result = error.result
        # There is a stray `.git` above the folder. Git has no exit code of its own for that.
        if "not a git repository" in result.stderr.lower():
            raise no_repository from None
        raise ToolError(f"git {result.ending}. {one_line(result.stderr, 500)}".strip()) from None


GIT_STATUS = builtin_tool(
    name="git_status",
    description="The branch, and the changed and untracked files.",
    parameters=object_schema(),
    run=_git_status,
)
GIT_DIFF = builtin_tool(
    name="git_diff",
    description="The unstaged changes to tracked files, or the staged ones.",
    parameters=object_schema(
        path={"type": "string", "description": "Only this file or folder."},
        staged={"type": "boolean"},
    ),
    run=_git_diff,
)
