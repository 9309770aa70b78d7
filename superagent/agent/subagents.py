"""Runs a sub-agent: its own history and handlers, under its parent's permissions and guards."""

from superagent.agent.agent import Agent, Delegation
from superagent.agent.conversation import Conversation
from superagent.agent.turn import run_turn
from superagent.core.console import Note, activity
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.tool import Tool
from superagent.core.tool_table import TOOLS
from superagent.hooks.definitions import AgentDefinition
from superagent.hooks.event_table import Event

PARENT_ONLY_TOOLS = [name for name, spec in TOOLS.items() if spec.main_agent_only]


async def run_subagent(parent: Agent, name: str, prompt: str, caller: str) -> str:
    if parent.subagent:
        raise SuperagentError("A sub-agent cannot start another.")
    definitions = parent.hooks.offers.agents
    if name not in definitions:
        advice = (
            did_you_mean(name, definitions)
            or " Define it in .agent/agents/NAME.md, and activate .agent/agents."
        )
        raise SuperagentError(f'There is no sub-agent "{name}".{advice}')
    child = _make(parent, definitions[name], caller)
    try:
        with activity(parent.console, f"sub-agent {name}"):
            await child.fire(Event.SESSION_START, {"source": "startup"})
            await child.fire(Event.USER_PROMPT, {"prompt": prompt, "source": "user"})
            status, text = await run_turn(child, prompt)
            await child.fire(Event.SESSION_END, {"reason": "exit"})
    finally:
        parent.conversation.record_usage(0, child.conversation.total_tokens)
        await child.close()
    if status != "done":
        raise SuperagentError(f'Sub-agent "{name}" did not finish. {text}')
    return text


def _make(parent: Agent, definition: AgentDefinition, caller: str) -> Agent:
    hub = parent.hooks
    selector = hub.subagent_selector(definition.handlers, caller)
    child = Agent(
        parent.runtime,
        Conversation.new(parent.project, "subagents"),
        parent.choice_named(definition.model),
        parent.max_steps,
        Delegation(definition, selector),
    )
    child.pipeline.offer(_tools(parent, definition))
    return child


def _tools(parent: Agent, definition: AgentDefinition) -> list[Tool]:
    tools = {tool.name: tool for tool in parent.pipeline.tools if tool.name not in PARENT_ONLY_TOOLS}
    for name in set(definition.tools or ()) - tools.keys():
        warning = f'Sub-agent "{definition.name}" cannot have a tool "{name}".{did_you_mean(name, tools)}'
        parent.console.show(Note(warning, "warning"))
    return [tool for name, tool in tools.items() if definition.tools is None or name in definition.tools]
