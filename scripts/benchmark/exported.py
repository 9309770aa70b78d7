"""Gates inside the real Claude Code: exported from Superagent, beside the same ones installed directly."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from peers.agents import CLAUDE, Gate, Peer
from peers.scratch import Scratch

from benchmark import steps, vitals
from benchmark.gates import Tallied, make_gate
from benchmark.lab import OURS, Lab, Readings, Trial, require, run_ours, write_gate
from superagent.core.text import JsonObject
from superagent.export.resident.control import host_status, stop_host

SETTLE_SECONDS = 1  # For the standbys to start.


def gated(kinds: Sequence[str], lab: Lab, agent: Peer) -> Trial:
    """Claude Code is the agent in both figures. Ours is the one in which it calls Superagent."""
    if agent is not OURS:
        return steps.gated(kinds, steps.PAUSE_SECONDS, lab, agent)
    scratch = lab.scratch()
    files = steps.make_files(scratch, lab.steps)
    hooks = _export(scratch, kinds)

    def trial() -> Readings:
        with _own_host(scratch):  # Each conversation pays for starting the host.
            times = steps.converse(lab, CLAUDE, scratch, files)
            served = _status(scratch)["requests"]
        require(served >= len(files), f"The host answered {served} of {len(files)} calls.")
        for hook in hooks:
            hook.expect(len(files))
        return {"ms": times}

    return trial


def idle_memory(lab: Lab, agent: Peer) -> Trial:
    """After a conversation with five Node gates. The host's children are its standbys and watchdogs."""
    scratch = lab.scratch()
    files = steps.make_files(scratch, 3)
    hooks = _export(scratch, ["node"] * 5)

    def trial() -> Readings:
        with _own_host(scratch):
            steps.converse(lab, CLAUDE, scratch, files)
            time.sleep(SETTLE_SECONDS)
            family = vitals.family(_status(scratch)["pid"])
        for hook in hooks:
            hook.expect(len(files))
        return {"MB": [family.own_mb], "children MB": [family.descendants_mb]}

    return trial


def _export(scratch: Scratch, kinds: Sequence[str]) -> list[Tallied]:
    hooks = [make_gate(scratch, kind, number) for number, kind in enumerate(kinds)]
    names = [f"gate{number}" for number in range(len(hooks))]
    for name, hook in zip(names, hooks, strict=True):
        write_gate(scratch, name, Gate(hook.command, OURS.read_matcher))
    run_ours(scratch, "ih", "activate", *names)
    run_ours(scratch, "ih", "export", "--agents", CLAUDE.name)
    return hooks


@contextmanager
def _own_host(scratch: Scratch) -> Iterator[None]:
    try:
        yield
    finally:
        stop_host(scratch.home / ".superagent-r")


def _status(scratch: Scratch) -> JsonObject:
    status = host_status(scratch.home / ".superagent-r")
    require(status, "No host was started.")
    assert status
    return status
