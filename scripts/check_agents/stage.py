"""A scratch project with an active probe hook, and one real agent that works in it."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from peers.agents import Peer, Task
from peers.failure import PeerError
from peers.scratch import Finished, Launch, Running, make_scratch
from peers.wire import Answer, Call, Json

from check_agents.model import Model
from check_agents.user import PERMISSIVE_FLAGS, trust_codex_entries, trust_folder

LOG_VARIABLE = "CHECK_AGENTS_LOG"  # It names a file that gets all that each agent prints and sends.
_MCP_PREFIXES = {
    "claude": "mcp__superagent__",
    "codex": "mcp__superagent.",
    "gemini": "mcp_superagent_",
    "copilot": "superagent-",
    "opencode": "superagent_",
    "pi": "mcp__superagent__",
}
_WRITE_TOOLS = {  # The tool, and its arguments for the path and the text.
    "claude": ("Write", "file_path", "content"),
    "gemini": ("write_file", "file_path", "content"),
    "copilot": ("create", "path", "file_text"),
    "opencode": ("write", "filePath", "content"),
    "pi": ("write", "path", "content"),
}


class Stage:
    def __init__(self, peer: Peer, program: Path, folder: Path, name: str) -> None:
        self.peer = peer
        self._program = program
        self._scratch = make_scratch(folder / f"{name}'s $HOME é")
        self._cache = folder / "cache"  # Copilot CLI unpacks itself there, which is slow.
        self.home = self._scratch.home
        self.project = self._scratch.project
        self.folder = self.project  # Where the agent starts.
        self._hook = self.project / "internal-hooks/probe"
        shutil.copytree(Path(__file__).with_name("probe"), self._hook)
        # The entries name this link, so that a check can take the program away.
        self.launcher = self._scratch.folder / "superagent"
        self.install_launcher()
        self.superagent("ih", "activate", "probe")
        # This writes the agent's own settings. No later launch may, as they may hold our entries.
        self.peer.launch(self._program, self._scratch, Task("http://127.0.0.1:1"))

    def close(self) -> None:
        if not self.launcher.exists():
            self.install_launcher()
        self.superagent("host", "stop")

    def install_launcher(self) -> None:
        self.launcher.symlink_to(Path(sys.executable).with_name("superagent"))

    def export(self, *flags: str) -> None:
        self.superagent("ih", "export", "--agents", self.peer.name, *flags)

    def trust(self) -> None:
        """Do what a user does when the agent first asks about this folder and its entries."""
        trust_folder(self.peer.name, self.home, self.project)
        if self.peer.name == "codex":
            trust_codex_entries(self._program, self.folder, self._scratch.environment)

    def superagent(self, *words: str) -> None:
        self.run(str(self.launcher), *words)

    def run(self, *argv: str) -> str:
        done = self._run(Launch(argv, {}))
        if done.exit_code:
            raise PeerError(f"{' '.join(argv)} failed:\n{done.output}")
        return done.output

    def doctor_says_guarded(self) -> bool:
        path = f"{self._program.parent}{os.pathsep}{self._scratch.environment['PATH']}"
        output = self._run(Launch([str(self.launcher), "doctor"], {"PATH": path})).output
        return any(
            line.startswith("ok") and self.peer.title in line and "probe" in line
            for line in output.splitlines()
        )

    def turn(self, *answers: Answer, flags: Sequence[str] = (), **variables: str) -> str:
        """Return all that the model was sent."""
        with Model(answers) as model:
            unused = make_scratch(self._scratch.folder / f"unused-{model.server_port}")
            task = Task(model.url, flags=[*PERMISSIVE_FLAGS[self.peer.name], *flags])
            launch = self.peer.launch(self._program, unused, task)
            launch = self._with_address(launch, model.url, unused.home)
            env = {**launch.env, "XDG_CACHE_HOME": str(self._cache), **variables}
            env.pop("GEMINI_CLI_TRUST_WORKSPACE", None)
            done = self._run(launch._replace(env=env))
        sent = "\n".join(each.body.decode() for each in model.exchanges)
        _log(sent.rpartition("\n")[2])
        if not model.exchanges:
            raise PeerError(f"{self.peer.title} never asked the model:\n{done.output[-2000:]}")
        return sent

    def _with_address(self, launch: Launch, url: str, unused_home: Path) -> Launch:
        """Two agents take the model's address from a file, and not from a variable."""
        if self.peer.name == "pi":
            shutil.copy(unused_home / ".pi/agent/models.json", self.home / ".pi/agent")
        if self.peer.name == "codex":
            setting = f'model_providers.local.base_url="{url}/v1"'
            return launch._replace(argv=[*launch.argv[:-1], "--config", setting, launch.argv[-1]])
        return launch

    def _run(self, launch: Launch) -> Finished:
        in_folder = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(self.folder), *launch.argv]
        done = Running(Launch(in_folder, launch.env), self._scratch, limit=300).wait()
        _log(done.output)
        return done

    def made(self, name: str) -> bool:
        return (self.folder / name).exists()

    def take_inputs(self) -> list[Json]:
        """Return what the probe hook got since the last call."""
        log = self._hook / "inputs.jsonl"
        if not log.exists():
            return []
        lines = log.read_text().splitlines()
        log.unlink()
        return [json.loads(line) for line in lines]

    def write_call(self, name: str, text: str = "text") -> Call:
        """In Codex the file is the second of a patch, so the first must not decide for it."""
        if self.peer.name == "codex":
            files = "".join(f"*** Add File: {each}\n+{text}\n" for each in (f"first-{name[-1]}", name))
            return Call("apply_patch", {"input": f"*** Begin Patch\n{files}*** End Patch\n"})
        tool, path_key, text_key = _WRITE_TOOLS[self.peer.name]
        return Call(tool, {path_key: str(self.folder / name), text_key: f"{text}\n"})

    def tool_call(self, word: str, tool: str = "shout") -> Call:
        return Call(f"{_MCP_PREFIXES[self.peer.name]}{tool}", {"word": word})


def _log(text: str) -> None:
    if os.environ.get(LOG_VARIABLE):
        with open(os.environ[LOG_VARIABLE], "a") as log:
            print(text, file=log)
