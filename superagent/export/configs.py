"""Puts our entries into another agent's config, or takes them out, and keeps all else there."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.text import JsonObject
from superagent.documents import DocumentError, as_object, encoding_of, parse_json, read_text
from superagent.export.agents.registry import SERVER
from superagent.export.entries import is_our_server
from superagent.hooks.formats.claude.settings import is_exported

_BEGIN = "# BEGIN superagent: `superagent ih export` rewrites this block.\n"
_END = "# END superagent\n"
_BLOCK = re.compile(
    r"(^\r?\n)?^# BEGIN superagent\b[^\n]*\n(.*?)^# END superagent\r?$\n?", re.DOTALL | re.MULTILINE
)


class Wanted(NamedTuple):
    """Our part of one file."""

    hooks: Mapping[str, JsonObject]
    server: JsonObject | None


class Merged(NamedTuple):
    data: bytes | None  # None: no file.
    original: bytes | None  # What to restore when our part goes.


def merge_config(path: Path, wanted: Wanted, original: bytes | None) -> Merged:
    text = read_text(path, strict=True) if os.path.lexists(path) else None
    current = None if text is None else path.read_bytes()
    if path.suffix == ".toml":
        return _merge_toml(path, current, wanted.server, original)
    document = _document(text or "", path)
    if _with(document, Wanted({}, None), path) == document:
        original = current
    merged = _with(document, wanted, path)
    if merged == document:
        return Merged(current, original)
    _refuse_comments(text or "", path)
    if not wanted.hooks and not wanted.server:
        before = _decoded(original)
        if _pruned(merged) == _pruned(_document(before, path)):
            return Merged(original, None)
    return Merged(_styled_like(current or b"", text or "", merged), original)


def _decoded(data: bytes | None) -> str:
    return data.decode(encoding_of(data)) if data else ""


def _document(text: str, path: Path) -> JsonObject:
    return as_object(parse_json(text, path), path) if text.strip() else {}


def _refuse_comments(text: str, path: Path) -> None:
    try:
        json.loads(text.strip() or "{}", object_pairs_hook=_without_repeats)
    except ValueError:
        problem = "it has comments or trailing commas, which a write would lose. Remove them, and try again."
        raise DocumentError(path, problem) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> JsonObject:
    """A repeated key, such as "//", is a comment too."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError
    return found


def _styled_like(current: bytes, text: str, document: JsonObject) -> bytes:
    indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
    styled = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return (styled.replace("\n", "\r\n") if b"\r\n" in current else styled).encode(
        "utf-8", "backslashreplace"
    )


def _with(document: JsonObject, wanted: Wanted, path: Path) -> JsonObject:
    hooks = _table(document, "hooks", path)
    for event in dict.fromkeys((*hooks, *wanted.hooks)):
        groups, ours = hooks.get(event), wanted.hooks.get(event)
        if ours and not isinstance(groups, list | None):
            raise DocumentError(path, f'"hooks.{event}" must be a list. Change it there.')
        if ours or isinstance(groups, list):
            hooks = _replaced(hooks, event, _groups_with(groups or [], ours))
    servers = _table(document, "mcpServers", path)
    if SERVER not in servers or is_our_server(servers[SERVER]):
        servers = _replaced(servers, SERVER, wanted.server)
    elif wanted.server:
        raise _name_taken(path)
    return _replaced(_replaced(document, "hooks", hooks), "mcpServers", servers)


def _table(document: JsonObject, key: str, path: Path) -> JsonObject:
    if not isinstance(table := document.get(key) or {}, dict):
        raise DocumentError(path, f'"{key}" must be an object. Change it there.')
    return table


def _replaced(table: JsonObject, key: str, value: Any) -> JsonObject:
    """A key goes only when we emptied it."""
    if value:
        return table | {key: value}
    return {name: each for name, each in table.items() if name != key or not each}


def _groups_with(groups: list[Any], ours: JsonObject | None) -> list[Any]:
    """Our group keeps its place, as Codex trusts an entry by its position."""
    result = []
    for group in groups:
        entries = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(entries, list) or not any(map(is_exported, entries)):
            result.append(group)
        elif others := [entry for entry in entries if not is_exported(entry)]:
            result.append(group | {"hooks": others})
        elif ours:
            result.append(ours)
            ours = None
    return [*result, ours] if ours else result


def _pruned(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    pairs = ((key, _pruned(each)) for key, each in value.items())
    return {key: each for key, each in pairs if each not in ({}, [], None)}


def _merge_toml(
    path: Path, current: bytes | None, server: JsonObject | None, original: bytes | None
) -> Merged:
    text = _decoded(current)
    block = _BLOCK.search(text)
    if not block and not server:
        return Merged(current, None)
    if _toml_server(text, path) == server:
        return Merged(current, original)
    rest = _BLOCK.sub(_without_our_table, text)
    if _toml_server(rest, path) is not None:
        raise _name_taken(path)
    if _others_in(rest, path) != _others_in(text, path):
        problem = f'the keys below "{_END.strip()}" belong to our table. Move them above that line.'
        raise DocumentError(path, problem)
    if not server:
        before = _decoded(original)
        return Merged(original if rest.rstrip() == before.rstrip() else rest.encode(), None)
    lines = "".join(f"{key} = {_toml_value(value)}\n" for key, value in server.items())
    gap = "" if not rest else "\n" if rest.endswith("\n") else "\n\n"
    added = f"{gap}{_BEGIN}[mcp_servers.{SERVER}]\n{lines}{_END}"
    merged = rest + (added.replace("\n", "\r\n") if "\r\n" in rest else added)
    try:
        _toml_server(merged, path)
    except DocumentError:
        raise DocumentError(path, "mcp_servers is an inline table. Write it as [mcp_servers.NAME].") from None
    return Merged(merged.encode(), original if block else current)


def _without_our_table(block: re.Match[str]) -> str:
    """The user, or Codex itself, may have put tables and comments between our marks."""
    kept, is_ours = "", False
    for statement, value in _statements(block[2]):
        if statement.lstrip().startswith("["):
            is_ours = SERVER in value.get("mcp_servers", ())
        if not (is_ours and value):
            kept += statement
    return (block[1] or "") + kept if kept.strip() else ""


def _statements(text: str) -> Iterator[tuple[str, JsonObject]]:
    """Each header, key and comment with its value. A line inside a long string may look like any of them."""
    pending = ""
    for line in re.findall(r"[^\n]*\n", text):
        pending += line
        try:
            value = tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            continue
        yield pending, value
        pending = ""
    yield pending, {}


def has_our_server(path: Path) -> bool:
    with suppress(ConfigError):
        text = read_text(path)
        document = _toml(text, path) if path.suffix == ".toml" else _document(text, path)
        key = "mcp_servers" if path.suffix == ".toml" else "mcpServers"
        return is_our_server(_table(document, key, path).get(SERVER))
    return False


def _toml_server(text: str, path: Path) -> Any:
    return _table(_toml(text, path), "mcp_servers", path).get(SERVER)


def _others_in(text: str, path: Path) -> str:
    """As text, because a `nan` never equals itself."""
    document = _toml(text, path)
    servers = {name: each for name, each in _table(document, "mcp_servers", path).items() if name != SERVER}
    document.pop("mcp_servers", None)
    return repr((document, servers))


def _toml(text: str, path: Path) -> JsonObject:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DocumentError(path, f"invalid TOML: {error}; fix that line.") from None


def _toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml_value(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _name_taken(path: Path) -> DocumentError:
    return DocumentError(
        path, f'it has its own settings for an MCP server "{SERVER}". Rename or remove them.'
    )
