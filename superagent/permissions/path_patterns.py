"""Patterns for paths, written as in .gitignore. They may also start with `/`, `~/` or `../`."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from superagent.core.project import Project

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Up to the first wildcard that is not escaped.
_WILDCARD = re.compile(r"(?:[^\\*?\[]|\\.)*+[*?\[]", re.DOTALL)


@dataclass(frozen=True)
class _Pattern:
    base: str  # The leading folders or file that have no wildcard.
    rest: str
    floats: bool  # It has no inner slash, so it matches at any depth.


@lru_cache(maxsize=1024)
def _parse(pattern: str) -> _Pattern:
    parts = pattern.split("/")
    literal = next((at for at, part in enumerate(parts) if _WILDCARD.match(part)), len(parts))
    base = re.sub(r"\\(.)", r"\1", "/".join(parts[:literal]), flags=re.DOTALL)
    floats = "/" not in pattern.rstrip("/") and pattern.rstrip("/") not in ("", "~", ".", "..")
    return _Pattern(base or ("/" if pattern.startswith("/") else ""), "/".join(parts[literal:]), floats)


@lru_cache(maxsize=1024)
def _spec(line: str) -> "GitIgnoreSpec | None":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return None


def _matches_below(base: str, rest: str, path: str) -> bool:
    """`path` ends with a slash when it is a folder."""
    prefix = base.rstrip("/") + "/"
    if not f"{path}/".startswith(prefix):
        return False
    below = path[len(prefix) :]
    if not rest or rest == "**":
        return True
    spec = _spec(f"/{rest}")
    return bool(below and spec and spec.match_file(below))


def _marked(path: Path | str) -> str:
    return f"{path}/" if os.path.isdir(path) else str(path)


def spelled_path(path: str, project: Project) -> str:
    """Absolute, but with its symlinks left in place."""
    return os.path.normpath(os.path.join(project.root, os.path.expanduser(path)))


def real_path(path: str, project: Project) -> str:
    """As `Project.resolve`, but quicker for the usual path: one in the project, with no symlink in it."""
    spelled, root = spelled_path(path, project), str(project.root)
    if ".." not in path and is_within(spelled, root):
        place = spelled
        while place != root and not os.path.islink(place):
            place = os.path.dirname(place)
        if place == root:
            return spelled
    return str(project.resolve(path))


def path_touches(pattern: str, path: str, project: Project) -> bool:
    """Generous, for deny rules: case is ignored, and either side may be named through a symlink."""
    parsed = _parse(pattern)
    bases = {spelled_path(parsed.base, project), real_path(parsed.base, project)}
    if pattern.startswith("/") and parsed.base != "/":
        bases.add(f"{project.root}{parsed.base}")  # As .gitignore reads a leading slash.
    places = [(base, parsed.rest) for base in bases]
    for spelling in {spelled_path(path, project), real_path(path, project)}:
        anywhere = []
        if parsed.floats or pattern.startswith("**/"):
            top = str(project.root) if is_within(spelling, str(project.root)) else "/"
            anywhere = [(top, f"**/{pattern}")]
        folded = _marked(spelling).lower()
        if any(_matches_below(base.lower(), rest.lower(), folded) for base, rest in places + anywhere):
            return True
    return False


def path_covered(pattern: str, path: Path, project: Project, *, named_within: str = "") -> bool:
    """Strict, for allow rules. With `named_within`, the pattern must spell out that place or a part of it."""
    parsed, marked = _parse(pattern), _marked(path)
    # A symlink in the project must not carry a rule such as `src/**` out of it.
    absolute = parsed.base.startswith(("/", "~"))
    base = real_path(parsed.base, project) if absolute else spelled_path(parsed.base, project)
    if named_within:
        return is_within(base.lower(), named_within.lower()) and _matches_below(base, parsed.rest, marked)
    if parsed.floats:
        return _matches_below(str(project.root), f"**/{pattern}", marked)
    return _matches_below(base, parsed.rest, marked)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def pattern_for(path: Path, project: Project) -> str:
    """The pattern that names this real path and no other."""
    inside = path.is_relative_to(project.root)
    text = str(path.relative_to(project.root)) if inside else str(path)
    if inside and ("/" not in text or text.startswith(("~", " ", "\t", "\n"))):
        text = f"./{text}"
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", text)
    return f"{escaped}/" if escaped[-1].isspace() else escaped
