"""Run a hook's commands as its manifest gives them, in the environment that the host provides."""

import json
import os
import shlex
import subprocess

from tests.support.files import REPOSITORY

BUNDLED = REPOSITORY / "internal-hooks"


def manifest_of(folder):
    return json.loads((folder / "hook.json").read_text())


def run(folder, command, root, words=(), stdin=""):
    return subprocess.run(
        [*shlex.split(command), *words],
        cwd=folder,
        env={**os.environ, "SUPERAGENT_CWD": str(root), "SUPERAGENT_HOOK_DIR": str(folder)},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def run_tool(folder, root, args):
    return run(folder, manifest_of(folder)["command"], root, stdin=compact(args))


def run_command(folder, root, *words):
    return run(folder, manifest_of(folder)["slash_commands"][0]["command"], root, words)


def run_event(folder, root, event, fields, encode=compact):
    handler = next(each for each in manifest_of(folder)["event_hooks"] if each["event"] == event)
    payload = {"event": event, "cwd": str(root), "sessionId": "s1", **fields}
    return run(folder, handler["command"], root, stdin=encode(payload))


def reply_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout) if result.stdout.startswith("{") else {}
