"""Puts everything that a loaded hook can run under its sandbox, whatever its format."""

from dataclasses import replace
from typing import Any

from superagent.core.frozen import frozen
from superagent.hooks import replies
from superagent.hooks.confinement.rights import Rights
from superagent.hooks.definitions import Action, Handler, Hook, Program, Request
from superagent.hooks.event_table import REWRITABLE
from superagent.hooks.programs import inherited_names, is_always_inherited
from superagent.hooks.rules.gate import RuleGate
from superagent.shell.variables import BRACED_REFERENCE, variable_names
from superagent.system.processes import ProcessResult


@frozen
class _Refused:
    """Stands in for an action that no sandbox can hold."""

    action: Action

    def __str__(self) -> str:
        return str(self.action)

    async def run(self, request: Request) -> ProcessResult:
        return ProcessResult(failure="did not start, as it cannot run in a sandbox", sandbox_failed=True)


def _programs_of(action: Action) -> list[Program] | None:
    """Return the processes that an action starts, or None if it does more than start processes."""
    if isinstance(action, Program):
        return [action]
    if isinstance(action, RuleGate):
        return []
    return getattr(action, "programs", None)  # A Markdown command has these.


def unconfinable_parts(hook: Hook) -> list[str]:
    """Name the parts that run inside Superagent itself, such as a Python class or an HTTP handler."""
    actions = [*hook.actions, *(handler.action for handler in hook.disabled_handlers)]
    parts = [str(action) for action in actions if _programs_of(action) is None]
    return parts + [f"the MCP server {server.url}" for server in hook.mcp_servers if server.url]


def complete_rights(hook: Hook, declared: Rights) -> Rights:
    """Add the rights that follow from the rest of the hook."""
    programs = [server.program for server in hook.mcp_servers]
    for action in (*hook.actions, hook.dev):
        if action:
            programs += _programs_of(action) or ()
    names = inherited_names(programs) | {key.variable for key in hook.owner.keys}
    for server in hook.mcp_servers:
        for text in (*server.program.command, *server.env.values(), server.cwd):
            names.update(set(variable_names(text, BRACED_REFERENCE)) - server.program.env.keys())
    handlers = [*hook.handlers, *(handler for agent in hook.agents for handler in agent.handlers)]
    return declared._replace(
        rewrites=any(map(may_rewrite, handlers)),
        variables=tuple(sorted(name for name in names if not is_always_inherited(name))),
    )


def may_rewrite(handler: Handler) -> bool:
    """Other formats do not declare it, so any of their handlers on a tool call may."""
    if handler.dialect is replies or isinstance(handler.action, RuleGate):
        return handler.rewrites
    return handler.event in REWRITABLE and not handler.is_async


def confine(hook: Hook, rights: Rights | None) -> Hook:
    """Return the hook with every program set to run with these rights, or with None in no sandbox."""

    def confined(action: Any) -> Any:
        if isinstance(action, Program):
            return replace(action, sandbox=rights)
        programs = _programs_of(action)
        if programs is None and rights is not None:
            return _Refused(action)
        if programs:
            return replace(
                action,
                parts=tuple(part if isinstance(part, str) else confined(part) for part in action.parts),
            )
        return action

    def confined_handlers(handlers: tuple[Handler, ...]) -> tuple[Handler, ...]:
        may_approve = rights is None or rights.approve
        return tuple(
            replace(each, action=confined(each.action), may_approve=may_approve) for each in handlers
        )

    servers = [server for server in hook.mcp_servers if rights is None or not server.url]
    return replace(
        hook,
        tools=tuple(tool._replace(action=confined(tool.action)) for tool in hook.tools),
        commands=tuple(command._replace(action=confined(command.action)) for command in hook.commands),
        handlers=confined_handlers(hook.handlers),
        disabled_handlers=confined_handlers(hook.disabled_handlers),
        agents=tuple(agent._replace(handlers=confined_handlers(agent.handlers)) for agent in hook.agents),
        mcp_servers=tuple(server._replace(program=confined(server.program)) for server in servers),
        dev=confined(hook.dev) if hook.dev else None,
        confined_to=rights,
    )
