"""A throw-away home and project, and one run of a program in them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Timer
from typing import NamedTuple

from peers.failure import PeerError


@dataclass(frozen=True)
class Scratch:
    folder: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def project(self) -> Path:
        return self.folder / "project"

    @property
    def environment(self) -> dict[str, str]:
        """Nothing is inherited, so no real key or setting reaches the agent."""
        found = filter(None, map(shutil.which, ("node", "git")))
        folders = dict.fromkeys([*map(os.path.dirname, found), "/usr/bin", "/bin"])
        return {
            "HOME": str(self.home),
            "TMPDIR": str(self.folder / "tmp"),
            "PATH": os.pathsep.join(folders),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        }


class Launch(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]  # Beyond the scratch folder's own.


class Finished(NamedTuple):
    exit_code: int
    output: str  # Both streams.
    started: float  # By time.monotonic().
    ended: float


def make_scratch(folder: Path) -> Scratch:
    """The project is an empty git repository."""
    scratch = Scratch(folder.resolve())
    for each in (scratch.home, scratch.project, scratch.folder / "tmp"):
        each.mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=scratch.project, env=scratch.environment, check=True)
    return scratch


def write(path: Path, content: object) -> Path:
    """Text as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return path


class Running:
    """A started program. It is ended, with its process group, when it takes longer than `limit` seconds."""

    def __init__(self, launch: Launch, scratch: Scratch, stdin: str = "", limit: float = 120) -> None:
        self._log = scratch.folder / "output.log"
        with self._log.open("wb") as log, write(scratch.folder / "input", stdin).open() as given:
            self.started = time.monotonic()
            try:
                self._process = subprocess.Popen(
                    launch.argv,
                    cwd=scratch.project,
                    env={**scratch.environment, **launch.env},
                    stdin=given if stdin else subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                raise PeerError(f"{launch.argv[0]} did not start: {error.strerror}.") from None
        self.pid = self._process.pid
        self._watchdog = Timer(limit, self._kill)
        self._watchdog.daemon = True
        self._watchdog.start()

    def wait(self) -> Finished:
        try:
            code = self._process.wait()
        except KeyboardInterrupt:
            self._kill()
            raise
        finally:
            ended = time.monotonic()
            self._watchdog.cancel()
        return Finished(code, self._log.read_text(errors="replace"), self.started, ended)

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
