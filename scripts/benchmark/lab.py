"""What every scenario needs: the agents, scratch folders, and a way to refuse a run that did no work."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from peers.agents import DUMMY_KEY, PEERS, Gate, Peer, Task
from peers.failure import PeerError
from peers.scratch import Finished, Launch, Running, Scratch, make_scratch, write
from peers.wire import Call

Readings = Mapping[str, Sequence[float]]
Trial = Callable[[], Readings]  # One more run of a scenario that is set up.


def write_gate(scratch: Scratch, name: str, gate: Gate, **entry: object) -> None:
    handler = {"event": "pre_tool", "command": gate.command, "matches": {"tool_name": gate.tool}} | entry
    write(scratch.project / "internal-hooks" / name / "hook.json", {"event_hooks": [handler]})


def model_flags(url: str) -> list[str]:
    return ["--base-url", f"{url}/v1", "--model", "scripted"]


def _launch(program: Path, scratch: Scratch, task: Task) -> Launch:
    for number, gate in enumerate(task.gates):
        write_gate(scratch, f"gate{number}", gate)
    activate = ["--activate", "all"] if (scratch.project / "internal-hooks").exists() else []
    return Launch(
        [
            str(program),
            *activate,
            *model_flags(task.url),
            *task.flags,
            "--max-steps",
            "100000",
            "-p",
            task.prompt,
        ],
        {"OPENAI_API_KEY": DUMMY_KEY},
    )


OURS = Peer(
    "superagent",
    "Superagent",
    "superagent",
    _launch,
    read=lambda path: Call("read_file", {"file_path": str(path)}),
    shell=lambda line: Call("bash", {"command": line}),
    read_matcher="read_file",
)
AGENTS = {OURS.name: OURS} | PEERS
PROGRAM = Path(sys.executable).with_name("superagent")


@dataclass(frozen=True)
class Lab:
    folder: Path
    programs: Mapping[str, Path]  # By agent.
    steps: int  # In one timed conversation.

    def scratch(self) -> Scratch:
        return make_scratch(Path(mkdtemp(dir=self.folder)))

    def start(self, agent: Peer, scratch: Scratch, task: Task, limit: float = 180) -> Running:
        return Running(agent.launch(self.programs[agent.name], scratch, task), scratch, limit=limit)


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise PeerError(otherwise)


def succeeded(run: Finished) -> Finished:
    require(run.exit_code == 0, f"It exited with code {run.exit_code}:\n{run.output[-1500:]}")
    return run


def run_ours(scratch: Scratch, *words: str, stdin: str = "") -> Finished:
    return succeeded(Running(Launch([str(PROGRAM), *words], {}), scratch, stdin).wait())
