"""`/ih check`: finds what would stop a hook, without running it. Each finding has its fix."""

import re
import shlex
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import NamedTuple

from superagent.authoring.cases import case_files, read_cases
from superagent.authoring.check.classes import class_faults
from superagent.authoring.check.code import check_script, class_file_problems
from superagent.authoring.check.findings import Findings
from superagent.authoring.check.greeting import stale_greetings
from superagent.authoring.check.installs import check_installs
from superagent.authoring.check.interpreters import Script, scripts_run_by
from superagent.authoring.check.matchers import KnownNames, matcher_findings
from superagent.authoring.check.programs import missing_toolchains, program_problems
from superagent.authoring.dev import PAYLOAD
from superagent.authoring.dry_run import DryRunSession
from superagent.authoring.generated import VENV, toolchains_of
from superagent.authoring.listing import (
    HookStatus,
    all_handlers,
    locked_hooks,
    offered_names,
)
from superagent.authoring.packages.needs import Need, install_needs, own_folder
from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder
from superagent.authoring.targets import OUTSIDE
from superagent.core.console import Note, activity
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, count
from superagent.documents import read_json
from superagent.documents.schemas import schema_problem
from superagent.hooks.config.values import DATA_VARIABLE
from superagent.hooks.definitions import Hook, Program
from superagent.hooks.gitlinks import gitlink_problem, stray_gitlinks
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import name_offers
from superagent.hooks.runners.python import PythonClass
from superagent.system.git import GitError

# `${NAME}`, except for the variables that Superagent sets itself.
_VARIABLE_REFERENCE = re.compile(r"\$\{(?!SUPERAGENT_)(\w+)\}")


class HookReport(NamedTuple):
    hook: str
    problems: list[str]
    notes: list[str]
    unchecked: list[str]

    def as_text(self) -> str:
        mark = "✗" if self.problems else "✓"
        lines = [f"{mark} {self.hook}"]
        lines += [f"    {problem}" for problem in self.problems]
        lines += [f"    Note: {note}" for note in self.notes]
        return "\n".join(lines)

    def as_json(self) -> JsonObject:
        return {
            "hook": self.hook,
            "passed": not self.problems,
            "problems": self.problems,
            "notes": self.notes,
        }


async def check_hooks(
    session: DryRunSession, selected: Sequence[HookStatus], known: KnownNames
) -> AsyncIterator[HookReport]:
    """Yield a report for each of these hooks."""
    project = session.hub.project
    gitlinks = _gitlinks(session.hub)
    for status in selected:
        with activity(session.hub.console, f"check {status.name}"):
            findings = await _check_hook(session, status, known)
        if status.name in gitlinks and status.state != OUTSIDE:
            problem = gitlink_problem(status.name)
            if not any(problem in found for found in findings.problems):
                findings.problems.append(problem)
        yield HookReport(
            hook=status.name,
            problems=_tidy(findings.problems, project),
            notes=_tidy(findings.notes, project),
            unchecked=sorted(findings.unchecked),
        )


def summarize(reports: Sequence[HookReport]) -> str:
    """Sum up a check that passed. Raise SuperagentError for one that did not."""
    problem_count = sum(len(report.problems) for report in reports)
    if problem_count:
        raise SuperagentError(f"{count(problem_count, 'problem')} found.")
    unchecked_count = sum(len(report.unchecked) for report in reports)
    if unchecked_count:
        return f"No problem found, but the syntax of {count(unchecked_count, 'script')} was not checked."
    return "No problem found."


def _gitlinks(hub: HookHub) -> list[str]:
    try:
        return stray_gitlinks(hub.project)
    except GitError as error:
        hub.console.show(Note(f"It is not known whether git records a hook as a gitlink. {error}", "warning"))
        return []


def _tidy(texts: list[str], project: Project) -> list[str]:
    return [text.replace(f"{project.root}/", "") for text in dict.fromkeys(texts)]


async def _check_hook(session: DryRunSession, status: HookStatus, known: KnownNames) -> Findings:
    hub = session.hub
    findings = _findings_from_loading(status)
    hook = status.hook
    if hook is None:
        return findings

    if status.state != OUTSIDE:
        findings.notes += _state_notes(status, hook, hub.project)
    findings.problems += _offer_problems(hub, hook)
    _check_names(hub, hook, findings)
    _check_handlers(session, hook, known, findings)
    needs = await _check_dependencies(status, hook, hub.project, findings)
    await _check_python_classes(hook, hub.project, findings)
    awaits_packages = any(need.step.creates == VENV for need in needs)
    await _check_programs(hook, hub.project, findings, awaits_packages=awaits_packages)
    _check_files(hook, hub.project, findings)
    return findings


def _state_notes(status: HookStatus, hook: Hook, project: Project) -> Iterator[str]:
    if not status.active:
        command = f"superagent ih activate {shlex.quote(status.name)}"
        yield f"It is not active, so none of it runs. Switch it on: {command}"
    if status.observing:
        command = f"superagent ih activate {shlex.quote(status.name)}"
        yield f"It only observes, so it blocks nothing. Enforce it: {command}"
    if _differs_from_lock(hook, project):
        yield "It differs from the version in hooks.lock. To get that one: superagent ih sync"


async def _check_dependencies(
    status: HookStatus, hook: Hook, project: Project, findings: Findings
) -> list[Need]:
    """Add the findings about the hook's packages, and return what it lacks."""
    if status.state == OUTSIDE:
        folder = hook.folder
        command = ""
    else:
        folder = own_folder(hook)
        command = f"superagent ih activate {shlex.quote(status.name)}"
        if status.active or status.name in locked_hooks(project):
            command = "superagent ih sync"
    needs = []
    if folder:
        with findings.catching_config_errors():
            needs = install_needs(folder)
            found = Findings(problems=[], notes=[])
            await check_installs(needs, folder, project, found, command=command)
            findings.notes += found.notes
            if hook.plugin:  # Its package.json may serve only the repository that it came from.
                findings.notes += found.problems
            else:
                findings.problems += found.problems
    return needs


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


def _check_names(hub: HookHub, hook: Hook, findings: Findings) -> None:
    offers = hub.offers
    if hook.name not in hub.active:
        offers = name_offers([*hub.active.values(), hook], hub.reserved)
    for collision in offers.collisions:
        if collision.hook == hook.name and collision.is_mistake:
            findings.problems.append(collision.message)
        elif collision.hook == hook.name:
            findings.notes.append(collision.message)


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


async def _check_programs(hook: Hook, project: Project, findings: Findings, *, awaits_packages: bool) -> None:
    programs = [action for action in (*hook.actions, hook.dev) if isinstance(action, Program)]
    parsed: set[Script] = set()
    for program in programs:
        findings.notes += _unset_variables(program, project)
        problems = list(program_problems(program, project))
        if problems:
            findings.problems += problems
            continue
        for script in scripts_run_by(program):
            if script in parsed:
                continue
            parsed.add(script)
            with findings.catching_config_errors():
                await check_script(script, program, project, findings, awaits_packages=awaits_packages)


def _unset_variables(program: Program, project: Project) -> Iterator[str]:
    for key, value in program.env.items():
        for name in _VARIABLE_REFERENCE.findall(value):
            is_own = name == DATA_VARIABLE or any(name == own.variable for own in program.owner.keys)
            if name not in project.env and not is_own:
                yield f"{key} refers to ${{{name}}}, which is not set. Export it before you start Superagent."


def _check_files(hook: Hook, project: Project, findings: Findings) -> None:
    for path in case_files(hook, project):
        with findings.catching_config_errors():
            read_cases(path, project)
    if not hook.folder:
        return
    findings.problems += missing_toolchains(hook.folder, project.env)
    for toolchain in toolchains_of(hook.folder):
        findings.notes.append(
            f"The source that {toolchain.compiler} builds was not checked. `ih dev` and `ih test` build it."
        )
    findings.notes += stale_greetings(hook, project)
    payload = hook.folder / PAYLOAD
    if payload.exists():
        with findings.catching_config_errors():
            read_json(payload)
