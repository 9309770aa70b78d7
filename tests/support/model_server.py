"""A scripted model server on loopback that rejects what real APIs reject. The path picks the protocol.

On any protocol, a step is a final answer (a string), `call(...)`, a list of calls, strings and `think(...)`,
`error(...)`, `plain(...)`, `cut(...)`, or a function from the request's body to one of those.
`chunks(...)`, `stall(...)` and `broken(...)` send exact events.
"""

import itertools
import json
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from tests.support import messages_api, responses_api
from tests.support.model_rules import (
    TOOL_NAME,
    Rejected,
    ScriptedCall,
    Thought,
    check_schema,
    check_texts,
    halves,
    require,
)


@dataclass(frozen=True)
class Stream:
    events: tuple
    ending: str = "done"
    status: int = 200


@dataclass(frozen=True)
class Whole:
    status: int
    body: bytes
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    step: object
    change: object
    ending: str


APIS = {"messages": messages_api, "responses": responses_api}
PATHS = {"/v1/chat/completions": "chat", "/v1/messages": "messages", "/v1/responses": "responses"}


def think(text):
    return Thought(text)


def cut(step, change, ending="done"):
    """Send what `change` makes of the step's events. The ending is "done", "drop" or "stall"."""
    return Cut(step, change, ending)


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


def check_request(body, strict_roles=True):
    require(body.get("model") and body.get("messages"), "model and messages are required")
    check_texts(body)
    require(body.get("tools") != [], "tools must not be empty")
    check_tools(body.get("tools", []))
    check_messages(body["messages"], strict_roles)


def check_tools(tools):
    names = [tool["function"]["name"] for tool in tools]
    require(len(set(names)) == len(names), "two tools have one name")
    for name, tool in zip(names, tools, strict=True):
        require(TOOL_NAME.fullmatch(name), f"bad tool name {name!r}")
        check_schema(name, tool["function"].get("parameters"))


def check_messages(messages, strict_roles=True):
    """`strict_roles` adds the order of roles that Mistral and many chat templates demand, and OpenAI does not."""
    waiting, previous = [], None
    for message in messages:
        role, calls = message["role"], message.get("tool_calls", [])
        require(not any(key.startswith("_") for key in message), "an unknown key in a message")
        require(role != "system" or previous is None, "a system message that is not first")
        if strict_roles and role == "user":
            require(
                previous not in ("user", "tool"), f"Unexpected role: a user message after a {previous} one"
            )
        if role != "user" and isinstance(message.get("content"), list):
            kinds = {item["type"] for item in message["content"]}
            require(kinds == {"text"}, "Image URLs are only allowed for messages with role 'user'")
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

    def do_GET(self):
        self.server.fetched.append(self.path)
        page = self.server.pages.get(self.path.partition("?")[0])
        self.send_whole(error(404, "Not found.") if page is None else plain(page))

    def do_POST(self):
        self.server.paths.append(self.path)
        api = PATHS.get(urlsplit(self.path).path)  # As a proxy, it gets the whole URL.
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:
            self.close_connection = True
        elif api is None:
            self.send_whole(error(404, "Not found."))
        elif isinstance(reply := self.server.reply_to(api, data, self.headers), Whole):
            self.send_whole(reply)
        else:
            self.send_stream(reply, api)

    def send_whole(self, reply):
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def send_stream(self, reply, api):
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        frames = b"".join(map(frame, reply.events))
        if reply.ending == "done":
            if api == "chat":
                frames += frame(b"data: [DONE]\n\n")
            self.wfile.write(frames + b"0\r\n\r\n")
            return
        self.wfile.write(frames)
        self.close_connection = True
        if reply.ending == "stall":
            self.server.stalled.set()
            self.rfile.read(1)


def frame(event):
    if isinstance(event, str):
        event = delta(content=event)
    data = event
    if isinstance(event, dict):
        name = f"event: {event['type']}\n" if "type" in event else ""
        data = f"{name}data: {json.dumps(event)}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(data), data)


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--base-url", self.url, "--model", "scripted"]
        self.requests, self.headers, self.rejections, self.connections = [], [], [], []
        self.paths, self.fetched = [], []  # Of each POST, and of each GET.
        self.pages = {}  # What a GET finds, by path.
        self.tokens = None  # Input, cached, cache write and output, in place of an estimate.
        self.strict_roles = True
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

    def reply_to(self, api, data, headers):
        try:
            body = json.loads(data.decode())
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self.requests.append(body)
            if api == "chat":
                check_request(body, self.strict_roles)
            else:
                APIS[api].check_request(body, self.headers[-1], self.url)
        except (Rejected, KeyError, ValueError) as complaint:
            self.rejections.append(str(complaint))
            return error(400, f"Invalid request: {complaint}", type="invalid_request_error")
        step = self._steps.popleft() if self._steps else "Done."
        if callable(step):
            step = step(body)
        if isinstance(step, Stream | Whole):
            return step
        if isinstance(step, Cut):
            events = self._events_of(api, step.step, body, len(data) // 4)
            return Stream(tuple(step.change(events)), step.ending)
        return chunks(*self._events_of(api, step, body, len(data) // 4))

    def _events_of(self, api, step, body, input_tokens):
        parts = step if isinstance(step, list) else [step]
        tokens = self.tokens or (input_tokens, 0, 0, 10)
        if api == "chat":
            return chat_events(parts, self._call_numbers, tokens)
        return APIS[api].events(parts, self._call_numbers, tokens, body, self.url)


def chat_events(parts, numbers, tokens):
    events, index = [], 0
    for part in parts:
        if isinstance(part, str):
            events += [delta(content=half) for half in halves(part)]
        elif isinstance(part, Thought):
            events += [delta(reasoning_content=half) for half in halves(part.text)]
        else:
            first, rest = halves(json.dumps(part.args))
            events.append(
                call_delta(part.name, first, index=index, id=f"call_{next(numbers)}", type="function")
            )
            events.append(call_delta(arguments=rest, index=index))
            index += 1
    input_tokens, cached, cache_write, output_tokens = tokens
    counts = usage(input_tokens, output_tokens)
    counts["usage"]["prompt_tokens_details"] = {"cached_tokens": cached, "cache_write_tokens": cache_write}
    events[:0] = [delta(role="assistant")]
    return [
        {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"} | event
        for event in [*events, delta("tool_calls" if index else "stop"), counts | {"choices": []}]
    ]


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server
