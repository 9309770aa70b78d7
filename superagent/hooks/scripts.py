"""Finds the code files that a hook's command names, so that they can be watched and protected."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from superagent.hooks.programs import ANY_REFERENCE, plain_words

MAX_CODE_FILES = 200

_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|node|python[\d.]*|ruby|perl|php|lua|bun|deno|tsx|source|\.")
_SCRIPT_NAME = re.compile(r".+\.(?:(?:ba|z)?sh|py|[mc]?[jt]s|rb|pl|php|lua|go|awk|jq)")
_SUBSTITUTION = re.compile(r"`|\$\(|\$$")  # Outside quotes, the lexer parts `$` from its bracket.
_NOT_OWN_CODE = ("node_modules", "target", "__pycache__")


def find_scripts(command: str | tuple[str, ...], cwd: Path, variables: Mapping[str, str]) -> tuple[Path, ...]:
    """The code that a command names, whether it exists or not. Data files, such as logs, are left out."""

    def expand(word: str) -> str:
        value = ANY_REFERENCE.sub(lambda ref: variables.get(ref[1] or ref[2], ref[0]), word)
        return os.path.expanduser(value.replace("$HOME", "~", 1).replace("${HOME}", "~", 1))

    def is_known(word: str) -> bool:
        names = (braced or bare for braced, bare in ANY_REFERENCE.findall(word))
        return not _SUBSTITUTION.search(word) and all(name in (*variables, "HOME") for name in names)

    folder, paths = "", []
    for word, is_folder in _code_words(plain_words(command) or _tokens(_with_root(str(command), variables))):
        if is_folder:
            folder = os.path.join(folder, expand(word)) if is_known(word) else ""
        elif is_known(word):
            paths.append(_likeliest(cwd, folder, expand(word)))
    return tuple(cwd / path for path in dict.fromkeys(paths))


def _with_root(line: str, variables: Mapping[str, str]) -> str:
    """Hooks often ask git for the project's folder."""
    name = next((name for name in ("SUPERAGENT_CWD", "CLAUDE_PROJECT_DIR") if name in variables), None)
    return line.replace("$(git rev-parse --show-toplevel)", f"${{{name}}}") if name else line


def _likeliest(cwd: Path, folder: str, name: str) -> str:
    """A `cd` may have stood in a subshell that has ended."""
    moved = os.path.join(folder, name)
    return name if folder and not os.path.exists(cwd / moved) and os.path.exists(cwd / name) else moved


def _tokens(line: str) -> list[str]:
    lexer = shlex.shlex(line.replace("\\\n", " ").replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return line.split()


def _code_words(tokens: list[str]) -> Iterator[tuple[str, bool]]:
    """Each with whether it is no code, but a folder that `cd` goes to."""
    expects, previous = "program", ""
    for token in tokens:
        is_path = not re.search(r"[\s*?`(){;]", ANY_REFERENCE.sub("", token)) or token.startswith(("/", "$"))
        if token and not token.strip(";&|()"):
            expects = "program"
        elif token.startswith(("<", ">")) or previous.startswith(("<", ">")):
            pass
        elif expects == "program":
            if token in ("exec", "env", "then", "do", "else", "if") or re.match(r"\w+=", token):
                continue
            is_interpreter = _INTERPRETER.fullmatch(os.path.basename(token))
            if "/" in token and not is_interpreter:
                yield token, False
            if is_interpreter:
                expects = "script"
            elif token == "cd":
                expects = "folder"
            else:
                expects = "argument"
        elif token.startswith("-"):
            expects = "argument"
        else:
            if (expects != "argument" and token != "run") or (is_path and _SCRIPT_NAME.fullmatch(token)):
                yield token, expects == "folder"
            expects = "argument"
        previous = token


def code_files(folder: Path) -> list[Path]:
    """Those in a hook's folder, whether a command names them or not."""
    found: list[Path] = []
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_OWN_CODE)
        found += [Path(place, name) for name in sorted(names) if _SCRIPT_NAME.fullmatch(name)]
        if len(found) >= MAX_CODE_FILES:
            break
    return found
