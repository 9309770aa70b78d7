"""Describes and installs the packages that a hook declares."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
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
from superagent.core.project import Project
from superagent.core.secrets import inherited_variables
from superagent.hooks.confinement.rights import Rights
from superagent.system.processes import Child, RunOptions, not_started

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


async def install_dependencies(
    folder: Path, rights: Rights | None, project: Project, console: Console
) -> None:
    """Install what the hook lacks. If a step fails, the hook keeps the packages that it had.

    This may run the hook's code, so the caller needs the user's approval. With `rights`, it is sandboxed.
    """
    env = Environment(inherited_variables(project))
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
                for words, start in _launches(command, folder, rights, project):
                    await _run_install_command(words, start, folder, console)
        write_records(folder, steps)


def _launches(
    command: tuple[str, ...], folder: Path, rights: Rights | None, project: Project
) -> Iterator[tuple[tuple[str, ...], Callable[[], Child]]]:
    """Yield the commands that carry this one out, each with the function that starts it."""
    if rights is None:
        yield command, partial(Child, command, folder, inherited_variables(project))
        return
    from superagent.authoring.packages.sandbox import split_npm_install, start_install

    for words, downloads in split_npm_install(command):
        yield words, partial(start_install, words, folder, rights, project, downloads=downloads)


async def _run_install_command(
    command: tuple[str, ...], start: Callable[[], Child], folder: Path, console: Console
) -> None:
    def show_progress(line: str) -> None:
        if line.strip():
            console.show(Progress(line))

    console.show(Note(f"{folder.name}$ {shlex.join(command)}"))
    options = RunOptions(INSTALL_SECONDS, on_stdout=show_progress, on_stderr=show_progress)
    with activity(console, f"dependencies of {folder.name}"):
        try:
            run = await start().communicate(b"", options)
        except (OSError, ValueError) as error:
            run = not_started(error)
    if run.exit_code != 0:
        raise _install_error(folder, f"`{shlex.join(command)}` {run.ending}. Its output above says why.")


def _install_error(folder: Path, cause: str) -> SuperagentError:
    return SuperagentError(f'The dependencies of hook "{folder.name}" could not be installed: {cause}')
