"""Makes a new hook from a template."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from superagent.authoring.installing import pending_installs
from superagent.authoring.listing import locked_hooks
from superagent.authoring.switching import activate, offer_install, warn_of_export_gaps
from superagent.authoring.templates import LANGUAGES, Template, check_template, write_template
from superagent.core.console import Note, Output, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.hooks.definitions import DEFAULT_TIMEOUT
from superagent.hooks.formats.native import HOOK_NAME
from superagent.hooks.hub import HookHub
from superagent.system.git import REPOSITORY_VARIABLES
from superagent.system.processes import RunOptions, run_process
from superagent.system.storage import make_private_folder

BUILD_SCRIPT = "run.sh"
MAX_NAME = 64
# None of the user's git hooks runs, and no warning about line ends stops the commit.
_GIT_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.safecrlf=false")


async def init_hook(hub: HookHub, name: str, template: Template, *, git: bool, yes: bool = False) -> bool:
    """Create a hook, and return whether it is active. A failure leaves nothing behind.

    The hook is made in a hidden folder and then renamed, so a run that is killed can simply be repeated.
    """
    project = hub.project
    folder = project.hooks_folder / name
    check_name(name)
    check_template(template)
    # This exists from the rename until the hook is activated.
    unfinished = project.state_folder / f"init-{name}.unfinished"
    is_retry = unfinished.exists() and folder.is_dir()

    with ExitStack() as undo:
        undo.callback(unfinished.unlink, missing_ok=True)
        if not is_retry:
            _require_unused_name(hub, name)
            _create_folder(project, name, template, git=git, marker=unfinished, on_failure=undo.callback)
        problem = await _prepare_to_run(hub, name, template.language, yes=yes)
        if not problem:
            undo.callback(hub.activation_restorer([name]))
            activate(hub, [name])
        undo.pop_all()
    unfinished.unlink(missing_ok=True)

    kind = ", a git repository" if (folder / ".git").exists() else ""
    hub.console.show(Output(f"Created {project.display(folder)} ({template}){kind}."))
    warn_of_export_gaps(hub, [name])
    if problem:
        hub.mark_offered([name])
        hub.console.show(Note(problem, "warning"))
    return not problem


def _create_folder(
    project: Project,
    name: str,
    template: Template,
    *,
    git: bool,
    marker: Path,
    on_failure: Callable[..., object],
) -> None:
    folder = project.hooks_folder / name
    draft = project.hooks_folder / f".init-{name}"
    if not project.hooks_folder.exists():
        project.hooks_folder.mkdir()
        on_failure(project.hooks_folder.rmdir)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    on_failure(shutil.rmtree, draft, ignore_errors=True)
    write_template(template, name, draft)
    if git:
        create_repository(draft, project.env)
    make_private_folder(marker.parent)
    marker.touch()
    draft.rename(folder)
    on_failure(shutil.rmtree, folder, ignore_errors=True)


def check_name(name: str) -> None:
    """Raise SuperagentError unless a hook may have this name."""
    if not HOOK_NAME.fullmatch(name) or len(name) > MAX_NAME:
        raise SuperagentError(
            f'"{name}" cannot name a hook. Use up to {MAX_NAME} letters, digits, - and _, '
            "with a letter or digit first."
        )


def _require_unused_name(hub: HookHub, name: str) -> None:
    project = hub.project
    folder = project.hooks_folder / name
    if os.path.lexists(folder):
        raise SuperagentError(f"{project.display(folder)} exists already. Choose another name.")
    if name in locked_hooks(project):
        raise SuperagentError(f'hooks.lock has "{name}" already, for `ih sync`. Choose another name.')

    # A template's tool, command and skill all get the hook's name.
    command_names: list[str] = []
    for command in hub.offers.commands:
        command_names += [command.name, *command.aliases]
    names_by_owner = {
        "a built-in tool": hub.reserved.tools,
        "a built-in command": hub.reserved.commands,
        "another hook's tool": [tool.name for tool in hub.offers.tools],
        "another hook's command": command_names,
        "a skill": hub.offers.skills,
    }
    for owner, names in names_by_owner.items():
        if name in names:
            raise SuperagentError(f'"{name}" is the name of {owner}. Choose another name.')


def default_language(env: Environment) -> str:
    return "node" if env.which("node") else "python"


def create_repository(folder: Path, env: Environment) -> None:
    """Make the folder a git repository, with its files as the first commit."""
    if not env.which("git"):
        raise SuperagentError("git is not installed. Install it, or pass --no-git.")
    # GitPython's `Repo` reads GIT_* from the process and expands `$` in a path, so only its wrapper is used.
    from git import Git, GitError

    variables = _git_variables(folder, env)

    def git(*args: str) -> str:
        command = ["git", "-C", str(folder)]
        for setting in _GIT_SETTINGS:
            command += ["-c", setting]
        return str(Git().execute([*command, *args], env=variables))

    try:
        git("init")
        git("add", "--all")
        # The commit must need no identity.
        name = git("config", "--default", "Superagent", "--get", "user.name")
        email = git("config", "--default", "superagent@localhost", "--get", "user.email")
        identity = ("-c", f"user.name={name}", "-c", f"user.email={email}")
        git(*identity, "commit", "--no-gpg-sign", "--message", "Scaffold the hook")
    except GitError as error:
        raise SuperagentError(
            f"git failed, so no hook was made. Fix it, or pass --no-git.\n{error}"
        ) from None


def _git_variables(folder: Path, env: Environment) -> dict[str, str]:
    """Return an environment in which no variable leads git to another repository."""
    # GitPython adds these to the process's own variables and cannot unset one, so each is redirected.
    git_dir = folder / ".git"
    locations = {
        "GIT_DIR": git_dir,
        "GIT_COMMON_DIR": git_dir,
        "GIT_INDEX_FILE": git_dir / "index",
        "GIT_OBJECT_DIRECTORY": git_dir / "objects",
        "GIT_WORK_TREE": folder,
    }
    variables = env.copy()
    for name in REPOSITORY_VARIABLES:
        variables[name] = str(locations[name])
    return variables


async def _prepare_to_run(hub: HookHub, name: str, language: str, *, yes: bool) -> str:
    """Install its packages or build it, so that no gate waits for that. Return why it cannot run, or ""."""
    env = hub.project.env
    folder = hub.project.hooks_folder / name
    command = f"superagent ih activate {name}"
    afterwards = f"Its gates would block every call, so activate it only then: {command}"
    program = LANGUAGES[language].program
    if not env.which(program):
        return f"It needs {program}, which is not installed. Install it.\n{afterwards}"

    hub.rescan()
    hook = hub.load(name)
    if hook.confined_to is not None:
        from superagent.sandbox.probe import sandbox_problem

        problem = sandbox_problem(hub.project)
        if problem:
            return f"{problem}\nThen run `{command}`, or add --unconfined to run it with all your rights."
    if pending_installs([hook]):
        await offer_install(hub, [hook], yes=yes)
        if pending_installs([hook]):
            return f"It needs packages first. To install them and activate it: {command} --yes"

    if (folder / BUILD_SCRIPT).exists():
        with activity(hub.console, f"building {name}"):
            run = await run_process(
                ("sh", BUILD_SCRIPT, "--build"), folder, RunOptions(DEFAULT_TIMEOUT), env=env
            )
        if run.exit_code != 0:
            return f"Its build {run.ending}. Fix this:\n{run.stderr.strip()}\n{afterwards}"
    return ""
