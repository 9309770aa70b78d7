"""One interpreter that was started early, and waits before reading its script."""

import asyncio
import json
import signal
import socket
from collections.abc import Callable, Mapping, Sequence

from superagent.core.lazy_regex import lazy_regex
from superagent.hooks.runners.interpreters import Launch
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.warming import modules_to_warm
from superagent.system.processes import Child, ProcessResult, RunOptions

# The protocol with the preloads: the variable names a socket, on which they send one byte at each stage.
VARIABLE = "SUPERAGENT_STANDBY"
WAITING = b"w"
RELEASED = b"r"
MAX_MESSAGE_BYTES = 4096  # Any system's socket takes this at once.

# Variables that an interpreter reads before it waits, so that a later change would be missed.
_READ_AT_START = lazy_regex(r"NODE|PYTHON|LANG|LC_|LD_|DYLD_|UV_|SSL_|OPENSSL|(?:PATH|HOME|TZ)$")


class Standby:
    """Starts the interpreter, or raises OSError or ValueError.

    `on_settled` is called once the interpreter is waiting, or has died.
    """

    def __init__(
        self,
        launch: Launch,
        start: Callable[[Sequence[str], Mapping[str, str], Sequence[int]], Child],
        env: Mapping[str, str],
        reaper: Reaper,
        on_settled: Callable[["Standby"], None],
    ) -> None:
        self.launch = launch
        self.is_ready = False
        self._is_paused = False
        self._hook_env = env
        self._on_settled = on_settled
        self._loop = asyncio.get_running_loop()
        self._control, child_socket = socket.socketpair()
        with child_socket:
            descriptor = child_socket.fileno()
            instructions = " ".join([str(descriptor), *modules_to_warm(launch)])
            self._process_env = {**env, **launch.standby_variables(env), VARIABLE: instructions}
            try:
                self.child = start(launch.standby_command(), self._process_env, [descriptor])
                reaper.adopt(self.child)
            except (OSError, ValueError):
                self._control.close()
                raise
        self._control.setblocking(False)
        self._loop.add_reader(self._control.fileno(), self._settle)

    def pause(self) -> None:
        if not self._is_paused and not self.child.exited.done():
            self._is_paused = True
            self.child.kill(signal.SIGSTOP)

    def resume(self) -> None:
        if self._is_paused and not self.child.exited.done():
            self._is_paused = False
            self.child.kill(signal.SIGCONT)

    def can_run_with(self, env: Mapping[str, str], call_variables: Mapping[str, str]) -> bool:
        """Tell whether it is alive, and every variable that changed since its start can still be set."""
        if self.child.exited.done():
            return False
        for name in _changed_names(self._hook_env, env):
            belongs_to_call = name in call_variables or name.startswith("SUPERAGENT_")
            if not belongs_to_call or _READ_AT_START.match(name) or "\0" in env.get(name, ""):
                return False
        return True

    async def run(self, env: Mapping[str, str], stdin: bytes, options: RunOptions) -> ProcessResult | None:
        """Release the interpreter and wait for the script. Return None if the script has not run."""
        changes = {name: env.get(name) for name in _changed_names(self._process_env, env)}
        message = json.dumps(changes).encode()
        self._loop.remove_reader(self._control.fileno())
        if len(message) > MAX_MESSAGE_BYTES or not self._send(message):
            self.discard()
            return None
        self.resume()
        with self._control:
            result = await self.child.communicate(stdin, options)
            # Without this check, an interpreter that exited with 0 before the script would read as a pass.
            if result.failure or self._receive().endswith(RELEASED):
                return result
        return None

    def discard(self) -> None:
        """End the interpreter without running the script."""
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
        try:
            self._control.sendall(message)
            self._control.shutdown(socket.SHUT_WR)
        except OSError:
            return False
        return True

    def _receive(self) -> bytes:
        try:
            return self._control.recv(16)
        except OSError:
            return b""


def _changed_names(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    """Return the variables that were added, removed or given another value."""
    return {name for name, _ in before.items() ^ after.items()}
