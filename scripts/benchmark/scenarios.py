"""Runs the scenarios in turns, so that the machine's noise falls on all agents alike."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from typing import NamedTuple

from peers.agents import Peer
from peers.failure import PeerError

from benchmark import backtests, exported, large_tree, repl, starts, steps
from benchmark.lab import AGENTS, OURS, Lab, Trial


class Scenario(NamedTuple):
    set_up: Callable[[Lab, Peer], Trial]
    per_round: int = 1  # With 0 it runs once in all.


class Figure(NamedTuple):
    scenario: str
    reading: str = "ms"
    agent: str = OURS.name


class Results(NamedTuple):
    medians: dict[Figure, float]
    failures: dict[tuple[str, str], str]  # By scenario and agent.


def _gated(*kinds: str, pause: float = steps.PAUSE_SECONDS) -> Scenario:
    return Scenario(partial(steps.gated, kinds, pause))


SCENARIOS = {
    "no-hook": _gated(),
    "worker": Scenario(steps.worker),
    "misses": Scenario(partial(steps.misses, 200)),
    "rules": Scenario(partial(steps.rules, 100)),
    "sh": _gated("sh"),
    "node": _gated("node"),
    "sandbox": Scenario(steps.sandboxed),
    "python": _gated("python"),
    "five-node": _gated(*["node"] * 5),
    "no-pause": _gated("node", pause=0),
    "export-node": Scenario(partial(exported.gated, ["node"])),
    "export-five-node": Scenario(partial(exported.gated, ["node"] * 5)),
    "launch": Scenario(starts.first_request, 4),
    "launch-responses": Scenario(partial(starts.first_request, flags=("--api", "responses")), 4),
    "launch-messages": Scenario(partial(starts.first_request, flags=("--api", "messages")), 4),
    "import-openai": Scenario(starts.import_openai, 4),
    "help": Scenario(partial(starts.local_command, ("/help",), "/ih"), 8),
    "list": Scenario(partial(starts.local_command, ("ih", "list"), "sentry"), 8),
    "fire": Scenario(starts.fire, 8),
    "repl": Scenario(repl.ready, 4),
    "empty": Scenario(partial(starts.crowded, 0), 8),
    "crowd": Scenario(partial(starts.crowded, 200), 8),
    "crowd-x10": Scenario(partial(starts.crowded, 2000), 2),
    "grep": Scenario(large_tree.grep),
    "checkpoint": Scenario(large_tree.checkpoint),
    "backtest-rules": Scenario(partial(backtests.with_rules, 10_000)),
    "backtest-worker": Scenario(partial(backtests.with_worker, 10_000)),
    "backtest-x10": Scenario(partial(backtests.with_rules, 100_000), 0),
    "long": Scenario(steps.long_conversation, 0),
    "memory": Scenario(steps.memory, 0),
    "host-memory": Scenario(exported.idle_memory, 0),
    "jobs": Scenario(repl.jobs, 0),
    "soak": Scenario(steps.soak, 0),
}


def measure(lab: Lab, figures: Collection[Figure], rounds: int) -> Results:
    """A scenario that fails once gives no figure at all."""
    wanted = {(figure.scenario, figure.agent) for figure in figures}
    pairs = [(name, agent) for name in SCENARIOS for agent in AGENTS if (name, agent) in wanted]
    failures: dict[tuple[str, str], str] = {}
    trials: dict[tuple[str, str], Trial] = {}
    readings: dict[Figure, list[float]] = defaultdict(list)

    @contextmanager
    def noting_failure(pair: tuple[str, str]) -> Iterator[None]:
        try:
            yield
        except PeerError as error:
            failures[pair] = str(error)

    for number in range(rounds):
        print(f"Round {number + 1} of {rounds}...", file=sys.stderr)
        for pair in (each for each in pairs if each not in failures):
            name, agent = pair
            with noting_failure(pair):
                if pair not in trials:
                    trials[pair] = SCENARIOS[name].set_up(lab, AGENTS[agent])
                for _ in range(SCENARIOS[name].per_round or number == 0):
                    for reading, values in trials[pair]().items():
                        readings[Figure(name, reading, agent)] += values
    sound = (figure for figure in readings if (figure.scenario, figure.agent) not in failures)
    return Results({figure: median(readings[figure]) for figure in sound}, failures)
