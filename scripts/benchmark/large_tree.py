"""Work in a repository of 100,000 files, beside the programs that set the pace there."""

import random
import shutil
import subprocess
import time
from collections.abc import Sequence
from itertools import pairwise

from peers.agents import DUMMY_KEY, Peer, Task
from peers.scratch import Launch, Running, Scratch, make_scratch, write
from peers.server import ScriptedModel
from peers.wire import Answer, Call

from benchmark.lab import PROGRAM, Lab, Readings, Trial, model_flags, require, succeeded

PACKAGES, FOLDERS, FILES = 200, 20, 25
REPEATS = 5
PATTERN = r"def \w+_needle\("
IGNORED = "node_modules/ dist/ build/ .venv/ __pycache__/ *.py[cod] *.log *.so *.tmp .env* *~ /coverage"


def _repository(lab: Lab) -> Scratch:
    """Files of about 2 KB, of which one in each package matches. All rows share it."""
    folder = lab.folder / "large-tree"
    if folder.exists():
        return Scratch(folder.resolve())
    scratch = make_scratch(folder)
    numbers = random.Random(1)
    bodies = [
        "".join(
            f"def step_{numbers.getrandbits(32):x}(value):\n    return value + {n}\n\n" for n in range(40)
        )
        for _ in range(100)
    ]
    write(scratch.project / ".gitignore", "\n".join(IGNORED.split()))
    for package in range(PACKAGES):
        for part in range(FOLDERS):
            place = scratch.project / f"packages/p{package}/part{part}"
            place.mkdir(parents=True)
            for number in range(FILES):
                (place / f"m{number}.py").write_text(bodies[numbers.randrange(len(bodies))])
        write(place / "m0.py", f"def p{package}_needle():\n    pass\n")
    _timed(scratch, "git", "add", ".")
    _timed(scratch, "git", "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-qm", "All")
    return scratch


def _timed(scratch: Scratch, *argv: str) -> tuple[float, bytes]:
    started = time.monotonic()
    output = subprocess.check_output(
        argv, cwd=scratch.project, env=scratch.environment, stdin=subprocess.DEVNULL
    )
    return (time.monotonic() - started) * 1000, output


def _steps(lab: Lab, agent: Peer, scratch: Scratch, calls: Sequence[Call]) -> tuple[list[float], bytes]:
    """Return each call's milliseconds, and the last request."""
    with ScriptedModel(calls) as model:
        succeeded(lab.start(agent, scratch, Task(model.url)).wait())
    steps = [(after.asked - before.answered) * 1000 for before, after in pairwise(model.exchanges)]
    return steps, model.exchanges[-1].body


def grep(lab: Lab, agent: Peer) -> Trial:
    scratch = _repository(lab)
    require(
        shutil.which("rg", path=scratch.environment["PATH"]), "Install ripgrep in /usr/bin, or beside git."
    )

    def trial() -> Readings:
        steps, request = _steps(lab, agent, scratch, [Call("grep", {"pattern": PATTERN})] * REPEATS)
        require(request.count(b"_needle():") == PACKAGES * REPEATS, "Not every match reached the model.")
        runs = [_timed(scratch, "rg", "--line-number", PATTERN) for _ in range(REPEATS)]
        require(all(output.count(b"\n") == PACKAGES for _, output in runs), "ripgrep missed a match.")
        return {"ms": steps, "ripgrep ms": [milliseconds for milliseconds, _ in runs]}

    return trial


def checkpoint(lab: Lab, agent: Peer) -> Trial:
    """Each turn writes one file. Its step is timed whole: the checkpoint, the write and the next request."""
    scratch = _repository(lab)
    turns = REPEATS + 1
    answers: list[Answer] = []
    for number in range(turns):
        answers += [
            Call("file_write", {"file_path": f"packages/p{number}/new.py", "content": "new"}),
            "Done.",
        ]

    def trial() -> Readings:
        with ScriptedModel(answers) as model:
            argv = [str(PROGRAM), *model_flags(model.url), "--permission-mode", "acceptEdits"]
            lines = "Write it.\n" * turns + "/undo\n" * turns
            run = succeeded(
                Running(Launch(argv, {"OPENAI_API_KEY": DUMMY_KEY}), scratch, lines, limit=600).wait()
            )
        require(run.output.count("  removed ") == turns, f"Not every turn was undone:\n{run.output[-1500:]}")
        steps = [(after.asked - before.answered) * 1000 for before, after in pairwise(model.exchanges)]
        _timed(scratch, "git", "status", "--short")  # The first one may have its index to refresh.
        runs = [_timed(scratch, "git", "status", "--short") for _ in range(REPEATS)]
        require(not any(output for _, output in runs), "The undo left a change behind.")
        return {"ms": steps[2::2], "git status ms": [milliseconds for milliseconds, _ in runs]}

    return trial
