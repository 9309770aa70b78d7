"""Finds the packages that a hook's Python scripts declare in their own header, as PEP 723 describes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.packages.declared import parse_toml
from superagent.authoring.packages.glance import HEAD_BYTES
from superagent.core.text import decode
from superagent.documents import read_json
from superagent.hooks.fields import Fields
from superagent.hooks.formats.native import MANIFEST

_PLUGIN_HOOKS = "hooks/hooks.json"
_HEADER = re.compile(r"^# /// script\n(?P<body>(?:#(?: .*)?\n)*?)# ///$", re.MULTILINE)
_COMMENT_MARK = re.compile(r"^# ?", re.MULTILINE)
_UV_RUN = re.compile(r"\buv\s(?:.*\s)?run\b")
_COMMAND_SEPARATOR = re.compile(r"[;&|\n]")
_QUOTED_OR_BARE_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'<>()])+""")
_FOLDER_VARIABLE = re.compile(r"^\$\{?(?:SUPERAGENT_HOOK_DIR|CLAUDE_PLUGIN_ROOT)(?::-[^}]*)?\}?/")


class ScriptHeader(NamedTuple):
    script: str  # From the hook's folder.
    dependencies: tuple[str, ...]
    run_by_uv: bool  # Then uv keeps the packages, and otherwise the hook's .venv does.


def read_header(script: Path) -> Fields:
    """Return the table in a script's header. It is empty if there is no header."""
    header = _HEADER.search(_head(script))
    if header is None:
        return Fields({}, script)
    return Fields(parse_toml(_COMMENT_MARK.sub("", header["body"]), script), script)


def is_run_by_uv(command: str, script: Path) -> bool:
    """Tell whether the command, or the shebang that it relies on, starts the script with `uv run`."""
    if _UV_RUN.search(command):
        return True
    first_line = _head(script).partition("\n")[0]
    names_python = re.search(r"\bpython[\d.]*\s", command) is not None
    return first_line.startswith("#!") and _UV_RUN.search(first_line) is not None and not names_python


def script_headers(folder: Path) -> list[ScriptHeader]:
    """Return the header of each script that the hook's commands name, if it lists any package."""
    is_native = os.path.isfile(f"{folder}/{MANIFEST}")
    config = folder / (MANIFEST if is_native else _PLUGIN_HOOKS)
    if not config.is_file():
        return []

    headers = []
    for command in dict.fromkeys(_commands_in(read_json(config))):
        for name in _scripts_named(command, folder):
            dependencies = tuple(read_header(folder / name).texts("dependencies"))
            if not dependencies:
                continue
            run_by_uv = is_run_by_uv(command, folder / name)
            if run_by_uv or is_native:  # Only a native hook has its .venv on PATH.
                headers.append(ScriptHeader(name, dependencies, run_by_uv))
    return list(dict.fromkeys(headers))


def _commands_in(value: object) -> Iterator[str]:
    """Yield the simple commands under every "command" key, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from _commands_in(item)
    elif isinstance(value, dict):
        command = value.get("command")
        if isinstance(command, str):
            yield from _COMMAND_SEPARATOR.split(command)
        elif isinstance(command, list):
            yield " ".join(f'"{word}"' if " " in str(word) else str(word) for word in command)
        yield from _commands_in(list(value.values()))


def _scripts_named(command: str, folder: Path) -> Iterator[str]:
    for word in _QUOTED_OR_BARE_WORD.findall(command):
        unquoted = word.replace('"', "").replace("'", "")
        name = os.path.normpath(_FOLDER_VARIABLE.sub("", unquoted))
        may_be_python = os.path.splitext(name)[1] in (".py", "")
        is_inside = not name.startswith(("/", "../", "-"))
        if may_be_python and is_inside and os.path.isfile(f"{folder}/{name}"):
            yield name


def _head(script: Path) -> str:
    try:
        with script.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError:  # `ih check` reports a script that cannot be read.
        return ""
    return decode(head).removeprefix("\ufeff").replace("\r\n", "\n")
