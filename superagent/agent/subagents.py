"""Runs a sub-agent: its own history and handlers, under its parent's permissions and guards."""

from superagent.agent.base import BaseAgent
from superagent.agent.conversation import Conversation
from superagent.agent.turn import run_turn
from superagent.core.console import Note, activity
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.tool import Tool
from superagent.core.tool_table import TOOLS
from superagent.hooks.definitions import AgentDefinition
from superagent.hooks.event_table import Event
from superagent.model.usage import BilledModel, Usage

PARENT_ONLY_TOOLS = [name for name, spec in TOOLS.items() if spec.main_agent_only]


class SubAgent(BaseAgent):
    def __init__(self, parent: BaseAgent, definition: AgentDefinition, caller: str) -> None:
        super().__init__(
            runtime=parent.runtime,
            conversation=Conversation.new(parent.project, "subagents"),
            choice=parent.choice_named(definition.model),
            max_steps=parent.max_steps,
            role_prompt=definition.prompt,
            subagent=definition.name,
            selector=parent.hooks.subagent_selector(definition.handlers, caller),
        )
        self.pipeline.watcher = parent.pipeline.watcher
        self.pipeline.offer(_allowed_tools(parent, definition))
        self.spending = parent.spending
        self._parent = parent

    def charge(self, model: BilledModel, usage: Usage) -> None:
        self._parent.charge(model, usage)

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        raise SuperagentError("A sub-agent cannot start another.")


async def run_subagent(parent: BaseAgent, name: str, prompt: str, caller: str) -> str:
    """Run one turn of the named sub-agent, and return its final answer."""
    child = SubAgent(parent, _find_definition(parent, name), caller)
    try:
        with activity(parent.console, f"sub-agent {name}"):
            await child.fire(Event.SESSION_START, {"source": "startup"})
            await child.fire(Event.USER_PROMPT, {"prompt": prompt, "source": "user"})
            status, text = await run_turn(child, prompt)
            await child.fire(Event.SESSION_END, {"reason": "exit"})
    finally:
        # The tokens count as spent, but take no room in the parent's context.
        parent.conversation.record_usage(input_tokens=0, output_tokens=child.conversation.total_tokens)
        await child.close()
    if status != "done":
        raise SuperagentError(f'Sub-agent "{name}" did not finish. {text}')
    return text


def _find_definition(parent: BaseAgent, name: str) -> AgentDefinition:
    definitions = parent.hooks.offers.agents
    if name in definitions:
        return definitions[name]
    advice = did_you_mean(name, definitions)
    if not advice:
        advice = " Define it in .agent/agents/NAME.md, and activate .agent/agents."
    raise SuperagentError(f'There is no sub-agent "{name}".{advice}')


def _allowed_tools(parent: BaseAgent, definition: AgentDefinition) -> list[Tool]:
    tools = {tool.name: tool for tool in parent.pipeline.tools if tool.name not in PARENT_ONLY_TOOLS}
    if definition.tools is None:
        return list(tools.values())
    for name in set(definition.tools) - tools.keys():
        warning = f'Sub-agent "{definition.name}" cannot have a tool "{name}".{did_you_mean(name, tools)}'
        parent.console.show(Note(warning, "warning"))
    allowed = set(definition.tools)
    if "bash" in allowed:  # It can start a background command, so it must be able to read and end one.
        allowed |= {name for name in ("bash_output", "bash_stop") if name in tools and not tools[name].hook}
    return [tool for name, tool in tools.items() if name in allowed]
