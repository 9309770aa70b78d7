"""One agent: its conversation, model and pipeline. To the hooks, it is the host."""

from collections.abc import Coroutine, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from superagent.agent.conversation import BYTES_PER_TOKEN, Conversation
from superagent.agent.inbox import Inbox
from superagent.agent.system_prompt import ROLE, system_prompt
from superagent.core.console import Note
from superagent.core.errors import ConfigError
from superagent.core.host import SystemOne
from superagent.core.text import JsonObject, compact_json
from superagent.hooks.definitions import AgentDefinition
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Verdict
from superagent.model.providers import NO_MODEL_ADVICE, ModelChoice
from superagent.runtime import Runtime
from superagent.system.background import Background
from superagent.tools.memory import recall_memory

if TYPE_CHECKING:
    from superagent.model.client import Model


class Delegation(NamedTuple):
    """What makes an agent a sub-agent."""

    definition: AgentDefinition
    selector: Selector


class Agent:
    def __init__(
        self,
        runtime: Runtime,
        conversation: Conversation,
        choice: ModelChoice | None,
        max_steps: int,
        delegation: Delegation | None = None,
    ) -> None:
        self.runtime = runtime
        self.project = runtime.project
        self.console = runtime.console
        self.hooks = runtime.hooks
        self.permissions = runtime.permissions
        self.conversation, self.choice, self.max_steps = conversation, choice, max_steps
        self.subagent = delegation.definition.name if delegation else ""
        self.pipeline = runtime.make_pipeline(self, delegation.selector if delegation else None)
        self.inbox = Inbox()
        self.turn_start = len(conversation.messages)
        self.fixed_tokens = 0  # About those of the system prompt and the tools.
        self._role = delegation.definition.prompt if delegation else ROLE
        self._models: dict[tuple[ModelChoice, str], Model] = {}
        self._background = Background(self.console, "sub-agent")
        self._memory: str | None = None
        if delegation is None:
            runtime.approver.notify = self.notify_question

    @property
    def session_id(self) -> str:
        return self.conversation.id

    @property
    def permission_mode(self) -> str:
        return self.permissions.mode.value

    @property
    def model_name(self) -> str:
        return self.choice.name if self.choice else ""

    @property
    def messages(self) -> Sequence[JsonObject]:
        return self.conversation.messages

    @property
    def system_one(self) -> SystemOne:
        return self.hooks.system_one()

    def choice_named(self, name: str | None) -> ModelChoice:
        """Another model at the same address: no hook or definition can send the conversation elsewhere."""
        if self.choice is None:
            raise ConfigError(NO_MODEL_ADVICE)
        return (
            replace(self.choice, name=name.removeprefix(f"{self.choice.provider}/")) if name else self.choice
        )

    def model(self, name: str | None = None, use: str = "turns") -> "Model":
        """Each use has a client of its own, so that a hook's call leaves the encoded history alone."""
        from superagent.model.client import Model

        key = self.choice_named(name), use
        if key not in self._models:
            self._models[key] = Model(key[0], self.console)
        return self._models[key]

    def use_conversation(self, conversation: Conversation) -> None:
        self.conversation.close()
        self.conversation, self.inbox, self._memory = conversation, Inbox(), None
        self.turn_start = len(conversation.messages)
        self.permissions.forget_conversation()

    async def fire(self, event: Event, fields: JsonObject, names: tuple[str, ...] = ()) -> Verdict:
        """Fire an event that is not about a tool. Its context waits for the next message to the model."""
        return await self._fire(EventContext(event, fields, self.project, self, names))

    async def _fire(self, context: EventContext) -> Verdict:
        verdict = await self.hooks.fire(context, selector=self.pipeline.selector)
        if verdict.context and (verdict.decision != "deny" or context.event is Event.STOP):
            self.inbox.add_context(verdict.context)
        return verdict

    async def notify(self, message: str) -> None:
        await self.fire(Event.NOTIFICATION, {"message": message})

    async def notify_question(self, message: str) -> None:
        """Tell the notification handlers that a question waits for the user."""
        context = EventContext(
            event=Event.NOTIFICATION,
            fields={"message": message},
            project=self.project,
            host=self,
            details={"kind": "question"},
        )
        await self._fire(context)

    def seen_digest(self, path: str) -> str | None:
        return self.conversation.seen_files.get(path)

    def note_file(self, path: str, digest: str) -> None:
        self.conversation.note_file(path, digest)

    def add_message(self, role: str, content: str, key: str = "", *, once: bool = False) -> None:
        self.inbox.add_message(role, content, key, once)

    async def complete(
        self, messages: Sequence[JsonObject], model_name: str | None = None, max_tokens: int | None = None
    ) -> str:
        answer = await self.model(model_name, "hooks").complete(
            messages, [], quiet=True, max_tokens=max_tokens
        )
        return answer.text

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        from superagent.agent.subagents import run_subagent

        return await run_subagent(self, name, prompt, caller)

    def start_in_background(self, work: Coroutine[Any, Any, object]) -> None:
        self._background.start(work)

    def system_message(self) -> JsonObject:
        # Read once a conversation: what the model stores meanwhile is in its history already.
        if self._memory is None:
            self._memory = recall_memory(self.project)
        can_load = any(tool.name == "skill" for tool in self.pipeline.tools)
        skills = self.hooks.offers.skills.values() if can_load else ()
        return {
            "role": "system",
            "content": system_prompt(self._role, self.project, skills, self._memory, self.console),
        }

    def note_fixed_part(self, system: JsonObject, tools: Sequence[JsonObject]) -> None:
        before, self.fixed_tokens = self.fixed_tokens, len(compact_json([system, tools])) // BYTES_PER_TOKEN
        window = self.model().choice.context_window
        if before <= window // 2 < self.fixed_tokens:
            warning = (
                f"The system prompt and the tools take about {self.fixed_tokens:,} of {window:,} tokens. "
                "Shorten AGENT.md, AGENTS.md or CLAUDE.md, switch hooks off, "
                'or raise "contextWindow" in the settings.'
            )
            self.console.show(Note(warning, "warning"))

    async def compact(self, trigger: Literal["manual", "auto"], focus: str = "") -> None:
        from superagent.agent.compaction import compact

        before = self.conversation.context_tokens
        await self.fire(Event.PRE_COMPACT, {"trigger": trigger})
        await compact(self.conversation, self.model(), focus)
        self._memory, self.turn_start = None, 0
        after = self.conversation.context_tokens + self.fixed_tokens
        self.console.show(Note(f"Summarised the conversation: about {before:,} tokens became {after:,}."))
        await self.fire(Event.SESSION_START, {"source": "compact"})

    async def finish_background_work(self) -> None:
        await self._background.finish()

    async def close(self) -> None:
        self.conversation.close()
        for model in self._models.values():
            await model.close()
