"""Turns a hook's command into the words and variables of a process."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.core.text import compact_json
from superagent.hooks.definitions import Action, Program, Request

DEPTH_VARIABLE = "SUPERAGENT_DEPTH"
MAX_LEVELS = 2
THIRD_LEVEL = "a third level is refused"
MIN_SECRET_LENGTH = 4

_REFERENCE = re.compile(r"\$\{(\w+)\}")
ANY_REFERENCE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
# Words and quotes alone, with no leading assignment and nothing for a shell to expand.
_PLAIN_LINE = re.compile(r"""(?![\w]+=)(?:[\w@%+=:,./ -]|'[^']*'|"[^"$`\\]*")+""")
_VARIABLE = r"\$(?:\{[A-Za-z_]\w*\}|[A-Za-z_]\w*+)"
_SIMPLE_PART = re.compile(
    rf"""(?P<space>\ +) | (?P<home>(?<!\S)~(?=/)) | (?P<bare>{_VARIABLE}) | (?P<text>[\w@%+=:,./-]+)
    | '(?P<single>[^']*)' | "(?P<double>(?:[^"$`\\]|{_VARIABLE})*+)\"""",
    re.VERBOSE | re.ASCII,
)
_ONE_FIELD = re.compile(r"[^\s*?\[\\(]+")  # Outside quotes, any other value is split, matched or dropped.
# A shell gives these values of its own, whatever it inherits.
_SET_BY_SHELLS = re.compile(
    r"_|BASH\w*|EPOCH\w+|E?UID|IFS|LINENO|OLDPWD|OPT\w+|PPID|PS\d|S?RANDOM|SECONDS|SHELLOPTS|SHLVL"
)
# Words that were appended here would be run as a command, or break the line.
_TAKES_NO_WORDS = re.compile(
    r"(?:^|[;&|\n({)])\s*+(?:(?:\w+=|\d*[<>]+&?\s*+)\S*+\s*+|(?:done|fi|esac|exec|\})\s*+)*+$|(?<!<)<<(?!<)"
)
# Escapes, quotes, substitutions and `>&`, inside which no character ends a command.
_NOT_SYNTAX = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)|\$\{[^{}]*\}|[<>]&""", re.DOTALL)


def plain_words(command: str | tuple[str, ...]) -> list[str] | None:
    """The words of a command that needs no shell."""
    words = _split_plain(command) if isinstance(command, str) else command
    return None if words is None else list(words)


@lru_cache(maxsize=256)
def _split_plain(line: str) -> tuple[str, ...] | None:
    return tuple(shlex.split(line)) if _PLAIN_LINE.fullmatch(line.strip()) else None


def direct_words(program: Program, env: Mapping[str, str]) -> list[str] | None:
    """The words of a command that needs no shell, or needs one only for variables that are set."""
    if (words := plain_words(program.command)) is not None:
        return words
    if os.path.basename(program.shell) not in ("sh", "bash", "dash") or env.get("BASH_ENV"):
        return None
    words = _expand(program.line.strip(), env)
    # Any other first word may be an assignment, or a built-in that differs from the program of its name.
    if words and "=" not in words[0] and ("/" in words[0] or re.fullmatch(r"node|python[\d.]*", words[0])):
        return words
    return None


def _expand(line: str, env: Mapping[str, str]) -> list[str] | None:
    words, position = [""], 0
    while position < len(line):
        if not (part := _SIMPLE_PART.match(line, position)):
            return None
        position, kind = part.end(), part.lastgroup or ""
        text = "$HOME" if kind == "home" else part[kind]
        if kind in ("home", "bare", "double"):
            names = [braced or bare for braced, bare in ANY_REFERENCE.findall(text)]
            if any(name not in env or _SET_BY_SHELLS.fullmatch(name) for name in names):
                return None
            text = ANY_REFERENCE.sub(lambda ref: env[ref[1] or ref[2]], text)
            if kind == "bare" and not _ONE_FIELD.fullmatch(text):
                return None
        if kind == "space":
            words.append("")
        else:
            words[-1] += text
    return words


def shell_words(program: Program, words: Sequence[str]) -> list[str]:
    """The shell gets the user's words as parameters, which it never parses."""
    line = _taking_words(program.line) if words else program.line
    return [program.shell, "-c", line, "hook", *words]


def _taking_words(line: str) -> str:
    """With "$@" at its end, unless it uses the words itself or does not end in a simple command."""
    syntax = _NOT_SYNTAX.sub(lambda part: ">x" if part[0] in (">&", "<&") else "x" * len(part[0]), line)
    syntax = re.sub(r"(?<!\S)#[^\n]*\s*\Z", "", syntax).rstrip("; \t\n")
    if re.search(r"\$\{?[@*1-9]", re.sub(r"'[^']*'", "", line)) or _TAKES_NO_WORDS.search(syntax):
        return line
    return f'{line[: len(syntax)]} "$@"'


def words_of(request: Request) -> list[str]:
    return request.input if request.kind == "command" else []


def stdin_of(request: Request) -> bytes:
    return b"" if request.kind == "command" else f"{compact_json(request.input)}\n".encode()


def hook_variables(hook_folder: Path, project: Project) -> dict[str, str]:
    root = str(project.root)
    return {"SUPERAGENT_HOOK_DIR": str(hook_folder), "SUPERAGENT_CWD": root, "SUPERAGENT_WORKSPACE": root}


def environment(program: Program, request: Request, project: Project) -> dict[str, str]:
    event = request.name if request.kind == "event" else ""
    return {**standing_environment(program, request.host.session_id, project, event), **request.env}


def standing_environment(
    program: Program, session_id: str, project: Project, event: str = ""
) -> dict[str, str]:
    """The variables that are known before a request comes."""
    env = project.env.copy() | hook_variables(program.hook_folder, project)
    env |= {
        "SUPERAGENT_SESSION_ID": session_id,
        DEPTH_VARIABLE: str(_depth(project.env) + 1),
        "PWD": str(program.cwd),
    }
    env.pop("SUPERAGENT_EVENT", None)
    if event:
        env["SUPERAGENT_EVENT"] = event
    return env | {
        name: _REFERENCE.sub(lambda ref: env.get(ref[1], ""), value) for name, value in program.env.items()
    }


def resolved_variables(env: Mapping[str, str], known: Mapping[str, str]) -> dict[str, str]:
    """`known`, and those of a hook's variables that need no others."""
    own = {name: _REFERENCE.sub(lambda ref: known.get(ref[1], ref[0]), value) for name, value in env.items()}
    return {**known, **{name: value for name, value in own.items() if "$" not in value}}


def inherited_names(actions: Iterable[Action]) -> set[str]:
    """The variables that their `env` refers to."""
    values = (value for action in actions if isinstance(action, Program) for value in action.env.values())
    return {name for value in values for name in _REFERENCE.findall(value)}


def secrets_of(actions: Iterable[Action], env: Mapping[str, str]) -> set[str]:
    names = inherited_names(actions) - {"HOME", "PATH", "PWD", "USER"}
    values = (env.get(name, "") for name in names)
    return {value for value in values if len(value) >= MIN_SECRET_LENGTH}


def _depth(env: Mapping[str, str]) -> int:
    depth = env.get(DEPTH_VARIABLE, "")
    return int(depth) if depth.isdecimal() else 0


def refuse_deep_nesting(env: Mapping[str, str]) -> None:
    if _depth(env) >= MAX_LEVELS:
        raise ConfigError(
            f"Superagent was started by a hook of a Superagent that a hook started; {THIRD_LEVEL}. "
            "Pass --no-hooks where the hook starts it."
        )
