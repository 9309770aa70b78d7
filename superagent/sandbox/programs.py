"""Finds the folders that an installed program needs, such as a version manager's in the home folder."""

import os
import re
from collections.abc import Iterator

from superagent.core.environment import Environment
from superagent.permissions.path_patterns import is_within

MAX_LINKS = 10

_INTERPRETER = re.compile(r"node|npm|npx|bun|deno|uvx?|(?:python|pypy|ruby|perl|php|lua)[\d.]*|java|go")


def program_places(word: str, env: Environment) -> Iterator[str]:
    """Yield what must be readable for a command's first word to run.

    A hook writes that word, so a path counts only if it leads to an interpreter.
    """
    if "/" not in word:
        path = env.which(word)
    elif _INTERPRETER.fullmatch(os.path.basename(os.path.realpath(word))):
        path = word
    else:
        return
    for _ in range(MAX_LINKS):
        if not path or not os.path.isabs(path) or not os.path.exists(path):
            return
        yield _installation(path, env)
        if not os.path.islink(path):
            return
        path = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))


def _installation(program: str, env: Environment) -> str:
    """Return the folder that the program was installed into, or the program alone if others share it."""
    folder = os.path.dirname(program)
    prefix = os.path.dirname(folder)
    is_shared = is_within(str(env.home / ".local"), prefix) or os.path.dirname(prefix) == "/"
    if is_shared:
        return program
    if os.path.basename(folder) == "shims" or os.path.basename(prefix) == ".volta":
        return prefix
    has_library = os.path.basename(folder) == "bin" and os.path.isdir(f"{prefix}/lib")
    if has_library and _INTERPRETER.fullmatch(os.path.basename(program)):
        return prefix
    return program
