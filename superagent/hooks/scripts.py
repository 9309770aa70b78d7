"""Finds the code files that a hook's command names, so that they can be watched and protected."""

import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from superagent.core.environment import Environment
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import HOOKS_FOLDER
from superagent.shell.launchers import interpreted_by, launched_by
from superagent.shell.parse import MAX_NESTING, ShellLine, SimpleCommand, TooDeeplyNested, simple_commands
from superagent.shell.unwrap import Invocation, unwrap
from superagent.shell.variables import replace_variables, variable_names
from superagent.shell.words import plain_words
from superagent.shell.wrappers import Wrapped

MAX_CODE_FILES = 200

_SCRIPT_NAME = lazy_regex(r".+\.(?:(?:ba|z)?sh|py|[mc]?[jt]s|rb|pl|php|lua|go|awk|jq)")
_PATTERN_OR_CODE = lazy_regex(r"[\s*?`(){;]")
_SUBSTITUTIONS = ("`", "$(", "<(", ">(")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin")
_NOT_OWN_CODE = ("node_modules", "target", "__pycache__")


class ScriptSearch(NamedTuple):
    """A command, and what is needed to turn its words into paths."""

    command: str | tuple[str, ...]
    cwd: Path
    variables: Mapping[str, str]
    env: Environment


class Scripts(tuple[Path, ...]):
    """The code files that a command names, with the program first."""

    search: ScriptSearch
    arguments: frozenset[Path]  # They look like code, but the command may not take them as paths at all.
    inputs: frozenset[Path]  # The project's files among them that are only arguments, as for a formatter.


def find_scripts(
    command: str | tuple[str, ...], cwd: Path, variables: Mapping[str, str], env: Environment
) -> Scripts:
    """Return the code files that a command names, whether they exist or not.

    Data files, such as logs, are left out, and so are paths that depend on more than `variables` and the
    home folder, which `env` gives.
    """
    search = ScriptSearch(command, cwd, variables, env)
    is_run: dict[str, bool] = {}
    for name, runs in _named_files(search):
        is_run[name] = runs or is_run.get(name, False)

    scripts = Scripts(cwd / name for name in is_run)
    scripts.search = search
    arguments = [cwd / name for name, runs in is_run.items() if not runs]
    scripts.arguments = frozenset(arguments)
    scripts.inputs = frozenset(path for path in arguments if _is_project_file(path, variables))
    return scripts


def _named_files(search: ScriptSearch) -> Iterator[tuple[str, bool]]:
    """Yield the path of each code file from `cwd`, and whether the command is known to run it."""
    command, cwd, variables, env = search
    if isinstance(command, str):
        command = _replace_git_root(command, variables)
    else:
        command = tuple(_replace_git_root(word, variables) for word in command)

    moved = {"": ""}  # Where `cd` has led, from each folder that a wrapper such as `env -C` starts in.
    for invocation in _invocations(command):
        words = invocation.words
        start = invocation.folder
        if words[0] in ("cd", "pushd") and len(words) > 1 and not words[1].startswith("-"):
            target = _expand(words[1], variables, env)
            moved[start] = "" if target is None else os.path.join(moved.get(start, ""), target)
            continue
        inner_folder = ""
        if start:
            inner_folder = os.path.join(_expand(start, variables, env) or "", moved.get(start, ""))

        named = _code_words(invocation)
        for word in (*named.run, *named.modules, *named.arguments):
            name = _expand(word, variables, env)
            if name is None:
                continue
            path = _likeliest_path(cwd, moved[""], os.path.join(inner_folder, name))
            if word not in named.modules or os.path.isfile(cwd / path):
                yield path, word not in named.arguments


def _is_project_file(path: Path, variables: Mapping[str, str]) -> bool:
    """Whether the file is in the project, and not where hooks are kept, such as `.claude`."""
    root = variables.get("SUPERAGENT_CWD") or variables.get("CLAUDE_PROJECT_DIR")
    if not root:
        return False
    first_part = os.path.relpath(path, root).partition("/")[0]
    return not first_part.startswith(".") and first_part != HOOKS_FOLDER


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
            return _through_runners(simple_commands(line))
        return _through_runners(ShellLine([SimpleCommand(words)]))
    except TooDeeplyNested:
        # Nothing tells which words are programs, so each one may be.
        return unwrap(ShellLine([SimpleCommand([word]) for word in line.split()])).invocations


def _through_runners(line: ShellLine, folder: str = "", depth: int = 0) -> list[Invocation]:
    """Return the line's invocations, each runner such as `uv run` followed by what it starts."""
    if depth > MAX_NESTING:
        raise TooDeeplyNested
    invocations = []
    for invocation in unwrap(line).invocations:
        here = os.path.join(folder, invocation.folder).rstrip("/") if folder else invocation.folder
        launched = launched_by(invocation.words)
        if launched is None:
            invocations.append(invocation._replace(folder=here))
            continue
        invocations.append(invocation._replace(folder=here, wrapped=Wrapped(commands=[launched.words])))
        inner = ShellLine([SimpleCommand(_as_command(launched.words))])
        invocations += _through_runners(inner, os.path.join(here, launched.folder), depth + 1)
    return invocations


def _as_command(words: list[str]) -> list[str]:
    """A runner finds `guard.py` in its folder, where a shell would look on PATH."""
    if "/" not in words[0] and _looks_like_script(words[0]) and not words[0].startswith("$"):
        return [f"./{words[0]}", *words[1:]]
    return words


def _replace_git_root(line: str, variables: Mapping[str, str]) -> str:
    """Hooks often ask git for the project's folder, which is known here without running git."""
    for name in ("SUPERAGENT_CWD", "CLAUDE_PROJECT_DIR"):
        if name in variables:
            return line.replace("$(git rev-parse --show-toplevel)", f"${{{name}}}")
    return line


class _CodeWords(NamedTuple):
    run: list[str]
    modules: list[str]  # Files that would be run, if they exist.
    arguments: list[str]  # They look like code, but nothing says that they are run.


def _code_words(invocation: Invocation) -> _CodeWords:
    """Return those of an invocation's words that name code files."""
    program, *arguments = invocation.words
    interpreted = interpreted_by(invocation.words)
    found = _CodeWords(run=[], modules=[], arguments=[])
    if interpreted:
        found.run.extend(interpreted.files)
        if interpreted.module:
            stem = interpreted.module.replace(".", "/")
            found.modules.extend([f"{stem}.py", f"{stem}/__main__.py"])
    elif "/" in program:
        found.run.append(program)

    # A project's own ./scripts/watch only shares its name with a wrapper.
    is_installed = os.path.dirname(program) in _SYSTEM_FOLDERS
    if invocation.is_wrapper and is_installed and not interpreted:
        return found  # Its arguments come again, as the invocation that it wraps.
    if invocation.in_script and program in ("echo", "printf"):
        return found
    for argument in arguments:
        if argument.startswith("-") or argument == invocation.wrapped.script or argument in found.run:
            continue
        if _looks_like_script(argument):
            found.arguments.append(argument)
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
