"""One turn: ask the model, run its calls, and go on until it answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from superagent.agent.base import BaseAgent, CompactionBlocked
from superagent.agent.calls import CallRunner
from superagent.agent.compaction import is_near_limit
from superagent.agent.conversation import Conversation
from superagent.agent.spending import CostLimitReached
from superagent.core.console import Note
from superagent.core.message_codec import ERROR_PREFIX
from superagent.core.messages import Image, Message, text_message, text_parts, tool_message
from superagent.hooks.engine.verdicts import stop_retries_exhausted
from superagent.hooks.event_table import Event
from superagent.hooks.events import MAX_CLAUDE_STOP_RETRIES
from superagent.model.failures import ContextExceeded
from superagent.model.request import ToolDefinition
from superagent.model.response import ModelResponse, RequestedCall
from superagent.model.server_info import is_ollama
from superagent.pipeline import CallResult

DROPPED = "(That request was interrupted or failed. I will not act on it unless you ask me to go on.)"
CALL_INTERRUPTED = f"{ERROR_PREFIX}the call was interrupted. It may have had part of its effect."
CALL_OVER_BUDGET = f"{ERROR_PREFIX}the call was not run, because the cost limit was reached."
# A shorter conversation fits any window in genai-prices, which is slow to import.
SHORT_CONVERSATION_TOKENS = 6_000

Status = Literal["done", "failed", "blocked", "out_of_steps"]


class TurnEnd(NamedTuple):
    status: Status
    text: str  # The answer, or why there is none.


async def run_turn(agent: BaseAgent, prompt: str, title: str = "", images: Sequence[Image] = ()) -> TurnEnd:
    """Run one turn. `title` is what the user typed, when the prompt is more than that."""
    await agent.instructions.start_turn()
    return await _Turn(agent).run(prompt, title or prompt, images)


def close_unanswered_prompt(conversation: Conversation) -> None:
    """Joined to the next prompt, a request that the user took back would be carried out after all."""
    messages = conversation.messages
    if messages and messages[-1].role == "user" and not messages[-1].needs_no_answer:
        conversation.append(text_message("assistant", DROPPED))


class _Turn:
    def __init__(self, agent: BaseAgent) -> None:
        self._agent = agent
        self._conversation = agent.conversation
        self._model = agent.model()  # With none set up, this raises before anything is stored.
        agent.spending.require_price(self._model.choice)
        self._system = agent.system_message()
        self._tools = _tool_definitions(agent)
        self._was_sent_back = False
        self._stop_retries: Counter[int] = Counter()  # By the limit that applies to them.
        self._is_compaction_blocked = False
        self._is_paused = False

    async def run(self, prompt: str, title: str, images: Sequence[Image]) -> TurnEnd:
        agent = self._agent
        agent.update_fixed_tokens(self._system, self._tools)
        close_unanswered_prompt(self._conversation)
        agent.turn_start = len(agent.messages)
        self._add_user_message(prompt, title, images)

        for step in range(agent.max_steps):
            if step > 0:
                await self._add_typed_lines()
            response = await self._next_response()
            if response.calls:
                self._stop_retries[MAX_CLAUDE_STOP_RETRIES] = 0
                halt_reason = await self._run_calls(response.calls)
                if halt_reason:
                    return TurnEnd("blocked", halt_reason)
                continue
            if response.paused:
                continue

            if response.truncated:
                self._warn("The answer was cut off at the model's output limit.")
            elif step == 0 and not response.text.strip():
                self._warn("The model ended its turn without a word.")
            if await self._may_stop(response.text):
                return TurnEnd("done", response.text)

        reason = f"Stopped at the limit of {agent.max_steps} model requests. Raise it with --max-steps."
        return TurnEnd("out_of_steps", reason)

    async def _add_typed_lines(self) -> None:
        if self._agent.steering is None or self._is_paused:
            return
        async for line in self._agent.steering():
            self._add_user_message(line.text, line.title, line.images)

    async def _next_response(self) -> ModelResponse:
        conversation = self._conversation
        self._agent.spending.check_limit()
        self._agent.inbox.deliver(conversation)
        # Some servers refuse to go on from their own message.
        if conversation.messages[-1].role == "assistant" and not self._is_paused:
            self._add_user_message("Go on.")
        await self._learn_window()
        if is_near_limit(conversation, self._model.choice, self._agent.fixed_tokens):
            await self._compact_unless_blocked()

        try:
            response = await self._ask_model()
        except ContextExceeded:
            if len(conversation.messages) < 2:
                raise
            await self._compact()
            response = await self._ask_model()
        conversation.record_usage(response.input_tokens, response.output_tokens)
        conversation.append(response.message)
        conversation.note_answer(self._model.choice.name, response.usage)
        self._is_paused = response.paused
        if is_ollama(self._model.choice):
            await self._learn_window()  # The model is loaded now, and this request may have been cut short.
        try:
            self._agent.spending.check_limit()
        except CostLimitReached:
            conversation.answer_open_calls(CALL_OVER_BUDGET)
            raise
        return response

    async def _learn_window(self) -> None:
        """The first request waits for the real window only where a wrong one would do harm."""
        model = self._model
        conversation = self._conversation
        would_compact = is_near_limit(conversation, model.choice, self._agent.fixed_tokens)
        if would_compact:
            await model.learn_window()
        elif model.has_answered or is_ollama(model.choice):
            await model.learn_window(use_catalog=conversation.context_tokens > SHORT_CONVERSATION_TOKENS)

    async def _ask_model(self) -> ModelResponse:
        agent = self._agent
        return await self._model.complete(
            [self._system, *self._conversation.messages],
            self._tools,
            quiet=bool(agent.subagent),
            cache_key=self._conversation.id,
            on_send=self._use_the_wait,
        )

    def _use_the_wait(self) -> None:
        agent = self._agent
        agent.hooks.prepare(agent, agent.pipeline.selector)
        agent.pipeline.watcher.model_is_thinking()

    async def _compact_unless_blocked(self) -> None:
        """There is room yet, so the turn can go on without it."""
        if self._is_compaction_blocked:
            return
        try:
            await self._compact()
        except CompactionBlocked as error:
            self._is_compaction_blocked = True
            self._warn(str(error))

    async def _compact(self) -> None:
        await self._agent.compact("auto")
        context = self._agent.inbox.with_context()
        if context:
            self._conversation.append(text_message("user", context))

    async def _run_calls(self, calls: Sequence[RequestedCall]) -> str:
        """Run the calls, and return why a hook ended the turn, if one did. Every call gets a result."""
        try:
            runner = CallRunner(self._agent.pipeline, self._agent.console, self._add_result)
            halting = await runner.run(calls)
        finally:
            self._conversation.answer_open_calls(CALL_INTERRUPTED)
        if halting is None:
            return ""
        if halting.is_error:
            return halting.text
        return "A hook ended the turn."

    async def _may_stop(self, answer: str) -> bool:
        """Ask the `stop` handlers. If they send the model back, their reason becomes the next prompt."""
        fields = {"response": answer, "stopHookActive": self._was_sent_back}
        verdict = await self._agent.fire(Event.STOP, fields)
        if verdict.decision != "deny" or verdict.halt:
            return True
        open_limits = [limit for limit in verdict.stop_limits if self._stop_retries[limit] < limit]
        if not open_limits:
            self._warn(f"{stop_retries_exhausted(max(verdict.stop_limits))} {verdict.reason}")
            return True
        self._stop_retries.update(open_limits)
        self._was_sent_back = True
        self._agent.console.show(Note(verdict.reason))
        self._add_user_message(verdict.reason)
        return False

    def _add_user_message(self, text: str, title: str = "", images: Sequence[Image] = ()) -> None:
        self._agent.inbox.deliver(self._conversation)
        content = self._agent.inbox.with_context(text)
        if title == content:
            title = ""
        self._conversation.append(Message("user", (*text_parts(content), *images), title=title))

    def _add_result(self, call: RequestedCall, result: CallResult) -> None:
        text = result.text or "(no output)"
        if result.is_error:
            text = ERROR_PREFIX + result.text
        content = self._agent.inbox.with_context(text, result.context)
        self._conversation.append(
            tool_message(call.id, content, is_error=result.is_error, images=result.images)
        )

    def _warn(self, text: str) -> None:
        self._agent.console.show(Note(text, "warning"))


def _tool_definitions(agent: BaseAgent) -> list[ToolDefinition]:
    return [
        ToolDefinition(tool.name, tool.description, tool.parameters)
        for tool in agent.pipeline.tools
        if not agent.permissions.hides(tool)
    ]
