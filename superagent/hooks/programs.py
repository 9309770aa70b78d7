"""Turns a hook's command into the words and variables of a process."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from superagent.errors import ConfigError
from superagent.hooks.records import Action, Program, Request
from superagent.project import Project
from superagent.text import compact_json

DEPTH_VARIABLE = "SUPERAGENT_DEPTH"
MAX_LEVELS = 2
MIN_SECRET_LENGTH = 4

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_ANY_REFERENCE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_PLAIN_LINE = re.compile(r"""(?![\w]+=)(?:[\w@%+=:,./ -]|'[^']*'|"[^"$`\\]*")+""")
_VARIABLE = r"\$(?:\{[A-Za-z_]\w*\}|[A-Za-z_]\w*+)"
_SIMPLE_PART = re.compile(
    rf"""(?P<space>\ +) | (?P<home>(?<!\S)~(?=/)) | (?P<bare>{_VARIABLE}) | (?P<text>[\w@%+=:,./-]+)
    | '(?P<single>[^']*)' | "(?P<double>(?:[^"$`\\]|{_VARIABLE})*+)\"""",
    re.VERBOSE | re.ASCII,
)
_ONE_FIELD = re.compile(r"[^\s*?\[\\(]+")  # Outside quotes, any other value is split, matched or dropped.
_SET_BY_SHELLS = re.compile(
    r"_|BASH\w*|EPOCH\w+|E?UID|IFS|LINENO|OLDPWD|OPT\w+|PPID|PS\d|S?RANDOM|SECONDS|SHELLOPTS|SHLVL"
)
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|node|python[\d.]*|ruby|perl|php|lua|bun|deno|tsx|source|\.")
_SCRIPT_NAME = re.compile(r".+\.(?:(?:ba|z)?sh|py|[mc]?[jt]s|rb|pl|php|lua|go|awk|jq)")
# Words that were appended here would be run as a command, or break the line.
_TAKES_NO_WORDS = re.compile(r"(?:^|[;&|\n({])\s*(?:(?:\w+=|\d*[<>]+\s*)\S*\s*|done|fi|esac|exec|\})*$")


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
            names = [braced or bare for braced, bare in _ANY_REFERENCE.findall(text)]
            if any(name not in env or _SET_BY_SHELLS.fullmatch(name) for name in names):
                return None
            text = _ANY_REFERENCE.sub(lambda ref: env[ref[1] or ref[2]], text)
            if kind == "bare" and not _ONE_FIELD.fullmatch(text):
                return None
        if kind == "space":
            words.append("")
        else:
            words[-1] += text
    return words


def shell_words(program: Program, words: Sequence[str]) -> list[str]:
    """The shell gets the user's words as parameters, which it never parses."""
    line = program.line.rstrip("; \t\n")
    if (
        words
        and not re.search(r"\$\{?[@*1-9]", re.sub(r"'[^']*'", "", line))
        and not _TAKES_NO_WORDS.search(line)
    ):
        return [program.shell, "-c", f'{line} "$@"', "hook", *words]
    return [program.shell, "-c", program.line, "hook", *words]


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
    env = dict(os.environ) | hook_variables(program.hook_folder, project)
    env |= {"SUPERAGENT_SESSION_ID": session_id, DEPTH_VARIABLE: str(_depth() + 1), "PWD": str(program.cwd)}
    env.pop("SUPERAGENT_EVENT", None)
    if event:
        env["SUPERAGENT_EVENT"] = event
    return env | {
        name: _REFERENCE.sub(lambda ref: env.get(ref[1], ""), value) for name, value in program.env.items()
    }


def secrets_of(action: Action) -> list[str]:
    """The inherited values that a hook's `env` refers to, longest first."""
    if not isinstance(action, Program) or not action.env:
        return []
    names = {name for value in action.env.values() for name in _REFERENCE.findall(value)}
    values = (os.environ.get(name, "") for name in names - {"HOME", "PATH", "PWD", "USER"})
    return sorted((value for value in values if len(value) >= MIN_SECRET_LENGTH), key=len, reverse=True)


def _depth() -> int:
    depth = os.environ.get(DEPTH_VARIABLE, "")
    return int(depth) if depth.isdecimal() else 0


def refuse_deep_nesting() -> None:
    if _depth() >= MAX_LEVELS:
        raise ConfigError(
            "Superagent was started by a hook of a Superagent that a hook started; a third level is refused. "
            "Pass --no-hooks where the hook starts it."
        )


def find_scripts(command: str | tuple[str, ...], cwd: Path, variables: Mapping[str, str]) -> tuple[Path, ...]:
    """The code that a command names, whether it exists or not. Data files, such as logs, are left out."""

    def expand(word: str) -> str:
        value = _ANY_REFERENCE.sub(lambda ref: variables.get(ref[1] or ref[2], ref[0]), word)
        return os.path.expanduser(value.replace("$HOME", "~", 1).replace("${HOME}", "~", 1))

    def is_known(word: str) -> bool:
        return all((braced or bare) in (*variables, "HOME") for braced, bare in _ANY_REFERENCE.findall(word))

    words = _code_words(plain_words(command) or _tokens(str(command)))
    paths = dict.fromkeys(expand(word) for word in words if is_known(word))
    return tuple(cwd / path for path in paths)


def _tokens(line: str) -> list[str]:
    lexer = shlex.shlex(line.replace("\\\n", " ").replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return line.split()


def _code_words(tokens: list[str]) -> Iterator[str]:
    expects, previous = "program", ""
    for token in tokens:
        is_path = not re.search(r"[\s*?`(){;]", _ANY_REFERENCE.sub("", token)) or token.startswith(("/", "$"))
        if token and not token.strip(";&|()"):
            expects = "program"
        elif token.startswith(("<", ">")) or previous.startswith(("<", ">")):
            pass
        elif expects == "program":
            if token in ("exec", "env", "then", "do", "else", "if") or re.match(r"\w+=", token):
                continue
            is_interpreter = _INTERPRETER.fullmatch(os.path.basename(token))
            if "/" in token and not is_interpreter:
                yield token
            expects = "script" if is_interpreter else "argument"
        elif token.startswith("-"):
            expects = "argument"
        else:
            if (expects == "script" and token != "run") or (is_path and _SCRIPT_NAME.fullmatch(token)):
                yield token
            expects = "argument"
        previous = token
