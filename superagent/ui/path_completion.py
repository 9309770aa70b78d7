"""Completes `@path`: the names in the folder typed so far, or else matching files anywhere in the project."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.completion import Completion

from superagent.core.mentions import as_mention
from superagent.core.project import Project
from superagent.tools.walk import Deadline, Tree, walk
from superagent.ui.wording import single_line

MAX_MATCHES = 200
SEARCH_SECONDS = 0.5

_UNFINISHED = re.compile(r"""(?<![^\s(\[*])@(?:"(?P<quoted>[^"\n]*)|(?P<plain>[^\s"]*))\Z""")
_LONGEST_PATH = 1_000


def path_completions(project: Project, before_cursor: str, *, on_tab: bool) -> Iterator[Completion]:
    """Searching the project takes time, so only Tab does it."""
    match = _UNFINISHED.search(before_cursor, max(len(before_cursor) - _LONGEST_PATH, 0))
    if not match:
        return
    typed = match["quoted"] or match["plain"] or ""
    names = _in_typed_folder(project, typed)
    if not names and on_tab:
        names = _anywhere(project, typed)
    for name in names[:MAX_MATCHES]:
        text = as_mention(name)
        if name.endswith("/"):
            text = text.removesuffix('"')  # The path goes on.
        yield Completion(text, start_position=-len(match[0]), display=single_line(name))


def _in_typed_folder(project: Project, typed: str) -> list[str]:
    prefix = typed.rpartition("/")[2]
    folder_text = typed.removesuffix(prefix)
    for base in (project.start, project.root):
        with suppress(OSError, ValueError):
            names = _names_in(base / project.env.expanduser(folder_text), prefix, project)
            if names:
                return [folder_text + name for name in names]
    return []


def _names_in(folder: Path, prefix: str, project: Project) -> list[str]:
    """Hidden and ignored names are offered only when the user has begun one and no other fits."""
    tree = Tree(project.resolve(folder), project, Deadline(time.monotonic() + SEARCH_SECONDS))
    opened = tree.open_top()
    entries = [(name, False) for name in opened.files]
    entries += [(entry.name, os.path.isdir(entry)) for entry in opened.others]
    usual = []
    unusual = []
    for name, is_folder in sorted(entries):
        if not name.casefold().startswith(prefix.casefold()) or not name.isprintable():
            continue
        shown = f"{name}/" if is_folder else name
        if (name.startswith(".") and not prefix) or opened.ignores(name, is_folder=is_folder):
            unusual.append(shown)
        else:
            usual.append(shown)
        if len(usual) == MAX_MATCHES:
            break
    return usual or unusual


def _anywhere(project: Project, typed: str) -> list[str]:
    wanted = typed.casefold()
    found = []
    with suppress(OSError):  # That includes the time running out.
        for entry in walk(project.root, project, Deadline(time.monotonic() + SEARCH_SECONDS)):
            if not entry.is_folder and wanted in entry.relative.casefold() and entry.relative.isprintable():
                found.append(entry.relative)
    # A match in the file's own name comes first.
    return sorted(found, key=lambda name: (wanted not in os.path.basename(name).casefold(), len(name)))
