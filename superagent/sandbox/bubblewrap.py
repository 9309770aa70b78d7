"""Starts a child inside bubblewrap. This is the only place that knows its options."""

import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from superagent.sandbox.placeholders import Placeholders
from superagent.sandbox.view import Mount, Sandbox
from superagent.system.process_sessions import is_session_alive, signal_session
from superagent.system.processes import Child

_END_SECONDS = 2


class SandboxedChild(Child):
    """Its processes stay in the child's session, so whatever ends that session ends the sandbox.

    `--die-with-parent` is left out: it would kill a `tee` that has yet to pass a gate's denial on.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        pass_fds: Sequence[int] = (),
        *,
        merge_output: bool = False,
    ) -> None:
        self.sandbox = sandbox
        self._must_clean_up = bool(sandbox.absent or sandbox.protected_links)
        self._placeholders = None
        if sandbox.absent:
            self._placeholders = Placeholders(sandbox.state_folder, sandbox.absent)
        try:
            # Through a file, the variables show in no process list, and never apply to bubblewrap itself.
            with open(os.memfd_create("options"), "w+b", buffering=0) as file:
                file.write(_encode([*_options(sandbox), *_variables(env), "--chdir", str(cwd)]))
                file.seek(0)
                words = [sandbox.program, "--args", str(file.fileno()), "--", *argv]
                descriptors = [*pass_fds, file.fileno()]
                super().__init__(words, Path("/"), {}, descriptors, merge_output=merge_output)
        except BaseException:
            self._release()
            raise

    def close(self) -> None:
        super().close()
        if self._must_clean_up:
            self._must_clean_up = False
            self._end_everything()
            _restore_links(self.sandbox)
            self._release()

    def _end_everything(self) -> None:
        """Nothing may still run inside when the protected paths lose their mounts."""
        leader = self.process.pid
        deadline = time.monotonic() + _END_SECONDS
        while is_session_alive(leader) and time.monotonic() < deadline:
            signal_session(leader, signal.SIGKILL)
            time.sleep(0.001)

    def _release(self) -> None:
        if self._placeholders:
            self._placeholders.release()
            self._placeholders = None


def _options(sandbox: Sandbox) -> Iterator[str]:
    yield from ("--unshare-all", "--cap-drop", "ALL")
    if sandbox.network:
        yield "--share-net"
    to_seal = []
    for path, kind in sandbox.mounts:
        if kind is Mount.WRITE:
            yield from ("--bind", path, path)
        elif kind in (Mount.READ, Mount.PROTECTED):
            yield from ("--ro-bind", path, path)
        elif kind is Mount.HIDDEN and not os.path.isdir(path):
            yield from ("--ro-bind", os.devnull, path)  # No device can be opened through such a mount.
        elif path not in ("/proc", "/dev"):
            yield from ("--tmpfs", path)
            if kind is not Mount.SCRATCH:
                to_seal.append(path)
    yield from ("--dev", "/dev", "--proc", "/proc")
    for path, target in sandbox.links:
        yield from ("--symlink", target, path)
    for path in (*to_seal, "/proc", "/"):  # Root could otherwise change the kernel's settings in /proc/sys.
        yield from ("--remount-ro", path)


def _variables(env: Mapping[str, str]) -> Iterator[str]:
    for name, value in env.items():
        yield from ("--setenv", name, value)


def _encode(words: Sequence[str]) -> bytes:
    if any("\0" in word for word in words):
        raise ValueError("embedded null byte")
    return b"".join(os.fsencode(word) + b"\0" for word in words)


def _restore_links(sandbox: Sandbox) -> None:
    for path, target in sandbox.protected_links:
        if os.path.islink(path) and os.readlink(path) == target:
            continue
        with suppress(OSError):
            if os.path.lexists(path):
                os.rename(path, f"{path}.refused-{os.urandom(4).hex()}")
            os.symlink(target, path)
