import asyncio
from datetime import datetime

START = datetime.fromisoformat("2030-01-07T12:00:00+00:00").timestamp()


class ManualClock:
    """Stands still until a test moves it."""

    def __init__(self):
        self.time, self.sleeps = START, []

    def now(self):
        return self.time

    def advance(self, seconds):
        self.time += seconds

    async def sleep(self, seconds):
        self.sleeps.append(seconds)
        end = self.time + seconds
        while self.time < end:
            await asyncio.sleep(0.001)
