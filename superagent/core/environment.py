"""The environment variables that a runtime is given, and what follows from them."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

AGENT_SHELL_VARIABLE = "SUPERAGENT_SHELL"  # Set for the commands that the bash tool runs.


class Environment(Mapping[str, str]):
    """Code below the command line reads this, not `os.environ`, so one process can serve many sessions."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables

    @classmethod
    def of_process(cls) -> "Environment":
        """A live view of this process's own variables."""
        return cls(os.environ)

    def __getitem__(self, name: str) -> str:
        return self._variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def copy(self) -> dict[str, str]:
        return dict(self._variables)

    @property
    def home(self) -> Path:
        if "HOME" in self._variables:
            return Path(self._variables["HOME"] or "/")
        import pwd

        return Path(pwd.getpwuid(os.getuid()).pw_dir)

    def expanduser(self, path: str | Path) -> str:
        """Like `os.path.expanduser`, with this environment's home folder."""
        text = str(path)
        if text == "~":
            return str(self.home)
        if text.startswith("~/"):
            return str(self.home).rstrip("/") + text[1:]
        # `~name` comes from the user database, not from a variable.
        return os.path.expanduser(text)

    def which(self, program: str | Path) -> str | None:
        """Like `shutil.which`, with this environment's PATH."""
        import shutil  # It imports the compression modules, which would slow every start.

        return shutil.which(str(program), path=self.get("PATH", os.defpath))

    def bash(self) -> str:
        """The shell for command lines that may use bash's syntax."""
        return self.which("bash") or "/bin/sh"
