"""The way in for client.sh. A shell cannot open a socket, so it gets FIFOs.

The host keeps a few slots ready. Each is a folder with two FIFOs, and serves one request. Its name is the
host's process id, a dash and random digits.

1. The client creates `claim` in a slot, which only one client can do.
2. It writes its header to `request`, with NULs between the fields: its umask, its own path, its folder, its
   process id, the number of words in its command, and those words. Unless /proc shows that it has the host's
   mounts, the process id is empty and its variables follow. Last comes the mark: a NUL and the slot's name.
3. The host writes the line `accepted` to `reply`. Or it closes the slot, and the client runs cold.
4. The client writes the payload, and the mark again.
5. The host writes lines: `oTEXT` for stdout, `eTEXT` for stderr and last `xCODE`. Empty ones are keep-alives.
   A long reply is the line `long`, then all of stdout, then a dot.
"""

import asyncio
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from superagent.export.fire.limits import MAX_PAYLOAD_BYTES, refuse_large_payload
from superagent.export.resident.places import SLOTS
from superagent.export.resident.requests import Answer, Header, Service

SPARE_SLOTS = 12
SEND_SECONDS = 60  # For a client to send its header. The slot of one that died before that is then replaced.
LONG_REPLY_BYTES = 1000
_CHUNK_BYTES = 2**16
_HAS_PROC = os.path.exists("/proc/self/ns/mnt")
_CLIENTS_DESCRIPTOR = 8  # Where client.sh keeps `reply` open.


class Slot:
    """One client's connection."""

    def __init__(self, parent: Path) -> None:
        pid = os.getpid() if _HAS_PROC else 0
        name = f"{pid}-{os.urandom(16).hex()}"
        self._folder = parent / name
        self._hidden_folder = parent / f".{name}"  # Clients see a slot only while both FIFOs are open.
        self._mark = f"\0{name}".encode()
        self._loop = asyncio.get_running_loop()
        self._hidden_folder.mkdir(mode=0o700)
        self._request = _open_fifo(self._hidden_folder / "request")
        self._reply = _open_fifo(self._hidden_folder / "reply")
        self._hidden_folder.rename(self._folder)

    def call_when_used(self, callback: Callable[["Slot"], None]) -> None:
        def on_readable() -> None:
            self._loop.remove_reader(self._request)
            callback(self)

        self._loop.add_reader(self._request, on_readable)

    def is_abandoned(self) -> bool:
        try:
            claimed = (self._folder / "claim").stat().st_mtime
        except FileNotFoundError:
            return not self._folder.exists()
        return time.time() - claimed > SEND_SECONDS

    def is_used_by(self, pid: str) -> bool:
        """Tell whether this is the client's process id, which it is not in another namespace."""
        try:
            return os.path.samestat(os.stat(f"/proc/{pid}/fd/{_CLIENTS_DESCRIPTOR}"), os.fstat(self._reply))
        except OSError:
            return False

    async def read_header(self) -> list[str]:
        # The client has opened its ends. With no reader of our own, a write fails once it is gone.
        write_only = os.open(self._folder / "reply", os.O_WRONLY | os.O_NONBLOCK)
        os.close(self._reply)
        self._reply = write_only
        async with asyncio.timeout(SEND_SECONDS):
            data = await self._read_to_mark()
        return os.fsdecode(data).split("\0")

    async def accept(self) -> bytes:
        await self._write(b"accepted\n")
        payload = await self._read_to_mark()
        refuse_large_payload(payload)
        return payload

    def keep_alive(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._reply, b"\n")

    async def send(self, answer: Answer) -> None:
        is_long = answer.code == 0 and len(answer.stdout) > LONG_REPLY_BYTES
        text = _prefixed("e", answer.stderr)
        if is_long:
            text += f"long\n{answer.stdout.rstrip()}."
        else:
            text += f"{_prefixed('o', answer.stdout)}x{answer.code}\n"
        await self._write(text.encode(errors="backslashreplace"))

    def close(self) -> None:
        self._loop.remove_reader(self._request)
        os.close(self._request)
        os.close(self._reply)
        with suppress(OSError):
            self._folder.rename(self._hidden_folder)  # So that nobody claims it once `claim` is gone.
        shutil.rmtree(self._hidden_folder, ignore_errors=True)

    async def _read_to_mark(self) -> bytes:
        """Stop early once there is more than a payload may hold."""
        data = bytearray()
        while not data.endswith(self._mark) and len(data) <= MAX_PAYLOAD_BYTES + len(self._mark):
            try:
                data += os.read(self._request, _CHUNK_BYTES)
            except BlockingIOError:
                await self._wait(self._request, self._loop.add_reader, self._loop.remove_reader)
        return bytes(data[: -len(self._mark)])

    async def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                written = os.write(self._reply, rest)
                rest = rest[written:]
            except BlockingIOError:
                await self._wait(self._reply, self._loop.add_writer, self._loop.remove_writer)

    async def _wait(self, descriptor: int, add: Callable[..., None], remove: Callable[[int], bool]) -> None:
        ready = asyncio.Event()
        add(descriptor, ready.set)
        try:
            await ready.wait()
        finally:
            remove(descriptor)


class SlotListener:
    """Keeps slots ready, and hands each client that claims one to the host."""

    def __init__(self, folder: Path, service: Service) -> None:
        self._folder = folder / SLOTS
        self._service = service
        self._spare: set[Slot] = set()
        self._is_open = True
        self._umask = os.umask(0)
        os.umask(self._umask)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._refill()

    def replace_abandoned(self) -> None:
        for slot in list(self._spare):
            if slot.is_abandoned():
                self._spare.remove(slot)
                slot.close()
        self._refill()

    def close(self) -> None:
        self._is_open = False
        while self._spare:
            self._spare.pop().close()

    def _refill(self) -> None:
        with suppress(OSError):  # A client that finds no slot runs cold.
            while self._is_open and len(self._spare) < SPARE_SLOTS:
                slot = Slot(self._folder)
                slot.call_when_used(self._take)
                self._spare.add(slot)

    def _take(self, slot: Slot) -> None:
        self._spare.remove(slot)
        self._service.track(asyncio.create_task(self._serve(slot)))
        # Usually the new slot can wait until the reply is out.
        if len(self._spare) < SPARE_SLOTS // 2:
            self._refill()

    async def _serve(self, slot: Slot) -> None:
        try:
            with suppress(OSError):  # The client is gone.
                header = self._parse(slot, await slot.read_header())
                if header:
                    await self._service.serve(header, slot)
        finally:
            slot.close()
            self._refill()

    def _parse(self, slot: Slot, fields: list[str]) -> Header | None:
        """Return None if hooks that the host starts would not run as the client's own children do."""
        try:
            umask, client, cwd, pid, count, *rest = fields
            has_same_umask = int(umask, 8) == self._umask
            word_count = int(count)
        except ValueError:
            return None
        if not has_same_umask:
            return None
        variables = rest[word_count:]
        if _HAS_PROC:
            if not pid.isdecimal() or not slot.is_used_by(pid):  # It is in a container.
                return None
            variables = os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes()).split("\0")
        env = {}
        for variable in variables:
            name, equals, value = variable.partition("=")
            if equals:
                env[name] = value
        return Header(client, rest[:word_count], cwd, env)


def _open_fifo(path: Path) -> int:
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def _prefixed(prefix: str, text: str) -> str:
    if not text:
        return ""
    lines = text.removesuffix("\n").split("\n")
    return "".join(f"{prefix}{line}\n" for line in lines)
