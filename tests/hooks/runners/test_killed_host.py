import os
import signal
import subprocess

from tests.hooks.runners.rig import PYTHON, start_worker_line
from tests.support.files import children_of, is_running, wait_until
from tests.support.model_server import call
from tests.support.program import PROGRAM
from tests.support.session import active_hook, handler


def test_no_worker_or_standby_outlives_a_killed_host_even_if_it_hangs(project, model_server):
    folder = project.hooks_folder / "w"
    hang = "if os.fork() == 0: os.symlink(str(os.getpid()), 'grandchild')\ntime.sleep(300)"
    tool = {"name": "t", "description": "T", "command": start_worker_line(folder, hang), "mode": "worker"}
    active_hook(project, "w", handler("stop", f"{PYTHON} idle.py"), tools=[tool], files={"idle.py": ""})
    model_server.script(call("t"))
    command = [PROGRAM, "--base-url", model_server.url, "--model", "scripted", "-p", "go"]
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.DEVNULL) as host:
        try:
            wait_until((folder / "grandchild").is_symlink, 120)
            [standby] = wait_until(
                lambda: [pid for pid, args in children_of(host.pid).items() if "idle.py" in args]
            )
            os.kill(standby, signal.SIGSTOP)
            left = [*children_of(host.pid), int(os.readlink(folder / "grandchild"))]
        finally:
            host.kill()
    assert len(left) == 4  # With the worker and the reaper.
    wait_until(lambda: not any(map(is_running, left)))
