"""Run llama-server on a free loopback port for the length of a `with` block."""

import http.client
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from real_model.failure import CheckError

HOST = "127.0.0.1"
START_SECONDS = 120
OPTIONS = {
    # The model's own template leaves tools out.
    "--chat-template-file": str(Path(__file__).with_name("chat-template.jinja")),
    "--ctx-size": "8192",
    "--parallel": "1",
    "--threads": "1",
    "--temp": "0",
    "--n-predict": "96",  # So small a model may never stop by itself.
    "--flash-attn": "off",
    "--cache-type-k": "f32",
    "--cache-type-v": "f32",
}


@contextmanager
def serve(program: Path, model: Path, log: Path) -> Iterator[str]:
    """Yield the base URL of a server that is ready to answer."""
    port = _free_port()
    command = [str(program), "--model", str(model), "--host", HOST, "--port", str(port)]
    command += ["--jinja", "--no-webui", *(word for pair in OPTIONS.items() for word in pair)]
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        _wait_until_ready(server, port, log)
        yield f"http://{HOST}:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _wait_until_ready(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not _is_healthy(port):
        if server.poll() is not None:
            raise CheckError(f"llama-server exited with code {server.returncode}. See {log}.")
        if time.monotonic() > deadline:
            raise CheckError(f"llama-server was not ready after {START_SECONDS} s. See {log}.")
        time.sleep(0.2)


def _is_healthy(port: int) -> bool:
    with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == http.HTTPStatus.OK
        except OSError:
            return False
