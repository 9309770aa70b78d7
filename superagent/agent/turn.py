"""One turn: ask the model, run its calls, and go on until it answers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from superagent.agent.agent import Agent
from superagent.agent.compaction import is_near_limit
from superagent.core.console import Note
from superagent.core.text import JsonObject
from superagent.hooks.engine.verdicts import STOP_RETRIES_EXHAUSTED
from superagent.hooks.event_table import Event
from superagent.hooks.events import MAX_STOP_RETRIES
from superagent.model.client import Model
from superagent.model.failures import ContextExceeded
from superagent.model.stream import ModelResponse, ToolCall
from superagent.pipeline import Pipeline

DROPPED = "(That request was interrupted or failed. I will not act on it unless you ask me to go on.)"

Status = Literal["done", "failed", "blocked", "out_of_steps"]


class TurnEnd(NamedTuple):
    status: Status
    text: str  # The answer, or why there is none.


async def run_turn(agent: Agent, prompt: str, title: str = "") -> TurnEnd:
    """`title` is what the user typed, where the prompt is more than that."""
    model = agent.model()  # With none set up, this raises before anything is stored.
    system, tools = agent.system_message(), _offered(agent.pipeline)
    agent.note_fixed_part(system, tools)
    _drop_unanswered(agent)
    agent.turn_start = len(agent.messages)
    _say(agent, prompt, title or prompt)
    sent_back = 0
    for step in range(agent.max_steps):
        answer = await _next_answer(agent, model, system, tools)
        if answer.calls:
            if halted := await _run_calls(agent, answer.calls):
                return TurnEnd("blocked", halted)
            continue
        if answer.truncated:
            agent.console.show(Note("The answer was cut off at the model's output limit.", "warning"))
        elif step == 0 and not answer.text.strip():
            agent.console.show(Note("The model ended its turn without a word.", "warning"))
        verdict = await agent.fire(Event.STOP, {"response": answer.text, "stopHookActive": sent_back > 0})
        if verdict.decision != "deny" or verdict.halt:
            return TurnEnd("done", answer.text)
        if sent_back == MAX_STOP_RETRIES:
            agent.console.show(Note(f"{STOP_RETRIES_EXHAUSTED} {verdict.reason}", "warning"))
            return TurnEnd("done", answer.text)
        sent_back += 1
        agent.console.show(Note(verdict.reason))
        _say(agent, verdict.reason)
    return TurnEnd(
        "out_of_steps",
        f"Stopped at the limit of {agent.max_steps} model requests. Raise it with --max-steps.",
    )


def _drop_unanswered(agent: Agent) -> None:
    """Joined to the next prompt, a request that the user took back would be carried out after all."""
    last = agent.messages[-1] if agent.messages else {}
    if last.get("role") == "user" and not last.get("_needs_no_answer"):
        agent.conversation.append({"role": "assistant", "content": DROPPED})


def _say(agent: Agent, text: str, title: str = "") -> None:
    agent.inbox.deliver(agent.conversation)
    content = agent.inbox.with_context(text)
    titled = {"_title": title} if title and title != content else {}
    agent.conversation.append({"role": "user", "content": content} | titled)


def _offered(pipeline: Pipeline) -> list[JsonObject]:
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        }
        for tool in pipeline.tools
        if not pipeline.permissions.hides(tool)
    ]


async def _next_answer(
    agent: Agent, model: Model, system: JsonObject, tools: list[JsonObject]
) -> ModelResponse:
    conversation = agent.conversation

    async def ask() -> ModelResponse:
        return await model.complete(
            [system, *conversation.messages],
            tools,
            quiet=bool(agent.subagent),
            meanwhile=lambda: agent.hooks.prepare(agent, agent.pipeline.selector),
        )

    agent.inbox.deliver(conversation)
    # Some servers refuse to go on from their own message.
    if conversation.messages[-1]["role"] == "assistant":
        _say(agent, "Go on.")
    if is_near_limit(conversation, model.choice, agent.fixed_tokens):
        await _compact(agent)
    try:
        answer = await ask()
    except ContextExceeded:
        if len(conversation.messages) < 2:
            raise
        await _compact(agent)
        answer = await ask()
    conversation.record_usage(answer.input_tokens, answer.output_tokens)
    conversation.append(answer.message)
    return answer


async def _compact(agent: Agent) -> None:
    await agent.compact("auto")
    if context := agent.inbox.with_context():
        agent.conversation.append({"role": "user", "content": context})


async def _run_calls(agent: Agent, calls: Sequence[ToolCall]) -> str:
    """Why a hook ended the turn, if one did. Every call gets a result, however this ends."""
    try:
        # TODO: run an answer's read-only calls side by side.
        for call in calls:
            result = await agent.pipeline.call(call.name, call.args, call.id, problem=call.problem)
            text = f"Error: {result.text}" if result.is_error else result.text or "(no output)"
            content = agent.inbox.with_context(text, result.context)
            agent.conversation.append({"role": "tool", "tool_call_id": call.id, "content": content})
            if result.halt:
                return result.text if result.is_error else "A hook ended the turn."
    finally:
        agent.conversation.answer_open_calls(
            "Error: the call was interrupted. It may have had part of its effect."
        )
    return ""
