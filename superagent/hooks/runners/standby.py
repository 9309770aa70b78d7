"""One interpreter that was started early, and waits before reading its script."""

import asyncio
import json
import re
import signal
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from superagent.hooks.runners.interpreters import Launch
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.warming import modules_to_warm
from superagent.system.processes import Child, ProcessResult, RunOptions

# With the preloads: the variable names the socket, on which they send one byte at each stage.
VARIABLE = "SUPERAGENT_STANDBY"
WAITING, RELEASED = b"w", b"r"
MAX_MESSAGE_BYTES = 4096  # Any system's socket takes this at once.

# Variables that an interpreter reads before it waits, so that a later change would be missed.
_READ_AT_START = re.compile(r"NODE|PYTHON|LANG|LC_|LD_|DYLD_|UV_|SSL_|OPENSSL|(?:PATH|HOME|TZ)$")


class Standby:
    """Raises OSError or ValueError when it cannot start. `on_settled` hears that it waits, or has died."""

    def __init__(
        self,
        launch: Launch,
        cwd: Path,
        env: Mapping[str, str],
        reaper: Reaper,
        on_settled: Callable[["Standby"], None],
    ) -> None:
        self.launch, self._env, self._on_settled = launch, env, on_settled
        self.is_ready = self._is_paused = False
        self._loop = asyncio.get_running_loop()
        self._control, theirs = socket.socketpair()
        with theirs:
            orders = " ".join([str(theirs.fileno()), *modules_to_warm(launch)])
            self._started_with = {**env, **launch.variables(env), VARIABLE: orders}
            try:
                self.child = Child(launch.held_back(), cwd, self._started_with, [theirs.fileno()])
                reaper.adopt(self.child)
            except (OSError, ValueError):
                self._control.close()
                raise
        self._control.setblocking(False)
        self._loop.add_reader(self._control.fileno(), self._settle)

    def pause(self, paused: bool) -> None:
        if paused != self._is_paused and not self.child.exited.done():
            self._is_paused = paused
            self.child.kill(signal.SIGSTOP if paused else signal.SIGCONT)

    def can_take(self, env: Mapping[str, str], late: Mapping[str, str]) -> bool:
        """Whether it lives, and its variables are right but for those that can be set now."""
        changed = {name for name, _ in env.items() ^ self._env.items()}
        return not self.child.exited.done() and all(
            (name in late or name.startswith("SUPERAGENT_"))
            and not _READ_AT_START.match(name)
            and "\0" not in env.get(name, "")
            for name in changed
        )

    async def run(self, env: Mapping[str, str], stdin: bytes, watch: RunOptions) -> ProcessResult | None:
        """None when the script has not run: without its word, an exit code of 0 would read as a pass."""
        changes = {name: env.get(name) for name, _ in env.items() ^ self._started_with.items()}
        message = json.dumps(changes).encode()
        self._loop.remove_reader(self._control.fileno())
        if len(message) > MAX_MESSAGE_BYTES or not self._send(message):
            self.discard()
            return None
        self.pause(False)
        with self._control:
            done = await self.child.communicate(stdin, watch)
            return done if done.failure or self._receive().endswith(RELEASED) else None

    def discard(self) -> None:
        if self._control.fileno() >= 0:
            self._loop.remove_reader(self._control.fileno())
            self._control.close()
        if not self.child.exited.done():
            self.child.kill()
        self.child.close()

    def _settle(self) -> None:
        self._loop.remove_reader(self._control.fileno())
        self.is_ready = self._receive() == WAITING
        self._on_settled(self)

    def _send(self, message: bytes) -> bool:
        with suppress(OSError):
            self._control.sendall(message)
            self._control.shutdown(socket.SHUT_WR)
            return True
        return False

    def _receive(self) -> bytes:
        with suppress(OSError):
            return self._control.recv(16)
        return b""
