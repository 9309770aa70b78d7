"""Describes and installs the packages that a hook declares."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from superagent.authoring.generated import NODE_MODULES
from superagent.authoring.packages.declared import package_json_table
from superagent.authoring.packages.leftovers import hiding_leftovers
from superagent.authoring.packages.needs import install_needs
from superagent.authoring.packages.rebuilding import rebuilding
from superagent.authoring.packages.record import write_records
from superagent.authoring.packages.steps import InstallStep, install_steps
from superagent.core.console import Console, Note, Progress, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.system.processes import RunOptions, run_process

INSTALL_SECONDS = 1800

_NPM_SCRIPTS = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")


def describe_install(folder: Path) -> Iterator[str]:
    """Describe every install step of the hook in this folder."""
    return describe_steps(install_steps(folder), folder)


def describe_steps(steps: Iterable[InstallStep], folder: Path) -> Iterator[str]:
    """Yield each install command with its packages and scripts, as it runs more code than it shows."""
    for step in steps:
        yield f"to install, runs: {step}"
        if step.packages:
            yield f"    with the packages {', '.join(step.packages)}"
        if step.creates == NODE_MODULES:
            scripts = package_json_table(folder, "scripts").values
            for name in _NPM_SCRIPTS:
                if name in scripts:
                    yield f"    and its {name} script: {scripts[name]}"


async def install_dependencies(folder: Path, env: Environment, console: Console) -> None:
    """Install what the hook lacks. If a step fails, the hook keeps the packages that it had.

    This may run the hook's code, so the caller needs the user's approval.
    """
    steps = [need.step for need in install_needs(folder)]
    if not steps:
        return
    for step in steps:
        if not env.which(step.program):
            raise _install_error(folder, f"{step.program} is missing. Install it, and try again.")

    with hiding_leftovers(folder, env), ExitStack() as rebuilds:
        for step in steps:
            if step.creates:
                rebuilds.enter_context(rebuilding(folder, step.creates))
            for command in step.commands:
                await _run_install_command(command, folder, env, console)
        write_records(folder, steps)


async def _run_install_command(
    command: tuple[str, ...], folder: Path, env: Environment, console: Console
) -> None:
    def show_progress(line: str) -> None:
        if line.strip():
            console.show(Progress(line))

    console.show(Note(f"{folder.name}$ {shlex.join(command)}"))
    options = RunOptions(INSTALL_SECONDS, on_stdout=show_progress, on_stderr=show_progress)
    with activity(console, f"dependencies of {folder.name}"):
        run = await run_process(command, folder, options, env=env)
    if run.exit_code != 0:
        raise _install_error(folder, f"`{shlex.join(command)}` {run.ending}. Its output above says why.")


def _install_error(folder: Path, cause: str) -> SuperagentError:
    return SuperagentError(f'The dependencies of hook "{folder.name}" could not be installed: {cause}')
