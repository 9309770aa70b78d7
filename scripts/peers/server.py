"""A loopback model that plays a list of answers, and notes when each request came."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self

from peers.wire import Answer, Encoder, encoder_for

LAST_WORD = "Finished."


class Exchange(NamedTuple):
    asked: float  # By time.monotonic().
    answered: float
    body: bytes  # Empty where the server has a listener.


Listener = Callable[[int, bytes], None]


class ScriptedModel(ThreadingHTTPServer):
    """Serves inside a `with` block. Once the answers are used up it says LAST_WORD.

    A `listener` gets each request's number and body while the model thinks, and the bodies are not kept.
    """

    def __init__(self, answers: Sequence[Answer], pause: float = 0, listener: Listener | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exchanges: list[Exchange] = []
        self._answers, self._pause, self._listener = answers, pause, listener

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # Agents drop their connections at exit.
            super().handle_error(request, client_address)

    def answer(self, encode: Encoder, body: bytes) -> str:
        asked, number, tokens = time.monotonic(), len(self.exchanges), len(body) // 4
        if b'"tools"' not in body:  # A title or a summary, and no step of the agent's loop.
            return encode(LAST_WORD, 999_999, tokens)
        if self._listener:
            self._listener(number, body)
        stream = encode(self._answers[number] if number < len(self._answers) else LAST_WORD, number, tokens)
        if self._pause:
            time.sleep(self._pause)
        self.exchanges.append(Exchange(asked, time.monotonic(), b"" if self._listener else body))
        return stream


class _Connection(BaseHTTPRequestHandler):
    server: ScriptedModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self._body()
        if encode := encoder_for(self.path):
            self._send("200 OK", self.server.answer(encode, body).encode())
        else:
            self.do_GET()

    def do_GET(self) -> None:
        self._send("404 Not Found", b"")

    do_HEAD = do_GET

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks: list[bytes] = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def _send(self, status: str, body: bytes) -> None:
        head = f"HTTP/1.1 {status}\r\nContent-Type: text/event-stream\r\nContent-Length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
