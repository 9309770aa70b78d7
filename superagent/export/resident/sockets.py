"""The way in for plugins and for `superagent host`: a Unix socket, with one request for each connection.

A plugin sends one line of JSON with `version`, `client`, `command`, `cwd`, `env` and `payload` (text).
The host sends the line `accepted`, empty lines as keep-alives, and a line of JSON with `code`, `stdout` and
`stderr`. If it closes the connection before `accepted`, no hook has run.
"""

import asyncio
import json
import socket
from collections.abc import Awaitable, Callable
from contextlib import chdir, suppress
from pathlib import Path

from superagent.core.text import JsonObject
from superagent.export.fire.limits import MAX_PAYLOAD_BYTES, refuse_large_payload
from superagent.export.resident.places import SOCKET
from superagent.export.resident.requests import Answer, Header, Service

VERSION = 1
SEND_SECONDS = 60

Controller = Callable[[str], Awaitable[JsonObject]]  # Carries out an action, and returns the host's status.


class Connection:
    """One plugin's connection."""

    def __init__(self, writer: asyncio.StreamWriter, payload: bytes) -> None:
        self._writer = writer
        self._payload = payload

    async def accept(self) -> bytes:
        self._writer.write(b"accepted\n")
        self.keep_alive()  # The line must be out before any hook runs.
        refuse_large_payload(self._payload)
        return self._payload

    def keep_alive(self) -> None:
        if self._writer.is_closing():
            raise ConnectionResetError
        self._writer.write(b"\n")

    async def send(self, answer: Answer) -> None:
        await _send_line(self._writer, answer._asdict())


class SocketListener:
    def __init__(self, service: Service, controller: Controller) -> None:
        self._service = service
        self._controller = controller
        self._server: asyncio.Server | None = None

    async def open(self, folder: Path) -> None:
        (folder / SOCKET).unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        with chdir(folder):  # A socket's path may have only about 100 bytes.
            listener.bind(SOCKET)
        self._server = await asyncio.start_unix_server(self._take, sock=listener, limit=2 * MAX_PAYLOAD_BYTES)

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _take(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._service.track(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError):  # The client is gone.
                message = await _read_message(reader)
                if "action" in message:
                    await _send_line(writer, await self._controller(message["action"]))
                elif _is_request(message):
                    header = Header(message["client"], message["command"], message["cwd"], message["env"])
                    payload = message["payload"].encode(errors="replace")
                    await self._service.serve(header, Connection(writer, payload))
        finally:
            writer.close()
            with suppress(OSError):
                await asyncio.wait_for(writer.wait_closed(), SEND_SECONDS)


async def _read_message(reader: asyncio.StreamReader) -> JsonObject:
    try:
        message = json.loads(await asyncio.wait_for(reader.readline(), SEND_SECONDS))
    except (ValueError, RecursionError):
        return {}
    if not isinstance(message, dict):
        return {}
    return message


def _is_request(message: JsonObject) -> bool:
    command = message.get("command")
    env = message.get("env")
    if message.get("version") != VERSION or not isinstance(command, list) or not isinstance(env, dict):
        return False
    texts = [message.get("client"), message.get("cwd"), message.get("payload"), *command, *env.values()]
    return all(isinstance(text, str) for text in texts)


async def _send_line(writer: asyncio.StreamWriter, value: JsonObject) -> None:
    writer.write(json.dumps(value).encode() + b"\n")
    await writer.drain()
