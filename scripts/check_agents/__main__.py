"""Prints one line for each check and agent. Exits 1 if one fails, and 2 if they could not run."""

import argparse
import sys
import tempfile
from pathlib import Path

from peers.agents import PEERS
from peers.failure import PeerError
from peers.install import FOLDER_VARIABLE, install, peers_folder, version
from peers.isolation import isolate

from check_agents.checks import run_checks
from check_agents.stage import Stage

AGENTS = ("claude", "codex", "gemini")


def main() -> int:
    parser = argparse.ArgumentParser(
        "check-agents",
        description="Export a hook to the real agents, and drive each with a scripted model on loopback.",
        epilog=f"The agents are installed in {peers_folder()}; {FOLDER_VARIABLE} names another folder.",
    )
    parser.add_argument("--agent", action="append", choices=AGENTS, help="only this one (repeatable)")
    peers = [PEERS[name] for name in parser.parse_args().agent or AGENTS]
    programs = [install(peer, peers_folder()) for peer in peers]
    if not isolate():
        print("This system has no network namespace for the agents, so they can reach the network.")
    failed = 0
    with tempfile.TemporaryDirectory(prefix="check-agents-") as folder:
        for peer, program in zip(peers, programs, strict=True):
            print(f"{peer.title} {version(peer, peers_folder())}", flush=True)
            for claim, holds in run_checks(Stage(peer, program, Path(folder))):
                print(f"  {'ok  ' if holds else 'FAIL'} {claim}", flush=True)
                failed += not holds
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except PeerError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
