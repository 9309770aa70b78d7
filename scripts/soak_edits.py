"""Several processes edit different lines of one file at once. No edit that was confirmed may be lost."""

import argparse
import asyncio
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier
from typing import NamedTuple

from superagent.app import App, Config
from superagent.core.environment import Environment
from superagent.core.project import project_at
from superagent.core.tool import ToolContext, ToolError
from superagent.tools.editing import FILE_EDIT
from superagent.tools.reading import READ_FILE
from superagent.ui.plain import PlainConsole

PROCESSES = 4
LINKS = ("none", "symbolic", "hard")


class Outcome(NamedTuple):
    confirmed: int
    lost: int
    left_behind: list[str]  # Files in the project that the run did not put there.


def soak(folder: Path, link: str, edits: int) -> Outcome:
    """Run the processes in an empty folder. With a `link`, each knows the file by a name of its own."""
    root = folder / "project"
    root.mkdir()
    shared = root / "shared.txt"
    shared.write_text("".join(f"<{number} todo>\n" for number in range(PROCESSES * edits)))
    names = [_name_for(shared, link, worker) for worker in range(PROCESSES)]

    spawning = multiprocessing.get_context("spawn")
    with spawning.Manager() as manager, ProcessPoolExecutor(PROCESSES, spawning) as pool:
        start = manager.Barrier(PROCESSES)
        runs = []
        for worker, name in enumerate(names):
            numbers = range(worker, PROCESSES * edits, PROCESSES)
            runs.append(pool.submit(_work, root / name, folder / f"home{worker}", numbers, start))
        confirmed = [line for run in runs for line in run.result()]

    lost = set(confirmed) - set(shared.read_text().splitlines())
    left_behind = set(os.listdir(root)) - {shared.name, *names}
    return Outcome(confirmed=len(confirmed), lost=len(lost), left_behind=sorted(left_behind))


def _name_for(shared: Path, link: str, worker: int) -> str:
    if link == "none":
        return shared.name
    other = shared.with_name(f"link{worker}.txt")
    if link == "hard":
        other.hardlink_to(shared)
    else:
        other.symlink_to(shared)
    return other.name


def _work(path: Path, home: Path, numbers: range, start: Barrier) -> list[str]:
    project = project_at(path.parent, Environment({"HOME": str(home)}))
    app = App(Config(project), PlainConsole(ask=False))
    context = ToolContext(project, app.agent, "", print, is_hidden=lambda path: False, by_model=True)
    start.wait(timeout=120)
    return [asyncio.run(_edit(path.name, number, context)) for number in numbers]


async def _edit(name: str, number: int, context: ToolContext) -> str:
    """Edit one line as a model would, reading the file again when told to. Return the new line."""
    done = f"<{number} is done>"
    args = {"file_path": name, "old_string": f"<{number} todo>", "new_string": done}
    while True:
        await READ_FILE.run({"file_path": name, "limit": 1}, context)
        try:
            await FILE_EDIT.run(args, context)
        except ToolError as error:
            if "has changed since" not in str(error):
                raise
        else:
            return done


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak-edits", description=__doc__)
    parser.add_argument("--edits", type=int, default=250, help="edits by each process (default: 250)")
    edits = parser.parse_args().edits

    has_failed = False
    print("| Links | Confirmed | Lost | Files left behind |\n|---|--:|--:|--:|")
    for link in LINKS:
        with tempfile.TemporaryDirectory() as folder:
            outcome = soak(Path(folder), link, edits)
        print(f"| {link} | {outcome.confirmed} | {outcome.lost} | {len(outcome.left_behind)} |")
        if outcome.lost or outcome.left_behind:
            has_failed = True
    if has_failed:
        raise SystemExit("An edit was lost, or a file was left behind.")


if __name__ == "__main__":
    main()
