"""Finds out whether bubblewrap can start a sandbox here, and if not, what is in its way."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.core.text import decode, one_line
from superagent.system.storage import Stamp, stamp

_TRIAL = ("--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
_TRIAL_SECONDS = 10
_APPARMOR_SWITCH = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
_NAMESPACE_SWITCHES = ("kernel.unprivileged_userns_clone", "user.max_user_namespaces")
_CONTAINER_MARKS = (".dockerenv", "run/.containerenv")


class SandboxProblem(NamedTuple):
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}"


class SandboxUnavailable(ConfigError):
    """No sandbox can start. The message has the cause and the fix."""


_working: set[tuple[str, Stamp]] = set()  # A failure is not kept, since the user may fix it at any time.


def find_bubblewrap(project: Project) -> str:
    """Return the program's path, or raise SandboxUnavailable."""
    program = _on_path(project.env, project.root)
    if program is None:
        raise SandboxUnavailable(str(_why_absent()))
    return program


def sandbox_problem(project: Project) -> str:
    """Return why no sandbox can start, with the fix, or "" if one can."""
    program = _on_path(project.env, project.root)
    if program is None:
        return str(_why_absent())
    key = (program, stamp(program))
    if key in _working:
        return ""
    failure = _start_sandbox(program)
    if failure:
        return str(_diagnose(program, failure, Path("/")))
    _working.add(key)
    return ""


def probe_sandbox(env: Environment, system_root: Path = Path("/")) -> SandboxProblem | None:
    """Start an empty sandbox. Return None if that works. The cause is looked for under `system_root`."""
    program = _on_path(env, None)
    if program is None:
        return _why_absent()
    failure = _start_sandbox(program)
    if not failure:
        return None
    return _diagnose(program, failure, system_root)


def _on_path(env: Environment, project_root: Path | None) -> str | None:
    """A folder of the project does not count, as a sandboxed command could have put a program there."""
    if sys.platform != "linux":
        return None
    for folder in os.get_exec_path(env):
        path = f"{folder}/bwrap"
        if not os.path.isabs(folder) or not os.access(path, os.X_OK):
            continue
        if (
            project_root in (None, Path("/"))
            or project_root not in Path(folder).resolve().joinpath("bwrap").parents
        ):
            return path
    return None


def _why_absent() -> SandboxProblem:
    if sys.platform != "linux":
        return SandboxProblem("The sandbox needs Linux.", "Run Superagent in a Linux machine or container.")
    return SandboxProblem(
        "bubblewrap is not installed.", "Install it, such as with: sudo apt install bubblewrap"
    )


def _start_sandbox(program: str) -> str:
    try:
        done = subprocess.run(
            [program, *_TRIAL, "/bin/sh", "-c", ":"],
            env={},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return ""
    return one_line(decode(done.stderr), 300) or f"exit code {done.returncode}"


def _diagnose(program: str, failure: str, system_root: Path) -> SandboxProblem:
    # A container shows its host's switches, so it is looked for first.
    if any((system_root / mark).exists() for mark in _CONTAINER_MARKS):
        return SandboxProblem(
            f"This container does not let bubblewrap start ({failure}).",
            "Start the container with: --security-opt seccomp=unconfined "
            "--security-opt apparmor=unconfined --security-opt systempaths=unconfined",
        )
    if _read_switch(system_root / _APPARMOR_SWITCH) == "1":
        profile = f"abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}"
        return SandboxProblem(
            f"AppArmor does not let bubblewrap start ({failure}).",
            f"Give it a profile: echo '{profile}' | sudo tee /etc/apparmor.d/bwrap "
            "&& sudo apparmor_parser -r /etc/apparmor.d/bwrap",
        )
    for name in _NAMESPACE_SWITCHES:
        if _read_switch(system_root / "proc/sys" / name.replace(".", "/")) == "0":
            value = 10000 if name.startswith("user.") else 1
            return SandboxProblem(
                f"User namespaces are switched off ({failure}).", f"Run: sudo sysctl {name}={value}"
            )
    return SandboxProblem(
        f"bubblewrap cannot start ({failure}).", "Allow unprivileged user namespaces on this system."
    )


def _read_switch(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
