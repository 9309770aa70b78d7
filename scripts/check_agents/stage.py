"""A scratch project whose probe hook is exported to one agent."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from peers.agents import Peer, Task
from peers.failure import PeerError
from peers.scratch import Launch, Running, make_scratch
from peers.wire import Answer, Call, Json

from check_agents.model import Model


class Stage:
    def __init__(self, peer: Peer, program: Path, folder: Path) -> None:
        self.peer, self._program = peer, program
        self._scratch = make_scratch(folder / f"{peer.name}'s $HOME é")
        self.project, self.home = self._scratch.project, self._scratch.home
        self._hook = self.project / "internal-hooks/probe"
        shutil.copytree(Path(__file__).with_name("probe"), self._hook)
        # The entries name this link, so that a check can take the program away.
        self.launcher = self._scratch.folder / "superagent"
        self.install_launcher()
        self.superagent("ih", "activate", "probe")
        self.superagent("ih", "export", "--agents", peer.name)

    def install_launcher(self) -> None:
        self.launcher.symlink_to(Path(sys.executable).with_name("superagent"))

    def superagent(self, *words: str) -> None:
        done = Running(Launch([str(self.launcher), *words], {}), self._scratch).wait()
        if done.exit_code:
            raise PeerError(f"superagent {' '.join(words)} failed:\n{done.output}")

    def turn(self, *answers: Answer, **variables: str) -> str:
        """All that the model was sent."""
        with Model(answers) as model:
            launch = self.peer.launch(self._program, self._scratch, Task(model.url, flags=self._flags()))
            done = Running(launch._replace(env={**launch.env, **variables}), self._scratch).wait()
        if not model.exchanges:
            raise PeerError(f"{self.peer.title} never asked the model:\n{done.output[-2000:]}")
        return "\n".join(each.body.decode() for each in model.exchanges)

    def made(self, name: str) -> bool:
        return (self.project / name).exists()

    def inputs(self, event: str) -> list[Json]:
        lines = (self._hook / "inputs.jsonl").read_text().splitlines()
        return [each for each in map(json.loads, lines) if each.get("event") == event]

    def write_call(self, name: str, text: str = "text") -> Call:
        """In Codex the file is the second of a patch, so the first must not decide for it."""
        if self.peer.name == "codex":
            files = "".join(f"*** Add File: {each}\n+{text}\n" for each in (f"first-{name[-1]}", name))
            return Call("apply_patch", {"input": f"*** Begin Patch\n{files}*** End Patch\n"})
        tool = "Write" if self.peer.name == "claude" else "write_file"
        return Call(tool, {"file_path": str(self.project / name), "content": f"{text}\n"})

    def tool_call(self, word: str) -> Call:
        prefixes = {"claude": "mcp__superagent__", "codex": "mcp__superagent.", "gemini": "mcp_superagent_"}
        return Call(f"{prefixes[self.peer.name]}shout", {"word": word})

    def _flags(self) -> Sequence[str]:
        """The agent itself allows everything that the checks try, so only the hook can refuse it."""
        if self.peer.name == "claude":
            return ["--allowedTools", "Bash,Read,Write,mcp__superagent"]
        if self.peer.name == "gemini":
            return ["--approval-mode", "yolo"]
        trusted = f"projects={{{json.dumps(str(self.project))}={{trust_level='trusted'}}}}"
        # Codex offers apply_patch only to a model that it knows.
        model = ["--model", "gpt-5.5"]
        return [
            "--dangerously-bypass-hook-trust",
            "--sandbox",
            "workspace-write",
            "--config",
            trusted,
            "--config",
            "sandbox_workspace_write.exclude_slash_tmp=true",  # Else it makes mount points such as /tmp/.git.
            *model,
        ]
