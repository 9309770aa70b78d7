"""Lists the scripts that the first release put in a hook's digest, so that its pins can still be checked.

This describes stored data. It must keep giving the same answers, so it shares no logic with `hooks.scripts`.
"""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from superagent.hooks.definitions import Handler, Hook, Program
from superagent.hooks.event_table import Event
from superagent.hooks.scripts import Scripts, ScriptSearch

_LATER_EVENTS = (Event.PERMISSION_REQUEST, Event.SUBAGENT_START, Event.POST_COMPACT)
_REFERENCE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_PLAIN_LINE = re.compile(r"""(?!\w+=)(?:[\w@%+=:,./ -]|'[^']*'|"[^"$`\\]*")+""")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|node|python[\d.]*|ruby|perl|php|lua|bun|deno|tsx|source|\.")
_SCRIPT_NAME = re.compile(r".+\.(?:(?:ba|z)?sh|py|[mc]?[jt]s|rb|pl|php|lua|go|awk|jq)")
_SUBSTITUTION = re.compile(r"`|\$\(|\$$")
_PATTERN_OR_CODE = re.compile(r"[\s*?`(){;]")
_BEFORE_PROGRAM = re.compile(r"(?:exec|env|then|do|else|if)\Z|\w+=")


def first_release_scripts(hook: Hook) -> set[Path]:
    """Return what `Hook.scripts` held in the first release."""
    programs: list[Program] = []
    code = set(hook.code)
    later = {id(handler.action) for handler in hook.handlers if _came_later(handler)}
    for action in hook.actions:
        if id(action) in later:  # That release skipped these handlers.
            continue
        if isinstance(action, Program):
            programs.append(action)
        # A Markdown command has a program for each shell line, and their scripts are in `code`.
        for program in getattr(action, "programs", ()):
            programs.append(program)
            code -= set(program.scripts)

    for program in programs:
        if isinstance(program.scripts, Scripts):
            search = program.scripts.search
            if program.written:  # The first release did not point a command at the hook's folder.
                search = search._replace(command=program.written)
            code.update(_find_scripts(search))
        else:
            code.update(program.scripts)
    return code


def _came_later(handler: Handler) -> bool:
    return handler.event in _LATER_EVENTS or getattr(handler.dialect, "rewakes", False)


def _find_scripts(search: ScriptSearch) -> Iterator[Path]:
    cwd = search.cwd
    folder = ""
    for word, is_folder in _code_words(_tokens(search)):
        name = _expand(word, search)
        if is_folder:
            folder = "" if name is None else os.path.join(folder, name)
        elif name is not None:
            moved = cwd / os.path.join(folder, name)
            if not os.path.exists(moved) and os.path.exists(cwd / name):
                yield cwd / name
            else:
                yield moved


def _expand(word: str, search: ScriptSearch) -> str | None:
    names = {braced or bare for braced, bare in _REFERENCE.findall(word)}
    if _SUBSTITUTION.search(word) or names - {*search.variables, "HOME"}:
        return None
    value = _REFERENCE.sub(lambda match: search.variables.get(match[1] or match[2], match[0]), word)
    return search.env.expanduser(value.replace("$HOME", "~", 1).replace("${HOME}", "~", 1))


def _tokens(search: ScriptSearch) -> list[str]:
    if not isinstance(search.command, str):
        return list(search.command)
    line = search.command
    if _PLAIN_LINE.fullmatch(line.strip()):
        return shlex.split(line)
    for name in ("SUPERAGENT_CWD", "CLAUDE_PROJECT_DIR"):
        if name in search.variables:
            line = line.replace("$(git rev-parse --show-toplevel)", f"${{{name}}}")
    lexer = shlex.shlex(line.replace("\\\n", " ").replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return line.split()


def _code_words(tokens: list[str]) -> Iterator[tuple[str, bool]]:
    """Yield each word that names code or a folder for `cd`, and whether it is such a folder."""
    expected = "program"
    previous = ""
    for token in tokens:
        if token and not token.strip(";&|()"):
            expected = "program"
        elif token.startswith(("<", ">")) or previous.startswith(("<", ">")):
            pass
        elif expected == "program":
            if _BEFORE_PROGRAM.match(token):
                continue
            if _INTERPRETER.fullmatch(os.path.basename(token)):
                expected = "script"
            elif token == "cd":
                expected = "folder"
            else:
                expected = "argument"
                if "/" in token:
                    yield token, False
        else:
            is_expected = expected != "argument" and token != "run"
            if not token.startswith("-") and (is_expected or _looks_like_script(token)):
                yield token, expected == "folder"
            expected = "argument"
        previous = token


def _looks_like_script(token: str) -> bool:
    if not _SCRIPT_NAME.fullmatch(token):
        return False
    return token.startswith(("/", "$")) or not _PATTERN_OR_CODE.search(_REFERENCE.sub("", token))
