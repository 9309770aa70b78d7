"""The one way to run git. A failure raises, so it can never pass for an empty result."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.frozen import frozen
from superagent.core.text import decode, one_line
from superagent.system.processes import RUNAWAY_BYTES, ProcessResult, RunOptions, not_started, run_process

# A repository's own configuration can name a program for fsmonitor.
_SETTINGS = ("core.fsmonitor=false", "core.quotePath=false")
# Inside one of git's own hooks, these point at another repository.
REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)


class GitError(SuperagentError):
    def __init__(self, message: str, result: ProcessResult | None = None) -> None:
        super().__init__(message)
        self.result = result or ProcessResult(failure=message)


@frozen
class Git:
    """Runs git in one folder."""

    folder: Path
    env: Environment
    settings: tuple[str, ...] = ()  # Each is passed with `-c`.
    variables: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 30

    async def run(self, *args: str, max_stdout: int = RUNAWAY_BYTES) -> str:
        """Return its output as text. The middle of a long output is cut out."""
        options = RunOptions(self.timeout, max_stdout)
        result = await run_process(self._command(args), self.folder, options, env=self._environment())
        if result.exit_code != 0:
            raise self._error(args, result)
        return result.stdout

    def output(self, *args: str) -> bytes:
        """Return its exact output. This blocks until git exits."""
        try:
            done = subprocess.run(
                self._command(args),
                cwd=self.folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self.timeout,
            )
        except subprocess.TimeoutExpired:
            raise self._error(args, ProcessResult(failure=f"timed out after {self.timeout:g} s")) from None
        except (OSError, ValueError) as error:
            raise self._error(args, not_started(error)) from None
        if done.returncode != 0:
            raise self._error(args, ProcessResult(done.returncode, stderr=decode(done.stderr)))
        return done.stdout

    def list_files(self, *options: str) -> list[str]:
        """Return the exact entries that `git ls-files` prints."""
        listing = self.output("ls-files", "-z", *options)
        return [os.fsdecode(entry) for entry in listing.split(b"\0") if entry]

    def _command(self, args: tuple[str, ...]) -> list[str]:
        command = ["git", "--no-optional-locks"]
        for setting in (*_SETTINGS, *self.settings):
            command += ["-c", setting]
        return [*command, *args]

    def _environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in self.env.items() if name not in REPOSITORY_VARIABLES}
        return {**inherited, **self.variables}

    def _error(self, args: tuple[str, ...], result: ProcessResult) -> GitError:
        if result.failure and not self.env.which("git"):
            return GitError("git is not installed. Install it, and try again.", result)
        cause = one_line(result.stderr, 400) or result.ending
        return GitError(f"git {args[0]}: {cause}", result)
