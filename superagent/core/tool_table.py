"""The one table of built-in tools: their traits, and what other agents call them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import field

from superagent.core.frozen import frozen
from superagent.core.text import JsonObject
from superagent.core.tool import Access, Tool, ToolContext, ToolResult

MCP_PREFIX = "mcp__"  # Of the names of MCP servers' tools and prompts.
UNSANDBOXED = "unsandboxed"  # The bash tool's argument, and the name in the rules that answer its question.


@frozen
class AgentTool:
    """One of our tools as another agent has it."""

    names: tuple[str, ...]  # The current name first, then others that do or did the same work.
    arguments: Mapping[str, str] = field(default_factory=dict)  # Our name to theirs, where they differ.


@frozen
class ToolSpec:
    access: Access
    path_argument: str = ""
    shell_argument: str = ""
    aliases: tuple[str, ...] = ()
    main_agent_only: bool = False
    yields_to_hooks: bool = False  # It came after the first release, so a hook's tool may have its name.
    has_effects: bool = False  # Though it needs no approval, it must not run beside other calls.
    shows_line_count: bool = False  # The screen shows how long the result is, not its text.
    agents: Mapping[str, AgentTool] = field(default_factory=dict)


TOOLS: Mapping[str, ToolSpec] = {
    "read_file": ToolSpec(
        Access.READ,
        path_argument="file_path",
        shows_line_count=True,
        agents={
            "claude": AgentTool(("Read",)),
            "gemini": AgentTool(("read_file",), {"offset": "start_line"}),
            "copilot": AgentTool(("Read",), {"file_path": "path"}),
            "opencode": AgentTool(("read",), {"file_path": "filePath"}),
            "pi": AgentTool(("read",), {"file_path": "path"}),
        },
    ),
    "file_write": ToolSpec(
        Access.EDIT,
        path_argument="file_path",
        agents={
            "claude": AgentTool(("Write",)),
            "gemini": AgentTool(("write_file",)),
            "copilot": AgentTool(("Write",), {"file_path": "path", "content": "file_text"}),
            "opencode": AgentTool(("write",), {"file_path": "filePath"}),
            "pi": AgentTool(("write",), {"file_path": "path"}),
        },
    ),
    "file_edit": ToolSpec(
        Access.EDIT,
        path_argument="file_path",
        agents={
            "claude": AgentTool(("Edit", "MultiEdit")),
            "gemini": AgentTool(("replace",), {"replace_all": "allow_multiple"}),
            "copilot": AgentTool(
                ("Edit",), {"file_path": "path", "old_string": "old_str", "new_string": "new_str"}
            ),
            "opencode": AgentTool(
                ("edit",),
                {
                    "file_path": "filePath",
                    "old_string": "oldString",
                    "new_string": "newString",
                    "replace_all": "replaceAll",
                },
            ),
            "pi": AgentTool(
                ("edit",), {"file_path": "path", "old_string": "oldText", "new_string": "newText"}
            ),
        },
    ),
    "list_files": ToolSpec(
        Access.READ,
        path_argument="path",
        agents={
            "claude": AgentTool(("LS",)),
            "gemini": AgentTool(("list_directory",), {"path": "dir_path"}),
            "pi": AgentTool(("ls",)),
        },
    ),
    "project_tree": ToolSpec(Access.READ, path_argument="path"),
    "glob": ToolSpec(
        Access.READ,
        path_argument="path",
        agents={
            "claude": AgentTool(("Glob",)),
            "gemini": AgentTool(("glob",), {"path": "dir_path"}),
            "copilot": AgentTool(("Glob",), {"path": "paths"}),
            "opencode": AgentTool(("glob",)),
            "pi": AgentTool(("find",)),
        },
    ),
    "grep": ToolSpec(
        Access.READ,
        path_argument="path",
        agents={
            "claude": AgentTool(("Grep",), {"ignore_case": "-i"}),
            "gemini": AgentTool(
                ("grep_search", "search_file_content"), {"path": "dir_path", "glob": "include_pattern"}
            ),
            "copilot": AgentTool(("Grep",), {"path": "paths", "ignore_case": "-i"}),
            "opencode": AgentTool(("grep",), {"glob": "include"}),
            "pi": AgentTool(("grep",), {"ignore_case": "ignoreCase"}),
        },
    ),
    "bash": ToolSpec(
        Access.EXECUTE,
        shell_argument="command",
        agents={
            "claude": AgentTool(("Bash",)),
            "codex": AgentTool(("Bash",)),
            "gemini": AgentTool(("run_shell_command",)),
            "copilot": AgentTool(("Bash",)),
            "opencode": AgentTool(("bash",)),
            "pi": AgentTool(("bash",)),
        },
    ),
    "bash_output": ToolSpec(Access.READ, yields_to_hooks=True),
    "bash_stop": ToolSpec(Access.READ, yields_to_hooks=True, has_effects=True),
    "git_status": ToolSpec(Access.READ),
    "git_diff": ToolSpec(Access.READ, path_argument="path"),
    "memory_write": ToolSpec(Access.WRITE),
    "memory_recall": ToolSpec(Access.READ),
    "system_date": ToolSpec(Access.READ),
    "echo": ToolSpec(Access.READ),
    "skill": ToolSpec(
        Access.READ,
        shows_line_count=True,
        agents={
            "claude": AgentTool(("Skill",), {"name": "skill"}),
            "gemini": AgentTool(("activate_skill",)),
            "copilot": AgentTool(("skill", "Skill"), {"name": "skill"}),
            "opencode": AgentTool(("skill",)),
        },
    ),
    # Delegating changes nothing by itself: each call that the sub-agent makes is checked like any other.
    "subagent": ToolSpec(
        Access.READ,
        has_effects=True,
        main_agent_only=True,
        agents={
            "claude": AgentTool(("Agent", "Task"), {"name": "subagent_type"}),
            "gemini": AgentTool(("invoke_agent",), {"name": "agent_name"}),
            "copilot": AgentTool(("Agent", "Task", "task"), {"name": "agent_type"}),
            "opencode": AgentTool(("task",), {"name": "subagent_type"}),
        },
    ),
    "cron_create": ToolSpec(Access.WRITE, main_agent_only=True),
    "cron_list": ToolSpec(Access.READ, main_agent_only=True),
    "cron_cancel": ToolSpec(Access.WRITE, aliases=("cron_delete",), main_agent_only=True),
    "schedule_wakeup": ToolSpec(Access.WRITE, main_agent_only=True),
}


def reserved_tool_names() -> list[str]:
    """A built-in tool keeps its name even while it is not offered."""
    names = []
    for name, spec in TOOLS.items():
        if not spec.yields_to_hooks:
            names += [name, *spec.aliases]
    return names


def native_tool_names(agent: str) -> dict[str, str]:
    """Map each of another agent's tool names to ours."""
    names: dict[str, str] = {}
    for name, spec in TOOLS.items():
        if agent in spec.agents:
            names |= dict.fromkeys(spec.agents[agent].names, name)
    return names


def builtin_tool(
    name: str,
    description: str,
    parameters: JsonObject,
    run: Callable[[JsonObject, ToolContext], Awaitable[ToolResult]],
    *,
    preview: Callable[[JsonObject, ToolContext], str] | None = None,
    confirm: Callable[[JsonObject], str] | None = None,
    argument_aliases: Mapping[str, str] | None = None,
    has_effects: Callable[[JsonObject], bool] | None = None,
) -> Tool:
    """Join a tool's implementation to its row of the table."""
    spec = TOOLS[name]
    return Tool(
        name=name,
        description=description,
        parameters=parameters,
        run=run,
        access=spec.access,
        path_argument=spec.path_argument,
        shell_argument=spec.shell_argument,
        has_effects=has_effects or (lambda args: spec.has_effects),
        preview=preview,
        confirm=confirm,
        aliases=spec.aliases,
        argument_aliases=argument_aliases or {},
    )
