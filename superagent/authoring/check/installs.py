"""Finds the dependencies that a hook declares, and that are missing, outdated or unusable."""

import json
import re
import shlex
from pathlib import Path

from superagent.authoring.check.code import run_interpreter
from superagent.authoring.check.findings import Findings
from superagent.authoring.check.packages import has_node_package
from superagent.authoring.generated import NODE_MODULES
from superagent.authoring.packages.declared import node_packages
from superagent.authoring.packages.needs import Lack, Need, own_folder, urgent_needs
from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.hooks.definitions import Hook

_NAMED_REQUIREMENT = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:[\[<>=!~@].*)?$")
_LIST_MISSING = """
import importlib.metadata, json, sys
names = json.load(sys.stdin)
print(json.dumps([name for name in names if not list(importlib.metadata.distributions(name=name))]))
"""


async def check_installs(hook: Hook, project: Project, findings: Findings, *, install_command: str) -> None:
    """Add a finding for each install that the hook needs. `install_command` is the one to advise."""
    folder = own_folder(hook)
    if folder is None:
        return
    for need in urgent_needs(hook):
        advice = f"Run: {install_command}"
        if not project.env.which(need.step.program):
            advice = f'"{need.step.program}" is not installed either. Install it, and run: {install_command}'
        if need.lack is not Lack.MISSING:
            findings.problems.append(f"{need.reason} {advice}")
            continue
        missing = await _missing_everywhere(need, folder, project.env)
        if missing:
            by_hand = f"cd {shlex.quote(project.display(folder))} && {need.step}"
            findings.problems.append(
                f"Its dependencies are not installed ({', '.join(missing)}). {advice} (or by hand: {by_hand})"
            )
        else:
            findings.notes.append(f"It has no {need.step.creates} of its own yet. {advice}")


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
