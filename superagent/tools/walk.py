"""Walks a folder as git sees it, whether or not it is a repository."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.project import Project, git_folder, git_root, main_checkout
from superagent.documents import DocumentError, read_text

MAX_FOLDER_DEPTH = 100
# pathspec matches with no time limit, and each further wildcard multiplies its worst case.
_MAX_WILDCARDS = 5


@dataclass(frozen=True)
class _IgnoreRule:
    """One line of an ignore file."""

    folder: str
    pattern: re.Pattern[str]
    ignores: bool  # False after a `!`.
    anchored: bool
    folders_only: bool
    recursive: bool

    def matches(self, path: str, name: str) -> bool:
        if not self.anchored:
            return bool(self.pattern.search(name))
        relative = path[len(self.folder) + 1 :]
        parent = relative.rpartition("/")[0]
        # pathspec also matches all that is below a match. Git, like this walk, judges each level alone.
        if parent and not self.recursive and self.pattern.search(parent):
            return False
        return bool(self.pattern.search(relative))


_Rules = tuple[_IgnoreRule, ...]  # The first that matches decides.


@dataclass(frozen=True)
class Deadline:
    """Ends work in a thread when its time is up or its turn is interrupted."""

    ends_at: float
    cancelled: threading.Event = field(default_factory=threading.Event)

    def remaining(self) -> float:
        """Return the seconds that are left, or raise TimeoutError if the work must stop."""
        seconds = self.ends_at - time.monotonic()
        if seconds <= 0 or self.cancelled.is_set():
            raise TimeoutError
        return seconds


@dataclass(frozen=True)
class TreeEntry:
    path: str
    relative: str  # To the folder that is walked.
    is_folder: bool
    is_link: bool


def walk(
    top: Path, project: Project, deadline: Deadline, max_depth: int = MAX_FOLDER_DEPTH
) -> Iterator[TreeEntry]:
    """Yield entries by name, each folder before its content. Symlinks are listed but never entered."""

    def visit(folder: str, prefix: str, rules: _Rules, depth: int) -> Iterator[TreeEntry]:
        entries = _sorted_entries(folder)
        if any(entry.name in (".git", ".gitignore") for entry in entries):
            rules = _rules_in(Path(folder), rules, project.env)
        for entry in entries:
            deadline.remaining()  # Raises when the time is up.
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" or _is_ignored(entry.path, rules, is_folder=is_folder):
                continue
            relative = prefix + entry.name
            yield TreeEntry(entry.path, relative, is_folder=is_folder, is_link=entry.is_symlink())
            if is_folder and depth < max_depth:
                yield from visit(entry.path, f"{relative}/", rules, depth + 1)

    return visit(str(top), prefix="", rules=_rules_above(top, project), depth=1)


def _sorted_entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _rules_above(top: Path, project: Project) -> _Rules:
    """Return the rules that `top` inherits from the folders above it."""
    outermost = git_root(top)
    if outermost is None:
        outermost = project.root if top.is_relative_to(project.root) else top
    rules: _Rules = ()
    for folder in reversed(top.parents):
        if folder.is_relative_to(outermost):
            rules = _rules_in(folder, rules, project.env)
    # A folder that is asked for by name is searched even where it is ignored itself.
    if _is_ignored(str(top), rules, is_folder=True):
        return ()
    return rules


def _rules_in(folder: Path, inherited: _Rules, env: Environment) -> _Rules:
    """Return the rules that apply inside the folder. A repository inherits none."""
    files = []
    git_data = git_folder(main_checkout(folder) or folder)
    if git_data:
        inherited = ()
        config_folder = Path(env.get("XDG_CONFIG_HOME") or env.home / ".config")
        files = [config_folder / "git/ignore", git_data / "info/exclude"]
    files.append(folder / ".gitignore")

    rules: list[_IgnoreRule] = []
    for file in files:
        for line in _usable_lines(file):
            rules.extend(_parse_rule(line, folder))
    return (*reversed(rules), *inherited)


def _parse_rule(line: str, folder: Path) -> Iterator[_IgnoreRule]:
    """Yield the line's rule, or nothing for a comment or a blank line."""
    from pathspec import GitIgnoreSpec

    if not line.endswith("\\ "):
        line = line.rstrip(" ")
    glob = line.removesuffix("/")
    with suppress(ValueError, re.error):  # Git skips a line that it cannot read.
        for parsed in GitIgnoreSpec.from_lines([glob]).patterns:
            if parsed.include is not None and parsed.regex:
                yield _IgnoreRule(
                    folder=str(folder).rstrip("/"),
                    pattern=parsed.regex,
                    ignores=parsed.include,
                    anchored="/" in glob,
                    folders_only=line.endswith("/"),
                    recursive="**" in glob and glob.endswith("*"),
                )


def _usable_lines(file: Path) -> list[str]:
    try:
        lines = read_text(file).split("\n")
    except DocumentError:
        return []
    return [line for line in lines if len(re.findall(r"\*+", line)) <= _MAX_WILDCARDS]


def _is_ignored(path: str, rules: _Rules, *, is_folder: bool) -> bool:
    name = os.path.basename(path)
    for rule in rules:
        if rule.folders_only and not is_folder:
            continue
        if rule.matches(path, name):
            return rule.ignores
    return False
