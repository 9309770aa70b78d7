"""Plays every scenario in both agents, and fails on a difference that is not a known one."""

import argparse
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from compare_claude import trial
from compare_claude.known import is_known
from compare_claude.scenarios import SCENARIOS

ABSENT = "(absent)"


def differences(theirs: trial.Agent, name: str) -> dict[str, str]:
    reference, ours = (trial.observe(agent, SCENARIOS[name]) for agent in (theirs, trial.superagent()))
    return {
        key: f"Claude Code {reference.get(key, ABSENT)!r}, Superagent {ours.get(key, ABSENT)!r}"
        for key in reference | ours
        if reference.get(key, ABSENT) != ours.get(key, ABSENT)
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare-claude", description=__doc__)
    parser.add_argument("words", nargs="*", help="play only the scenarios whose name holds one of these")
    parser.add_argument("--claude", default="claude", help="the Claude Code program (default: on PATH)")
    parser.add_argument("--verbose", action="store_true", help="show the known differences too")
    options = parser.parse_args()
    if not (program := shutil.which(options.claude)):
        parser.error(f"{options.claude} is not a program. Install Claude Code, or name it with --claude.")
    names = [name for name in SCENARIOS if any(word in name for word in options.words or [""])]
    if not names:
        parser.error(f"no scenario has such a name. They are: {'; '.join(SCENARIOS)}")
    print(subprocess.run([program, "--version"], capture_output=True, text=True).stdout.strip())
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


sys.exit(main())
