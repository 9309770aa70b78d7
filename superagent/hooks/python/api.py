"""What a Python hook imports."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any

from superagent.core.errors import SuperagentError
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
    type: HookType
    name: str

    def __init__(self, name: str | None = None, priority: int = 10, enabled: bool = True) -> None:
        self.name = name or getattr(self, "name", self.__class__.__name__)
        self.priority, self.enabled = priority, enabled

    @abstractmethod
    async def execute(self, coder: Coder, metadata: JsonObject) -> Any:
        """Returning False blocks on `pre_tool`, and withholds the result on `post_tool`."""


class SystemOneError(SuperagentError):
    def __init__(self, message: str, status_code: int | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code


class HookHelpers:
    @staticmethod
    def get_messages(
        coder: Coder, last_n: int | None = None, tag: str | None = None, reload: bool = False
    ) -> list[JsonObject]:
        """The tag `cur` is this turn, and `done` the earlier ones. The history is always current."""
        parts = {
            None: slice(None),
            "cur": slice(coder.host.turn_start, None),
            "done": slice(coder.host.turn_start),
        }
        if tag not in parts:
            raise ValueError(f"There is no tag {tag!r}. Use 'cur', 'done' or None.")
        messages = coder.host.messages[parts[tag]][-(last_n or 0) :]
        return [{"role": each["role"], "content": each.get("content") or ""} for each in messages]

    @staticmethod
    def append_message(coder: Coder, message_dict: JsonObject, tag: str = "cur", **kw: Any) -> JsonObject:
        """Add a message for the next request. With `hash_key` it is added once, unless `force`."""
        role, content = message_dict.get("role", "user"), message_dict.get("content")
        if role not in ("user", "assistant", "system") or not isinstance(content, str):
            raise ValueError("A message needs a string as content, and the role user, assistant or system.")
        once = kw.get("hash_key") is not None and not kw.get("force")
        coder.host.add_message(role, content, repr(kw["hash_key"]) if "hash_key" in kw else "", once=once)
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
        """One model call, which fires no hooks."""
        if not messages and not prompt:
            raise ValueError("Give messages or a prompt.")
        asked = [
            *([{"role": "system", "content": system}] if system else []),
            *(messages or []),
            *([{"role": "user", "content": prompt}] if prompt else []),
        ]
        # Without their calls, tool results from get_messages would be refused.
        asked = [each | {"role": "user"} if each["role"] == "tool" else each for each in asked]
        return await coder.in_host(coder.host.complete(asked, model_name, max_tokens))

    @staticmethod
    async def call_subagent(coder: Coder, name: str, prompt: str, **kw: Any) -> str | None:
        """The sub-agent's summary, or None on failure. `blocking=False` does not wait."""
        running = coder.host.run_subagent(name, prompt, coder.caller)
        if not kw.get("blocking", True):
            coder.start_in_host(running)
            return None
        try:
            return await coder.in_host(running)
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
        """Typed verdicts on `state`, or on the last messages. Give exactly one of the four forms."""
        from superagent.hooks.python import system_one

        asked = system_one.questions_of(questions, decide, judge, rate)
        judged = HookHelpers.get_messages(coder, last_n) if state is None else state
        return await system_one.ask(coder.host.system_one, judged, asked, model)
