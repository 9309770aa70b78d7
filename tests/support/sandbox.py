"""What the sandbox's tests share."""

import os
import shutil
import socket

import pytest

from tests.support.files import write

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


def break_bubblewrap(folder, monkeypatch):
    """Put one first on PATH that fails as it does where user namespaces are off."""
    program = write(folder / "broken/bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


@pytest.fixture
def listener():
    """The port of a loopback server of the test's own."""
    with socket.create_server(("127.0.0.1", 0), backlog=64) as server:
        yield server.getsockname()[1]


@pytest.fixture
def unix_listener():
    """Listens at a path."""
    servers = []

    def listen(path):
        server = socket.socket(socket.AF_UNIX)
        servers.append(server)
        server.bind(str(path))
        server.listen(64)

    yield listen
    for server in servers:
        server.close()
