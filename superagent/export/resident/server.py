"""The resident host: it takes requests from both kinds of client, and hands each to its session."""

import asyncio
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import superagent
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject
from superagent.export.fire.limits import GRACE_SECONDS
from superagent.export.resident.places import LOCK, SHELL_CLIENT, host_folder
from superagent.export.resident.requests import Answer, Client, Header, Request, failure, understand
from superagent.export.resident.sessions import SessionTable
from superagent.export.resident.slots import SlotListener
from superagent.export.resident.sockets import SocketListener
from superagent.system.storage import Stamp, stamp

IDLE_SECONDS = 1800
TICK_SECONDS = 2
KEEP_ALIVE_SECONDS = 0.2

_INSTALLATION = Path(superagent.__file__).parent


class ResidentHost:
    def __init__(
        self,
        settings_folder: Path,
        lock: int,
        *,
        printable: Callable[[str], str],
        idle_seconds: float = IDLE_SECONDS,
    ) -> None:
        """`lock` is the descriptor that holds the lock. `printable` makes an error's text safe to print."""
        self._printable = printable
        self._settings_folder = settings_folder
        self._folder = host_folder(settings_folder)
        self._lock = lock
        self._idle_seconds = idle_seconds
        self._started = time.monotonic()
        self._last_used = self._started
        self.requests = 0
        self._running = 0
        self._code_stamps = _code_stamps()
        self._module_stamps: dict[str, Stamp] = {}
        self._sessions = SessionTable()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()
        self._slots = SlotListener(self._folder, self)
        self._socket = SocketListener(self, self._control)

    async def run(self) -> None:
        """Serve until the host is stopped, replaced or idle."""
        await self._socket.open(self._folder)
        self._tick()
        await self._stopping.wait()
        self._socket.close()
        while self._tasks:
            await asyncio.wait(self._tasks)
        await self._sessions.close()

    def track(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def serve(self, header: Header, client: Client) -> None:
        if not self._is_own_client(header.client):
            self._stop()  # The client's cold run starts a host of its own version.
        if self._stopping.is_set():
            return
        request = understand(header)
        if request is None or request.project.settings_folder != self._settings_folder:
            return
        self.requests += 1
        self._running += 1
        try:
            answer = await self._answer_while_awaited(request, client)
        finally:
            self._running -= 1
            self._last_used = time.monotonic()
        await client.send(answer._replace(stderr=self._printable(answer.stderr)))

    async def _answer_while_awaited(self, request: Request, client: Client) -> Answer:
        """Raises ConnectionError, and ends the hooks, once the client is gone."""
        work = asyncio.create_task(self._answer(request, client))
        try:
            while True:
                await asyncio.wait([work], timeout=KEEP_ALIVE_SECONDS)
                if work.done():
                    return work.result()
                client.keep_alive()
        finally:
            work.cancel()
            await asyncio.wait([work])

    async def _answer(self, request: Request, client: Client) -> Answer:
        try:
            # The firing keeps the limit itself, unless its thread is stuck.
            async with asyncio.timeout(request.seconds + GRACE_SECONDS):
                payload = await client.accept()
                return await self._sessions.find(request, payload).answer(request, payload)
        except TimeoutError:
            return failure(f"The hooks took longer than {request.seconds} s in all.")
        except SuperagentError as error:
            return failure(str(error), error.exit_code)

    def _is_own_client(self, client: str) -> bool:
        """Tell whether the client belongs to the code that this process has loaded."""
        if _code_stamps() != self._code_stamps:
            return False
        return client == str(SHELL_CLIENT) or os.path.realpath(client) == os.path.realpath(SHELL_CLIENT)

    async def _control(self, action: str) -> JsonObject:
        status = {
            "pid": os.getpid(),
            "version": superagent.__version__,
            "installation": str(_INSTALLATION),
            "seconds": round(time.monotonic() - self._started),
            "requests": self.requests,
            "running": self._running,
            "sessions": len(self._sessions),
        }
        if action == "stop":
            self._stop()
            if not self._running:
                await self._sessions.close()
        return status

    def _tick(self) -> None:
        if self._stopping.is_set():
            return
        asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)
        is_idle = not self._running and time.monotonic() - self._last_used > self._idle_seconds
        if is_idle or not self._has_lock_file() or self._has_outdated_module():
            self._stop()
            return
        self._slots.replace_abandoned()
        self._sessions.close_unused()

    def _has_outdated_module(self) -> bool:
        """In an editable installation, a `git pull` changes single files and maybe not the version."""
        for name, module in sys.modules.copy().items():
            if name.startswith("superagent.") and module.__file__:
                current = stamp(module.__file__)
                if self._module_stamps.setdefault(name, current) != current:
                    return True
        return False

    def _has_lock_file(self) -> bool:
        """Once the folder has been deleted, no client can find this host."""
        try:
            return os.path.samestat(os.fstat(self._lock), os.stat(self._folder / LOCK))
        except OSError:
            return False

    def _stop(self) -> None:
        """Take no more requests, and make way for the next host. Those that are running are answered."""
        if self._stopping.is_set():
            return
        self._stopping.set()
        self._slots.close()
        os.close(self._lock)

    def abort(self) -> None:
        """Stop, and end the hooks that are running. Their clients fail."""
        self._stop()
        for task in self._tasks:
            task.cancel()


def _code_stamps() -> tuple[Stamp, Stamp]:
    """An installer writes every file anew, so these two show an upgrade in place."""
    return stamp(superagent.__file__), stamp(SHELL_CLIENT)
