"""Says what the user would agree to by installing a hook."""

from pathlib import Path

from superagent.authoring.dependencies import describe_install
from superagent.authoring.listing import all_handlers, event_names
from superagent.authoring.sandboxing import describe_rights
from superagent.core.text import count, one_line
from superagent.hooks.definitions import PLAIN_PROMPT, Action, Hook, Program
from superagent.hooks.formats.claude.dialect import VARIABLES

MAX_DETAILS = 25  # A hook with more lines than this is summed up.


def all_details(hook: Hook, folder: Path) -> list[str]:
    """Return everything, with nothing shortened."""
    details = [hook.description, describe_rights(hook), *describe_install(folder)]
    details += [f"tool {tool.name} runs: {_describe_action(tool.action)}" for tool in hook.tools]
    details += [f"/{command.name} runs: {_describe_action(command.action)}" for command in hook.commands]
    for handler in all_handlers(hook):
        details.append(f"on {handler.event} runs: {_describe_action(handler.action)}")
    details += _servers(hook)
    details += [f"skill {skill.name}" for skill in hook.skills]
    details += [f"sub-agent {agent.name}" for agent in hook.agents]
    details += [f"! {warning}" for warning in hook.warnings]
    return list(dict.fromkeys(details))


def short_details(hook: Hook, folder: Path) -> list[str]:
    """Return counts in place of a long list. Installs and MCP servers are still spelled out."""
    details = all_details(hook, folder)
    if len(details) <= MAX_DETAILS:
        return details
    details = [
        one_line(hook.description, 300),
        describe_rights(hook),
        *describe_install(folder),
        *_servers(hook),
    ]
    handlers = all_handlers(hook)
    if handlers:
        details.append(
            f"runs code in {count(len(handlers), 'handler')}, on {', '.join(event_names(handlers))}"
        )
    with_code = [command for command in hook.commands if str(command.action) != PLAIN_PROMPT]
    counted = {
        "tool": len(hook.tools),
        "command": len(hook.commands),
        "skill": len(hook.skills),
        "sub-agent": len(hook.agents),
        "warning": len(hook.warnings),
    }
    details.append(", ".join(count(number, noun) for noun, number in counted.items() if number))
    if with_code:
        details.append(f"runs code in {count(len(with_code), 'command')}")
    return [
        *details,
        f"This is a summary. After the install, `superagent ih view {hook.name}` shows the code.",
    ]


def _servers(hook: Hook) -> list[str]:
    lines = []
    for server in hook.mcp_servers:
        verb = "connects to" if server.url else "runs"
        line = f"MCP server {server.name} {verb}: {server}"
        settings = [f"{name}={value}" for name, value in (*server.env.items(), *server.headers.items())]
        if settings:
            line += f"  (with {' '.join(settings)})"
        lines.append(line)
    return lines


def _describe_action(action: Action) -> str:
    if not isinstance(action, Program):
        return str(action)
    folders = (str(action.cwd), str(action.hook_folder))
    variables = []
    for name, value in action.env.items():
        is_ours = value in folders or VARIABLES.get(name) == value or name == "CLAUDE_PLUGIN_DATA"
        if not is_ours:
            variables.append(f"{name}={value}")
    if not variables:
        return str(action)
    return f"{action}  (with {' '.join(variables)})"
