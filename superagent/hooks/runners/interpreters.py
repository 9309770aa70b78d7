"""Tells whether a command is a plain Node or Python script, and how to start it as a standby."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.hooks.node_scope import PRELOAD_OPTION, folder_and_parents, nearest_package, package_type
from superagent.system.storage import Stamp, stamp

PRELOADS = Path(__file__).with_name("preload")

Language = Literal["commonjs", "module", "python"]

_INTERPRETER_NAME = lazy_regex(r"node|python(?:3[\d.]*)?")
_SHEBANG = lazy_regex(
    rb"""
    \#! [ \t]*
    (?: /usr/bin/env [ \t]+ (?P<name> \w[\w.]* ) | (?P<path> /\S+ ) )
    [ \t]* \n
    """,
    re.VERBOSE,
)
# Any other flag may run code early, switch the preload off or take the next word.
_PYTHON_FLAG = lazy_regex(r"-[uBOs]+")
_NODE_FLAG = lazy_regex(
    r"--(?:no-warnings|no-deprecation|enable-source-maps|use-\w+-ca|max[-_]old[-_]space[-_]size=\d+)"
)
_PYTHON_DEBUG_VARIABLES = ("PYTHONINSPECT", "PYTHONVERBOSE", "PYTHONPROFILEIMPORTTIME")
_VERSION_FILES = (".python-version", ".node-version", ".nvmrc", ".tool-versions", "mise.toml", ".mise.toml")


class Launch(NamedTuple):
    """How a script starts. While this stays equal, an interpreter that started earlier is still right."""

    language: Language
    words: tuple[str, ...]  # The interpreter, its flags, the script and the script's arguments.
    script_index: int
    real_script: str
    interpreter: tuple[object, ...]  # Its file, and whatever else decides which version runs.
    startup_inputs: tuple[object, ...]  # What the interpreter reads before it waits.

    def standby_command(self) -> list[str]:
        """Return the command that starts the interpreter and has it wait."""
        program, *arguments = self.words
        if self.language == "commonjs":  # With --import, its callbacks would run in another order.
            return [program, "--require", str(PRELOADS / "standby.cjs"), *arguments]
        if self.language == "module":
            return [program, "--import", (PRELOADS / "standby.mjs").as_uri(), *arguments]
        return [program, *arguments]

    def standby_variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that the command needs on top of `env`."""
        if self.language != "python":
            return {}
        python_path = str(PRELOADS)
        if env.get("PYTHONPATH"):
            python_path += os.pathsep + env["PYTHONPATH"]
        return {"PYTHONPATH": python_path}

    def with_empty_script(self) -> "Launch":
        words = (*self.words[: self.script_index], os.devnull)
        return self._replace(words=words, real_script=os.devnull)


class _PackageFile(NamedTuple):
    path: str
    status: Stamp


def find_launch(words: Sequence[str], cwd: Path, env: Mapping[str, str]) -> Launch | None:
    """Return None if the command cannot be started ahead of time."""
    try:
        return _find_launch(tuple(words), str(cwd), env)
    except (OSError, ValueError):  # The cold start says what is wrong.
        return None


def _find_launch(words: tuple[str, ...], cwd: str, env: Mapping[str, str]) -> Launch | None:
    if "/" in words[0] and not _is_interpreter(words[0]):
        program = _shebang_program(os.path.join(cwd, words[0]))
        if program is None:
            return None
        words = (program, *words)
    if not _is_interpreter(words[0]):
        return None

    is_node = os.path.basename(words[0]) == "node"
    script_index = _script_index(words, is_node)
    if script_index is None or not _is_plain_environment(env, is_node):
        return None
    script = os.path.realpath(os.path.join(cwd, words[script_index]))
    if not os.path.isfile(script):
        return None
    interpreter = _identify_interpreter(words[0], cwd, script, env)
    if interpreter is None:
        return None

    language: Language = "python"
    startup_inputs: tuple[object, ...] = (os.stat(cwd).st_ino,)
    if is_node:
        package = _nearest_package(os.path.dirname(script))
        language = _node_language(script, package, env)
        startup_inputs += (package, _nearest_package(cwd))
    return Launch(
        language=language,
        words=words,
        script_index=script_index,
        real_script=script,
        interpreter=interpreter,
        startup_inputs=startup_inputs,
    )


def _is_interpreter(program: str) -> bool:
    return bool(_INTERPRETER_NAME.fullmatch(os.path.basename(program)))


def _shebang_program(script: str) -> str | None:
    if not os.access(script, os.X_OK):
        return None
    shebang = _SHEBANG.match(_first_bytes(script, stamp(script)))
    if not shebang:
        return None
    return os.fsdecode(shebang["name"] or shebang["path"])


def _script_index(words: tuple[str, ...], is_node: bool) -> int | None:
    """Return None if there is no script, or an unknown flag comes before it."""
    known_flag = _NODE_FLAG if is_node else _PYTHON_FLAG
    for index, word in enumerate(words[1:], start=1):
        if not word.startswith("-"):
            return index
        if not known_flag.fullmatch(word):
            return None
    return None


def _is_plain_environment(env: Mapping[str, str], is_node: bool) -> bool:
    if is_node:
        flags = env.get("NODE_OPTIONS", "").replace(PRELOAD_OPTION, "").split()
        return all(_NODE_FLAG.fullmatch(flag) for flag in flags)
    return not any(env.get(name) for name in _PYTHON_DEBUG_VARIABLES)


def _identify_interpreter(
    program: str, cwd: str, script: str, env: Mapping[str, str]
) -> tuple[object, ...] | None:
    """Return None if it is missing, or is a wrapper script, which may be a hook's own code."""
    path = _find_executable(program, cwd, env)
    if path is None:
        return None
    status = stamp(path)
    folder = os.path.dirname(path)
    if os.path.basename(folder) == "shims":
        return (path, status, *_version_file_stamps(folder, cwd, script, env))
    if _first_bytes(path, status).startswith(b"#!"):
        return None
    return (path, status, stamp(f"{folder}/../pyvenv.cfg"))


def _find_executable(program: str, cwd: str, env: Mapping[str, str]) -> str | None:
    """Unlike `shutil.which`, this takes a relative entry of PATH from `cwd`, as the new process will."""
    folders = [""] if "/" in program else os.get_exec_path(env)
    for folder in folders:
        path = os.path.join(cwd, folder, program)
        if os.access(path, os.X_OK):
            return path
    return None


def _version_file_stamps(shims: str, cwd: str, script: str, env: Mapping[str, str]) -> list[Stamp]:
    """Tools such as pyenv choose a version by files above the working folder, or above the script."""
    folders = [*folder_and_parents(cwd), *folder_and_parents(os.path.dirname(script)), env.get("HOME", "")]
    files = [f"{shims}/../version"]
    for folder in dict.fromkeys(folders):
        files += [f"{folder}/{name}" for name in _VERSION_FILES]
    return [stamp(file) for file in files if os.access(file, os.F_OK)]


def _nearest_package(start: str) -> _PackageFile | None:
    path = nearest_package(start)
    if path is None:
        return None
    return _PackageFile(path, stamp(path))


def _node_language(script: str, package: _PackageFile | None, env: Mapping[str, str]) -> Language:
    # That preload starts the script itself, before an `--import` could hold it back.
    if PRELOAD_OPTION in env.get("NODE_OPTIONS", ""):
        return "commonjs"
    if script.endswith(".mjs"):
        return "module"
    if script.endswith(".cjs"):
        return "commonjs"
    if package and package_type(package.path, package.status) == "module":
        return "module"
    return "commonjs"


@lru_cache(maxsize=256)
def _first_bytes(path: str, status: Stamp) -> bytes:
    """`status` is only part of the cache's key, so that a changed file is read again."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(256)
