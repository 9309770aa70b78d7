"""Runs a sub-agent: its own history and handlers, under its parent's permissions and guards."""

import re

from superagent.agent.base import BaseAgent
from superagent.agent.conversation import Conversation
from superagent.agent.subagent_tools import allowed_tools, inheritable
from superagent.agent.turn import run_turn
from superagent.core.console import Note, activity
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.tool_table import MCP_PREFIX
from superagent.hooks.definitions import AgentDefinition
from superagent.hooks.event_table import Event
from superagent.hooks.naming import find_named
from superagent.hooks.skills import load_skill
from superagent.model.usage import BilledModel, Usage

# Claude Code's aliases, such as `opus` and `sonnet[1m]`.
_MODEL_ALIAS = re.compile(
    r"(?:inherit|default|opus(?:plan)?|sonnet|haiku|fable|best)(?:\[\w+\])?", re.IGNORECASE
)


class SubAgent(BaseAgent):
    def __init__(self, parent: BaseAgent, definition: AgentDefinition, caller: str) -> None:
        super().__init__(
            runtime=parent.runtime,
            conversation=Conversation.new(parent.project, "subagents"),
            choice=parent.choice_named(_model_name(parent, definition)),
            max_steps=min(parent.max_steps, max(definition.max_steps, 0) or parent.max_steps),
            role_prompt=definition.prompt,
            subagent=definition.name,
            selector=parent.hooks.subagent_selector(definition.handlers, caller),
        )
        self.pipeline.watcher = parent.pipeline.watcher
        self.pipeline.offer(allowed_tools(parent.pipeline.tools, definition))
        self.spending = parent.spending
        self._parent = parent

    def uses_skill(self, path: str) -> bool:
        return super().uses_skill(path) or self._parent.uses_skill(path)

    def charge(self, model: BilledModel, usage: Usage) -> None:
        self._parent.charge(model, usage)

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        raise SuperagentError("A sub-agent cannot start another.")


async def run_subagent(parent: BaseAgent, name: str, prompt: str, caller: str) -> str:
    """Run one turn of the named sub-agent, and return its final answer."""
    definition = _find_definition(parent, name)
    _warn_of_unknown_tools(parent, definition)
    child = SubAgent(parent, definition, caller)
    try:
        with activity(parent.console, f"sub-agent {name}"):
            _preload_skills(child, definition)
            await child.fire(Event.SUBAGENT_START, {"subagent": definition.name, "prompt": prompt})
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
    definition = find_named(definitions, name)
    if definition:
        return definition
    advice = did_you_mean(name, definitions)
    if not advice:
        advice = " Define it in .agent/agents/NAME.md, and activate .agent/agents."
    raise SuperagentError(f'There is no sub-agent "{name}".{advice}')


def _model_name(parent: BaseAgent, definition: AgentDefinition) -> str:
    """Return "" for the parent's model."""
    name = definition.model
    if not definition.is_foreign:
        return name
    # Another provider has none of Claude's models.
    if _MODEL_ALIAS.fullmatch(name) or (
        name.lower().startswith("claude") and "claude" not in parent.model_name
    ):
        return ""
    return name


def _preload_skills(child: SubAgent, definition: AgentDefinition) -> None:
    for name in definition.skills:
        skill = find_named(child.hooks.offers.skills, name)
        if skill and not skill.user_only:
            child.add_context(load_skill(skill, child))


def _warn_of_unknown_tools(parent: BaseAgent, definition: AgentDefinition) -> None:
    if definition.is_foreign:
        return
    known = [tool.name for tool in inheritable(parent.pipeline.tools)]
    for name in definition.tools or ():
        if name not in known and not name.startswith(MCP_PREFIX):
            warning = f'Sub-agent "{definition.name}" cannot have a tool "{name}".{did_you_mean(name, known)}'
            parent.console.show(Note(warning, "warning"))
