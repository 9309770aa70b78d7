"""Has a real agent work in a project, in its sub-folder, in its worktree and next door."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from check_agents.model import Model
from peers.agents import Peer, Task
from peers.failure import PeerError
from peers.scratch import Launch, Running, Scratch, make_scratch, write
from peers.wire import Answer, Call

FOLDER_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_PATCH = "*** Begin Patch\n*** Add File: {name}\n+text\n*** End Patch\n"


@dataclass(frozen=True)
class Sessions:
    peer: Peer
    program: Path
    scratch: Scratch

    @classmethod
    def prepare(cls, peer: Peer, program: Path, folder: Path) -> "Sessions":
        scratch = make_scratch(folder / f"{peer.name}'s é")
        write(scratch.project / "src/kept.txt", "text\n")
        git = ["git", "-c", "user.name=check", "-c", "user.email=check@example.com"]
        for words in (["add", "."], ["commit", "-qm", "Start"], ["worktree", "add", "-q", "../tree"]):
            subprocess.run([*git, *words], cwd=scratch.project, env=scratch.environment, check=True)
        subprocess.run(["git", "init", "-q", "project-two"], cwd=scratch.folder, check=True)
        return cls(peer, program, scratch)

    @property
    def moved_folder(self) -> dict[str, str]:
        """The variable that makes the agent keep its files elsewhere."""
        return {FOLDER_VARIABLES[self.peer.name]: str(self.scratch.folder / "moved")}

    def run_all(self) -> None:
        project = self.scratch.project
        shell = self.peer.shell
        self._run(project, [shell("echo top"), self._write(project, "top.txt"), *self._special_calls()])
        self._run(project, self._delegation())
        self._run(project / "src", [shell("echo below"), self._write(project / "src", "below.txt")])
        tree = self.scratch.folder / "tree"
        self._run(tree, [shell("echo worktree"), self._write(tree, "tree.txt")])
        self._run(self.scratch.folder / "project-two", [shell("echo stranger")])
        self._run(project, [shell("echo moved")], moved=True)

    def _write(self, folder: Path, name: str) -> Call:
        if self.peer.name == "codex":
            return Call("apply_patch", {"input": _PATCH.format(name=name)})
        return Call("Write", {"file_path": str(folder / name), "content": "text\n"})

    def _special_calls(self) -> list[Call]:
        if self.peer.name == "claude":
            return [self.peer.read(self.scratch.project / "src/kept.txt")]
        patch = _PATCH.format(name="by-shell.txt")
        return [
            self.peer.shell(f"cd src && apply_patch <<'EOF'\n{patch}EOF"),
            Call("view_image", {"path": "src/kept.txt"}),
            Call("update_plan", {"plan": [{"step": "Look", "status": "completed"}]}),
        ]

    def _delegation(self) -> list[Answer]:
        call = self.peer.shell("echo delegated")
        if self.peer.name == "claude":
            task = {"description": "Look", "prompt": "Look.", "subagent_type": "general-purpose"}
            return [Call("Agent", task | {"run_in_background": False}), call]
        # Either agent may ask next, so both get the same call, and time in which to make it.
        wait = self.peer.shell("sleep 2")
        return [Call("multi_agent_v1.spawn_agent", {"message": "Look."}), call, call, wait, wait]

    def _run(self, folder: Path, answers: Sequence[Answer], *, moved: bool = False) -> None:
        with Model(answers) as model:
            launch = self.peer.launch(self.program, self.scratch, Task(model.url, flags=self._flags()))
            env = dict(launch.env)
            if moved:
                env |= self.moved_folder
                self._copy_settings()
            argv = ["sh", "-c", 'cd "$0" && exec "$@"', str(folder), *launch.argv]
            done = Running(Launch(argv, env), self.scratch).wait()
        if not model.exchanges:
            raise PeerError(f"{self.peer.title} never asked the model:\n{done.output[-2000:]}")

    def _copy_settings(self) -> None:
        """Codex has the scripted model's address in a file."""
        if self.peer.name == "codex":
            settings = (self.scratch.home / ".codex/config.toml").read_text()
            write(self.scratch.folder / "moved/config.toml", settings)

    def _flags(self) -> list[str]:
        if self.peer.name == "claude":
            return ["--allowedTools", "Bash,Read,Write,Agent"]
        # Codex offers apply_patch only to a model that it knows.
        no_mount_points = "sandbox_workspace_write.exclude_slash_tmp=true"
        return ["--sandbox", "workspace-write", "--config", no_mount_points, "--model", "gpt-5.5"]
