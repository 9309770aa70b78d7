"""Tells the user what an export did, and what it could not carry over."""

import tomllib
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.documents import read_json_object, read_text
from superagent.export.agents.adapter import SERVER, OffSwitch
from superagent.export.plan import Plan
from superagent.export.skill_links import can_link


def describe(project: Project, plans: Sequence[Plan]) -> str:
    """Return the report on plans that have been carried out."""
    lines = []
    for plan in plans:
        lines.append(_heading(plan))
        details = _details(project, plan) + _changes_outside(project, plan)
        lines += [f"  {detail}" for detail in details]
    if any(plan.hooks and plan.changes for plan in plans):
        lines.append("These files now hold this machine's paths, so do not commit the entries.")
    return "\n".join(lines)


def _heading(plan: Plan) -> str:
    if not plan.hooks:
        return f"{plan.agent.title} runs no exported hook."
    heading = f"{plan.agent.title} runs {', '.join(hook.name for hook in plan.hooks)}."
    if not plan.changes:
        heading += " Its files are up to date."
    return heading


def _details(project: Project, plan: Plan) -> list[str]:
    if not plan.hooks:
        return [f"taken out of {project.display(path)}" for path in plan.changes]
    agent = plan.agent
    lines = []
    switched_off_in = _where_switched_off(project, agent.off_switch)
    if switched_off_in:
        lines.append(f"But {agent.off_switch.key} in {switched_off_in} switches all hooks off. Remove it.")
    if not plan.changes:
        return lines
    lines += _contents(plan)
    if any(hook.tools for hook in plan.hooks) and not find_spec("mcp"):
        lines.append("The tools need the mcp extra. Reinstall: uv tool install '.[mcp]'")
    lines += agent.export_notes(project, plan.hooks, plan.export.events)
    lines += agent.next_step.splitlines()
    return lines


def _contents(plan: Plan) -> list[str]:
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
    sections = {
        f"events in {agent.hooks_file}": sorted(plan.export.events),
        f'tools in {agent.servers_file}, as MCP server "{SERVER}"': tools,
        f"skills in {agent.skills_folder}": linked_skills,
        "left out": unsupported_events + commands + hidden_skills,
    }
    return [f"{label}: {', '.join(items)}" for label, items in sections.items() if items]


def _changes_outside(project: Project, plan: Plan) -> list[str]:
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


def _where_switched_off(project: Project, switch: OffSwitch) -> str | None:
    """Return the file that switches the agent's hooks off. The first file with the setting decides."""
    for name in switch.files:
        try:
            value = _read_setting(project.root / project.env.expanduser(name), switch.key)
        except (SuperagentError, OSError, ValueError, LookupError, TypeError):
            continue
        if value is switch.value:
            return name
        return None
    return None


def _read_setting(path: Path, dotted_key: str) -> Any:
    value: Any = tomllib.loads(read_text(path)) if path.suffix == ".toml" else read_json_object(path)
    for key in dotted_key.split("."):
        value = value[key]
    return value
