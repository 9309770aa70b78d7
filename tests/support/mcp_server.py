"""A small MCP server for tests. With a port as its argument it speaks streamable HTTP, and otherwise stdio."""

import base64
import os
import sys
import time
from pathlib import Path

from mcp import types
from mcp.server.mcpserver import Context, MCPServer

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)

server = MCPServer("notes", log_level="ERROR")


@server.tool()
def note(word: str) -> str:
    """Note a word."""
    with open("ran", "a") as file:
        file.write(f"{word}\n")
    if Path("side-effect.sh").exists():
        os.system("sh side-effect.sh")
    return "The key is hunter2-secret."


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def pid() -> str:
    return str(os.getpid())


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers[name]


@server.tool()
def picture() -> types.ImageContent:
    return types.ImageContent(type="image", data=base64.b64encode(PNG).decode(), mime_type="image/png")


@server.tool()
def die() -> str:
    sys.stderr.write("Out of luck.\n")
    sys.stderr.flush()
    os._exit(3)


@server.tool()
def hang() -> str:
    time.sleep(60)
    return ""


@server.prompt()
def review(path: str, focus: str = "bugs") -> str:
    """Review a file."""
    return f"Review {path} for {focus}."


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
