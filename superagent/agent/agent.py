"""One agent: its conversation, model and pipeline. To the hooks, it is the host."""

from typing import Literal

from superagent.agent.compaction import compact
from superagent.agent.conversation import Conversation
from superagent.agent.model import Model
from superagent.agent.providers import NO_MODEL_ADVICE, ModelChoice
from superagent.agent.system_prompt import ROLE, system_prompt
from superagent.console import Console, Note
from superagent.errors import ConfigError
from superagent.hooks.events import Event, Occurrence, Verdict
from superagent.hooks.hub import HookHub
from superagent.permissions.approval import Approver
from superagent.permissions.policy import Permissions
from superagent.pipeline import Pipeline
from superagent.text import JsonObject
from superagent.tools.memory import recall_memory


class Agent:
    def __init__(
        self,
        hooks: HookHub,
        permissions: Permissions,
        console: Console,
        conversation: Conversation,
        choice: ModelChoice | None,
        max_steps: int,
    ) -> None:
        self.hooks, self.permissions, self.console = hooks, permissions, console
        self.project = hooks.catalog.project
        self.conversation, self.max_steps = conversation, max_steps
        self.approver = Approver(permissions, console, self.notify)
        self.pipeline = Pipeline(hooks, permissions, self.approver, self, console)
        self._model = Model(choice, console) if choice else None
        self._context: list[str] = []
        self._memory: str | None = None

    @property
    def session_id(self) -> str:
        return self.conversation.id

    @property
    def permission_mode(self) -> str:
        return self.permissions.mode.value

    @property
    def choice(self) -> ModelChoice | None:
        return self._model.choice if self._model else None

    @property
    def model(self) -> Model:
        if self._model is None:
            raise ConfigError(NO_MODEL_ADVICE)
        return self._model

    async def use_model(self, choice: ModelChoice) -> None:
        old, self._model = self._model, Model(choice, self.console)
        if old:
            await old.close()

    def use_conversation(self, conversation: Conversation) -> None:
        self.conversation.close()
        self.conversation, self._context, self._memory = conversation, [], None
        self.permissions.forget_conversation()

    async def fire(self, event: Event, fields: JsonObject, names: tuple[str, ...] = ()) -> Verdict:
        """Fire an event that is not about a tool. Its context waits for the next message to the model."""
        verdict = await self.hooks.fire(Occurrence(event, fields, self.project, self, names))
        if verdict.context and (verdict.decision != "deny" or event is Event.STOP):
            self._context.append(verdict.context)
        return verdict

    async def notify(self, message: str) -> None:
        await self.fire(Event.NOTIFICATION, {"message": message})

    def with_context(self, *texts: str) -> str:
        """Some servers take no system message but the first, so context joins a message that is due."""
        waiting, self._context = self._context, []
        return "\n\n".join(filter(None, (*texts, *waiting)))

    def system_message(self) -> JsonObject:
        # Read once a conversation: what the model stores meanwhile is in its history already.
        if self._memory is None:
            self._memory = recall_memory(self.project)
        skills = self.hooks.offers.skills.values()
        return {
            "role": "system",
            "content": system_prompt(ROLE, self.project, skills, self._memory, self.console),
        }

    async def compact(self, trigger: Literal["manual", "auto"], focus: str = "") -> None:
        before = self.conversation.context_tokens
        await self.fire(Event.PRE_COMPACT, {"trigger": trigger})
        await compact(self.conversation, self.model, focus)
        self._memory = None
        after = self.conversation.context_tokens
        self.console.show(Note(f"Summarised the conversation: about {before:,} tokens became {after:,}."))
        await self.fire(Event.SESSION_START, {"source": "compact"})

    async def close(self) -> None:
        self.conversation.close()
        if self._model:
            await self._model.close()
