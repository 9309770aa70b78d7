"""Where and when the agent works: the start folder, the date and the git branch."""

import os
from datetime import datetime
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project, git_folder, git_root
from superagent.core.text import join_lines, one_line
from superagent.documents import read_text

_BRANCH_PREFIX = "ref: refs/heads/"
_REFTABLE_BRANCH = ".invalid"  # With that storage, HEAD is only a placeholder.


async def describe_situation(project: Project) -> str:
    lines = [f"Start folder: {project.start}", f"Date: {datetime.now().astimezone():%Y-%m-%d}"]
    branch = await _branch(project)
    if branch:
        lines.append(f"Git branch: {one_line(branch, 200)}")
    return join_lines(*lines)


async def _branch(project: Project) -> str:
    """Read HEAD directly, so that the first request waits for no process."""
    checkout = git_root(project.root)
    if checkout is None:
        return ""
    git_data = git_folder(checkout)
    if git_data is None or not os.path.isfile(git_data / "HEAD"):
        return ""
    try:
        head = read_text(git_data / "HEAD").strip()
    except ConfigError:
        return ""
    if not head.startswith(_BRANCH_PREFIX):
        return "none (detached HEAD)"
    branch = head.removeprefix(_BRANCH_PREFIX)
    if branch == _REFTABLE_BRANCH:
        return await _ask_git(checkout, project)
    return branch


async def _ask_git(checkout: Path, project: Project) -> str:
    from superagent.system.git import Git, GitError

    try:
        output = await Git(checkout, project.env).run("branch", "--show-current")
    except GitError:
        return ""
    return output.strip()
