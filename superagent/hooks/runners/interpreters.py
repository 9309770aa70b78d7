"""Tells whether a command is a plain Node or Python script, and how to start it held back."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from superagent.system.storage import Stamp, stamp

PRELOADS = Path(__file__).with_name("preload")

Language = Literal["commonjs", "module", "python"]

_NAME = re.compile(r"(node)|python(?:3[\d.]*)?")
_SHEBANG = re.compile(rb"#![ \t]*(?:/usr/bin/env[ \t]+(\w[\w.]*)|(/\S+))[ \t]*\n")
# Any other flag may run code early, switch the preload off or take the next word.
_PYTHON_FLAG = re.compile(r"-[uBOs]+")
_NODE_FLAG = re.compile(
    r"--(?:no-warnings|no-deprecation|enable-source-maps|use-\w+-ca|max[-_]old[-_]space[-_]size=\d+)"
)
_PYTHON_DEBUGGING = ("PYTHONINSPECT", "PYTHONVERBOSE", "PYTHONPROFILEIMPORTTIME")
_VERSION_FILES = (".python-version", ".node-version", ".nvmrc", ".tool-versions", "mise.toml", ".mise.toml")


class Launch(NamedTuple):
    """While this stays equal, an interpreter started earlier is the one that would start now."""

    language: Language
    words: tuple[str, ...]  # The interpreter, its flags, the script and the script's arguments.
    script_at: int
    real_script: str
    interpreter: tuple[object, ...]  # Its file, and whatever else decides which version runs.
    surroundings: tuple[object, ...]  # What the interpreter reads before it waits.

    def held_back(self) -> list[str]:
        program, *rest = self.words
        if self.language == "commonjs":  # With --import, its callbacks would run in another order.
            return [program, "--require", str(PRELOADS / "standby.cjs"), *rest]
        if self.language == "module":
            return [program, "--import", (PRELOADS / "standby.mjs").as_uri(), *rest]
        return [program, *rest]

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        if self.language != "python":
            return {}
        return {"PYTHONPATH": os.pathsep.join(filter(None, (str(PRELOADS), env.get("PYTHONPATH"))))}

    def rehearsal(self) -> "Launch":
        """The same interpreter, with an empty script."""
        return self._replace(words=(*self.words[: self.script_at], os.devnull), real_script=os.devnull)


def find_launch(words: Sequence[str], cwd: Path, env: Mapping[str, str]) -> Launch | None:
    try:
        return _find_launch(tuple(words), str(cwd), env)
    except (OSError, ValueError):  # The cold start says what is wrong.
        return None


def _find_launch(words: tuple[str, ...], cwd: str, env: Mapping[str, str]) -> Launch | None:
    if "/" in words[0] and not _NAME.fullmatch(os.path.basename(words[0])):
        path = os.path.join(cwd, words[0])
        if not (os.access(path, os.X_OK) and (shebang := _SHEBANG.match(_head(path, stamp(path))))):
            return None
        words = (os.fsdecode(shebang[1] or shebang[2]), *words)
    if not (name := _NAME.fullmatch(os.path.basename(words[0]))):
        return None
    is_node = bool(name[1])
    flag = _NODE_FLAG if is_node else _PYTHON_FLAG
    script_at = next((at for at, word in enumerate(words) if at and not flag.fullmatch(word)), 0)
    if not script_at or words[script_at].startswith("-") or not _is_plain_environment(is_node, env):
        return None
    script = os.path.realpath(os.path.join(cwd, words[script_at]))
    if not os.path.isfile(script) or not (interpreter := _identify(words[0], cwd, script, env)):
        return None
    folder = os.stat(cwd).st_ino
    if not is_node:
        return Launch("python", words, script_at, script, interpreter, (folder,))
    package = _nearest_package(os.path.dirname(script))
    is_module = script.endswith(".mjs") or (not script.endswith(".cjs") and _says_module(*package))
    surroundings = folder, package, _nearest_package(cwd)
    return Launch("module" if is_module else "commonjs", words, script_at, script, interpreter, surroundings)


def _is_plain_environment(is_node: bool, env: Mapping[str, str]) -> bool:
    if is_node:
        return all(map(_NODE_FLAG.fullmatch, env.get("NODE_OPTIONS", "").split()))
    return not any(map(env.get, _PYTHON_DEBUGGING))


def _identify(program: str, cwd: str, script: str, env: Mapping[str, str]) -> tuple[object, ...]:
    """Empty when it is missing, or a wrapper script, which may be a hook's own code."""
    folders = [""] if "/" in program else os.get_exec_path(env)
    paths = (os.path.join(cwd, folder, program) for folder in folders)
    if not (path := next((each for each in paths if os.access(each, os.X_OK)), None)):
        return ()
    status, folder = stamp(path), os.path.dirname(path)
    if os.path.basename(folder) == "shims":
        # Tools such as pyenv choose a version by files above the working folder, or above the script.
        places = dict.fromkeys((*_upwards(cwd), *_upwards(os.path.dirname(script)), env.get("HOME", "")))
        files = [f"{folder}/../version", *(f"{place}/{name}" for place in places for name in _VERSION_FILES)]
        return path, status, *(stamp(file) for file in files if os.access(file, os.F_OK))
    return () if _head(path, status).startswith(b"#!") else (path, status, stamp(f"{folder}/../pyvenv.cfg"))


def _upwards(folder: str) -> list[str]:
    parts = folder.rstrip("/").split("/")
    return ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]


def _nearest_package(folder: str) -> tuple[str, Stamp]:
    paths = (f"{place}/package.json" for place in _upwards(folder))
    return next(((path, stamp(path)) for path in paths if os.access(path, os.F_OK)), ("", None))


@lru_cache(maxsize=256)
def _head(path: str, status: Stamp) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(256)


@lru_cache(maxsize=256)
def _says_module(path: str, status: Stamp) -> bool:
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        return os.path.isfile(path) and bool(json.loads(Path(path).read_bytes()).get("type") == "module")
    return False
