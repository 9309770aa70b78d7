"""Conversations in which the model reads one file a step. A step runs from its answer to the next request."""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

from peers.agents import Gate, Peer, Task
from peers.scratch import Scratch, write
from peers.server import ScriptedModel

from benchmark import vitals
from benchmark.gates import make_gate
from benchmark.lab import Lab, Readings, Trial, require, succeeded, write_gate
from superagent.core.environment import Environment
from superagent.core.project import project_at
from superagent.sandbox.probe import sandbox_problem

PAUSE_SECONDS = 0.3
LONG_STEPS, COMPARED_STEPS = 1_000, 20
SOAK_STEPS, SOAK_SAMPLE_EVERY = 10_000, 100

Observer = Callable[[int, int, bytes], None]  # Gets the agent's pid, and a request's number and body.


def make_files(scratch: Scratch, count: int) -> list[Path]:
    paths = [scratch.project / f"f{number}.txt" for number in range(count)]
    return [write(path, f"{path.stem}-was-read\n") for path in paths]


def converse(
    lab: Lab,
    agent: Peer,
    scratch: Scratch,
    files: Sequence[Path],
    gates: Sequence[Gate] = (),
    pause: float = PAUSE_SECONDS,
    observe: Observer | None = None,
) -> list[float]:
    """Each step's milliseconds, once every file's text has come back to the model."""
    returned: list[bool] = []

    def listen(number: int, body: bytes) -> None:
        if 0 < number <= len(files):
            returned.append(body.rfind(f"{files[number - 1].stem}-was-read".encode()) >= 0)
        if observe:
            observe(running.pid, number, body)

    with ScriptedModel([agent.read(path) for path in files], pause, listen) as model:
        running = lab.start(
            agent, scratch, Task(model.url, gates=gates), limit=120 + len(files) * (pause + 0.1)
        )
        succeeded(running.wait())
    require(sum(returned) == len(files), f"{sum(returned)} of {len(files)} reads reached the model.")
    steps = pairwise(model.exchanges[: len(files) + 1])
    return [(after.asked - before.answered) * 1000 for before, after in steps]


def gated(kinds: Sequence[str], pause: float, lab: Lab, agent: Peer) -> Trial:
    scratch = lab.scratch()
    files, hooks = (
        make_files(scratch, lab.steps),
        [make_gate(scratch, kind, n) for n, kind in enumerate(kinds)],
    )
    gates = [Gate(hook.command, agent.read_matcher) for hook in hooks]

    def trial() -> Readings:
        steps = converse(lab, agent, scratch, files, gates, pause)
        for hook in hooks:
            hook.expect(len(files))
        return {"ms": steps}

    return trial


def sandboxed(lab: Lab, agent: Peer) -> Trial:
    scratch = lab.scratch()
    files = make_files(scratch, lab.steps)
    hook = make_gate(scratch, "node")
    handler = {"event": "pre_tool", "command": hook.command, "matches": {"tool_name": agent.read_matcher}}
    sandbox = {"read": [str(scratch.folder / "gate.js")], "write": [str(hook.tally)]}
    write(scratch.project / "internal-hooks/gate/hook.json", {"event_hooks": [handler], "sandbox": sandbox})
    # With `--activate` alone, the gate would run unconfined where no sandbox can start.
    problem = sandbox_problem(project_at(scratch.project, Environment.of_process()))
    require(not problem, problem)

    def trial() -> Readings:
        steps = converse(lab, agent, scratch, files)
        hook.expect(len(files))
        return {"ms": steps}

    return trial


def worker(lab: Lab, agent: Peer) -> Trial:
    scratch = lab.scratch()
    files, hook = make_files(scratch, lab.steps), make_gate(scratch, "worker")
    write_gate(scratch, "worker", Gate(hook.command, agent.read_matcher), mode="worker")

    def trial() -> Readings:
        steps = converse(lab, agent, scratch, files)
        hook.expect(len(files))
        return {"ms": steps}

    return trial


def misses(count: int, lab: Lab, agent: Peer) -> Trial:
    scratch = lab.scratch()
    files, hook = make_files(scratch, lab.steps), make_gate(scratch, "node")
    gates = [Gate(f"{hook.command} {number}", f"other_tool_{number}") for number in range(count)]

    def trial() -> Readings:
        steps = converse(lab, agent, scratch, files, gates)
        hook.expect(0)
        journal = next(scratch.home.rglob("journal.jsonl"), None)
        require(journal and f"other_tool_{count - 1}" in journal.read_text(), "The handlers were not judged.")
        return {"ms": steps}

    return trial


def rules(count: int, lab: Lab, agent: Peer) -> Trial:
    """Every rule is about the tool that is called, and names a path of its own."""
    scratch = lab.scratch()
    files = make_files(scratch, lab.steps)
    shapes = ("private{}/**", "**/*.key{}", "config/secret{}.json", ".env{}")
    entries = [{"deny": f"read_file({shapes[n % len(shapes)].format(n)})"} for n in range(count)]
    write(scratch.project / "internal-hooks/rules/hook.json", {"rules": entries})

    def trial() -> Readings:
        steps = converse(lab, agent, scratch, files)
        journal = next(scratch.home.rglob("journal.jsonl"), None)
        require(journal and "one of its rules" in journal.read_text(), "The rules were not judged.")
        return {"ms": steps}

    return trial


def long_conversation(lab: Lab, agent: Peer) -> Trial:
    scratch = lab.scratch()
    files = [Path(path.name) for path in make_files(scratch, LONG_STEPS)]

    def trial() -> Readings:
        whole: list[bool] = []
        steps = converse(
            lab,
            agent,
            scratch,
            files,
            pause=0,
            observe=lambda _, __, body: whole.append(b"f0-was-read" in body),
        )
        require(whole[-1], "The conversation was summarised before its last step.")
        return {"first ms": steps[:COMPARED_STEPS], "ms": steps[-COMPARED_STEPS:]}

    return trial


def memory(lab: Lab, agent: Peer) -> Trial:
    """With five Node gates, while the model thinks. All of a peer's processes count."""
    scratch = lab.scratch()
    files = make_files(scratch, 3)
    hooks = [make_gate(scratch, "node", number) for number in range(5 if agent.read_matcher else 0)]

    def trial() -> Readings:
        seen: list[vitals.Family] = []

        def observe(pid: int, number: int, body: bytes) -> None:
            if number == len(files):
                time.sleep(1)
                seen.append(vitals.family(pid))

        gates = [Gate(hook.command, agent.read_matcher) for hook in hooks]
        converse(lab, agent, scratch, files, gates, observe=observe)
        for hook in hooks:
            hook.expect(len(files))
        own, descendants, _ = seen[0]
        if agent.name == "superagent":
            return {"MB": [own], "standbys MB": [descendants]}
        return {"MB": [own + descendants]}

    return trial


def soak(lab: Lab, agent: Peer) -> Trial:
    """Every step passes a worker and a process. At each sample the model pauses, and a standby serves too."""
    scratch = lab.scratch()
    files = make_files(scratch, SOAK_STEPS)
    hooks = {kind: make_gate(scratch, kind) for kind in ("worker", "sh", "python")}
    gates = {kind: Gate(hook.command, agent.read_matcher) for kind, hook in hooks.items()}
    write_gate(scratch, "worker", gates["worker"], mode="worker")
    write_gate(scratch, "process", gates["sh"])
    write_gate(scratch, "standby", gates["python"], matches={"tool_args_match": r"f(\d*0)?0\.txt"})

    def trial() -> Readings:
        samples: list[tuple[float, int, int]] = []

        def observe(pid: int, number: int, body: bytes) -> None:
            if number % SOAK_SAMPLE_EVERY == 0:
                time.sleep(0.15)
                family = vitals.family(pid)
                samples.append((family.own_mb, vitals.open_files(pid), family.descendants))

        converse(lab, agent, scratch, files, pause=0, observe=observe)
        for kind, hook in hooks.items():
            hook.expect(SOAK_STEPS // SOAK_SAMPLE_EVERY if kind == "python" else SOAK_STEPS)
        # The history fills and is summarised again and again, so compare the peaks of two stretches.
        fifth = len(samples) // 5
        early, late = (
            map(max, zip(*part, strict=True)) for part in (samples[fifth : 2 * fifth], samples[-fifth:])
        )
        readings: dict[str, list[float]] = {}
        for name, before, after in zip(("MB", "files", "processes"), early, late, strict=True):
            readings |= {f"early {name}": [before], name: [after]}
        return readings

    return trial
