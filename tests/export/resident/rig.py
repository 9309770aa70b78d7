"""Payloads, and what the tests of the host read from replies and processes."""

import json
import subprocess

from superagent.export.entries import through_host
from tests.support.files import is_running
from tests.support.resident import cold_command, run_client


def call(line="ls", session="s1"):
    return {
        "hook_event_name": "PreToolUse",
        "session_id": session,
        "tool_name": "Bash",
        "tool_input": {"command": line},
    }


def from_host(project, payload=None, **variables):
    """Return the reply, which cannot have come from a cold run."""
    done = run_client(project, payload or call(), program="false", **variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def context_of(reply):
    return reply["hookSpecificOutput"]["additionalContext"].partition("\n")[2]


def start_client(project, payload, **options):
    pipe = subprocess.PIPE
    words = through_host(cold_command(project))
    client = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, text=True, **options)
    client.stdin.write(json.dumps(payload))
    client.stdin.close()
    client.stdin = None
    return client


def is_alive(pid):
    return is_running(int(pid))
