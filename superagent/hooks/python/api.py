"""What a Python hook imports."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Any

from superagent.core.errors import SuperagentError
from superagent.core.message_codec import message_from_json
from superagent.core.messages import Message, text_message
from superagent.core.text import JsonObject

if TYPE_CHECKING:
    from superagent.hooks.python.coder import Coder


class HookType(Enum):
    START = "start"
    END = "end"
    ON_MESSAGE = "on_message"
    END_MESSAGE = "end_message"
    PRE_TOOL = "pre_tool"
    POST_TOOL = "post_tool"


class BaseHook(ABC):
    """The base class of a Python hook. A subclass sets `type` and implements `execute`."""

    type: HookType
    name: str

    def __init__(self, name: str | None = None, priority: int = 10, enabled: bool = True) -> None:
        self.name = name or getattr(self, "name", self.__class__.__name__)
        self.priority = priority
        self.enabled = enabled

    @abstractmethod
    async def execute(self, coder: Coder, metadata: JsonObject) -> Any:
        """Handle the event. Returning False blocks on `pre_tool`, and withholds the result on `post_tool`."""


# The keywords of `call` that are meant for the model's server. Others are for cecli's own client.
_SAMPLING_OPTIONS = (
    "temperature",
    "top_p",
    "stop",
    "seed",
    "frequency_penalty",
    "presence_penalty",
    "response_format",
    "reasoning_effort",
)


class HookHelpers:
    """Lets a Python hook read the conversation, add to it, and call models and sub-agents."""

    @staticmethod
    def get_messages(
        coder: Coder, last_n: int | None = None, tag: str | None = None, reload: bool = False
    ) -> list[JsonObject]:
        """Return the history as dicts with a role and a string content.

        The tag `cur` selects this turn, and `done` the earlier ones. The history is always current,
        so `reload` changes nothing.
        """
        messages = coder.host.messages
        if tag == "cur":
            messages = messages[coder.host.turn_start :]
        elif tag == "done":
            messages = messages[: coder.host.turn_start]
        elif tag is not None:
            raise ValueError(f"There is no tag {tag!r}. Use 'cur', 'done' or None.")
        if last_n:
            messages = messages[-last_n:]
        return [{"role": message.role, "content": message.text} for message in messages]

    @staticmethod
    def append_message(coder: Coder, message_dict: JsonObject, tag: str = "cur", **kw: Any) -> JsonObject:
        """Add a message for the next request. With `hash_key` it is added once, unless `force`."""
        role = message_dict.get("role", "user")
        content = message_dict.get("content")
        if role not in ("user", "assistant", "system") or not isinstance(content, str):
            raise ValueError("A message needs a string as content, and the role user, assistant or system.")
        once = kw.get("hash_key") is not None and not kw.get("force")
        key = ""
        if "hash_key" in kw:
            key = repr(kw["hash_key"])
        coder.host.add_message(role, content, key, once=once)
        return message_dict

    @staticmethod
    async def call(
        coder: Coder,
        messages: Sequence[JsonObject] | None = None,
        prompt: str | None = None,
        system: str | None = None,
        model_name: str | None = None,
        max_tokens: int | None = None,
        **kw: Any,
    ) -> str:
        """Make one model call, which fires no hooks, and return its text."""
        if not messages and not prompt:
            raise ValueError("Give messages or a prompt.")
        request = []
        if system:
            request.append(text_message("system", system))
        for message_dict in messages or ():
            request.append(_parse_message(message_dict))
        if prompt:
            request.append(text_message("user", prompt))
        sampling = {name: kw[name] for name in _SAMPLING_OPTIONS if kw.get(name) is not None}
        return await coder.in_host(coder.host.complete(request, model_name, max_tokens, sampling))

    @staticmethod
    async def call_subagent(coder: Coder, name: str, prompt: str, **kw: Any) -> str | None:
        """Return the sub-agent's answer, or None on failure. `blocking=False` does not wait."""
        work = coder.host.run_subagent(name, prompt, coder.caller)
        if not kw.get("blocking", True):
            coder.start_in_host(work)
            return None
        try:
            return await coder.in_host(work)
        except SuperagentError as error:
            coder.io.tool_warning(str(error))
            return None

    @staticmethod
    async def system_one(
        coder: Coder,
        state: Any = None,
        questions: Mapping[str, Any] | None = None,
        decide: Any = None,
        judge: Any = None,
        rate: Any = None,
        model: str | None = None,
        last_n: int = 20,
    ) -> JsonObject:
        """Return typed verdicts on `state`, or on the last messages. Give exactly one of the four forms."""
        from superagent.hooks.python import system_one

        all_questions = system_one.build_questions(questions, decide, judge, rate)
        if state is None:
            state = HookHelpers.get_messages(coder, last_n)
        return await system_one.ask(coder.host.system_one, state, all_questions, model, coder.env)


def _parse_message(message_dict: JsonObject) -> Message:
    message = message_from_json(dict(message_dict))
    if message is None:
        raise ValueError("A message needs a role, and each of its tool calls needs an id.")
    if message.role == "tool":
        # Without their calls, tool results from get_messages would be refused.
        return replace(message, role="user")
    return message
