"""The one expected way for the check to stop."""

import subprocess
from pathlib import Path


class CheckError(Exception):
    """A cause and its fix, shown without a traceback."""


def run_step(purpose: str, *command: str | Path) -> None:
    print(f"real-model: {purpose}", flush=True)
    code = subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
    if code:
        raise CheckError(f"{purpose} failed with exit code {code}; its output is above.")
