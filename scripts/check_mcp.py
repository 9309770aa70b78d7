"""Uses two of the MCP project's own servers through our agent, over stdio and over streamable HTTP."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from compare_claude.server import Server
from peers.install import peers_folder
from peers.isolation import isolate
from peers.wire import Call

PACKAGES = ("@modelcontextprotocol/server-everything", "@modelcontextprotocol/server-filesystem")


def install_servers() -> Path:
    """Return the folder of their programs."""
    folder = peers_folder() / "mcp-servers"
    if not all((folder / "node_modules" / package).exists() for package in PACKAGES):
        folder.mkdir(parents=True, exist_ok=True)
        options = ("--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund")
        subprocess.run(["npm", "install", *options, *PACKAGES], check=True)
    return folder / "node_modules/.bin"


@contextmanager
def http_server(programs: Path, env: dict[str, str]) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    words = [str(programs / "mcp-server-everything"), "streamableHttp"]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env=env | {"PORT": str(port)}, **quiet) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    sys.exit("server-everything did not start.")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def check(project: Path, env: dict[str, str]) -> dict[str, bool]:
    def agent(prompt: str, *calls: Call) -> str:
        """Return what the model was last sent."""
        with Server() as model:
            model.steps = list(calls)
            words = [
                sys.executable,
                "-m",
                "superagent",
                "--base-url",
                f"{model.url}/v1",
                "--model",
                "scripted",
            ]
            words += ["--activate", ".mcp.json", "--allow", "mcp__files", "--allow", "mcp__everything"]
            words += ["--deny", "mcp__files__move_file", "-p", prompt]
            subprocess.run(words, cwd=project, env=env, stdin=subprocess.DEVNULL, check=True)
            model.shutdown()
            return json.dumps(json.loads(model.requests[-1])["messages"])

    note = project / "note.txt"
    sent = agent(
        "Go.",
        Call("mcp__files__write_file", {"path": str(note), "content": "first"}),
        Call("mcp__files__move_file", {"source": str(note), "destination": f"{note}.moved"}),
        Call("mcp__files__list_directory", {"path": str(project)}),
        Call("mcp__everything__get-sum", {"a": 1200, "b": 34}),
        Call("mcp__everything__get-tiny-image", {}),
    )
    return {
        "a tool writes a file, over stdio": note.exists() and note.read_text() == "first",
        "its result reaches the model": "[FILE] note.txt" in sent,
        "a deny rule stops a tool": "deny rule" in sent,
        "a tool answers over HTTP": "1234" in sent,
        "an image reaches the model": "data:image/png" in sent,
        "a prompt is a slash command": "Lisbon" in agent("/mcp__everything__args-prompt Lisbon"),
    }


def main() -> int:
    programs = install_servers()
    if not isolate():
        print("This system has no network namespace, so the HTTP server listens on every interface.")
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch).resolve() / "project"
        project.mkdir()
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "OPENAI_API_KEY": "dummy"}
        with http_server(programs, env) as url:
            files = {"command": str(programs / "mcp-server-filesystem"), "args": [str(project)]}
            servers = {"files": files, "everything": {"type": "http", "url": url}}
            (project / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
            results = check(project, env)
    for name, passed in results.items():
        print("ok    " if passed else "FAILED", name)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
