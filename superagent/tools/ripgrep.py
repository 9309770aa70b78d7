"""Has ripgrep rule out the files that cannot match.

Our own code still chooses the files and matches the lines. So a result is the same without ripgrep, whose
ignore rules, encodings and regular expressions all differ a little from ours.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

from superagent.core.environment import Environment
from superagent.core.lazy_regex import lazy_regex
from superagent.tools.walk import Deadline, Folder

# Batches grow, so that a search with many matches ends early, and a long one starts few processes.
FIRST_BATCH_FILES = 1_000
MAX_BATCH_FILES = 16_000
MAX_BATCH_CHARACTERS = 100_000
POLL_SECONDS = 0.1

_FLAGS = (
    "--no-config",
    "--no-ignore",
    "--hidden",
    "--max-depth=1",
    "--text",
    "--encoding=none",
    "--no-mmap",
    "--files-with-matches",
    "--null",
)
# UTF-16 and UTF-32 have NUL bytes. So have binary files, which we count.
_NUL = r"\x00"
# What else we read differently. A file with any of it is never ruled out.
_UNUSUAL_BYTES = (
    r"(?-u:\r.)",  # A CR that may be a line end.
    r"(?-u:\xEF\xBB\xBF)",  # A byte order mark.
    # What is not UTF-8: a byte that it never uses, a character that ends early, and one that goes on.
    r"(?-u:[\xC0\xC1\xF5-\xFF])",
    r"(?-u:([\xC2-\xF4]|[\xE0-\xF4][\x80-\xBF]|[\xF0-\xF4][\x80-\xBF]{2})([^\x80-\xBF]|$))",
    r"(?-u:(^|[\x00-\x7F]|[\xC2-\xDF].|[\xE0-\xEF]..|[\xF0-\xF4]...)[\x80-\xBF])",
)

_ANY_NON_ASCII = r"(?-u:[\x80-\xFF][\x30-\xFF]{0,3})"  # One character, in whichever encoding.
_EXTENSION = lazy_regex(r"\.([^./]*)/")

_PUNCTUATION = r"[ !-/:-@\[-`{-~]"
# The syntax that means the same to both engines.
_TOKEN = lazy_regex(
    rf"""
      (?P<boundary> \\[bB] )
    | (?P<end> \$ )
    | (?P<start> \^ )
    | (?P<class> \. | \\[wWsSdD] )
    | (?P<set> \[ \^? (?: (?! && | -- | ~~ ) (?: [^\[\]\\] | \\[wWsSdDt\[\]\\.^$*+?(){{}}|-] ) )+ \] )
    | (?P<structure> \| | \) | \( (?! [?*] ) | \(\?: | \A\(\?i\) | \\t )
    | (?P<repeat> (?: [*+?] | \{{ [0-9]+ (?: ,[0-9]* )? \}} ) \?? (?! [*+?{{] ) )
    | \\ (?P<escaped> {_PUNCTUATION} )
    | (?P<literal> [^\\\[(*+?{{\x00-\x08\n-\x1f\ud800-\udfff] | \{{ (?! [0-9,deis] ) )
    """,
    re.VERBOSE,
)


class Files(NamedTuple):
    """Some of one folder's files. They may still be ignored ones."""

    folder: Folder
    names: list[str]


def ripgrep_patterns(pattern: str) -> list[str]:
    """Return patterns that find every file in which ours matches a line, or none if we cannot be sure."""
    tokens = []
    position = 0
    while position < len(pattern):
        token = _TOKEN.match(pattern, position)
        if not token:
            return []
        tokens.append(token)
        position = token.end()
    has_anchor = any(token.lastgroup in ("start", "end") for token in tokens)
    if has_anchor or not pattern.isascii():
        return ["".join(_translate_anchored(tokens)), _NUL, *_UNUSUAL_BYTES]

    # This is quicker: ASCII is the same in the other encodings, so only the classes have to allow for them.
    pieces = []
    for token in tokens:
        if token.lastgroup in ("class", "set"):
            pieces.append(f"(?:{token[0]}|{_ANY_NON_ASCII})")
        else:
            pieces.append(_translate(token))
    return ["".join(pieces), _NUL]


def _translate_anchored(tokens: Iterable[re.Match[str]]) -> Iterator[str]:
    """ripgrep finds no empty line for `$^`. Dropping such a `^` only makes it rule out fewer files."""
    is_after_end = False
    for token in tokens:
        is_after_end = is_after_end or token.lastgroup == "end"
        if token.lastgroup == "start" and is_after_end:
            yield "(?:)"
        else:
            yield _translate(token)


def _translate(token: re.Match[str]) -> str:
    kind = token.lastgroup
    if kind == "end":
        return r"(?:\r?$)"
    if kind in ("escaped", "literal"):
        return f"\\x{{{ord(token[0][-1]):X}}}"
    if kind == "boundary":
        return "(?:)"  # It would keep ripgrep from its fast engine.
    return token[0]


class Ripgrep:
    def __init__(self, program: str, patterns: list[str], env: Environment, *, ignore_case: bool) -> None:
        self._env = env
        self._command = [program, *_FLAGS, *(f"--regexp=(?:{pattern})" for pattern in patterns)]
        if ignore_case:
            self._command.append("--ignore-case")

    def narrow(self, groups: Iterable[Files], deadline: Deadline) -> Iterator[Files]:
        """Yield the groups in order, without the files that cannot match."""
        with ExitStack() as processes:
            previous = None
            # The next batch is listed and started while ripgrep searches this one.
            for batch, paths in _batches(groups):
                process = self._start(paths, processes)
                if previous:
                    yield from _narrowed(*previous, deadline)
                previous = (batch, process)
            if previous:
                yield from _narrowed(*previous, deadline)

    def _start(self, paths: list[str], processes: ExitStack) -> subprocess.Popen[bytes] | None:
        if not paths:
            return None
        try:
            process = subprocess.Popen(
                [*self._command, "--", *paths],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=self._env,
            )
        except (OSError, ValueError):
            return None
        processes.enter_context(process)
        processes.callback(process.kill)
        return process


def _batches(groups: Iterable[Files]) -> Iterator[tuple[list[Files], list[str]]]:
    """Yield groups, with the paths that have ripgrep search them."""
    batch: list[Files] = []
    paths: list[str] = []
    files = 0
    characters = 0
    max_files = FIRST_BATCH_FILES
    for group in groups:
        if not group.names:
            continue
        new_paths = _paths_for(group)
        batch.append(group)
        paths += new_paths
        files += len(group.names)
        characters += sum(map(len, new_paths))
        if files >= max_files or characters >= MAX_BATCH_CHARACTERS:
            yield batch, paths
            batch, paths, files, characters = [], [], 0, 0
            max_files = min(2 * max_files, MAX_BATCH_FILES)
    if batch:
        yield batch, paths


def _paths_for(group: Files) -> list[str]:
    """Naming the folder is far cheaper than naming its files, unless it holds large ignored ones."""
    folder, names = group
    if len(names) == len(folder.files) and not _seems_to_hold_ignored_files(folder):
        return [folder.path]
    paths = [folder.path + name for name in names if not folder.ignores(name)]
    if sum(map(len, paths)) > MAX_BATCH_CHARACTERS:
        return [folder.path]
    return paths


def _seems_to_hold_ignored_files(folder: Folder) -> bool:
    if not folder.rules.rules:
        return False
    extensions = _EXTENSION.findall("/".join(folder.files) + "/")
    return not folder.rules.endings.isdisjoint(extensions) or folder.ignores(folder.files[0])


def _narrowed(batch: list[Files], process: subprocess.Popen[bytes] | None, deadline: Deadline) -> list[Files]:
    """If ripgrep failed, as it does on a file that it cannot read, nothing is ruled out."""
    if process is None:
        return batch
    output = None
    while output is None:
        seconds = min(deadline.remaining(), POLL_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            output, _ = process.communicate(timeout=seconds)
    if process.returncode not in (0, 1):
        return batch

    found: dict[str, set[str]] = {}
    for path in os.fsdecode(output).split("\0"):
        folder, _, name = path.rpartition("/")
        found.setdefault(f"{folder}/", set()).add(name)
    narrowed = []
    for group in batch:
        if group.folder.path in found:
            names = found[group.folder.path].intersection(group.names)
            narrowed.append(Files(group.folder, list(names)))
    return narrowed
