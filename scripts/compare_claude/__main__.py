"""Plays every scenario in both agents, and fails on a difference that is not a known one."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from peers.agents import CLAUDE
from peers.failure import PeerError
from peers.install import install, peers_folder, version
from peers.isolation import isolate

from compare_claude import trial
from compare_claude.known import is_known
from compare_claude.scenarios import SCENARIOS

ABSENT = "(absent)"


def differences(theirs: trial.Agent, name: str) -> dict[str, str]:
    reference, ours = (trial.observe(agent, SCENARIOS[name]) for agent in (theirs, trial.superagent()))
    if not reference["requests"] and not name.startswith("prompt: "):  # Else two failures would agree.
        return {"start": "Claude Code never asked the model"}
    return {
        key: f"Claude Code {reference.get(key, ABSENT)!r}, Superagent {ours.get(key, ABSENT)!r}"
        for key in reference | ours
        if reference.get(key, ABSENT) != ours.get(key, ABSENT)
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare-claude", description=__doc__)
    parser.add_argument("words", nargs="*", help="play only the scenarios whose name holds one of these")
    parser.add_argument("--verbose", action="store_true", help="show the known differences too")
    options = parser.parse_args()
    names = [name for name in SCENARIOS if any(word in name for word in options.words or [""])]
    if not names:
        parser.error(f"no scenario has such a name. They are: {'; '.join(SCENARIOS)}")
    program = str(install(CLAUDE, peers_folder()))
    if not isolate():
        print("This system has no network namespace for Claude Code, so it can reach the network.")
    print(CLAUDE.title, version(CLAUDE, peers_folder()))
    tally = dict.fromkeys(("same", "known", "NEW"), 0)
    with ThreadPoolExecutor(2) as pool:
        compare = partial(differences, trial.claude(program))
        for name, found in zip(names, pool.map(compare, names), strict=True):
            new = [key for key in found if not is_known(name, key)]
            outcome = "NEW" if new else "known" if found else "same"
            tally[outcome] += 1
            print(f"{outcome:6}{name}", flush=True)
            for key in found if options.verbose else new:
                print(f"        {key}: {found[key]}")
    print(", ".join(f"{number} {outcome}" for outcome, number in tally.items()))
    return 1 if tally["NEW"] else 0


try:
    sys.exit(main())
except PeerError as error:
    sys.exit(str(error))
