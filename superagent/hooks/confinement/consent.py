"""Decides which sandbox a hook runs in, from what it declares and what the user agreed to."""

from dataclasses import replace

from superagent.core.project import Project
from superagent.hooks.confinement.confining import complete_rights, confine
from superagent.hooks.confinement.rights import Consent, Rights
from superagent.hooks.definitions import Hook
from superagent.sandbox.probe import sandbox_problem


def wanted_rights(hook: Hook, *, imposed: bool) -> Rights | None:
    if hook.sandbox is None and not imposed:
        return None
    return complete_rights(hook, hook.sandbox or Rights())


def under_consent(hook: Hook, consent: Consent, project: Project) -> Hook:
    """Return the hook as it may run. If it wants more than was agreed, it gets only that, and says so."""
    wanted = wanted_rights(hook, imposed=consent.imposed)
    running = wanted
    widening = _widening(wanted, consent.rights)
    if widening:
        running = consent.rights
    warnings = hook.warnings
    problem = ""
    if running is not None and consent.unconfined:
        problem = sandbox_problem(project)
    if problem:
        running = None
        warnings = (*warnings, f'Hook "{hook.name}" runs without its sandbox. {problem}')
    return replace(
        confine(hook, running), sandbox=wanted, consent=consent, widening=widening, warnings=warnings
    )


def _widening(wanted: Rights | None, agreed: Rights | None) -> str:
    if agreed is None:
        return ""
    if wanted is None:
        return "no longer has a sandbox"
    more = wanted.beyond(agreed).phrases()
    if not more:
        return ""
    return f"wants more than you agreed to: it {'; '.join(more)}"
