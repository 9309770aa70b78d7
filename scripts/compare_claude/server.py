"""A loopback server that plays one scripted turn in either agent's protocol, and answers `http` handlers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from peers.wire import Answer, encoder_for

JUDGE = "JUDGE_THIS"  # In the text of a `prompt` handler.
FINAL = "All done."


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps: list[Answer] = []
        self.requests: list[str] = []
        self.posted: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def next_step(self, body: str) -> Answer:
        if JUDGE in body and '"Bash"' not in json.dumps(json.loads(body).get("tools")).title():
            return json.dumps({"ok": "MARK_judged" in "".join(self.requests), "reason": "MARK_judged"})
        if not json.loads(body).get("tools"):
            return "A summary."
        self.requests.append(body)
        return self.steps.pop(0) if self.steps else FINAL

    def handle_error(self, request: Any, client_address: Any) -> None:
        """An agent drops its open connections when it exits."""


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body, url = self.rfile.read(int(self.headers["Content-Length"])).decode(), urlsplit(self.path)
        if url.path == "/hook":
            query = parse_qs(url.query)
            self.server.posted.append(json.loads(body) | {"header": self.headers["X-Token"]})
            self._send(int(query["status"][0]), "application/json", query["body"][0])
        elif encode := encoder_for(self.path):
            step = self.server.next_step(body)
            self._send(200, "text/event-stream", encode(step, len(self.server.requests), 1))
        else:
            self._send(404, "application/json", "{}")

    def _send(self, status: int, kind: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
