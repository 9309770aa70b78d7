"""What the main agent and sub-agents share: a conversation, a model and a pipeline."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from superagent.agent.conversation import BYTES_PER_TOKEN, Conversation
from superagent.agent.inbox import Inbox
from superagent.agent.instructions.loaded import Instructions
from superagent.agent.spending import Spending
from superagent.agent.system_prompt import system_prompt
from superagent.core.console import Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.host import SystemOne
from superagent.core.messages import Image, Message, Role, text_message
from superagent.core.text import JsonObject, compact_json, join_paragraphs
from superagent.core.tool import Tool
from superagent.hooks.definitions import Skill
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Verdict
from superagent.hooks.turn_changes import TurnChanges
from superagent.model.providers import NO_MODEL_ADVICE, ModelChoice
from superagent.model.usage import BilledModel, Usage
from superagent.runtime import Runtime
from superagent.system.background import Background
from superagent.tools.memory import recall_memory
from superagent.tools.seen_files import as_unread

if TYPE_CHECKING:
    from superagent.model.client import Model
    from superagent.model.request import ToolDefinition


class CompactionBlocked(SuperagentError):
    """A hook refused it."""


class UserPrompt(NamedTuple):
    text: str
    title: str  # What the user typed.
    images: Sequence[Image] = ()


class BaseAgent(ABC):
    """The state that a turn works on. To the hooks, it is the `Host`."""

    def __init__(
        self,
        runtime: Runtime,
        conversation: Conversation,
        choice: ModelChoice | None,
        max_steps: int,
        *,
        role_prompt: str,
        subagent: str = "",
        selector: Selector | None = None,
    ) -> None:
        self.runtime = runtime
        self.project = runtime.project
        self.console = runtime.console
        self.hooks = runtime.hooks
        self.permissions = runtime.permissions
        self.conversation = conversation
        self.choice = choice
        self.max_steps = max_steps
        self.spending = Spending(runtime.settings)
        self.subagent = subagent
        self.pipeline = runtime.make_pipeline(self, selector)
        self.pipeline.on_model_call = self._add_instructions
        self.inbox = Inbox()
        self.instructions = self._new_instructions()
        self._changes = TurnChanges(self.project)
        self.turn_start = len(conversation.messages)
        self.fixed_tokens = 0  # An estimate for the system prompt and the tools.
        self.appended_prompt = ""  # The value of --append-system-prompt.
        # Yields what the user has typed since the last model request.
        self.steering: Callable[[], AsyncIterator[UserPrompt]] | None = None
        self._role_prompt = role_prompt
        self._models: dict[tuple[ModelChoice, str], Model] = {}
        self._background = Background(self.console, "sub-agent")
        self._memory: str | None = None

    def _new_instructions(self) -> Instructions:
        make_pipeline = partial(self.runtime.make_pipeline, self, self.pipeline.selector)
        return Instructions(self.runtime, self.conversation, make_pipeline)

    async def _add_instructions(self, tool: Tool, args: JsonObject) -> None:
        text = await self.instructions.for_call(tool, args)
        if text:
            self.inbox.add_context(text)

    @property
    def session_id(self) -> str:
        return self.conversation.id

    @property
    def permission_mode(self) -> str:
        return self.permissions.mode.value

    @property
    def model_name(self) -> str:
        if self.choice is None:
            return ""
        return self.choice.name

    @property
    def context_window(self) -> int:
        """The model's window as far as it is known by now, or 0 with no model."""
        if self.choice is None:
            return 0
        model = self._models.get((self.choice, "turns"))
        if model is None:
            return self.choice.context_window
        return model.choice.context_window

    @property
    def messages(self) -> Sequence[Message]:
        return self.conversation.messages

    @property
    def system_one(self) -> SystemOne:
        return self.hooks.system_one()

    def choice_named(self, name: str | None) -> ModelChoice:
        """Return a model at the same address: no hook or definition can send the conversation elsewhere."""
        if self.choice is None:
            raise ConfigError(NO_MODEL_ADVICE)
        if not name:
            return self.choice
        return replace(self.choice, name=name.removeprefix(f"{self.choice.provider}/"))

    def model(self, name: str | None = None, purpose: str = "turns") -> "Model":
        """Return a client. Each purpose has its own, so a hook's call leaves the encoded history alone."""
        from superagent.model.client import Model

        choice = self.choice_named(name)
        if purpose == "hooks":
            choice = replace(choice, effort="")  # The user chose it for their own prompts.
        key = (choice, purpose)
        if key not in self._models:
            self._models[key] = Model(choice, self.console, self.project.env, on_usage=self.charge)
        return self._models[key]

    def charge(self, model: BilledModel, usage: Usage) -> None:
        """Count a request towards the cost of the turn and of the conversation."""
        self.spending.add(model, usage)
        self.conversation.record_charge(model, usage)

    async def fire(self, event: Event, fields: JsonObject, names: tuple[str, ...] = ()) -> Verdict:
        """Fire an event that is not about a tool. Its context waits for the next message to the model."""
        if event is Event.STOP:
            fields = fields | await self._changes.stop_fields(self.conversation.seen_files)
        context = EventContext(event=event, fields=fields, project=self.project, host=self, names=names)
        verdict = await self._fire(context)
        if event is Event.USER_PROMPT and verdict.decision != "deny":  # Every turn starts with one.
            await self._changes.start(self.pipeline.selector or self.hooks.selector, self)
        return verdict

    async def fire_within_turn(self, event: Event, fields: JsonObject) -> Verdict:
        """Do as `fire`, but let a prompt belong to the running turn."""
        return await self._fire(EventContext(event=event, fields=fields, project=self.project, host=self))

    async def _fire(self, context: EventContext) -> Verdict:
        verdict = await self.hooks.fire(context, selector=self.pipeline.selector)
        # Denying `stop` makes the model go on. Any other denied input never reaches it.
        reaches_model = verdict.decision != "deny" or context.event is Event.STOP
        if verdict.context and reaches_model:
            self.inbox.add_context(verdict.context)
        return verdict

    def seen_digest(self, path: str) -> str | None:
        return self.conversation.seen_files.get(path)

    def note_file(self, path: str, digest: str) -> None:
        self.conversation.note_file(path, digest)

    def add_context(self, text: str) -> None:
        self.inbox.add_context(text)

    def uses_skill(self, path: str) -> bool:
        return path in self.conversation.skills_in_use

    def use_skill(self, path: str) -> None:
        self.conversation.use_skill(path)

    def add_message(self, role: Role, content: str, key: str = "", *, once: bool = False) -> None:
        message = replace(text_message(role, content), from_hook=True)
        self.inbox.add_message(message, key, once=once)

    async def complete(
        self,
        messages: Sequence[Message],
        model_name: str | None = None,
        max_tokens: int | None = None,
        sampling: Mapping[str, object] | None = None,
    ) -> str:
        model = self.model(model_name, purpose="hooks")
        response = await model.complete(messages, [], quiet=True, max_tokens=max_tokens, sampling=sampling)
        return response.text

    @abstractmethod
    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        """See `Host.run_subagent`."""

    def start_in_background(self, work: Coroutine[Any, Any, object]) -> None:
        self._background.start(work)

    def system_message(self) -> Message:
        # Read once a conversation: what the model stores meanwhile is in its history already.
        if self._memory is None:
            self._memory = recall_memory(self.project)
        skills: list[Skill] = []
        if any(tool.name == "skill" for tool in self.pipeline.tools):
            skills = list(self.hooks.offers.skills.values())
        prompt = system_prompt(
            self._role_prompt, self.project, self.instructions.sections, skills, self._memory
        )
        return text_message("system", join_paragraphs(prompt, self.appended_prompt))

    def update_fixed_tokens(self, system: Message, tools: Sequence["ToolDefinition"]) -> None:
        """Estimate the size of the system prompt and the tools, and warn when it passes half the window."""
        previous = self.fixed_tokens
        fixed_part = [system.text, [tool._asdict() for tool in tools]]
        self.fixed_tokens = len(compact_json(fixed_part)) // BYTES_PER_TOKEN
        window = self.model().choice.context_window
        if previous <= window // 2 < self.fixed_tokens:
            warning = (
                f"The system prompt and the tools take about {self.fixed_tokens:,} of {window:,} tokens. "
                "Shorten AGENTS.md and the other files that /context lists, switch hooks off, "
                'or raise "contextWindow" in the settings.'
            )
            self.console.show(Note(warning, "warning"))

    async def compact(self, trigger: Literal["manual", "auto"], focus: str = "") -> None:
        """Summarise the older part of the conversation, and fire the events around that."""
        from superagent.agent.compaction import compact

        before = self.conversation.context_tokens
        verdict = await self.fire(Event.PRE_COMPACT, {"trigger": trigger})
        if verdict.decision == "deny":
            raise CompactionBlocked(verdict.reason)
        await self.model().learn_window()
        summary = await compact(self.conversation, self.model(), focus)
        # A summary does not hold the files' content, so the model must read one again to replace it.
        for path, digest in list(self.conversation.seen_files.items()):
            self.note_file(path, as_unread(digest))
        self._memory = None
        self.instructions.forget_added()
        self.turn_start = 0
        after = self.conversation.context_tokens + self.fixed_tokens
        self.console.show(Note(f"Summarised the conversation: about {before:,} tokens became {after:,}."))
        await self.fire(Event.SESSION_START, {"source": "compact"})
        await self.fire(Event.POST_COMPACT, {"trigger": trigger, "summary": summary})

    async def finish_background_work(self) -> None:
        await self._background.finish()

    async def close(self) -> None:
        self.conversation.close()
        for model in self._models.values():
            await model.close()
