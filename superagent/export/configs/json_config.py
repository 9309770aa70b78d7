"""Edits our hook groups and our MCP server in a JSON config."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from superagent.core.text import JsonObject
from superagent.documents import DocumentError, as_object, parse_json
from superagent.export.agents.adapter import SERVER
from superagent.export.configs.common import Merged, OurEntries, decode_config, server_name_taken, table_at
from superagent.export.entries import is_our_server
from superagent.hooks.formats.claude.settings_files import is_exported

_NO_ENTRIES = OurEntries(hooks={}, server=None)
_KEY_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)


def merge_json(
    path: Path, text: str, ours: OurEntries, *, current: bytes | None, original: bytes | None
) -> Merged:
    """Work out the file's new content. `text` and `current` are what it holds now."""
    document = _parse(text, path)
    has_no_entries_yet = _with_entries(document, _NO_ENTRIES, path) == document
    if has_no_entries_yet:
        original = current
    merged = _with_entries(document, ours, path)
    if merged == document:
        return Merged(current, original)
    _refuse_comments(text, path)
    if ours.is_empty:
        original_document = _parse(decode_config(original), path)
        if _without_empty_values(merged) == _without_empty_values(original_document):
            return Merged(data=original, original=None)
    return Merged(_dump_in_same_style(merged, text, current or b""), original)


def json_server(text: str, path: Path) -> Any:
    """Return the settings of the MCP server that has our name, or None."""
    return table_at(_parse(text, path), "mcpServers", path).get(SERVER)


def _parse(text: str, path: Path) -> JsonObject:
    if not text.strip():
        return {}
    return as_object(parse_json(text, path), path)


def _refuse_comments(text: str, path: Path) -> None:
    try:
        json.loads(text.strip() or "{}", object_pairs_hook=_refuse_repeated_keys)
    except ValueError:
        problem = "it has comments or trailing commas, which a write would lose. Remove them, and try again."
        raise DocumentError(path, problem) from None


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> JsonObject:
    # A repeated key, such as "//", is a comment too.
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError
    return table


def _dump_in_same_style(document: JsonObject, old_text: str, old_data: bytes) -> bytes:
    old_indent = _KEY_INDENT.search(old_text)
    indent = old_indent[0] if old_indent else "  "
    text = json.dumps(document, indent=indent, ensure_ascii=False) + "\n"
    if b"\r\n" in old_data:
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8", "backslashreplace")


def _with_entries(document: JsonObject, ours: OurEntries, path: Path) -> JsonObject:
    hooks = _with_groups(table_at(document, "hooks", path), ours.hooks, path)
    servers = _with_server(table_at(document, "mcpServers", path), ours.server, path)
    document = _with_value(document, "hooks", hooks)
    return _with_value(document, "mcpServers", servers)


def _with_groups(hooks: JsonObject, our_groups: Mapping[str, JsonObject], path: Path) -> JsonObject:
    for event in dict.fromkeys((*hooks, *our_groups)):
        groups = hooks.get(event)
        our_group = our_groups.get(event)
        if isinstance(groups, list):
            hooks = _with_value(hooks, event, _replace_our_group(groups, our_group))
        elif our_group:
            if groups is not None:
                raise DocumentError(path, f'"hooks.{event}" must be a list. Change it there.')
            hooks = _with_value(hooks, event, [our_group])
    return hooks


def _with_server(servers: JsonObject, server: JsonObject | None, path: Path) -> JsonObject:
    if SERVER not in servers or is_our_server(servers[SERVER]):
        return _with_value(servers, SERVER, server)
    if server:
        raise server_name_taken(path)
    return servers


def _with_value(table: JsonObject, key: str, value: Any) -> JsonObject:
    """Return a copy with this value. A key that we emptied is removed, but one that was empty stays."""
    changed = dict(table)
    if value:
        changed[key] = value
    elif table.get(key):
        del changed[key]
    return changed


def _replace_our_group(groups: list[Any], our_group: JsonObject | None) -> list[Any]:
    # Our group keeps its place, as Codex trusts an entry by its position.
    result = []
    for group in groups:
        entries = _entries_of(group)
        other_entries = [entry for entry in entries if not is_exported(entry)]
        if len(other_entries) == len(entries):
            result.append(group)
        elif other_entries:
            result.append(group | {"hooks": other_entries})
        elif our_group:
            result.append(our_group)
            our_group = None
    if our_group:
        result.append(our_group)
    return result


def _entries_of(group: Any) -> list[Any]:
    if isinstance(group, dict) and isinstance(group.get("hooks"), list):
        return list(group["hooks"])
    return []


def _without_empty_values(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        pruned = _without_empty_values(item)
        if pruned not in ({}, [], None):
            kept[key] = pruned
    return kept
