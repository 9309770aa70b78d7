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
from superagent.core.console import Console, Note, Output, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_root
from superagent.hooks.definitions import DEFAULT_TIMEOUT
from superagent.hooks.formats.native import HOOK_NAME, MANIFEST
from superagent.hooks.hub import HookHub
from superagent.system.processes import RunOptions, run_process

PROGRAMS = {"node": "node", "python": "python3", "sh": "sh", "go": "go", "rust": "cargo"}
LANGUAGES = tuple(PROGRAMS)
BUILDER = "run.sh"
MAX_NAME = 64


async def init_hook(hub: HookHub, name: str, language: str | None, *, git: bool, worker: bool) -> bool:
    """Whether the new hook is active. A failure leaves nothing behind."""
    project = hub.project
    folder = project.hooks_folder / name
    check_name(name)
    if os.path.lexists(folder):
        raise SuperagentError(f"{project.display(folder)} exists already. Choose another name.")
    if name in locked_hooks(project):
        raise SuperagentError(f'hooks.lock has "{name}" already, for `ih sync`. Choose another name.')
    _refuse_taken(hub, name)
    language = language or ("node" if shutil.which("node") else "python")
    layers = _layers(language, worker)
    with ExitStack() as undo:
        if not project.hooks_folder.exists():
            project.hooks_folder.mkdir()
            undo.callback(project.hooks_folder.rmdir)
        folder.mkdir()
        undo.callback(shutil.rmtree, folder, ignore_errors=True)
        for template in layers:
            _copy(shipped("templates") / template, folder, {"name": name, "date": date.today().isoformat()})
        _link_schema(folder)
        if git:
            _commit(folder)
        if not (obstacle := await _obstacle(folder, language, hub.console)):
            undo.callback(hub.activation_restorer([name]))
            activate(hub, [name])
        undo.pop_all()
    hub.console.show(Output(_summary(project, folder, layers[-1], git=git)))
    warn_of_export_gaps(hub, [name])
    if obstacle:
        advice = f"Its gates would block every call, so activate it only then: superagent ih activate {name}"
        hub.console.show(Note(f"{obstacle}\n{advice}", "warning"))
    return not obstacle


async def _obstacle(folder: Path, language: str, console: Console) -> str:
    """Why it cannot run here. A compiled hook is built now, so that no gate has to wait for that."""
    if not shutil.which(program := PROGRAMS[language]):
        return f"It needs {program}, which is not installed. Install it."
    if not (folder / BUILDER).exists():
        return ""
    with activity(console, f"building {folder.name}"):
        run = await run_process(
            ("sh", BUILDER, "--cmd"), folder, RunOptions(DEFAULT_TIMEOUT), env=Environment.of_process()
        )
    return "" if run.exit_code == 0 else f"Its build {run.ending}. Fix this:\n{run.stderr.strip()}"


def _summary(project: Project, folder: Path, template: str, *, git: bool) -> str:
    lines = [f"Created {project.display(folder)} ({template}){', a git repository' if git else ''}."]
    if git and git_root(project.root):
        lines.append(
            "It is nested in the project's repository, so clones of the project will not hold its files. "
            "To commit it with the project, delete its .git folder (--no-git makes none)."
        )
    return "\n".join(lines)


def check_name(name: str) -> None:
    if not HOOK_NAME.fullmatch(name) or len(name) > MAX_NAME:
        raise SuperagentError(
            f'"{name}" cannot name a hook. Use up to {MAX_NAME} letters, digits, - and _, '
            "with a letter or digit first."
        )


def _refuse_taken(hub: HookHub, name: str) -> None:
    """A template's tool, command and skill all have the hook's name."""
    offers = hub.offers
    taken = {
        "a built-in tool": hub.reserved.tools,
        "a built-in command": hub.reserved.commands,
        "another hook's tool": [tool.name for tool in offers.tools],
        "another hook's command": [word for each in offers.commands for word in (each.name, *each.aliases)],
        "a skill": offers.skills,
    }
    for owner, names in taken.items():
        if name in names:
            raise SuperagentError(f'"{name}" is the name of {owner}. Choose another name.')


def _layers(language: str, worker: bool) -> list[str]:
    """Each template is copied over the one before it."""
    if not worker:
        return ["common", language]
    with_worker = [each for each in LANGUAGES if (shipped("templates") / f"{each}-worker").is_dir()]
    if language not in with_worker:
        raise SuperagentError(
            f"There is no worker template for {language}. "
            f"Use --lang {' or '.join(with_worker)}, or leave out --worker."
        )
    return ["common", language, f"{language}-worker"]


def _copy(template: Path, folder: Path, values: dict[str, str]) -> None:
    def fill(text: str) -> str:
        for key, value in values.items():
            text = text.replace(f"{{{{{key}}}}}", value)
        return text

    for source in template.rglob("*"):
        relative = source.relative_to(template)
        if source.is_file() and set(NEVER_SHIPPED).isdisjoint(relative.parts):
            # Under its real name, a template's .gitignore would act on the template.
            target = folder / (".gitignore" if source.name == "gitignore" else fill(str(relative)))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(fill(source.read_text("utf-8")), "utf-8")


def _link_schema(folder: Path) -> None:
    """A copy beside the manifest lets editors complete it on any machine, offline too."""
    shutil.copyfile(SCHEMA, folder / f".{SCHEMA.name}")
    manifest = folder / MANIFEST
    manifest.write_text(
        manifest.read_text("utf-8").replace("{", f'{{\n  "$schema": "./.{SCHEMA.name}",', 1), "utf-8"
    )


def _commit(folder: Path) -> None:
    if not shutil.which("git"):
        raise SuperagentError("git is not installed. Install it, or pass --no-git.")
    from git import GitError, Repo

    try:
        with Repo.init(folder) as repository:
            repository.git.add("--all")
            # Unlike `git commit`, this needs no identity or signing key.
            repository.index.commit("Scaffold the hook", skip_hooks=True)
    except GitError as error:
        raise SuperagentError(
            f"git failed, so no hook was made. Fix it, or pass --no-git.\n{error}"
        ) from None
