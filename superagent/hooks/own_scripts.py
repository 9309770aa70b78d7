"""Lets a command that runs in the project name a script that is only in its hook's folder."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from superagent.core.project import HOOKS_FOLDER

_PATH_START = r"""
    (?<! [^\s;&|("'] )          # A word starts,
    (?<! [^\s;&|(]["'] )        # and this is no closing quote, as in "$FOLDER"name.
    (?: \./ )?
"""
# What stands for the hook's folder, by the quote that the word starts with.
_FOLDER_IN_QUOTES = {'"': "$SUPERAGENT_HOOK_DIR/", "'": """'"$SUPERAGENT_HOOK_DIR"'/"""}


def scripts_in_hook_folder(scripts: Iterable[Path], root: Path, hook_folder: Path) -> Iterator[Path]:
    """Yield those of the project's scripts, as relative paths, that the hook's folder has a file for."""
    for script in scripts:
        if not script.is_relative_to(root):
            continue
        name = script.relative_to(root)
        if ".." not in name.parts and os.path.isfile(hook_folder / name):
            yield name


def point_at_hook_folder(command: str | tuple[str, ...], name: Path, hook: str) -> str | tuple[str, ...]:
    """Return the command with each mention of this relative path made to lead through the hook's folder."""
    mention = re.compile(rf"""{_PATH_START} (?= {re.escape(str(name))} (?! [^\s;&|)<>"'] ) )""", re.VERBOSE)
    prefix = f"{HOOKS_FOLDER}/{hook}/"  # A hook's name needs no quotes.
    if isinstance(command, str):
        return mention.sub(prefix, command)
    return tuple(mention.sub(prefix, word) for word in command)


def point_outside_project(command: str | tuple[str, ...], hook_folder: Path) -> str | tuple[str, ...]:
    """Make `internal-hooks/NAME/` lead to a hook's folder that is elsewhere: a global or a borrowed one."""
    mention = re.compile(f"{_PATH_START} {re.escape(f'{HOOKS_FOLDER}/{hook_folder.name}/')}", re.VERBOSE)
    if not isinstance(command, str):
        return tuple(mention.sub(lambda _: f"{hook_folder}/", word) for word in command)

    def variable(match: re.Match[str]) -> str:
        character_before = match.string[: match.start()][-1:]
        return _FOLDER_IN_QUOTES.get(character_before, '"$SUPERAGENT_HOOK_DIR"/')

    return mention.sub(variable, command)
