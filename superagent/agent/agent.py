"""The main agent: the one that the user talks to."""

from superagent.agent.base import BaseAgent
from superagent.agent.checkpoints.recorder import Recorder
from superagent.agent.conversation import Conversation
from superagent.agent.inbox import Inbox
from superagent.agent.system_prompt import ROLE
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.model.providers import ModelChoice
from superagent.runtime import Runtime


class Agent(BaseAgent):
    def __init__(
        self, runtime: Runtime, conversation: Conversation, choice: ModelChoice | None, max_steps: int
    ) -> None:
        super().__init__(runtime, conversation, choice, max_steps, role_prompt=ROLE)
        runtime.approver.notify = self.notify_question
        self.checkpoints = Recorder(runtime)
        self.pipeline.watcher = self.checkpoints

    def use_conversation(self, conversation: Conversation) -> None:
        """Close the current conversation, forget what belonged to it, and go on with this one."""
        self.conversation.close()
        self.conversation = conversation
        self.inbox = Inbox()
        self.instructions = self._new_instructions()
        self.turn_start = len(conversation.messages)
        self._memory = None
        self.permissions.forget_conversation()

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

    async def close(self) -> None:
        await self.checkpoints.close()
        await super().close()

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        # A local command starts without the model's modules.
        from superagent.agent.subagents import run_subagent

        return await run_subagent(self, name, prompt, caller)
