"""The ten events, one occurrence of an event, and what handlers make of it."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

from superagent.core.host import Host
from superagent.core.project import Project
from superagent.core.text import JsonObject


class Event(StrEnum):
    PRE_TOOL = "pre_tool"
    POST_TOOL = "post_tool"
    PRE_COMMAND = "pre_command"
    POST_COMMAND = "post_command"
    USER_PROMPT = "user_prompt"
    STOP = "stop"
    SESSION_START = "session_start"
    SESSION_END = "session_end"
    PRE_COMPACT = "pre_compact"
    NOTIFICATION = "notification"


GATED = frozenset({Event.PRE_TOOL, Event.PRE_COMMAND, Event.USER_PROMPT})
REWRITABLE = {Event.PRE_TOOL: "args", Event.POST_TOOL: "result"}
MAX_STOP_RETRIES = 5  # By `stop` handlers, in one turn.

Decision = Literal["deny", "ask", "allow"]


@dataclass(frozen=True)
class EventContext:
    event: Event
    fields: JsonObject  # What this event adds to the payload.
    project: Project
    host: Host
    names: tuple[str, ...] = ()  # The tool's or command's name, then its other names.
    call_id: str = ""
    details: JsonObject = field(default_factory=dict)  # ToolResult.details, until the result is rewritten.
    memo: dict[str, Any] = field(default_factory=dict, init=False)  # Work that predicates share.

    @cached_property
    def payload(self) -> JsonObject:
        common = {"event": self.event.value, "cwd": str(self.project.root), "sessionId": self.host.session_id}
        return common | self.fields


class Reply(NamedTuple):
    """One handler's answer, whatever its format."""

    decision: Decision | None = None
    reason: str = ""
    rewrite: Any = None  # New arguments, or a new result.
    context: str = ""
    message: str = ""
    failure: str = ""  # Why the handler could not run. `reason` may say more.
    halt: bool = False  # End the whole turn.
    receipt: str = ""  # Shown to the user as it stands, without the hook's name.


class Verdict(NamedTuple):
    """All the replies to one occurrence, merged."""

    fields: JsonObject  # After every rewrite.
    decision: Decision | None = None
    reason: str = ""  # Whole sentences that name the hooks.
    context: str = ""
    halt: bool = False
