"""Keeps what an install leaves beside the packages, such as a build folder, out of `git status`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from superagent.authoring.packages.record import hide_from_git
from superagent.authoring.repository import safe_git
from superagent.core.environment import Environment
from superagent.core.project import git_root

_PATTERN_CHARACTER = re.compile(r"[\\*?\[ ]")


@contextmanager
def hiding_leftovers(folder: Path, env: Environment) -> Iterator[None]:
    """Make git ignore the untracked files that appear in the folder during the block."""
    real_folder = folder.resolve()
    root = git_root(real_folder)
    if root is None:
        yield
        return
    git = safe_git(real_folder, env)
    options = ("--others", "--exclude-standard", "--directory", "--full-name")
    before = set(git.list_files(*options))
    try:
        yield
    finally:
        files = []
        for name in sorted(set(git.list_files(*options)) - before):
            if name.endswith("/"):
                hide_from_git(root / name)
            else:
                files.append(name)
        if files:
            exclude_file = os.fsdecode(git.output("rev-parse", "--git-path", "info/exclude"))
            _exclude(real_folder / exclude_file.removesuffix("\n"), files)


def _exclude(exclude_file: Path, names: list[str]) -> None:
    patterns = ["/" + _PATTERN_CHARACTER.sub(r"\\\g<0>", name) for name in names]
    lines = ["", "# Left by the install of a Superagent hook's dependencies.", *patterns, ""]
    exclude_file.parent.mkdir(exist_ok=True)
    with exclude_file.open("ab") as file:
        file.write(os.fsencode("\n".join(lines)))
