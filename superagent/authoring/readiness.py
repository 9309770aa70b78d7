"""Says, without running anything, why a hook that is about to be activated may not work."""

from superagent.authoring.check.programs import missing_toolchains, program_problems
from superagent.authoring.packages.needs import urgent_needs
from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.hooks.definitions import Hook, Program


def readiness_warnings(hook: Hook, project: Project) -> list[str]:
    """Return a warning if the hook lacks its dependencies, or has a gate that cannot start."""
    gates = [handler for handler in hook.handlers if handler.is_gate or handler.is_redactor]
    effect = "it guards nothing"
    if any(gate.fails_closed for gate in gates):
        effect = "it blocks everything that it guards"

    try:
        reasons = " ".join(need.reason for need in urgent_needs(hook))
    except ConfigError as error:
        return [f'The dependencies of hook "{hook.name}" cannot be read. {error}']
    if reasons and gates:
        return [
            f'Hook "{hook.name}" needs an install. {reasons} If its gate cannot start, {effect}. '
            "Run: superagent ih sync"
        ]
    if reasons:
        return [f'Hook "{hook.name}" needs an install. {reasons} Run: superagent ih sync']

    problems: list[str] = []
    for gate in gates:
        if isinstance(gate.action, Program):
            problems += program_problems(gate.action, project)
    if gates and hook.folder:
        problems += missing_toolchains(hook.folder, project.env)
    return [
        f'A gate of hook "{hook.name}" cannot start, so {effect}. {problem}'
        for problem in dict.fromkeys(problems)
    ]
