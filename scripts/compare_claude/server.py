"""A loopback server that plays one scripted turn in either agent's protocol, and answers `http` handlers."""

import json
import threading
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

JUDGE = "JUDGE_THIS"  # In the text of a `prompt` handler.
FINAL = "All done."


class Call(NamedTuple):
    tool: str
    args: dict[str, Any]


Step = Call | str


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps: list[Step] = []
        self.requests: list[str] = []
        self.posted: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def next_step(self, body: str) -> Step:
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
        elif protocol := {"/v1/messages": _anthropic, "/v1/chat/completions": _chat}.get(url.path):
            step = self.server.next_step(body)
            self._send(200, "text/event-stream", protocol(step, len(self.server.requests)))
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


def _anthropic(step: Step, number: int) -> str:
    block: dict[str, Any] = {"type": "text", "text": ""}
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"call_{number}", "name": step.tool, "input": {}}
        delta, ending = {"type": "input_json_delta", "partial_json": json.dumps(step.args)}, "tool_use"
    else:
        delta, ending = {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    opening = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "scripted"}
    events: Sequence[tuple[str, dict[str, Any]]] = (
        ("message_start", {"message": opening | {"content": [], "usage": usage}}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": ending}, "usage": usage}),
        ("message_stop", {}),
    )
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events)


def _chat(step: Step, number: int) -> str:
    delta: dict[str, Any] = {"content": step}
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.args)}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "function": function}]}
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
