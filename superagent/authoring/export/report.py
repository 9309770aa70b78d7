"""Tells the user what an export did, and what it could not carry over."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from superagent.authoring.export.agents import SERVER
from superagent.authoring.export.plan import Plan, can_link
from superagent.hooks.events import Event
from superagent.project import Project, main_checkout


def describe(project: Project, plans: Sequence[Plan]) -> str:
    lines = [line for plan in plans for line in _lines(project, plan)]
    if any(plan.hooks and plan.changes for plan in plans):
        lines.append("These files now hold this machine's paths, so do not commit the entries.")
    return "\n".join(lines)


def _lines(project: Project, plan: Plan) -> Iterator[str]:
    agent = plan.agent
    if not plan.hooks:
        files = ", ".join(project.display(path) for path in plan.changes)
        yield f"{agent.title}: removed from {files}." if files else f"{agent.title}: nothing is exported."
        return
    names = ", ".join(hook.name for hook in plan.hooks)
    if not plan.changes:
        yield f"{agent.title} runs {names}. Its files are up to date."
        return
    yield f"{agent.title} runs {names}."
    handled = {handler.event for hook in plan.hooks for handler in hook.handlers}
    skills = [skill for hook in plan.hooks for skill in hook.skills]
    parts: dict[str, Sequence[str]] = {
        f"events in {agent.hooks_file}": sorted(handled & plan.export.events.keys()),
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
        yield "  The tools need the mcp extra. In the checkout: pip install '.[mcp]'"
    if agent.name == "claude" and plan.export.events.get(Event.POST_TOOL):
        yield "  Claude Code lets no hook rewrite the output of a tool that failed, so that is not masked."
    if agent.name == "codex" and (main := main_checkout(project.root)):
        yield f"  In a linked worktree, Codex reads the main checkout's hooks. Export in {main} too."
    yield f"  {agent.next_step}"
