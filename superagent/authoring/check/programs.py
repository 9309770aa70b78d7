"""Finds what would stop a command from starting: its program, its scripts, their run bits and line ends."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.generated import TOOLCHAINS
from superagent.core.errors import did_you_mean
from superagent.core.project import Project
from superagent.core.text import decode
from superagent.hooks.definitions import Program
from superagent.shell.words import split_words

HEAD_BYTES = 2**16
SHELLS = ("sh", "bash", "dash", "zsh")

# Keywords and built-ins, which need no program on PATH.
_SHELL_WORD = re.compile(
    r"[.:[]|if|for|while|until|case|cd|command|echo|eval|exec|exit|export|printf|read|set|source|test|true"
    r"|false|trap|type|ulimit|umask|unset|kill|function|time"
)


def first_word(program: Program) -> str:
    words = split_words(program.command) if isinstance(program.command, str) else program.command
    named = (word for word in words if not re.match(r"\w+=|(exec|env)$", word))
    return re.split(r"[;&|<>]", next(named, ""))[0]


def search_path(program: Program) -> str:
    inherited = os.environ.get("PATH", os.defpath)
    path = program.env.get("PATH", inherited).replace("${SUPERAGENT_HOOK_DIR}", str(program.hook_folder))
    return os.pathsep.join(str(program.cwd / part) for part in os.path.expandvars(path).split(os.pathsep))


def started_script(program: Program) -> Path | None:
    """The script that is run by its own shebang."""
    word = first_word(program)
    return next((path for path in program.scripts[:1] if "/" in word and path.name == Path(word).name), None)


def program_problems(program: Program, project: Project) -> Iterator[str]:
    word, started = first_word(program), started_script(program)
    if not started and re.fullmatch(r"[\w./+-]+", word) and not _SHELL_WORD.fullmatch(word):
        yield from _missing_program(word, program)
    for path in program.scripts:
        shown = project.display(path)
        if not path.exists():
            yield f"The script {shown} does not exist.{_whereabouts(path, program, project)}"
        elif path == started and not path.is_file():
            yield f"{shown} is a folder. Name the script in it."
        elif path.is_file():
            yield from _script_problems(path, shown, program, is_started=path == started)


def _missing_program(word: str, program: Program) -> Iterator[str]:
    if shutil.which(program.cwd / word if "/" in word else word, path=search_path(program)):
        return
    if "/" not in word and (program.cwd / word).is_file():
        yield f'"{word}" is sought on PATH, not in its folder. Write ./{word} in the command.'
    else:
        usual = [name for name in ("node", "python3", "bash", "sh", "ruby") if shutil.which(name)]
        advice = did_you_mean(word, usual)
        yield f'The program "{word}" is not installed. Install it, or fix the command.{advice}'


def _whereabouts(path: Path, program: Program, project: Project) -> str:
    if path.is_relative_to(program.cwd) and program.cwd != project.root:
        relative = path.relative_to(program.cwd)
        if (project.root / relative).exists():
            return f' The project has {relative}, so add "cwd": "project".'
    names = os.listdir(path.parent) if path.parent.is_dir() else []
    return f" Restore it, or fix the path in the command.{did_you_mean(path.name, names)}"


def _script_problems(path: Path, shown: str, program: Program, *, is_started: bool) -> Iterator[str]:
    if not os.access(path, os.R_OK):
        yield f"{shown} may not be read. Run: chmod +r {shlex.quote(shown)}"
        return
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    first = head.partition(b"\n")[0]
    is_shell = path.suffix in (".sh", ".bash") or (
        first_word(program) in SHELLS and path == program.scripts[0]
    )
    if is_started and not os.access(path, os.X_OK):
        yield f"{shown} has no run bit. Run: chmod +x {shlex.quote(shown)}"
    if (is_shell and b"\r\n" in head) or (is_started and first.startswith(b"#!") and first.endswith(b"\r")):
        yield f"{shown} has CRLF line ends, so each line has a stray character. Save it with LF."
    elif (is_shell or is_started) and first.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        yield f"{shown} begins with a byte order mark. Save it as UTF-8 without one."
    elif is_started and first.startswith(b"#!"):
        if (needed := shebang_program(path)) and not shutil.which(needed, path=search_path(program)):
            yield f'The shebang of {shown} names "{needed}", which is missing. Install it, or fix that line.'
    elif is_started and path.suffix in (".py", ".js", ".mjs", ".cjs", ".rb"):
        yield f"{shown} has no shebang, so the shell would read it. Add one, or name its interpreter."


def shebang_program(path: Path) -> str:
    with path.open("rb") as file:
        line = decode(file.readline(256))
    words = line[2:].split() if line.startswith("#!") else []
    return next((word for word in words if not re.match(r"-|\w+=|.*/env$", word)), "")


def missing_toolchains(folder: Path) -> Iterator[str]:
    for marker, (compiler, built) in TOOLCHAINS.items():
        if (folder / marker).exists() and not (folder / built).exists() and not shutil.which(compiler):
            yield f'It is built with "{compiler}", which is not installed. Install it.'
