"""Runs an exported entry as its agent would, with a call that does nothing."""

import json
import os
import signal
import socket
import subprocess
from contextlib import suppress

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import decode, one_line
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.probe import PROBE_TOOL, read_probe_answer

PROBE_SECONDS = 30


class ProbeFailed(SuperagentError):
    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause)
        self.fix = fix  # Empty where exporting again is the fix.


def send_probe(project: Project, agent: ExternalAgent, command: str) -> list[str]:
    """Return the guards that the entry reaches. Raises ProbeFailed if it gives no such answer."""
    payload = {
        "hook_event_name": agent.gate_event,
        "cwd": str(project.start),
        "tool_name": PROBE_TOOL,
        "tool_input": {},
    }
    exit_code, stdout, stderr = _run(project, agent, command, json.dumps(payload).encode())
    guards = read_probe_answer(stdout)
    if guards is None:
        said = one_line(stderr or stdout, 400)
        if exit_code != 0 or "deny" in stdout:
            raise ProbeFailed(f"Its entry blocks every call: {said}")
        raise ProbeFailed("Its entry runs another release of Superagent, which cannot answer the probe.")
    if not stdout.lstrip().startswith("{"):
        noise = one_line(stdout.partition("{")[0], 100)
        raise ProbeFailed(
            f'Bash prints "{noise}" before the reply, so the reply is ignored.',
            "Make ~/.bashrc and $BASH_ENV print nothing in a shell that is not interactive.",
        )
    return guards


def _run(project: Project, agent: ExternalAgent, command: str, payload: bytes) -> tuple[int, str, str]:
    env = project.env.copy()
    if agent.session_folder_variable:
        env[agent.session_folder_variable] = str(project.start)
    shell = project.env.bash() if agent.runs_entries_in_bash else "/bin/sh"
    # Node gives a child a socket for its input, and with a socket there bash may read ~/.bashrc.
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(payload)
        ours.shutdown(socket.SHUT_WR)
        process = subprocess.Popen(
            [shell, "-c", command],
            cwd=project.start,
            env=env,
            stdin=theirs.fileno(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        with process:
            try:
                stdout, stderr = process.communicate(timeout=PROBE_SECONDS)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise ProbeFailed(
                    f"Its entry gave no answer in {PROBE_SECONDS} s.", "Run: superagent host stop"
                ) from None
    return process.returncode, decode(stdout), decode(stderr)
