"""Finds the code files that a hook's command names, so that they can be watched and protected."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from superagent.core.environment import Environment
from superagent.shell.parse import ShellLine, SimpleCommand, TooDeeplyNested, simple_commands
from superagent.shell.unwrap import Invocation, unwrap
from superagent.shell.variables import replace_variables, variable_names
from superagent.shell.words import plain_words

MAX_CODE_FILES = 200

_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|node|python[\d.]*|ruby|perl|php|lua|bun|deno|tsx|source|\.")
_SCRIPT_NAME = re.compile(r".+\.(?:(?:ba|z)?sh|py|[mc]?[jt]s|rb|pl|php|lua|go|awk|jq)")
_PATTERN_OR_CODE = re.compile(r"[\s*?`(){;]")
_SUBSTITUTIONS = ("`", "$(", "<(", ">(")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin")
_NOT_OWN_CODE = ("node_modules", "target", "__pycache__")


def find_scripts(
    command: str | tuple[str, ...], cwd: Path, variables: Mapping[str, str], env: Environment
) -> tuple[Path, ...]:
    """Return the code files that a command names, whether they exist or not.

    Data files, such as logs, are left out, and so are paths that depend on more than `variables` and the
    home folder, which `env` gives.
    """
    if isinstance(command, str):
        command = _replace_git_root(command, variables)
    else:
        command = tuple(_replace_git_root(word, variables) for word in command)

    folder = ""  # Where `cd` has led, from `cwd`.
    paths = []
    for invocation in _invocations(command):
        words = invocation.words
        if words[0] == "cd" and len(words) > 1 and not words[1].startswith("-"):
            target = _expand(words[1], variables, env)
            folder = "" if target is None else os.path.join(folder, target)
            continue
        for word in _code_words(invocation):
            name = _expand(word, variables, env)
            if name is None:
                continue
            if invocation.folder:
                name = os.path.join(_expand(invocation.folder, variables, env) or "", name)
            paths.append(_likeliest_path(cwd, folder, name))
    return tuple(cwd / path for path in dict.fromkeys(paths))


@lru_cache(maxsize=256)  # Many handlers have the same command.
def _invocations(command: str | tuple[str, ...]) -> list[Invocation]:
    if isinstance(command, str):
        line = command
        words = plain_words(command)
    else:
        line = " ".join(command)
        words = list(command)
    try:
        if words is None:
            return unwrap(simple_commands(line)).invocations
        return unwrap(ShellLine([SimpleCommand(words)])).invocations
    except TooDeeplyNested:
        # Nothing tells which words are programs, so each one may be.
        return unwrap(ShellLine([SimpleCommand([word]) for word in line.split()])).invocations


def _replace_git_root(line: str, variables: Mapping[str, str]) -> str:
    """Hooks often ask git for the project's folder, which is known here without running git."""
    for name in ("SUPERAGENT_CWD", "CLAUDE_PROJECT_DIR"):
        if name in variables:
            return line.replace("$(git rev-parse --show-toplevel)", f"${{{name}}}")
    return line


def _code_words(invocation: Invocation) -> list[str]:
    """Return those of an invocation's words that name code files."""
    program, *arguments = invocation.words
    is_interpreter = _INTERPRETER.fullmatch(os.path.basename(program)) is not None
    found = []
    if "/" in program and not is_interpreter:
        found.append(program)

    # A project's own ./scripts/watch only shares its name with a wrapper.
    is_installed = os.path.dirname(program) in _SYSTEM_FOLDERS
    if invocation.is_wrapper and is_installed and not is_interpreter:
        return found  # Its arguments come again, as the invocation that it wraps.
    if invocation.in_script and program in ("echo", "printf"):
        return found
    for index, argument in enumerate(arguments):
        if argument.startswith("-") or argument == invocation.wrapped.script:
            continue
        # `deno run` and `bun run` have a subcommand where other interpreters have their script.
        is_interpreted = is_interpreter and index == 0 and argument != "run"
        if is_interpreted or _looks_like_script(argument):
            found.append(argument)
    return found


def _looks_like_script(word: str) -> bool:
    if not _SCRIPT_NAME.fullmatch(word):
        return False
    if word.startswith(("/", "$")):
        return True
    without_variables = replace_variables(word, lambda name: "")
    return not _PATTERN_OR_CODE.search(without_variables)


def _expand(word: str, variables: Mapping[str, str], env: Environment) -> str | None:
    """Return the path that a word stands for, or None when only running the command would tell."""
    if any(opener in word for opener in _SUBSTITUTIONS):
        return None
    if any(name not in variables and name != "HOME" for name in variable_names(word)):
        return None
    path = replace_variables(word, lambda name: variables.get(name, "~"))  # Only HOME can be missing.
    return env.expanduser(path)


def _likeliest_path(cwd: Path, folder: str, name: str) -> str:
    """Prefer the file that exists, since the `cd` may have stood in a subshell that has ended."""
    if not folder:
        return name
    moved = os.path.join(folder, name)
    if not os.path.exists(cwd / moved) and os.path.exists(cwd / name):
        return name
    return moved


def code_files(folder: Path) -> list[Path]:
    """Return the code files in a hook's folder, whether a command names them or not."""
    found: list[Path] = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if _holds_own_code(name))
        for name in sorted(names):
            if _SCRIPT_NAME.fullmatch(name):
                found.append(Path(parent, name))
        if len(found) >= MAX_CODE_FILES:
            break
    return found


def _holds_own_code(folder_name: str) -> bool:
    return not folder_name.startswith(".") and folder_name not in _NOT_OWN_CODE
