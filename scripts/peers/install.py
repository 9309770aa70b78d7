"""Keeps a private copy of each peer, outside the repository."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from peers.agents import Peer
from peers.failure import OldNodeError, PeerError

FOLDER_VARIABLE = "SUPERAGENT_PEERS"


def peers_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(FOLDER_VARIABLE) or cache / "superagent/peers").absolute()


def install(peer: Peer, folder: Path) -> Path:
    """The peer's program. Only the first call needs the network, so make it before `isolate`."""
    prefix = _prefix(peer, folder)
    program = prefix / "node_modules/.bin" / peer.name
    require_node(peer)
    if program.exists():
        return program
    if not shutil.which("npm"):
        raise PeerError(f"{peer.title} is installed with npm. Install Node.js, and try again.")
    print(f"Installing {peer.title} in {prefix} (once)...", file=sys.stderr)
    package = f"{peer.package}@{peer.version}"
    command = ["npm", "install", "--no-audit", "--no-fund", "--prefix", str(prefix), package]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode or not program.exists():
        raise PeerError(f"npm could not install {peer.package}:\n{done.stderr.strip()[-2000:]}")
    return program


def require_node(peer: Peer) -> None:
    """Under an old Node.js, npm would install an old release of the peer, and say nothing."""
    found = "there is none"
    if shutil.which("node"):
        printed = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
        if tuple(int(number) for number in re.findall(r"\d+", printed)[:2]) >= peer.node:
            return
        found = f"the one on PATH is {printed}"
    wanted = ".".join(map(str, peer.node))
    raise OldNodeError(
        f"{peer.title} needs Node.js {wanted} or later, and {found}. Put a newer one first on PATH."
    )


def _prefix(peer: Peer, folder: Path) -> Path:
    if peer.version == "latest":
        return folder / peer.name
    return folder / f"{peer.name}-{peer.version}"


def version(peer: Peer, folder: Path) -> str:
    manifest = _prefix(peer, folder) / "node_modules" / peer.package / "package.json"
    return str(json.loads(manifest.read_bytes())["version"])
