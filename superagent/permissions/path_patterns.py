"""Patterns for paths, written as in .gitignore. They may also start with `/`, `~/` or `../`.

Deny rules use `path_touches`, which would rather match too much. Allow rules use `path_covered`, which
would rather match too little.
"""

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from superagent.core.frozen import frozen
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Matches up to the first wildcard that is not escaped.
_HAS_WILDCARD = lazy_regex(r"(?:[^\\*?\[]|\\.)*+[*?\[]", re.DOTALL)
_ESCAPE = lazy_regex(r"\\(.)", re.DOTALL)
_NEEDS_ESCAPE = lazy_regex(r"[\\*?\[]")
_PLAIN_TEXT = lazy_regex(r"\w[\w.-]*")
_HAS_NO_PLAIN_READING = lazy_regex(r"\A~[^/]|[\\\[]|\.\.")


@frozen
class _Pattern:
    base: str  # The leading folders or file that have no wildcard.
    rest: str
    at_any_depth: bool  # As in .gitignore, this holds for a pattern with no inner slash.


def path_touches(pattern: str, path: str, project: Project) -> bool:
    """Match for a deny rule: names are compared folded, and either side may be named through a symlink."""
    parsed = _parse(pattern)
    root = str(project.root)
    bases = {spelled_path(parsed.base, project), real_path(parsed.base, project)}
    if pattern.startswith("/") and parsed.base != "/":
        bases.add(root + parsed.base)  # As .gitignore reads a leading slash.

    for spelling in {spelled_path(path, project), real_path(path, project)}:
        target = fold_path(_with_folder_slash(spelling))
        if any(_matches_below(fold_path(base), fold_path(parsed.rest), target) for base in bases):
            return True
        if parsed.at_any_depth or pattern.startswith("**/"):
            top = root if is_within(target, fold_path(root)) else "/"
            if _matches_below(fold_path(top), fold_path(f"**/{pattern}"), target):
                return True
    return False


def path_covered(pattern: str, path: Path, project: Project, *, named_within: str = "") -> bool:
    """Match a real path for an allow rule.

    With `named_within`, the pattern must spell out that place, or something in it, before any wildcard.
    """
    parsed = _parse(pattern)
    target = _with_folder_slash(str(path))
    if parsed.base.startswith(("/", "~")):
        base = real_path(parsed.base, project)
    else:
        # A symlink in the project must not carry a rule such as `src/**` out of it.
        base = spelled_path(parsed.base, project)

    if named_within:
        names_the_place = is_within(fold_path(base), fold_path(named_within))
        return names_the_place and _matches_below(base, parsed.rest, target)
    if parsed.at_any_depth:
        return _matches_below(str(project.root), f"**/{pattern}", target)
    return _matches_below(base, parsed.rest, target)


class PathShortlist:
    """Rules out most of many patterns at once, since `path_touches` and `path_covered` are slow."""

    def __init__(self, patterns: Iterable[str], project: Project) -> None:
        self._project = project
        self._texts: dict[str, list[str]] = {}  # What a path must contain to match each pattern.
        self._through: dict[str, list[str]] = {}  # The patterns that name each file or folder.
        root = str(project.root)
        for pattern in patterns:
            self._texts[pattern] = []
            if _HAS_NO_PLAIN_READING.search(pattern):
                continue
            self._texts[pattern] = _PLAIN_TEXT.findall(fold_path(pattern))[::-1]  # Their ends differ most.
            place = spelled_path(_parse(pattern).base, project)
            while place not in (root, os.path.dirname(place)):
                self._through.setdefault(place, []).append(pattern)
                place = os.path.dirname(place)

    def candidates(self, path: str) -> set[str]:
        """Return the patterns that may match the path."""
        spellings = fold_path(f"{spelled_path(path, self._project)}\n{real_path(path, self._project)}")
        found = set()
        for pattern, texts in self._texts.items():
            for text in texts:
                if text not in spellings:
                    break
            else:
                found.add(pattern)
        # A pattern that goes through a symlink matches paths with other names.
        for place, patterns in self._through.items():
            # `access` is several times faster than `islink` where there is no such file.
            if os.access(place, os.F_OK, follow_symlinks=False) and os.path.islink(place):
                found.update(patterns)
        return found


def pattern_for(path: Path, project: Project) -> str:
    """Return the pattern that names this real path and no other."""
    text = str(path)
    if path.is_relative_to(project.root):
        text = str(path.relative_to(project.root))
        # A bare name would match at any depth, `~` would mean home, and a rule loses its outer blanks.
        if "/" not in text or text.startswith(("~", " ", "\t", "\n")):
            text = f"./{text}"
    pattern = _NEEDS_ESCAPE.sub(r"\\\g<0>", text)
    if pattern[-1].isspace():
        pattern += "/"
    return pattern


def fold_path(path: str) -> str:
    """Return one spelling for all the names that some file system takes for the same.

    macOS ignores case, and whether an accent is composed. Use this only to forbid, never to allow.
    """
    # `lower` writes a sigma in two ways, by what follows it.
    return unicodedata.normalize("NFC", path.lower()).replace("\u03c2", "\u03c3")


def spelled_path(path: str, project: Project) -> str:
    """Return the absolute path, with its symlinks left in place."""
    return os.path.normpath(os.path.join(project.root, project.env.expanduser(path)))


def real_path(path: str, project: Project) -> str:
    """Do as `Project.resolve`, but faster for the usual path: one in the project, with no symlink in it."""
    spelled = spelled_path(path, project)
    root = str(project.root)
    if ".." not in path and is_within(spelled, root) and not _has_symlink_below(root, spelled):
        return spelled
    return str(project.resolve(path))


def is_within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or lies in it, by their text alone."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _has_symlink_below(root: str, path: str) -> bool:
    while path != root:
        if os.path.islink(path):
            return True
        path = os.path.dirname(path)
    return False


@lru_cache(maxsize=1024)
def _parse(pattern: str) -> _Pattern:
    parts = pattern.split("/")
    literal_count = 0
    while literal_count < len(parts) and not _HAS_WILDCARD.match(parts[literal_count]):
        literal_count += 1
    base = _ESCAPE.sub(r"\1", "/".join(parts[:literal_count]))
    if not base and pattern.startswith("/"):
        base = "/"

    name = pattern.rstrip("/")
    return _Pattern(
        base=base,
        rest="/".join(parts[literal_count:]),
        at_any_depth="/" not in name and name not in ("", "~", ".", ".."),
    )


def _matches_below(base: str, rest: str, path: str) -> bool:
    """Return whether the path lies in `base` and matches `rest` there. A folder's path ends with a slash."""
    prefix = base.rstrip("/") + "/"
    if not f"{path}/".startswith(prefix):
        return False
    if rest in ("", "**"):
        return True
    relative = path[len(prefix) :]
    spec = _compile(f"/{rest}")
    if not relative or spec is None:
        return False
    return spec.match_file(relative)


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> "GitIgnoreSpec | None":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return None


def _with_folder_slash(path: str) -> str:
    if os.path.isdir(path):
        return f"{path}/"
    return path
