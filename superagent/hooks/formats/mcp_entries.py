"""Reads `mcpServers` entries, whichever file holds them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.documents import read_json_object
from superagent.hooks.definitions import DEFAULT_TIMEOUT, Hook, McpServer, Program
from superagent.hooks.fields import NOTE_PREFIXES, Fields
from superagent.hooks.formats.claude.user_config import PLACEHOLDER

MAX_SERVERS = 100

_TABLE_KEYS = ("mcpServers", "mcp_servers", "servers")
_HTTP_TYPES = ("http", "streamable-http", "streamable_http", "streamablehttp")
_OWN_SERVER_MARK = " mcp --agent "

ProgramMaker = Callable[[tuple[str, ...], float], Program]  # From a command and a timeout.


def is_own_server(entry: object) -> bool:
    """Return whether `ih export` wrote this entry. Its tools are ours already."""
    if not isinstance(entry, dict) or not isinstance(entry.get("args"), list):
        return False
    words = [entry.get("command"), *entry["args"]]
    return _OWN_SERVER_MARK in " ".join(map(str, words))


def server_table(document: Fields) -> Fields:
    """Return a file's table of servers. In many plugins the file is itself that table."""
    for key in _TABLE_KEYS:
        if key in document:
            return document.child(key)
    return document


class ServerReader:
    """Gathers one hook's servers. A server guards nothing, so a broken entry or file is only a warning."""

    def __init__(self, make_program: ProgramMaker, plugin: str = "") -> None:
        self.servers: dict[str, McpServer] = {}
        self.warnings: list[str] = []
        self.files: list[Path] = []
        self._make_program = make_program
        self._plugin = plugin

    def read_file(self, path: Path) -> None:
        self.files.append(path)
        try:
            self.read_table(server_table(Fields(read_json_object(path), path)))
        except ConfigError as error:
            self.warnings.append(f"{error} Its MCP servers are left out.")

    def read_table(self, table: Fields) -> None:
        if len(table.values) > MAX_SERVERS:
            self.warnings.append(str(table.error("", f"over the limit of {MAX_SERVERS} MCP servers.")))
            return
        for name, value in table.values.items():
            is_note = name.startswith(NOTE_PREFIXES) and not isinstance(value, dict)
            if is_note or is_own_server(value):
                continue
            try:
                entry = table.child(name)
                if entry.flag("enabled", default=True) and not entry.flag("disabled"):
                    self.servers[name] = self._read_server(name, entry)
            except ConfigError as error:
                self.warnings.append(f"{error} This MCP server is left out.")

    def add_to(self, hook: Hook) -> Hook:
        """Return the hook with these servers, and with the files that decide what they run."""
        code = list(hook.code)
        for server in self.servers.values():
            code += server.program.own_scripts
        return replace(
            hook,
            mcp_servers=tuple(self.servers.values()),
            warnings=(*hook.warnings, *self.warnings),
            configs=tuple(dict.fromkeys((*self.files, *hook.configs))),
            code=tuple(code),
        )

    def _read_server(self, name: str, entry: Fields) -> McpServer:
        timeout = entry.number("timeout", 0) / 1000
        if timeout < 1:  # As in Claude Code. Other clients write seconds here.
            timeout = DEFAULT_TIMEOUT
        url = ""
        words: tuple[str, ...] = ()
        if _is_http(entry):
            url = entry.text("url")
        else:
            words = (entry.text("command"), *_read_args(entry))
        for key in ("oauth", "headersHelper"):
            if key in entry:
                self.warnings.append(str(entry.error(key, 'not supported. Put a token in "headers".')))

        program = self._make_program(words, timeout)

        def with_config(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: _config_reference(entry, found[1], program), text)

        if self._plugin:
            name = f"plugin_{self._plugin}_{name}"
        return McpServer(
            name=name,
            program=replace(program, command=tuple(with_config(word) for word in program.command)),
            env={key: with_config(value) for key, value in entry.variables("env").items()},
            cwd=with_config(entry.text("cwd", "")),
            url=with_config(url),
            headers={key: with_config(value) for key, value in entry.variables("headers").items()},
        )


def _is_http(entry: Fields) -> bool:
    kind = entry.text("type", "").strip().lower()
    if not kind:
        return "url" in entry and "command" not in entry
    if kind != "stdio" and kind not in _HTTP_TYPES:
        raise entry.error("type", f'"{kind}" is not supported. Use "stdio", or "http" for streamable HTTP.')
    return kind in _HTTP_TYPES


def _read_args(entry: Fields) -> tuple[str, ...]:
    args = entry.values.get("args") or []
    if not isinstance(args, list) or not all(isinstance(word, str | int | float) for word in args):
        raise entry.wrong("args", "a list of words")
    return tuple(str(word) for word in args)


def _config_reference(entry: Fields, name: str, program: Program) -> str:
    """Turn `${user_config.KEY}` into a reference to the variable that holds the value."""
    for key in program.owner.keys:
        if key.name == name and key.required:
            return "${" + key.variable + "}"
        if key.name == name:
            return "${" + key.variable + ":-}"
    raise entry.error("", f'"{name}" is no key of a plugin\'s "userConfig". Declare it there.')
