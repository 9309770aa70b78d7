"""A scripted Chat Completions server on loopback that rejects what real APIs reject.

A step is a final answer (a string), `call(...)`, a list of calls and strings, `chunks(...)`, `error(...)`,
`stall(...)`, `broken(...)`, `plain(...)`, or a function from the request's body to one of those.
"""

import itertools
import json
import re
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
UNSENDABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class ScriptedCall:
    name: str
    args: dict


@dataclass(frozen=True)
class Stream:
    events: tuple
    ending: str = "done"


@dataclass(frozen=True)
class Whole:
    status: int
    body: bytes
    headers: dict = field(default_factory=dict)


def call(tool, /, **args):
    return ScriptedCall(tool, args)


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def call_delta(name=None, arguments=None, **fields):
    """One fragment of a tool call. `fields` are `id`, `index` and a provider's own."""
    function = {key: value for key, value in (("name", name), ("arguments", arguments)) if value is not None}
    return delta(tool_calls=[{"function": function, **fields}])


def usage(input_tokens, output_tokens):
    return {"usage": {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}}


def chunks(*events):
    """A dict is sent as a chunk, a string as a chunk of text, and bytes as they are."""
    return Stream(events)


def stall(*events):
    """Send these, then hold the stream open until the client leaves."""
    return Stream(events, "stall")


def broken(*events):
    """Send these, then drop the connection."""
    return Stream(events, "drop")


def error(status, message="Scripted failure.", *, headers=None, **fields):
    return plain({"error": {"message": message, **fields}}, status, headers)


def plain(body, status=200, headers=None):
    """A response that is not a stream."""
    if isinstance(body, str):
        return Whole(status, body.encode(), {"Content-Type": "text/html"} | (headers or {}))
    return Whole(status, json.dumps(body).encode(), {"Content-Type": "application/json"} | (headers or {}))


class Rejected(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Rejected(complaint)


def walk(value):
    yield value
    if isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from walk(child)


def check_request(body):
    require(body.get("model") and body.get("messages"), "model and messages are required")
    texts = (value for value in walk(body) if isinstance(value, str))
    require(not any(map(UNSENDABLE.search, texts)), "NUL or a lone surrogate")
    require(body.get("tools") != [], "tools must not be empty")
    check_tools(body.get("tools", []))
    check_messages(body["messages"])


def check_tools(tools):
    names = [tool["function"]["name"] for tool in tools]
    require(len(set(names)) == len(names), "two tools have one name")
    for name, tool in zip(names, tools, strict=True):
        require(TOOL_NAME.fullmatch(name), f"bad tool name {name!r}")
        for schema in walk(tool["function"].get("parameters")):
            if isinstance(schema, dict) and schema.get("type") == "array":
                require("items" in schema, f"{name}: an array schema without items")


def check_messages(messages):
    waiting, previous = [], None
    for message in messages:
        role, calls = message["role"], message.get("tool_calls", [])
        require(not any(key.startswith("_") for key in message), "an unknown key in a message")
        require(role != "system" or previous is None, "a system message that is not first")
        require(role != "user" or previous not in ("user", "tool"), f"a user message after a {previous} one")
        require(role != "assistant" or calls or message.get("content"), "an empty assistant message")
        if role == "tool":
            require(message["tool_call_id"] in waiting, "a result with no call")
            waiting.remove(message["tool_call_id"])
        else:
            require(not waiting, "a call with no result")
            waiting = [checked_id(made) for made in calls]
            require(len(set(waiting)) == len(waiting), "two calls have one id")
        previous = role
    require(not waiting, "a call with no result")


def checked_id(made):
    require(made.get("id"), "a call with no id")
    require(TOOL_NAME.fullmatch(made["function"]["name"]), "a bad tool name in the history")
    try:
        arguments = json.loads(made["function"]["arguments"], parse_constant=int)
    except (TypeError, ValueError):
        arguments = None
    require(isinstance(arguments, dict), "broken JSON in the history")
    return made["id"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:
            self.close_connection = True
        elif self.path != "/v1/chat/completions":
            self.send_whole(error(404, "Not found."))
        elif isinstance(reply := self.server.reply_to(data, self.headers), Whole):
            self.send_whole(reply)
        else:
            self.send_stream(reply)

    def send_whole(self, reply):
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def send_stream(self, reply):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        frames = b"".join(map(frame, reply.events))
        if reply.ending == "done":
            self.wfile.write(frames + frame(b"data: [DONE]\n\n") + b"0\r\n\r\n")
            return
        self.wfile.write(frames)
        self.close_connection = True
        if reply.ending == "stall":
            self.server.stalled.set()
            self.rfile.read(1)


def frame(event):
    if isinstance(event, str):
        event = delta(content=event)
    data = event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(data), data)


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--base-url", self.url, "--model", "scripted"]
        self.requests, self.headers, self.rejections, self.connections = [], [], [], []
        self.stalled = threading.Event()
        self._steps, self._call_numbers = deque(), itertools.count(1)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def script(self, *steps):
        self._steps.extend(steps)

    @property
    def tool_results(self):
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    @property
    def tool_names(self):
        return [tool["function"]["name"] for tool in self.requests[-1].get("tools", [])]

    def reply_to(self, data, headers):
        try:
            body = json.loads(data.decode())
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self.requests.append(body)
            check_request(body)
        except (Rejected, KeyError, ValueError) as complaint:
            self.rejections.append(str(complaint))
            return error(400, f"Invalid request: {complaint}")
        step = self._steps.popleft() if self._steps else "Done."
        if callable(step):
            step = step(body)
        return step if isinstance(step, Stream | Whole) else self._stream_of(step, len(data) // 4)

    def _stream_of(self, step, input_tokens):
        events, index = [], 0
        for part in step if isinstance(step, list) else [step]:
            if isinstance(part, str):
                events += halves(part)
                continue
            first, rest = halves(json.dumps(part.args))
            call_id = f"call_{next(self._call_numbers)}"
            events.append(call_delta(part.name, first, index=index, id=call_id, type="function"))
            events.append(call_delta(arguments=rest, index=index))
            index += 1
        return chunks(*events, delta("tool_calls" if index else "stop"), usage(input_tokens, 10))


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server
