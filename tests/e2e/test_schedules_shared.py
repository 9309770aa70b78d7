"""Several processes serve one project."""

import os
import signal
from collections import Counter
from contextlib import ExitStack

from tests.support.files import wait_until, write
from tests.support.schedules import add, cron, daemon, listed, logged, write_tick_hook
from tests.support.terminal import Terminal

JOBS, RUNS = 40, 5


def test_two_hundred_occurrences_run_once_each_while_one_of_three_processes_is_killed(project):
    ticks, hold = write_tick_hook(project), write(project.root / "hold-victim", "")
    jobs = [
        {"id": f"n{n}", "prompt": f"/tick n{n}", "every_seconds": 1, "max_runs": RUNS} for n in range(JOBS)
    ]
    jobs.append({"id": "victim", "prompt": "/tick victim", "every_seconds": 2, "max_runs": 2})

    with ExitStack() as stack:
        stack.callback(hold.unlink, missing_ok=True)
        repls = {
            who: stack.enter_context(Terminal(project, "--activate", "tick", env={"WHO": who}))
            for who in "ab"
        }
        server = stack.enter_context(daemon(project, env=os.environ | {"WHO": "c"}))
        pids = {who: repl.process.pid for who, repl in repls.items()} | {"c": server.pid}

        def wait(condition):
            # Each terminal must be read, or its program blocks.
            return wait_until(
                lambda: [repl.wait_until(lambda: True) for repl in repls.values()] and condition(), 150
            )

        for repl in repls.values():
            repl.wait_for_prompt()
        write(project.root / ".agent" / "cron.json", {"jobs": jobs})
        cron(project, "approve", "all")
        killed = wait(lambda: dict(ticks()).get("victim"))
        os.kill(pids[killed], signal.SIGKILL)
        hold.unlink()
        wait(lambda: len(ticks()) >= JOBS * RUNS + 2 and not listed(project))

    runs = logged(project)
    assert Counter(name for name, _ in ticks()) == {job["id"]: job["max_runs"] for job in jobs}
    assert len({(run["id"], run["due"]) for run in runs}) == len(runs) == len(ticks())
    assert [(run["id"], run["outcome"]) for run in runs if run["outcome"] != "done"] == [
        ("victim", "interrupted")
    ]
    assert {who for _, who in ticks()} == set("abc")


def test_sigterm_stops_the_daemon_cleanly_and_logs_the_run_that_it_cut_off(project):
    ticks = write_tick_hook(project)
    write(project.root / "hold-a", "")
    add(project, "/tick a", "--every", "1s", flags=["--activate", "tick"])
    with daemon(project) as server:
        wait_until(ticks)
        server.terminate()
        assert server.wait(30) == 0
    assert [run["outcome"] for run in logged(project)] == ["interrupted"]
