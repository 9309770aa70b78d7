"""How long `ih backtest` takes, and how much memory, on transcripts in which no two calls are the same."""

import json
import re
import sys
from collections.abc import Iterator

from peers.agents import Gate, Peer
from peers.scratch import Launch, Running, Scratch, write
from peers.wire import Json

from benchmark.gates import make_gate
from benchmark.lab import PROGRAM, Lab, Readings, Trial, require, run_ours, succeeded, write_gate

CALLS_PER_SESSION = 200
RULES = [
    {"deny": "bash(npm *)", "reason": "Use pnpm."},
    {"ask": "file_edit(migrations/**)", "reason": "Migrations need review."},
    {"allow": "bash(pytest *)"},
]
# Runs a command, and then prints its peak memory.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
_PEAK_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10
_COMMAND = ("ih", "backtest", "sentry", "--from", "claude", "--json")


def with_rules(calls: int, lab: Lab, agent: Peer) -> Trial:
    scratch = _with_transcripts(lab, calls)
    write(scratch.project / "internal-hooks/sentry/hook.json", {"rules": RULES})

    def trial() -> Readings:
        launch = Launch([sys.executable, "-c", _PEAK, str(PROGRAM), *_COMMAND], {})
        run = succeeded(Running(launch, scratch).wait())
        output, _, peak = run.output.rstrip().rpartition("\n")
        _expect(output, calls=calls, denied=calls // 10, asked=calls // 10)
        return {"ms": [(run.ended - run.started) * 1000], "MB": [int(peak) / _PEAK_UNITS_PER_MB]}

    return trial


def with_worker(calls: int, lab: Lab, agent: Peer) -> Trial:
    scratch = _with_transcripts(lab, calls)
    gate = make_gate(scratch, "worker")
    write_gate(scratch, "sentry", Gate(gate.command, "bash"), mode="worker", matches={})

    def trial() -> Readings:
        run = run_ours(scratch, *_COMMAND)
        _expect(run.output, calls=calls, denied=0, asked=0)
        gate.expect(calls)
        return {"ms": [(run.ended - run.started) * 1000]}

    return trial


def _expect(output: str, **counts: int) -> None:
    report = json.loads(output)
    found = {name: report[name] for name in (*counts, "failed")}
    require(found == counts | {"failed": 0}, f"The back-test counted {found}.")


def _with_transcripts(lab: Lab, calls: int) -> Scratch:
    scratch = lab.scratch()
    folder = scratch.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(scratch.project))
    for first in range(0, calls, CALLS_PER_SESSION):
        lines = []
        for number in range(first, first + CALLS_PER_SESSION):
            lines += [json.dumps(record) + "\n" for record in _records(scratch, number)]
        write(folder / f"session-{first}.jsonl", "".join(lines))
    return scratch


def _records(scratch: Scratch, number: int) -> Iterator[Json]:
    """Yield a call and its result, as Claude Code writes them."""
    name, tool_input = _call(str(scratch.project), number)
    common = {"cwd": str(scratch.project), "isSidechain": False, "timestamp": "2026-01-01T00:00:00.000Z"}
    use = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": tool_input}
    result = {"type": "tool_result", "tool_use_id": f"toolu_{number}", "content": "A line of output.\n" * 50}
    yield common | {"type": "assistant", "uuid": f"a{number}", "message": {"content": [use]}}
    yield common | {"type": "user", "uuid": f"u{number}", "message": {"content": [result]}}


def _call(root: str, number: int) -> tuple[str, Json]:
    """Of every ten calls, five are shell lines and five are about files. The rules stop two."""
    edit = {"old_string": "before", "new_string": "after"}
    calls: list[tuple[str, Json]] = [
        ("Bash", {"command": f"npm install package-{number}"}),
        ("Bash", {"command": f"pytest -q tests/test_{number}.py"}),
        ("Bash", {"command": f"git log --oneline -n {number} | head -5"}),
        ("Bash", {"command": f"cd src && grep -rn 'name {number}' ."}),
        ("Bash", {"command": f"ls -la build/{number}"}),
        ("Read", {"file_path": f"{root}/src/module_{number}.py"}),
        ("Read", {"file_path": f"{root}/docs/page_{number}.md"}),
        ("Write", {"file_path": f"{root}/src/new_{number}.py", "content": "pass\n"}),
        ("Edit", {"file_path": f"{root}/src/module_{number}.py"} | edit),
        ("Edit", {"file_path": f"{root}/migrations/{number}.py"} | edit),
    ]
    return calls[number % len(calls)]
