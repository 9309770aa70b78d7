import time

import pytest

from superagent.schedule.scheduler import Scheduler
from tests.schedule.clock import ManualClock


@pytest.fixture(autouse=True)
def local_zone():
    """UTC, until a test names another zone."""
    with pytest.MonkeyPatch.context() as patch:

        def use(name):
            patch.setenv("TZ", name)
            time.tzset()

        use("UTC")
        yield use
    time.tzset()


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def open_scheduler(project, console, clock):
    """Each call stands for another process on the project."""

    def opened(conversation="first"):
        scheduler = Scheduler(project, console, lambda task: "Refused." * task.startswith("/exit"), clock)
        scheduler.attach(conversation)
        return scheduler

    return opened


@pytest.fixture
def scheduler(open_scheduler):
    return open_scheduler()


@pytest.fixture
def cron_json(project):
    return project.root / ".agent" / "cron.json"
