"""What a handler learns of an event, and what handlers reply."""

from dataclasses import field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from superagent.core.frozen import frozen
from superagent.core.host import Host
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.hooks.derived_fields import derived_fields
from superagent.hooks.event_table import Event

MAX_STOP_RETRIES = 5  # By `stop` handlers, in one turn.
MAX_CLAUDE_STOP_RETRIES = 8  # By those in Claude Code's format, since the last tool call.
_DERIVED = "derived fields"

Decision = Literal["deny", "ask", "allow"]


@frozen
class EventContext:
    """One event as it happens, with what its handlers may need to know."""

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
        """The JSON object that a native handler reads. A rewrite makes a new context, and so a new one."""
        derived = self.memo.get(_DERIVED)
        if derived is None:
            derived = derived_fields(self.event, self.fields, self.project)
        return self.plain_payload | derived

    def use_derived_fields(self, derived: JsonObject) -> None:
        """Take the fields that were worked out beforehand. They do not outlive a rewrite."""
        self.memo[_DERIVED] = derived

    @property
    def plain_payload(self) -> JsonObject:
        """The payload without the fields that can be worked out from it."""
        common = {"event": self.event.value, "cwd": str(self.project.root), "sessionId": self.host.session_id}
        return common | self.fields

    def with_fields(self, fields: JsonObject) -> "EventContext":
        """Return the event as it is after a rewrite."""
        # The other details repeat the old result, which may be what a redactor hides.
        flags = {key: detail for key, detail in self.details.items() if isinstance(detail, bool)}
        return replace(self, fields=fields, details=flags)


class Reply(NamedTuple):
    """One handler's reply, whatever its format."""

    decision: Decision | None = None
    reason: str = ""
    rewrite: Any = None  # New arguments, or a new result.
    context: str = ""
    message: str = ""
    failure: str = ""  # Why the handler could not run. A quote of its output goes in `failure_detail`.
    halt: bool = False  # End the whole turn.
    receipt: str = ""  # Shown to the user as it stands, without the hook's name.
    failure_detail: str = ""  # More about the failure. It may quote what a redactor was to hide.
    interrupted: bool = False  # The failure is that the run was cancelled.
    blocks: bool = False  # The failure may hide a denial, so it blocks even where failures only warn.
    warning: str = ""  # Sentences for the user about output that had no effect. It quotes no redactor.

    @property
    def full_failure(self) -> str:
        """The failure with its detail, or an empty string when the handler ran."""
        if self.failure and self.failure_detail:
            return f"{self.failure}: {self.failure_detail}"
        return self.failure

    def without_output(self) -> "Reply":
        """Return this reply without the texts in which a failing hook may have repeated its input."""
        return self._replace(reason="", failure_detail="")


class Verdict(NamedTuple):
    """All the replies to one event, merged."""

    fields: JsonObject  # After every rewrite.
    decision: Decision | None = None
    reason: str = ""  # Whole sentences that name the hooks.
    context: str = ""
    halt: bool = False
    stop_limits: frozenset[int] = frozenset()  # How often those that deny a `stop` may do so.
