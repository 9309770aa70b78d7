"""Runs Superagent, and kills it with SIGKILL just before or after its Nth change to the project.

Usage: python killed_run.py N WORD...
"""

import os
import runpy
import signal
import sys

points_left = int(sys.argv.pop(1))
has_just_changed = False


def watch(event, arguments):
    global points_left, has_just_changed
    if event == "os.rename":
        target = os.fspath(arguments[1])
        is_change = "internal-hooks" in target or target.endswith(("model-config.json", "hooks.json"))
    elif event == "subprocess.Popen":
        is_change = "update-index" in arguments[1]
    elif event in ("shutil.rmtree", "shutil.copytree"):
        is_change = os.fspath(arguments[0]).endswith((".git", "old-sentry"))
    else:
        return
    if is_change or has_just_changed:
        points_left -= 1
        if points_left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
    has_just_changed = is_change


sys.addaudithook(watch)
runpy.run_module("superagent", run_name="__main__")
