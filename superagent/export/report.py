"""Tells the user what an export did, and what it could not carry over."""

from collections.abc import Sequence
from pathlib import Path

from superagent.core.project import Project, git_root
from superagent.export.agents.adapter import SERVER, SUBAGENT_STOP
from superagent.export.plan import Plan
from superagent.export.record import read_exports
from superagent.export.skill_links import can_link


def describe(project: Project, plans: Sequence[Plan]) -> str:
    """Return the report on plans that have been carried out."""
    lines = []
    for plan in plans:
        lines.append(_heading(project, plan))
        details = _details(project, plan) + _changes_outside(project, plan)
        lines += [f"  {detail}" for detail in details]
    exported = [plan.agent.name for plan in plans if plan.export.events and plan.changes]
    if exported:
        lines += _worktree_advice(project, exported)
        lines.append("To see whether the guards are in force: superagent doctor")
    return "\n".join(lines)


def _worktree_advice(project: Project, agent_names: list[str]) -> list[str]:
    covered = read_exports(project.global_project)
    names = [name for name in agent_names if name not in covered]
    if not names or git_root(project.root) is None:
        return []
    return [
        "A session that starts in another worktree may not find these entries.",
        f"To guard every worktree: superagent ih export --global --agents {','.join(names)}",
    ]


def _heading(project: Project, plan: Plan) -> str:
    title = plan.agent.title
    if not plan.export.events:
        if project.is_global:
            return f"{title} has no global export."
        if plan.agent.name in read_exports(project.global_project):
            return f"{title} has no entries in this project. The global export still applies."
        return f"{title} runs no exported hook."
    heading = f"{title} runs {', '.join(hook.name for hook in plan.hooks)}."
    if project.is_global:
        heading = f"{title} runs the active hooks of every project."
    if not plan.changes:
        heading += " Its files are up to date."
    return heading


def _details(project: Project, plan: Plan) -> list[str]:
    if not plan.export.events:
        return [f"taken out of {project.display(path)}" for path in plan.changes]
    agent = plan.agent
    lines = []
    if plan.changes:
        lines += _contents(project, plan)
        lines += _notes_on_files(project, plan)
        lines += agent.export_notes(project, plan.hooks, plan.export.events)
        next_step = agent.global_next_step if project.is_global else agent.next_step
        lines += next_step.splitlines()
    for obstacle in agent.switches(project):
        lines.append(f"But {obstacle.cause} {obstacle.fix}")
    return lines


def _notes_on_files(project: Project, plan: Plan) -> list[str]:
    lines = []
    for name in plan.tracked:
        shown = project.display(project.root / name)
        lines.append(f"Git tracks {shown}, so its entries name no path and need `superagent` on PATH.")
    if not project.is_global and git_root(project.root):
        for name in plan.export.originals.keys() - set(plan.tracked):
            lines.append(f"Your {name} now holds this machine's paths, so do not commit it.")
    return lines


def _contents(project: Project, plan: Plan) -> list[str]:
    """List what went into which file, and what was left out."""
    agent = plan.agent
    handled_events: set[str] = set()
    tools: list[str] = []
    commands: list[str] = []
    linked_skills: list[str] = []
    hidden_skills: list[str] = []
    for hook in plan.hooks:
        handled_events.update(handler.event for handler in hook.handlers)
        tools += [tool.name for tool in hook.tools]
        commands += [f"/{command.name}" for command in hook.commands]
        for skill in hook.skills:
            if can_link(agent, skill):
                linked_skills.append(skill.name)
            else:
                hidden_skills.append(f"skill {skill.name}")
    unsupported_events = sorted(handled_events.difference(plan.export.events))
    hooks_file, servers_file, skills_folder = [
        project.display(project.root / Path(name)) for name in agent.places(project)
    ]
    if project.is_global:
        tools = ["those of the project that the agent is in"]
    sections = {
        f"events in {hooks_file}": sorted(set(plan.export.events) - {SUBAGENT_STOP}),
        f'tools in {servers_file}, as MCP server "{SERVER}"': tools,
        f"skills in {skills_folder}": linked_skills,
        "left out": unsupported_events + commands + hidden_skills,
    }
    return [f"{label}: {', '.join(items)}" for label, items in sections.items() if items]


def _changes_outside(project: Project, plan: Plan) -> list[str]:
    if project.is_global:
        return []
    places = []
    for path, content in plan.changes.items():
        # A config is written through its link. Making or removing a link changes the folder that holds it.
        place = path if isinstance(content, bytes) else path.parent
        if place not in places and not project.contains(place):
            places.append(place)
    return [
        f"{project.display(place)} leads outside the project, so {project.resolve(place)} changed."
        for place in places
    ]
