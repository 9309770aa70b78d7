"""Starts a hook's process, in its sandbox if it has one. Every runner comes through here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.hooks.config.values import DATA_VARIABLE, data_folder
from superagent.hooks.definitions import Program
from superagent.permissions.rules import Rule
from superagent.system.processes import Child, ProcessResult

if TYPE_CHECKING:
    from superagent.sandbox.view import Sandbox


class Launcher:
    def __init__(self, project: Project, overrides: Mapping[str, str]) -> None:
        # The hub replaces these. They are functions because their results change as hooks load.
        self.deny_rules: Callable[[], Sequence[Rule]] = tuple
        self.protected_paths: Callable[[], Iterable[Path]] = tuple
        self._project = project
        self._overrides = overrides

    def sandbox_for(self, program: Program) -> "Sandbox | None":
        """Return the sandbox as it would start now. Raises ValueError if there can be none."""
        if program.sandbox is None:
            return None
        from superagent.hooks.confinement.view import hook_sandbox
        from superagent.sandbox.planning import Limits
        from superagent.system.storage import make_private_folder

        project = self._project
        data = self._overrides.get(DATA_VARIABLE) or data_folder(project.state_folder, program.owner.name)
        make_private_folder(Path(data))
        try:
            limits = Limits(self.deny_rules(), self.protected_paths())
            return hook_sandbox(program, program.sandbox, project, limits, data)
        except ConfigError as error:
            raise ValueError(str(error)) from None

    def start(
        self, program: Program, argv: Sequence[str], env: Mapping[str, str], pass_fds: Sequence[int] = ()
    ) -> Child:
        """Raises OSError or ValueError."""
        sandbox = self.sandbox_for(program)
        if sandbox is None:
            return Child(argv, program.cwd, env, pass_fds)
        from superagent.sandbox.bubblewrap import SandboxedChild

        return SandboxedChild(sandbox, argv, program.cwd, env, pass_fds)

    def is_outdated(self, program: Program, child: Child) -> bool:
        """Return whether a process that started earlier can see more, or less, than it now should."""
        if program.sandbox is None:
            return False
        try:
            return getattr(child, "sandbox", None) != self.sandbox_for(program)
        except (OSError, ValueError):
            return True

    def explain(self, program: Program, result: ProcessResult) -> ProcessResult:
        """Tell a sandbox that did not start from a hook that failed, which some formats let pass."""
        if program.sandbox is None or result.exit_code == 0:
            return result
        from superagent.sandbox.probe import sandbox_problem

        problem = sandbox_problem(self._project)
        if not problem and result.stderr.startswith("bwrap: ") and "bwrap: execvp" not in result.stderr:
            problem = result.stderr.strip()
        if not problem and result.failure.startswith("did not start"):
            return ProcessResult(failure=result.failure, sandbox_failed=True)
        if not problem:
            return result
        failure = f"did not start, as its sandbox cannot. {problem.removesuffix('.')}"
        return ProcessResult(failure=failure, sandbox_failed=True)
