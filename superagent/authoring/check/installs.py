"""Finds the dependencies that a hook declares, and that are missing, outdated or unusable."""

import json
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from superagent.authoring.check.code import run_interpreter
from superagent.authoring.check.findings import Findings
from superagent.authoring.check.packages import has_node_package
from superagent.authoring.generated import NODE_MODULES
from superagent.authoring.packages.declared import node_packages
from superagent.authoring.packages.needs import Lack, Need
from superagent.core.environment import Environment
from superagent.core.project import Project

_NAMED_REQUIREMENT = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:[\[<>=!~@].*)?$")
_LIST_MISSING = """
import importlib.metadata, json, sys
names = json.load(sys.stdin)
print(json.dumps([name for name in names if not list(importlib.metadata.distributions(name=name))]))
"""


async def check_installs(
    needs: Iterable[Need], folder: Path, project: Project, findings: Findings, *, command: str
) -> None:
    """Add a finding for each install that the hook needs. `command` does them, and may be empty."""
    for need in needs:
        if need.lack is Lack.UNFETCHED:
            continue
        advice = _advice(need, folder, project, command)
        if need.lack is not Lack.MISSING:
            findings.problems.append(f"{need.reason} {advice}")
            continue
        missing = await _missing_everywhere(need, folder, project.env)
        if missing:
            findings.problems.append(f"Its dependencies are not installed ({', '.join(missing)}). {advice}")
        else:
            findings.notes.append(f"It has no {need.step.creates} of its own yet. {advice}")


def _advice(need: Need, folder: Path, project: Project, command: str) -> str:
    by_hand = f"cd {shlex.quote(project.display(folder))} && {need.step}"
    if project.display(folder).startswith("~"):  # In quotes, the shell would not expand it.
        by_hand = f"cd {shlex.quote(str(folder))} && {need.step}"
    if not command and need.lack is Lack.BROKEN:
        advice = f"Delete its {need.step.creates}, and run: {by_hand}"
    elif not command:
        advice = f"Run: {by_hand}"
    elif need.lack is Lack.MISSING:
        advice = f"Run: {command} (or by hand: {by_hand})"
    else:
        advice = f"Run: {command}"
    if project.env.which(need.step.program):
        return advice
    return f'"{need.step.program}" is not installed either, so install that first. {advice}'


async def _missing_everywhere(need: Need, folder: Path, env: Environment) -> list[str]:
    """Return the packages that the hook cannot borrow from the project or the system either."""
    if need.step.creates == NODE_MODULES:
        return [name for name in node_packages(folder) if not has_node_package(folder, name)]

    names = []
    for line in need.step.packages:
        is_option = line.startswith("-") and not line.startswith(("-r", "-e", "--requirement", "--editable"))
        if is_option or ";" in line:  # A line with a marker may be for another system.
            continue
        requirement = _NAMED_REQUIREMENT.match(line)
        names.append(requirement["name"] if requirement else line)
    run = await run_interpreter(["python3", "-c", _LIST_MISSING], env, stdin=json.dumps(names))
    if run.exit_code != 0:
        return names
    missing: list[str] = json.loads(run.stdout.splitlines()[-1])
    return missing
