"""The resident host's process. Its arguments are the settings folder and the descriptor of its lock."""

import asyncio
import gc
import os
import re
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

from superagent.export.resident.server import IDLE_SECONDS, ResidentHost
from superagent.export.resident.watchdog import HANG_SECONDS, Watchdog
from superagent.ui.sanitize import strip_controls

IDLE_VARIABLE = "SUPERAGENT_HOST_IDLE"
HANG_VARIABLE = "SUPERAGENT_HOST_HANG"
OPEN_FILES = 4096  # macOS allows 256 by default, and a standby takes five.


def main() -> None:
    _allow_more_open_files()
    gc.freeze()  # What was imported stays to the end, so no collection need look at it.
    asyncio.run(_run(Path(sys.argv[1]), int(sys.argv[2])))


async def _run(settings_folder: Path, lock: int) -> None:
    Watchdog(_seconds_in(HANG_VARIABLE, default=HANG_SECONDS)).start()
    idle_seconds = _seconds_in(IDLE_VARIABLE, default=IDLE_SECONDS)
    host = ResidentHost(settings_folder, lock, printable=strip_controls, idle_seconds=idle_seconds)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, host.abort)
    await host.run()


def _seconds_in(variable: str, default: int) -> int:
    given = os.environ.get(variable)
    if not given:
        return default
    if not re.fullmatch("[1-9][0-9]{0,5}", given):
        print(f'{variable} is "{given}", so {default} is used. Set it to whole seconds.', file=sys.stderr)
        return default
    return int(given)


def _allow_more_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, hard))


if __name__ == "__main__":
    main()
