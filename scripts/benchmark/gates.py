"""The hooks that are timed. Each reads its input, adds a byte to a tally file, and lets the call through."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from peers.scratch import Scratch, write

from benchmark.lab import require

_SCRIPTS = {
    "sh": ("sh", "gate.sh", 'while read -r _; do :; done\necho >> "$1"\n'),
    "node": (
        "node",
        "gate.js",
        'const fs = require("fs");\nJSON.parse(fs.readFileSync(0, "utf8"));\n'
        'fs.appendFileSync(process.argv[2], "\\n");\n',
    ),
    "python": (
        "python3",
        "gate.py",
        "import json, sys\njson.load(sys.stdin)\n"
        'with open(sys.argv[1], "a") as tally:\n    tally.write("\\n")\n',
    ),
    "worker": (
        "node",
        "worker.js",
        'const fs = require("fs"), tally = fs.openSync(process.argv[2], "a");\n'
        'require("readline").createInterface({ input: process.stdin }).on("line", (line) => {\n'
        '  fs.writeSync(tally, "\\n");\n'
        "  console.log(JSON.stringify({ id: JSON.parse(line).id, exit: 0 }));\n"
        "});\n",
    ),
}


@dataclass(frozen=True)
class Tallied:
    command: str
    tally: Path

    def expect(self, runs: int) -> None:
        """And begin the count afresh."""
        ran = self.tally.stat().st_size
        self.tally.write_text("")
        require(ran == runs, f"`{self.command}` ran {ran} times, not {runs}.")


def make_gate(scratch: Scratch, kind: str, number: int = 0) -> Tallied:
    interpreter, name, source = _SCRIPTS[kind]
    script, tally = write(scratch.folder / name, source), write(scratch.folder / f"{kind}{number}.tally", "")
    return Tallied(shlex.join([interpreter, str(script), str(tally)]), tally)
