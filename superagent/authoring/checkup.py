"""Runs the checks of `superagent doctor`. They accept no change to a hook, and run none of its code."""

from collections.abc import AsyncIterator, Iterator

from superagent.authoring.readiness import readiness_warnings
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.export.agents.agent_settings import read_setting
from superagent.export.agents.registry import AGENT_NAMES, find_agent
from superagent.export.doctor.agent_checks import check_agent
from superagent.export.doctor.finding import Finding
from superagent.export.doctor.model_check import SUBJECT as MODEL
from superagent.export.doctor.model_check import check_model
from superagent.export.fire.firing import NoteCollector
from superagent.export.resident.control import host_status
from superagent.export.resident.places import SWITCH_VARIABLE
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.naming import ReservedNames
from superagent.model.providers import choose_model
from superagent.sandbox.probe import probe_sandbox
from superagent.settings import SECTION, Settings

_SANDBOXED_MODE = "auto"


async def check_up(
    project: Project, provider: str | None, model: str | None, base_url: str | None
) -> AsyncIterator[Finding]:
    """Yield the findings as they are made. A check that fails is a finding too."""
    settings = Settings.of(project)
    hub = HookHub(Catalog(project, settings, borrows=True), NoteCollector(), ReservedNames())
    hub.defer_accepting_changes()
    try:
        hub.refresh()
        for finding in _check_hooks_and_agents(hub):
            yield finding
    except SuperagentError as error:
        yield Finding("Hooks", "problem", str(error))
    finally:
        await hub.close()

    try:
        yield await check_model(choose_model(settings, provider, model, base_url), project.env)
    except SuperagentError as error:
        yield Finding(MODEL, "problem", str(error))
    yield _check_host(project)
    yield _check_sandbox(hub, settings)


def _check_hooks_and_agents(hub: HookHub) -> Iterator[Finding]:
    problems = list(hub.problems)
    for hook in hub.active.values():
        problems += readiness_warnings(hook, hub.project)
    for problem in problems:
        yield Finding("Hooks", "problem", problem)
    if hub.active and not problems:
        yield Finding("Hooks", "ok", f"Active here: {', '.join(hub.active)}.")
    elif not problems:
        yield Finding("Hooks", "note", "None is active here.")

    absent = []
    for name in AGENT_NAMES:
        agent = find_agent(name)
        if agent.is_installed(hub.project.env):
            yield from check_agent(hub, agent)
        else:
            absent.append(agent.title)
    if absent:
        yield Finding("Agents", "note", f"Not installed: {', '.join(absent)}.")


def _check_host(project: Project) -> Finding:
    if project.env.get(SWITCH_VARIABLE) == "off":
        return Finding("Host", "note", f"{SWITCH_VARIABLE} is off, so each event starts Superagent afresh.")
    try:
        state = host_status(project.settings_folder)
    except SuperagentError as error:
        return Finding("Host", "problem", str(error))
    if state is None:
        return Finding("Host", "ok", "Not running. It starts when another agent runs an exported hook.")
    return Finding("Host", "ok", f"Running as process {state['pid']}.")


def _check_sandbox(hub: HookHub, settings: Settings) -> Finding:
    problem = probe_sandbox(hub.project.env)
    if problem is None:
        return Finding("Sandbox", "ok", "bubblewrap works.")
    users = _sandbox_users(hub, settings)
    if users:
        return Finding(
            "Sandbox", "problem", f"{problem.cause} It is needed by {', '.join(users)}.", problem.fix
        )
    return Finding("Sandbox", "note", f"{problem.cause} Nothing here needs it.", problem.fix)


def _sandbox_users(hub: HookHub, settings: Settings) -> list[str]:
    """Return the active hooks that run only in a sandbox, and the permission mode if it has one."""
    users = [f'hook "{name}"' for name, hook in hub.active.items() if hook.confined_to is not None]
    if read_setting(settings.path, f"{SECTION}.permissionMode") == _SANDBOXED_MODE:
        users.append(f'permission mode "{_SANDBOXED_MODE}"')
    return users
