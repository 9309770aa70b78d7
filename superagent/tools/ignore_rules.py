"""Which files git would ignore, whether or not the folder is a repository."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.frozen import frozen
from superagent.core.project import Project, git_folder, git_root, main_checkout
from superagent.documents import DocumentError, read_text

# pathspec matches with no time limit, and each further wildcard multiplies its worst case.
_MAX_WILDCARDS = 5
_SPECIAL_CHARACTERS = frozenset("*?[]\\ ")


@frozen
class _Rule:
    """One line of an ignore file."""

    folder: str
    pattern: re.Pattern[str]
    ignores: bool  # False after a `!`.
    anchored: bool
    folders_only: bool
    recursive: bool
    ending: str  # The `name_ending` of all that it matches. Empty if that varies.

    def matches(self, path: str, name: str) -> bool:
        if not self.anchored:
            return bool(self.pattern.search(name))
        relative = path[len(self.folder) + 1 :]
        if not self.pattern.search(relative):
            return False
        # pathspec also matches all that is below a match. Git, like our walk, judges each level alone.
        parent = relative.rpartition("/")[0]
        return self.recursive or not parent or not self.pattern.search(parent)


class IgnoreRules:
    """The rules that hold in one folder. The first that matches decides."""

    def __init__(self, rules: tuple[_Rule, ...] = ()) -> None:
        self.rules = rules
        self.endings = {rule.ending for rule in rules if rule.ending}
        self._by_ending: dict[str, list[_Rule]] = {}

    def ignores(self, path: str, *, is_folder: bool) -> bool:
        name = path.rpartition("/")[2]
        for rule in self._rules_for(name_ending(name)):
            if rule.folders_only and not is_folder:
                continue
            if rule.matches(path, name):
                return rule.ignores
        return False

    def inside(self, folder: Path, env: Environment) -> "IgnoreRules":
        """Add the rules of a folder's own files. A repository inherits none."""
        inherited = self.rules
        files = []
        git_data = git_folder(main_checkout(folder) or folder)
        if git_data:
            inherited = ()
            config_folder = Path(env.get("XDG_CONFIG_HOME") or env.home / ".config")
            files = [config_folder / "git/ignore", git_data / "info/exclude"]
        files.append(folder / ".gitignore")

        rules: list[_Rule] = []
        for file in files:
            for line in _usable_lines(file):
                rules.extend(_parse_rule(line, folder))
        return IgnoreRules((*reversed(rules), *inherited))

    def _rules_for(self, ending: str) -> list[_Rule]:
        """Most rules name an extension or a whole name, so few need to be tried on any one path."""
        if ending not in self.endings:
            ending = ""
        if ending not in self._by_ending:
            self._by_ending[ending] = [rule for rule in self.rules if rule.ending in ("", ending)]
        return self._by_ending[ending]


def name_ending(name: str) -> str:
    """Return what follows the last dot, or the whole name if it has none."""
    return name.rpartition(".")[2]


def rules_above(top: Path, project: Project) -> IgnoreRules:
    """Return the rules that `top` inherits from the folders above it."""
    outermost = git_root(top)
    if outermost is None:
        outermost = project.root if top.is_relative_to(project.root) else top
    rules = IgnoreRules()
    for folder in reversed(top.parents):
        if folder.is_relative_to(outermost):
            rules = rules.inside(folder, project.env)
    # A folder that is asked for by name is searched even where it is ignored itself.
    if rules.ignores(str(top), is_folder=True):
        return IgnoreRules()
    return rules


def _parse_rule(line: str, folder: Path) -> Iterator[_Rule]:
    """Yield the line's rule, or nothing for a comment or a blank line."""
    if not line or line.startswith("#"):
        return
    from pathspec import GitIgnoreSpec

    if not line.endswith("\\ "):
        line = line.rstrip(" ")
    glob = line.removesuffix("/")
    ending = name_ending(glob.removeprefix("!").rpartition("/")[2])
    if not _SPECIAL_CHARACTERS.isdisjoint(ending) or not ending.isprintable():
        ending = ""
    with suppress(ValueError, re.error):  # Git skips a line that it cannot read.
        for parsed in GitIgnoreSpec.from_lines([glob]).patterns:
            if parsed.include is not None and parsed.regex:
                yield _Rule(
                    folder=str(folder).rstrip("/"),
                    pattern=parsed.regex,
                    ignores=parsed.include,
                    anchored="/" in glob,
                    folders_only=line.endswith("/"),
                    recursive="**" in glob and glob.endswith("*"),
                    ending=ending,
                )


def _usable_lines(file: Path) -> list[str]:
    try:
        lines = read_text(file).split("\n")
    except DocumentError:
        return []
    return [line for line in lines if len(re.findall(r"\*+", line)) <= _MAX_WILDCARDS]
