"""SIGKILL at 100 random moments, 25 for each store."""

import multiprocessing
import random
import signal
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from superagent.core.environment import Environment
from tests.durability import stores
from tests.support.files import write

KILLS = 25


def confirmed_before_a_kill(kind, project, first, writes):
    """The numbers that a process confirmed before it was killed, about `writes` writes after its second."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["superagent.app", "superagent.schedule.jobs", "filelock"])
    ours, theirs = context.Pipe(duplex=False)
    project = replace(project, env=Environment(project.env.copy()))  # os.environ cannot be pickled.
    writer = context.Process(target=stores.write_until_killed, args=(kind, project, first, theirs))
    writer.start()
    theirs.close()
    try:
        confirmed, started = [ours.recv()], time.monotonic()
        confirmed.append(ours.recv())
        # Measured in writes, so that every part of one is hit on a disk of any speed.
        time.sleep(writes * (time.monotonic() - started))
    finally:
        writer.kill()
        writer.join()
    assert writer.exitcode == -signal.SIGKILL
    with ours, suppress(EOFError):
        while True:
            confirmed.append(ours.recv())
    return confirmed


@pytest.mark.parametrize(
    "kind", [stores.SettingsStore, stores.JobStore, stores.ConversationStore, stores.MemoryStore]
)
def test_the_store_opens_and_holds_all_that_was_confirmed(project, kind):
    write(project.settings_folder / "model-config.json", {"theirs": stores.PADDING})
    moments, confirmed = random.Random(kind.__name__), []
    for kill in range(KILLS):
        confirmed += confirmed_before_a_kill(kind, project, kill * 100_000, moments.uniform(0, 3))
        kind(project).check(confirmed)
