"""Starts a hook's process, in its sandbox if it has one. Every runner comes through here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.hooks.config.values import DATA_VARIABLE, data_folder
from superagent.hooks.confinement.rights import Rights
from superagent.hooks.definitions import Program
from superagent.permissions.rules import Rule
from superagent.system.processes import Child, ProcessResult
from superagent.system.storage import make_private_folder

if TYPE_CHECKING:
    from superagent.sandbox.view import Sandbox, View


class Launcher:
    def __init__(self, project: Project, overrides: Mapping[str, str]) -> None:
        # The hub replaces these. They are functions because their results change as hooks load.
        self.deny_rules: Callable[[], Sequence[Rule]] = tuple
        self.protected_paths: Callable[[], Iterable[Path]] = tuple
        self._project = project
        self._overrides = overrides
        # Finding a program's interpreter is too slow to repeat for a process that already runs.
        self._start_views: WeakKeyDictionary[Child, View] = WeakKeyDictionary()

    def start(
        self, program: Program, argv: Sequence[str], env: Mapping[str, str], pass_fds: Sequence[int] = ()
    ) -> Child:
        """Raises OSError or ValueError."""
        if program.sandbox is None:
            return Child(argv, program.cwd, env, pass_fds)
        from superagent.hooks.confinement.view import view_to_run
        from superagent.sandbox.bubblewrap import SandboxedChild

        view = view_to_run(program, self._project)
        sandbox = self._plan(view, program, program.sandbox)
        child = SandboxedChild(sandbox, argv, program.cwd, env, pass_fds)
        self._start_views[child] = view
        return child

    def is_outdated(self, program: Program, child: Child) -> bool:
        """Return whether a process that started earlier can see more, or less, than it now should."""
        if program.sandbox is None:
            return False
        view = self._start_views.get(child)
        if view is None:  # It started with no sandbox.
            return True
        try:
            return getattr(child, "sandbox", None) != self._plan(view, program, program.sandbox)
        except (OSError, ValueError):
            return True

    def needs_placeholders(self, program: Program) -> bool:
        """Return whether its sandbox puts empty folders into the project. Raises ValueError."""
        if program.sandbox is None or not program.sandbox.write:
            return False
        from superagent.hooks.confinement.view import view_to_run

        view = view_to_run(program, self._project)
        return bool(self._plan(view, program, program.sandbox).absent)

    def _plan(self, view: "View", program: Program, rights: Rights) -> "Sandbox":
        """Return the sandbox as it would start now. Raises ValueError if there can be none."""
        from superagent.hooks.confinement.view import hook_sandbox
        from superagent.sandbox.planning import Limits

        project = self._project
        data = self._overrides.get(DATA_VARIABLE) or data_folder(project.state_folder, program.owner.name)
        make_private_folder(Path(data))
        try:
            limits = Limits(self.deny_rules(), self.protected_paths())
            return hook_sandbox(view.copy(), program, rights, project, limits, data)
        except ConfigError as error:
            raise ValueError(str(error)) from None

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
