"""Keeps a private copy of each peer, outside the repository."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from peers.agents import Peer
from peers.failure import PeerError

FOLDER_VARIABLE = "SUPERAGENT_PEERS"


def peers_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(FOLDER_VARIABLE) or cache / "superagent/peers").absolute()


def install(peer: Peer, folder: Path) -> Path:
    """The peer's program. Only the first call needs the network, so make it before `isolate`."""
    prefix = folder / peer.name
    program = prefix / "node_modules/.bin" / peer.name
    if program.exists():
        return program
    if not shutil.which("npm"):
        raise PeerError(f"{peer.title} is installed with npm. Install Node.js, and try again.")
    print(f"Installing {peer.title} in {prefix} (once)...", file=sys.stderr)
    command = ["npm", "install", "--no-audit", "--no-fund", "--prefix", str(prefix), peer.package]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode or not program.exists():
        raise PeerError(f"npm could not install {peer.package}:\n{done.stderr.strip()[-2000:]}")
    return program


def version(peer: Peer, folder: Path) -> str:
    manifest = folder / peer.name / "node_modules" / peer.package / "package.json"
    return str(json.loads(manifest.read_bytes())["version"])
