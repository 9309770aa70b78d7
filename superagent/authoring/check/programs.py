"""Finds what would stop a command from starting: its program, its scripts, their run bits and line ends."""

import codecs
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.check.quoting import unquoted_paths
from superagent.authoring.generated import toolchains_of
from superagent.core.environment import Environment
from superagent.core.errors import did_you_mean
from superagent.core.project import Project
from superagent.core.text import decode
from superagent.hooks.definitions import Program
from superagent.hooks.programs import base_environment
from superagent.hooks.scripts import Scripts
from superagent.shell.words import split_words

HEAD_BYTES = 2**16
SHELLS = ("sh", "bash", "dash", "zsh")

_COMMON_INTERPRETERS = ("node", "python3", "bash", "sh", "ruby")
_SUFFIXES_NEEDING_SHEBANG = (".py", ".js", ".mjs", ".cjs", ".rb")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# Keywords and built-ins, which need no program on PATH.
_SHELL_WORD = re.compile(
    r"[.:[]|if|for|while|until|case|cd|command|echo|eval|exec|exit|export|printf|read|set|source|test|true"
    r"|false|trap|type|ulimit|umask|unset|kill|function|time"
)
_LITERAL_WORD = re.compile(r"[\w./+-]+")  # The shell expands nothing in it.
_COMMAND_PREFIX = re.compile(r"\w+=|(exec|env)$")  # NAME=value, exec or env.
_SHEBANG_PREFIX = re.compile(r"-|\w+=|.*/env$")  # An option, NAME=value or /usr/bin/env.
_SHELL_OPERATOR = re.compile(r"[;&|<>]")


def first_word(program: Program) -> str:
    """Return the word that names the program to start."""
    words = split_words(program.command) if isinstance(program.command, str) else program.command
    for word in words:
        if not _COMMAND_PREFIX.match(word):
            return _SHELL_OPERATOR.split(word)[0]
    return ""


def started_script(program: Program) -> Path | None:
    """Return the script that the command starts directly, through its shebang."""
    if not program.scripts:
        return None
    script = program.scripts[0]
    word = first_word(program)
    if "/" in word and Path(word).name == script.name:
        return script
    return None


def shebang_program(path: Path) -> str:
    """Return the interpreter that a script's shebang names, or ""."""
    with path.open("rb") as file:
        line = decode(file.readline(256))
    if not line.startswith("#!"):
        return ""
    for word in line.removeprefix("#!").split():
        if not _SHEBANG_PREFIX.match(word):
            return word
    return ""


def program_problems(program: Program, project: Project) -> Iterator[str]:
    yield from unquoted_paths(program, project)
    word = first_word(program)
    started = started_script(program)
    if not started and _LITERAL_WORD.fullmatch(word) and not _SHELL_WORD.fullmatch(word):
        yield from _missing_program(word, program, project)
    for path in program.scripts:
        shown = project.display(path)
        if not path.exists() and _is_in_hook_folder(path, program):
            continue
        if not path.exists():
            yield f"The script {shown} does not exist. {_missing_script_advice(path, program, project)}"
        elif path.is_file():
            yield from _script_problems(path, program, project, is_started=path == started)
        elif path == started:
            yield f"{shown} is a folder. Name the script in it."


def _is_in_hook_folder(path: Path, program: Program) -> bool:
    """A launcher such as `node -e "…" scripts/x.js` looks for its argument in the plugin's folder."""
    if not isinstance(program.scripts, Scripts) or path not in program.scripts.arguments:
        return False
    return path.is_relative_to(program.cwd) and (program.hook_folder / path.relative_to(program.cwd)).exists()


def _search_path(program: Program, project: Project) -> str:
    """Return the PATH that the program gets, with absolute folders."""
    path = base_environment(program, "", project).get("PATH", os.defpath)
    return os.pathsep.join(str(program.cwd / folder) for folder in path.split(os.pathsep))


def _missing_program(word: str, program: Program, project: Project) -> Iterator[str]:
    is_path = "/" in word
    executable = str(program.cwd / word) if is_path else word
    if shutil.which(executable, path=_search_path(program, project)):
        return
    if not is_path and (program.cwd / word).is_file():
        yield f'"{word}" is sought on PATH, not in its folder. Write ./{word} in the command.'
        return
    installed = [name for name in _COMMON_INTERPRETERS if project.env.which(name)]
    advice = did_you_mean(word, installed)
    yield f'The program "{word}" is not installed. Install it, or fix the command.{advice}'


def _missing_script_advice(path: Path, program: Program, project: Project) -> str:
    if path.is_relative_to(program.cwd) and program.cwd != project.root:
        relative = path.relative_to(program.cwd)
        if (project.root / relative).exists():
            return f'The project has {relative}, so add "cwd": "project".'
    siblings = os.listdir(path.parent) if path.parent.is_dir() else []
    return f"Restore it, or fix the path in the command.{did_you_mean(path.name, siblings)}"


def _script_problems(path: Path, program: Program, project: Project, *, is_started: bool) -> Iterator[str]:
    shown = project.display(path)
    if not os.access(path, os.R_OK):
        yield f"{shown} may not be read. Run: chmod +r {shlex.quote(shown)}"
        return
    if is_started and not os.access(path, os.X_OK):
        yield f"{shown} has no run bit. Run: chmod +x {shlex.quote(shown)}"

    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    first_line = head.partition(b"\n")[0]
    is_shell_script = _is_shell_script(path, program)
    uses_shebang = is_started and first_line.startswith(b"#!")

    if (is_shell_script and b"\r\n" in head) or (uses_shebang and first_line.endswith(b"\r")):
        yield f"{shown} has CRLF line ends, so each line has a stray character. Save it with LF."
    elif (is_shell_script or is_started) and first_line.startswith(_BYTE_ORDER_MARKS):
        yield f"{shown} begins with a byte order mark. Save it as UTF-8 without one."
    elif uses_shebang:
        needed = shebang_program(path)
        if needed and not shutil.which(needed, path=_search_path(program, project)):
            yield f'The shebang of {shown} names "{needed}", which is missing. Install it, or fix that line.'
    elif is_started and path.suffix in _SUFFIXES_NEEDING_SHEBANG:
        yield f"{shown} has no shebang, so the shell would read it. Add one, or name its interpreter."


def _is_shell_script(path: Path, program: Program) -> bool:
    if path.suffix in (".sh", ".bash"):
        return True
    return first_word(program) in SHELLS and path == program.scripts[0]


def missing_toolchains(folder: Path, env: Environment) -> Iterator[str]:
    for toolchain in toolchains_of(folder):
        is_built = (folder / toolchain.build_folder).exists()
        if not is_built and not env.which(toolchain.compiler):
            yield f'It is built with "{toolchain.compiler}", which is not installed. Install it.'
