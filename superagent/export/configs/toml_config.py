"""Edits our MCP server in a TOML config. Its table stands between two comment lines that mark it as ours.

tomlkit makes the edits. It is slow to import, so what only reads uses tomllib.
"""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.export.agents.adapter import SERVER
from superagent.export.configs.common import Merged, decode_config, server_name_taken, table_at

if TYPE_CHECKING:
    from tomlkit.items import Table

_SERVERS_KEY = "mcp_servers"
_BEGIN = "# BEGIN superagent: `superagent ih export` rewrites this block."
_END = "# END superagent"
_BLOCK = re.compile(
    r"""
    (?P<blank_line> ^\r?\n )?
    ^\#\ BEGIN\ superagent\b [^\n]* \n
    (?P<content> .*? )
    ^\#\ END\ superagent \r?$ \n?
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def merge_toml(
    path: Path, server: JsonObject | None, *, current: bytes | None, original: bytes | None
) -> Merged:
    """Work out the file's new content. With no `server`, our block is removed."""
    text = decode_config(current)
    has_block = _BLOCK.search(text) is not None
    if not has_block and not server:
        return Merged(current, original=None)
    if toml_server(text, path) == server:
        return Merged(current, original)

    users_text = _remove_block(text, path)
    if server:
        if not has_block:
            original = current
        return Merged(_append_block(users_text, server, path).encode(), original)
    if users_text.rstrip() == decode_config(original).rstrip():
        return Merged(data=original, original=None)
    return Merged(users_text.encode(), original=None)


def toml_server(text: str, path: Path) -> Any:
    """Return the settings of the MCP server that has our name, or None."""
    return table_at(_parse(text, path), _SERVERS_KEY, path).get(SERVER)


def _parse(text: str, path: Path) -> JsonObject:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DocumentError(path, f"invalid TOML: {error}; fix that line.") from None


def _remove_block(text: str, path: Path) -> str:
    users_text = _BLOCK.sub(_users_part_of_block, text)
    if toml_server(users_text, path) is not None:
        raise server_name_taken(path)
    if _other_settings(users_text, path) != _other_settings(text, path):
        raise DocumentError(path, f'the keys below "{_END}" belong to our table. Move them above that line.')
    return users_text


def _users_part_of_block(block: re.Match[str]) -> str:
    """Return the tables and comments that the user, or Codex itself, put between our marks."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError
    from tomlkit.items import Table

    try:
        document = tomlkit.parse(block["content"])
    except TOMLKitError:  # The marks are inside a string, so they are not ours.
        return block[0]
    for key, item in document.body:
        if key is not None and key.key == _SERVERS_KEY and isinstance(item, Table):
            _remove_our_table(item)
    kept = document.as_string()
    if not kept.strip():
        return ""
    return (block["blank_line"] or "") + kept


def _remove_our_table(servers: Table) -> None:
    from tomlkit.items import Table, Whitespace

    # `del` would also remove the comments up to the next header, which are the user's.
    body = servers.value.body
    for index, (key, item) in enumerate(body):
        if key is not None and key.key == SERVER and isinstance(item, Table):
            body[index] = (None, Whitespace(_comment_lines(item)))


def _comment_lines(table: Table) -> str:
    """Return the comment lines and blank lines in a table and its sub-tables."""
    from tomlkit.items import Table

    text = ""
    for key, item in table.value.body:
        if key is None:
            text += item.as_string()
        elif isinstance(item, Table):
            text += _comment_lines(item)
    return text


def _other_settings(text: str, path: Path) -> str:
    """Return all settings but our server's. They are compared as text, as a `nan` never equals itself."""
    document = _parse(text, path)
    servers = table_at(document, _SERVERS_KEY, path)
    servers.pop(SERVER, None)
    document.pop(_SERVERS_KEY, None)
    return repr((document, servers))


def _append_block(text: str, server: JsonObject, path: Path) -> str:
    block = f"{_BEGIN}\n{_server_table(server)}{_END}\n"
    if text.endswith("\n"):
        block = "\n" + block
    elif text:
        block = "\n\n" + block
    if "\r\n" in text:
        block = block.replace("\n", "\r\n")
    try:
        _parse(text + block, path)
    except DocumentError:
        raise DocumentError(path, "mcp_servers is an inline table. Write it as [mcp_servers.NAME].") from None
    return text + block


def _server_table(server: JsonObject) -> str:
    import tomlkit

    table = tomlkit.table()
    for key, value in server.items():
        if isinstance(value, dict):
            # Inline, so that the block has one header, and with spaces inside the braces.
            pairs = tomlkit.dumps(value).rstrip("\n").replace("\n", ", ")
            table[key] = tomlkit.value(f"{{ {pairs} }}")
        else:
            table[key] = value
    return tomlkit.dumps({_SERVERS_KEY: {SERVER: table}})
