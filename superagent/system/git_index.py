"""Reads and changes a repository's index. Every path is literal, and starts at the repository's top."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.core.environment import Environment
from superagent.system.git import Git, GitError

_GITLINK_MODE = "160000"
_PATHS_PER_CALL = 200  # A command line has a limit.
_NO_MATCH = 1  # The exit code of `git check-ignore` for a path that is not ignored.


class IndexEntry(NamedTuple):
    mode: str
    object_id: str
    stage: str
    path: str

    @property
    def is_gitlink(self) -> bool:
        return self.mode == _GITLINK_MODE

    @property
    def has_conflict(self) -> bool:
        return self.stage != "0"


class GitIndex:
    def __init__(self, repository: Path, env: Environment) -> None:
        self.repository = repository
        self._git = Git(repository, env, settings=(f"core.hooksPath={os.devnull}",))

    def relative(self, path: Path) -> str:
        return str(path.relative_to(self.repository))

    def entries(self, path: str) -> list[IndexEntry]:
        """Return the entries at or below this path."""
        entries = []
        for line in self._git.list_files("--stage", "--", f":(literal){path}"):
            details, name = line.split("\t", 1)
            mode, object_id, stage = details.split()
            entries.append(IndexEntry(mode=mode, object_id=object_id, stage=stage, path=name))
        return entries

    def untracked(self, path: str) -> list[str]:
        """Return the files below this path that `git add` would newly take."""
        return self._git.list_files("--others", "--exclude-standard", "--", f":(literal){path}")

    def ignore_rule(self, path: str) -> str:
        """Return the rule that hides this untracked path, as FILE:LINE:PATTERN, or "" if none does."""
        try:
            self._git.output("check-ignore", "--quiet", "--", f"./{path}")
        except GitError as error:
            if error.result.exit_code == _NO_MATCH:
                return ""
            raise
        # On its own, `--verbose` would also report a rule that starts with `!`.
        answer = self._git.output("check-ignore", "--verbose", "--", f"./{path}")
        return os.fsdecode(answer).partition("\t")[0]

    def stage(self, paths: Sequence[str]) -> None:
        """Record these files as they are on disk, whether they are ignored or gone."""
        self._update(("--add", "--remove", "--replace", "--"), paths)

    def untrack(self, path: str) -> None:
        """Take out everything at or below this path. The files stay."""
        self._update(("--force-remove", "--"), [entry.path for entry in self.entries(path)])

    def restore(self, path: str, entries: Iterable[IndexEntry]) -> None:
        """Make these the only entries at or below this path."""
        wanted = list(entries)
        if wanted == self.entries(path):
            return
        self.untrack(path)
        arguments = []
        for entry in wanted:
            arguments += ["--cacheinfo", f"{entry.mode},{entry.object_id},{entry.path}"]
        self._update(("--add",), arguments)

    def _update(self, options: Sequence[str], arguments: Sequence[str]) -> None:
        for start in range(0, len(arguments), _PATHS_PER_CALL):
            self._git.output("update-index", *options, *arguments[start : start + _PATHS_PER_CALL])
