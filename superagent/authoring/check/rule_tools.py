"""Finds the rules that name a tool which does not exist."""

from collections.abc import Collection
from difflib import get_close_matches

from superagent.permissions.rules import Rule


def unknown_tool_problem(rule: Rule, known: Collection[str]) -> str:
    """Return why the rule would never match, with the fix, or "" if its tool may exist."""
    name = rule.tool.lower()
    by_lower_case = {tool.lower(): tool for tool in known}
    if name in by_lower_case:
        return ""
    problem = f'{rule} would never match, as there is no tool "{rule.tool}".'
    close = get_close_matches(name, by_lower_case, n=1, cutoff=0.75)
    if close:
        return f"{problem} Did you mean {Rule(by_lower_case[close[0]], rule.pattern)}?"
    if _may_be_another_agents(rule.tool):
        return ""
    command = f"{rule.tool} {rule.pattern or '*'}"
    return f"{problem} For a shell command write bash({command}), and for a path file_edit(src/**)."


def _may_be_another_agents(name: str) -> bool:
    """Other agents have names such as WebFetch, web_fetch and mcp__github__merge."""
    return "_" in name or (name[0].isupper() and name.isalpha())
