"""Makes a new hook from a template."""

import os
import shutil
from contextlib import ExitStack
from datetime import date
from pathlib import Path

from superagent.authoring.generated import NEVER_SHIPPED
from superagent.authoring.listing import locked_hooks
from superagent.authoring.shipped import SCHEMA, shipped
from superagent.authoring.switching import activate, warn_of_export_gaps
from superagent.core.console import Note, Output, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_root
from superagent.hooks.definitions import DEFAULT_TIMEOUT
from superagent.hooks.formats.native import HOOK_NAME, MANIFEST
from superagent.hooks.hub import HookHub
from superagent.system.git import REPOSITORY_VARIABLES
from superagent.system.processes import RunOptions, run_process

REQUIRED_PROGRAMS = {"node": "node", "python": "python3", "sh": "sh", "go": "go", "rust": "cargo"}
LANGUAGES = tuple(REQUIRED_PROGRAMS)
BUILD_SCRIPT = "run.sh"
MAX_NAME = 64


async def init_hook(hub: HookHub, name: str, language: str | None, *, git: bool, worker: bool) -> bool:
    """Create a hook, and return whether it is active. A failure leaves nothing behind."""
    project = hub.project
    folder = project.hooks_folder / name
    check_name(name)
    _require_unused_name(hub, name)
    language = language or _default_language(project.env)
    templates = _template_names(language, worker=worker)
    placeholders = {"name": name, "date": date.today().isoformat()}

    with ExitStack() as undo:
        if not project.hooks_folder.exists():
            project.hooks_folder.mkdir()
            undo.callback(project.hooks_folder.rmdir)
        folder.mkdir()
        undo.callback(shutil.rmtree, folder, ignore_errors=True)
        for template in templates:
            _copy_template(shipped("templates") / template, folder, placeholders)
        _add_schema(folder)
        if git:
            _create_repository(folder, project.env)
        problem = await _prepare_to_run(hub, folder, language)
        if not problem:
            undo.callback(hub.activation_restorer([name]))
            activate(hub, [name])
        undo.pop_all()

    hub.console.show(Output(_summary(project, folder, templates[-1], git=git)))
    warn_of_export_gaps(hub, [name])
    if problem:
        advice = f"Its gates would block every call, so activate it only then: superagent ih activate {name}"
        hub.console.show(Note(f"{problem}\n{advice}", "warning"))
    return not problem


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


def _default_language(env: Environment) -> str:
    return "node" if env.which("node") else "python"


def _template_names(language: str, *, worker: bool) -> list[str]:
    """Return the templates to copy, each over the one before it."""
    if not worker:
        return ["common", language]
    worker_languages = [name for name in LANGUAGES if (shipped("templates") / f"{name}-worker").is_dir()]
    if language not in worker_languages:
        raise SuperagentError(
            f"There is no worker template for {language}. "
            f"Use --lang {' or '.join(worker_languages)}, or leave out --worker."
        )
    return ["common", language, f"{language}-worker"]


def _copy_template(template: Path, folder: Path, placeholders: dict[str, str]) -> None:
    for source in template.rglob("*"):
        relative = source.relative_to(template)
        is_generated = any(part in NEVER_SHIPPED for part in relative.parts)
        if is_generated or not source.is_file():
            continue
        if source.name == "gitignore":  # Under its real name, it would act on the template.
            target = folder / ".gitignore"
        else:
            target = folder / _fill(str(relative), placeholders)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(_fill(source.read_text("utf-8"), placeholders), "utf-8")


def _fill(text: str, placeholders: dict[str, str]) -> str:
    for key, value in placeholders.items():
        text = text.replace("{{" + key + "}}", value)
    return text


def _add_schema(folder: Path) -> None:
    """Copy the schema beside the manifest, so that editors complete it on any machine, even offline."""
    schema_name = f".{SCHEMA.name}"
    shutil.copyfile(SCHEMA, folder / schema_name)
    manifest = folder / MANIFEST
    opening = f'{{\n  "$schema": "./{schema_name}",'
    text = manifest.read_text("utf-8").replace("{", opening, 1)
    manifest.write_text(text, "utf-8")


def _create_repository(folder: Path, env: Environment) -> None:
    if not env.which("git"):
        raise SuperagentError("git is not installed. Install it, or pass --no-git.")
    # GitPython's `Repo` reads GIT_* from the process itself, so only its command wrapper is used.
    from git import Git, GitError

    git = Git(folder)
    git.update_environment(**_git_variables(folder, env))
    try:
        git.init()
        git.add("--all")
        # The commit must need no identity or signing key, and must run none of the user's git hooks.
        name = git.config("--default", "Superagent", "--get", "user.name")
        email = git.config("--default", "superagent@localhost", "--get", "user.email")
        settings = [f"user.name={name}", f"user.email={email}", f"core.hooksPath={os.devnull}"]
        git(c=settings).commit("--no-gpg-sign", "--message", "Scaffold the hook")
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


async def _prepare_to_run(hub: HookHub, folder: Path, language: str) -> str:
    """Build a compiled hook now, so that no gate waits for that. Return why it cannot run, or ""."""
    env = hub.project.env
    program = REQUIRED_PROGRAMS[language]
    if not env.which(program):
        return f"It needs {program}, which is not installed. Install it."
    if not (folder / BUILD_SCRIPT).exists():
        return ""
    with activity(hub.console, f"building {folder.name}"):
        run = await run_process(("sh", BUILD_SCRIPT, "--cmd"), folder, RunOptions(DEFAULT_TIMEOUT), env=env)
    if run.exit_code != 0:
        return f"Its build {run.ending}. Fix this:\n{run.stderr.strip()}"
    return ""


def _summary(project: Project, folder: Path, template: str, *, git: bool) -> str:
    created = f"Created {project.display(folder)} ({template})"
    if not git:
        return f"{created}."
    lines = [f"{created}, a git repository."]
    if git_root(project.root):
        lines.append(
            "It is nested in the project's repository, so clones of the project will not hold its files. "
            "To commit it with the project, delete its .git folder (--no-git makes none)."
        )
    return "\n".join(lines)
