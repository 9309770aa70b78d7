"""`scripts/bench`: installs the peers, measures, and prints the tables."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from peers.agents import PEERS, Peer
from peers.failure import OldNodeError, PeerError
from peers.install import FOLDER_VARIABLE, install, peers_folder, version
from peers.isolation import isolate

from benchmark.chart import chart, chartable
from benchmark.lab import OURS, PROGRAM, Lab
from benchmark.report import report, verdict
from benchmark.scenarios import measure
from benchmark.targets import TARGETS
from superagent import __version__

ROWS = list(dict.fromkeys(target.name for target in TARGETS))


@click.command(context_settings={"help_option_names": ["-h", "--help"]}, epilog=f"Rows: {', '.join(ROWS)}.")
@click.argument("rows", nargs=-1, type=click.Choice(ROWS), metavar="[ROW]...")
@click.option("--rounds", type=click.IntRange(min=1), default=3, help="Turns that each agent gets (3).")
@click.option("--steps", type=click.IntRange(min=3), default=11, help="Tool steps in a turn (11).")
@click.option(
    "--peers",
    "folder",
    type=click.Path(file_okay=False, path_type=Path, resolve_path=True),
    default=peers_folder,
    help=f"Where the peers are, or will be, installed ({FOLDER_VARIABLE}, else your cache folder).",
)
@click.option("--chart", "svg", type=click.Path(dir_okay=False, path_type=Path), help="Write an SVG chart.")
def main(rows: tuple[str, ...], rounds: int, steps: int, folder: Path, svg: Path | None) -> None:
    """Measure Superagent beside other agents, against a scripted model. All rows take about 15 minutes.

    The exit code is 1 when a target is missed, and 2 when something could not be measured.
    """
    targets = [target for target in TARGETS if not rows or target.name in rows]
    if svg and not (svg.parent.is_dir() and any(map(chartable, targets))):
        raise click.UsageError(
            "--chart needs a folder that exists, and a tool-step row with peers, such as node."
        )
    if missing := [name for name in ("node", "git", "ps") if not shutil.which(name)]:
        raise click.UsageError(f"Install {' and '.join(missing)} first.")
    figures = {figure for target in targets for figure in target.figures}
    peers = [peer for peer in PEERS.values() if any(figure.agent == peer.name for figure in figures)]
    programs = {OURS.name: PROGRAM}
    for peer in peers:
        try:
            programs[peer.name] = install(peer, folder)
        except OldNodeError as error:
            print(f"{error} It is left out of this run.\n")
        except PeerError as error:
            raise click.UsageError(str(error)) from None
    peers = [peer for peer in peers if peer.name in programs]
    figures = {figure for figure in figures if figure.agent in programs}
    print(_conditions(peers, folder, isolated=isolate()), end="\n\n", flush=True)
    with TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as scratch:
        results = measure(Lab(Path(scratch), programs, steps), figures, rounds)
    print(report(targets, results))
    if svg:
        svg.write_text(chart(results.medians))
    missed = any(verdict(target, results.medians) != "met" for target in targets)
    raise SystemExit(2 if results.failures else int(missed))


def _conditions(peers: Iterable[Peer], folder: Path, isolated: bool) -> str:
    agents = [f"{OURS.title} {__version__}", *(f"{peer.title} {version(peer, folder)}" for peer in peers)]
    node = subprocess.check_output(["node", "--version"], text=True).strip().lstrip("v")
    return (
        f"{', '.join(agents)}.\n"
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} "
        f"at the start; Python {platform.python_version()}, Node {node}; "
        f"{'only loopback is reachable' if isolated else 'the network could not be shut off'}."
    )


if __name__ == "__main__":
    main(prog_name="scripts/bench")
