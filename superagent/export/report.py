"""Tells the user what an export did, and what it could not carry over."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from superagent.core.errors import SuperagentError
from superagent.core.project import Project, main_checkout
from superagent.documents import read_json_object, read_text
from superagent.export.agents.registry import SERVER, ExternalAgent
from superagent.export.plan import Plan, can_link
from superagent.hooks.event_table import Event


def describe(project: Project, plans: Sequence[Plan]) -> str:
    lines = [line for plan in plans for line in (*_lines(project, plan), *_outside(project, plan))]
    if any(plan.hooks and plan.changes for plan in plans):
        lines.append("These files now hold this machine's paths, so do not commit the entries.")
    return "\n".join(lines)


def _lines(project: Project, plan: Plan) -> Iterator[str]:
    agent = plan.agent
    if not plan.hooks:
        yield f"{agent.title} runs no exported hook."
        yield from (f"  taken out of {project.display(path)}" for path in plan.changes)
        return
    names = ", ".join(hook.name for hook in plan.hooks)
    yield f"{agent.title} runs {names}." + ("" if plan.changes else " Its files are up to date.")
    if place := _where_switched_off(project, agent):
        yield f"  But {agent.off_switch[1]} in {place} switches all hooks off. Remove it."
    if not plan.changes:
        return
    handled = {handler.event for hook in plan.hooks for handler in hook.handlers}
    skills = [skill for hook in plan.hooks for skill in hook.skills]
    parts: dict[str, Sequence[str]] = {
        f"events in {agent.hooks_file}": sorted(plan.export.events),
        f'tools in {agent.servers_file}, as MCP server "{SERVER}"': [
            tool.name for hook in plan.hooks for tool in hook.tools
        ],
        f"skills in {agent.skills_folder}": [skill.name for skill in skills if can_link(agent, skill)],
        "left out": [
            *sorted(handled - plan.export.events.keys()),
            *(f"/{command.name}" for hook in plan.hooks for command in hook.commands),
            *(f"skill {skill.name}" for skill in skills if not can_link(agent, skill)),
        ],
    }
    yield from (f"  {label}: {', '.join(items)}" for label, items in parts.items() if items)
    if any(hook.tools for hook in plan.hooks) and not find_spec("mcp"):
        yield "  The tools need the mcp extra. Reinstall: uv tool install '.[mcp]'"
    if agent.name == "claude" and any(hook.tools for hook in plan.hooks):
        yield "  Approve the MCP server when Claude Code asks."
    if agent.name == "claude" and plan.export.events.get(Event.POST_TOOL):
        yield "  Claude Code lets no hook mask the output of a tool that failed."
    if agent.name == "codex" and (main := main_checkout(project.root)):
        yield f"  In a linked worktree, Codex reads the main checkout's hooks. Export in {main} too."
    if agent.name == "gemini" and Event.PRE_COMPACT in handled:
        yield "  pre_compact fires only on /compress."
    yield from (f"  {line}" for line in agent.next_step.splitlines())


def _outside(project: Project, plan: Plan) -> Iterator[str]:
    """A skill's link is changed itself, and a config through its link."""
    places = (path if isinstance(new, bytes) else path.parent for path, new in plan.changes.items())
    for path in dict.fromkeys(places):
        if not project.contains(path):
            yield f"  {project.display(path)} leads outside the project, so {project.resolve(path)} changed."


def _where_switched_off(project: Project, agent: ExternalAgent) -> str:
    files, key, off = agent.off_switch
    for name in files:
        path = project.root / os.path.expanduser(name)
        with suppress(SuperagentError, OSError, ValueError, LookupError, TypeError):
            value: Any = tomllib.loads(read_text(path)) if path.suffix == ".toml" else read_json_object(path)
            for part in key.split("."):
                value = value[part]
            return name if value is off else ""
    return ""
