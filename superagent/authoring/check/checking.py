"""`/ih check`: finds what would stop a hook, without running it. Each finding has its fix."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from superagent.authoring.cases import case_files, read_case
from superagent.authoring.check.classes import class_faults
from superagent.authoring.check.code import class_problems, code_problems, interpreted, missing_node_packages
from superagent.authoring.check.matchers import known_names, matcher_findings
from superagent.authoring.check.programs import missing_toolchains, program_problems
from superagent.authoring.dev import PAYLOAD
from superagent.authoring.dry_run import DryRunSession
from superagent.authoring.listing import (
    HookStatus,
    all_handlers,
    list_hooks_with_status,
    locked_hooks,
    offers_in_brief,
)
from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import has_own_repository
from superagent.core.console import Output, activity
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project
from superagent.core.text import count
from superagent.documents import read_json
from superagent.documents.schemas import schema_problem
from superagent.hooks.definitions import Hook, Program
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import name_offers
from superagent.hooks.runners.python import PythonClass


class _Findings:
    """Problems fail the check. Notes say why a sound hook may still do nothing."""

    def __init__(self, found: HookStatus) -> None:
        self.problems = list(found.remarks)
        self.notes = [gap.text for gap in found.gaps]

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.problems.append(str(error))


async def check(bench: DryRunSession, name: str | None) -> str:
    """Raises SuperagentError when it finds a problem."""
    hub, everything = bench.hub, list_hooks_with_status(bench.hub)
    if name and not any(each.name == name for each in everything):
        name = hub.find(name).name
    if not (chosen := [each for each in everything if name in (None, each.name)]):
        raise SuperagentError(f"{hub.project.root} has no hooks. `superagent ih init NAME` makes one.")
    known, total = known_names(bench, [each.hook for each in everything if each.hook]), 0
    for found in chosen:
        with activity(hub.console, f"check {found.name}"):
            findings = await _examine(bench, found, known)
        problems = dict.fromkeys(findings.problems)
        lines = [f"{'✗' if problems else '✓'} {found.name}", *(f"    {problem}" for problem in problems)]
        lines += [f"    Note: {note}" for note in dict.fromkeys(findings.notes)]
        hub.console.show(Output("\n".join(lines).replace(f"{hub.project.root}/", "")))
        total += len(problems)
    if total:
        raise SuperagentError(f"{count(total, 'problem')} found.")
    return "No problem found."


async def _examine(bench: DryRunSession, found: HookStatus, known: dict[str, set[str]]) -> _Findings:
    hub, findings = bench.hub, _Findings(found)
    if not found.source and not found.active and not found.problem:
        findings.problems, findings.notes = [], list(found.warnings)  # Only a required hook has to be here.
    elif not found.source and not found.problem:
        findings.problems.append(f"It is gone. Restore it, or run: superagent ih deactivate {found.name}")
    if (hook := found.hook) is None:
        return findings
    if not found.active:
        command = f"superagent ih activate {shlex.quote(found.name)}"
        findings.notes.append(f"It is not active, so none of it runs. Switch it on: {command}")
    findings.notes += _lock_notes(hook, hub.project)
    findings.problems += _offer_problems(hub, hook)
    for handler in all_handlers(hook):
        for text, is_mistake in matcher_findings(bench, handler, known):
            (findings.problems if is_mistake else findings.notes).append(text)
        if hub.is_switched_off(handler) and handler in hook.handlers:
            findings.notes.append(
                f"{handler.name} is switched off for this run. Undo it: /hooks load {handler.name}"
            )
    await _examine_programs(hook, hub.project, findings)
    _examine_files(hook, hub.project, findings)
    return findings


def _lock_notes(hook: Hook, project: Project) -> Iterator[str]:
    entry, folder = locked_hooks(project).get(hook.name), project.hooks_folder / hook.name
    if entry and has_own_repository(folder) and not is_installed_as(folder, entry):
        yield "It differs from the version in hooks.lock. To get that one: superagent ih sync"


def _offer_problems(hub: HookHub, hook: Hook) -> Iterator[str]:
    if hook.folder and not hook.warnings and offers_in_brief(hook) == "nothing":
        yield 'It offers nothing. Add "command", "slash_commands" or "event_hooks" to its manifest.'
    for tool in hook.tools:
        if problem := schema_problem(tool.parameters):
            yield f"The parameters of the tool {tool.name} are no valid JSON Schema. {problem}"
    if hook.name not in hub.active:
        collisions = name_offers([*hub.active.values(), hook], hub.reserved).collisions
        yield from (message for owner, message in collisions if owner == hook.name)


async def _examine_programs(hook: Hook, project: Project, findings: _Findings) -> None:
    parsed = set()
    for script in (path for path in hook.code if path.suffix == ".py" and path.is_file()):
        if any(isinstance(action, PythonClass) and action.file.path == script for action in hook.actions):
            findings.problems += [each async for each in class_problems(script, project)]
    for action in hook.actions:
        if isinstance(action, PythonClass):
            findings.problems += class_faults(action, project)
    for program in (action for action in (*hook.actions, hook.dev) if isinstance(action, Program)):
        findings.problems += (problems := list(program_problems(program, project)))
        if not problems and (code := interpreted(program)) and code not in parsed:
            parsed.add(code)
            with findings.reading():
                findings.problems += [each async for each in code_problems(*code, program, project)]
        for key, value in program.env.items():
            findings.notes += (
                f"{key} refers to ${{{name}}}, which is not set. Export it before you start Superagent."
                for name in re.findall(r"\$\{(?!SUPERAGENT_)(\w+)\}", value)
                if name not in os.environ
            )


def _examine_files(hook: Hook, project: Project, findings: _Findings) -> None:
    for path in case_files(hook, project):
        with findings.reading():
            read_case(path, project)
    if hook.folder:
        findings.problems += missing_toolchains(hook.folder)
        with findings.reading():
            findings.problems += missing_node_packages(hook.folder, project)
        with findings.reading():
            if (hook.folder / PAYLOAD).exists():
                read_json(hook.folder / PAYLOAD)
