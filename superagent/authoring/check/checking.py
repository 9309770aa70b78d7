"""`/ih check`: finds what would stop a hook, without running it. Each finding has its fix."""

import re
import shlex
from collections.abc import Iterator

from superagent.authoring.cases import case_files, read_case
from superagent.authoring.check.classes import class_faults
from superagent.authoring.check.code import (
    InterpretedScript,
    class_file_problems,
    interpreted_script,
    script_problems,
)
from superagent.authoring.check.findings import Findings
from superagent.authoring.check.installs import check_installs
from superagent.authoring.check.matchers import KnownNames, known_names, matcher_findings
from superagent.authoring.check.programs import missing_toolchains, program_problems
from superagent.authoring.dev import PAYLOAD
from superagent.authoring.dry_run import DryRunSession
from superagent.authoring.listing import (
    HookStatus,
    all_handlers,
    list_hooks_with_status,
    locked_hooks,
    offered_names,
)
from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder
from superagent.core.console import Output, activity
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import count
from superagent.documents import read_json
from superagent.documents.schemas import schema_problem
from superagent.hooks.definitions import Hook, Program
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import name_offers
from superagent.hooks.runners.python import PythonClass

# `${NAME}`, except for the variables that Superagent sets itself.
_VARIABLE_REFERENCE = re.compile(r"\$\{(?!SUPERAGENT_)(\w+)\}")


async def check(session: DryRunSession, name: str | None) -> str:
    """Show the findings for one hook or for all. Raise SuperagentError if any is a problem."""
    hub = session.hub
    statuses = list_hooks_with_status(hub)
    selected = _select(hub, statuses, name)
    if not selected:
        raise SuperagentError(f"{hub.project.root} has no hooks. `superagent ih init NAME` makes one.")
    known = known_names(session, [status.hook for status in statuses if status.hook])

    problem_count = 0
    for status in selected:
        with activity(hub.console, f"check {status.name}"):
            findings = await _check_hook(session, status, known)
        hub.console.show(Output(_report(status.name, findings, hub.project)))
        problem_count += len(set(findings.problems))
    if problem_count:
        raise SuperagentError(f"{count(problem_count, 'problem')} found.")
    return "No problem found."


def _select(hub: HookHub, statuses: list[HookStatus], name: str | None) -> list[HookStatus]:
    if name is None:
        return statuses
    if name and not any(status.name == name for status in statuses):
        name = hub.find(name).name
    return [status for status in statuses if status.name == name]


def _report(name: str, findings: Findings, project: Project) -> str:
    mark = "✗" if findings.problems else "✓"
    lines = [f"{mark} {name}"]
    lines += [f"    {problem}" for problem in dict.fromkeys(findings.problems)]
    lines += [f"    Note: {note}" for note in dict.fromkeys(findings.notes)]
    return "\n".join(lines).replace(f"{project.root}/", "")


async def _check_hook(session: DryRunSession, status: HookStatus, known: KnownNames) -> Findings:
    hub = session.hub
    findings = _findings_from_loading(status)
    hook = status.hook
    if hook is None:
        return findings

    if not status.active:
        command = f"superagent ih activate {shlex.quote(status.name)}"
        findings.notes.append(f"It is not active, so none of it runs. Switch it on: {command}")
    if _differs_from_lock(hook, hub.project):
        findings.notes.append(
            "It differs from the version in hooks.lock. To get that one: superagent ih sync"
        )
    findings.problems += _offer_problems(hub, hook)
    _check_handlers(session, hook, known, findings)
    with findings.catching_config_errors():
        await check_installs(hook, hub.project, findings, install_command=_install_command(status, hub))
    await _check_python_classes(hook, hub.project, findings)
    await _check_programs(hook, hub.project, findings)
    _check_files(hook, hub.project, findings)
    return findings


def _install_command(status: HookStatus, hub: HookHub) -> str:
    if status.active or status.name in locked_hooks(hub.project):
        return "superagent ih sync"
    return f"superagent ih activate {shlex.quote(status.name)}"


def _findings_from_loading(status: HookStatus) -> Findings:
    is_absent = not status.source and not status.problem
    if is_absent and not status.active:  # Only a required hook has to be installed.
        return Findings(problems=[], notes=list(status.warnings))
    findings = Findings(problems=list(status.remarks), notes=[gap.text for gap in status.gaps])
    if is_absent:
        findings.problems.append(f"It is gone. Restore it, or run: superagent ih deactivate {status.name}")
    return findings


def _differs_from_lock(hook: Hook, project: Project) -> bool:
    entry = locked_hooks(project).get(hook.name)
    if entry is None or entry.in_project:
        return False
    folder = HookFolder.in_project(project, hook.name)
    return folder.has_own_repository() and not is_installed_as(folder, entry)


def _offer_problems(hub: HookHub, hook: Hook) -> Iterator[str]:
    if hook.folder and not hook.warnings and not offered_names(hook):
        yield 'It offers nothing. Add "command", "slash_commands" or "event_hooks" to its manifest.'
    for tool in hook.tools:
        problem = schema_problem(tool.parameters)
        if problem:
            yield f"The parameters of the tool {tool.name} are no valid JSON Schema. {problem}"
    if hook.name not in hub.active:
        offers_if_active = name_offers([*hub.active.values(), hook], hub.reserved)
        for owner, message in offers_if_active.collisions:
            if owner == hook.name:
                yield message


def _check_handlers(session: DryRunSession, hook: Hook, known: KnownNames, findings: Findings) -> None:
    for handler in all_handlers(hook):
        for finding in matcher_findings(session, handler, known):
            if finding.is_mistake:
                findings.problems.append(finding.text)
            else:
                findings.notes.append(finding.text)
        if session.hub.is_switched_off(handler) and handler in hook.handlers:
            findings.notes.append(
                f"{handler.name} is switched off for this run. Undo it: /hooks load {handler.name}"
            )


async def _check_python_classes(hook: Hook, project: Project, findings: Findings) -> None:
    classes = [action for action in hook.actions if isinstance(action, PythonClass)]
    class_files = {action.file.path for action in classes}
    for path in hook.code:
        if path in class_files and path.suffix == ".py" and path.is_file():
            findings.problems += await class_file_problems(path, project)
    for action in classes:
        findings.problems += class_faults(action, project)


async def _check_programs(hook: Hook, project: Project, findings: Findings) -> None:
    programs = [action for action in (*hook.actions, hook.dev) if isinstance(action, Program)]
    parsed: set[InterpretedScript] = set()
    for program in programs:
        findings.notes += _unset_variables(program, project)
        problems = list(program_problems(program, project))
        if problems:
            findings.problems += problems
            continue
        script = interpreted_script(program, project.env)
        if script and script not in parsed:
            parsed.add(script)
            with findings.catching_config_errors():
                findings.problems += await script_problems(script, program, project)


def _unset_variables(program: Program, project: Project) -> Iterator[str]:
    for key, value in program.env.items():
        for name in _VARIABLE_REFERENCE.findall(value):
            if name not in project.env:
                yield f"{key} refers to ${{{name}}}, which is not set. Export it before you start Superagent."


def _check_files(hook: Hook, project: Project, findings: Findings) -> None:
    for path in case_files(hook, project):
        with findings.catching_config_errors():
            read_case(path, project)
    if not hook.folder:
        return
    findings.problems += missing_toolchains(hook.folder, project.env)
    payload = hook.folder / PAYLOAD
    if payload.exists():
        with findings.catching_config_errors():
            read_json(payload)
