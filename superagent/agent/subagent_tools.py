"""Which of its parent's tools a sub-agent gets."""

from collections.abc import Iterable

from superagent.core.tool import Access, Tool
from superagent.core.tool_table import MCP_PREFIX, TOOLS
from superagent.hooks.definitions import AgentDefinition
from superagent.permissions.rules import names_mcp_tool

_PARENT_ONLY_TOOLS = [name for name, spec in TOOLS.items() if spec.main_agent_only]


def inheritable(tools: Iterable[Tool]) -> list[Tool]:
    return [tool for tool in tools if tool.name not in _PARENT_ONLY_TOOLS]


def allowed_tools(parent_tools: Iterable[Tool], definition: AgentDefinition) -> list[Tool]:
    tools = [tool for tool in inheritable(parent_tools) if not _is_listed(tool, definition.denied_tools)]
    if definition.tools is None:
        return tools
    return [tool for tool in tools if _is_listed(tool, definition.tools)]


def only_reads(parent_tools: Iterable[Tool], definition: AgentDefinition) -> bool:
    """Return whether the sub-agent can change nothing, so that it may run beside others."""
    if definition.handlers:
        return False
    return all(tool.access is Access.READ for tool in allowed_tools(parent_tools, definition))


def _is_listed(tool: Tool, names: tuple[str, ...]) -> bool:
    if tool.name in names:
        return True
    if tool.name in ("bash_output", "bash_stop") and not tool.hook:
        return "bash" in names  # It can start a background command, so it must be able to read and end one.
    return any(names_mcp_tool(name, tool.name) for name in names if name.startswith(MCP_PREFIX))
