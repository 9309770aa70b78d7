"""The one record for built-in and hook tools, and what a tool gets when it runs."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from superagent.core.console import Notice
from superagent.core.errors import SuperagentError
from superagent.core.frozen import frozen
from superagent.core.host import Host
from superagent.core.messages import Image
from superagent.core.project import Project
from superagent.core.text import JsonObject

MAX_RESULT_CHARACTERS = 40_000


class Access(Enum):
    READ = auto()  # Never asks, and is allowed in plan mode.
    WRITE = auto()  # Never asks, and is denied in plan mode: small writes and activated hooks' tools.
    EDIT = auto()  # Asks with a diff, except in acceptEdits.
    EXECUTE = auto()  # Asks.


class ToolError(SuperagentError):
    """Becomes an error result that the model can recover from."""


class ReportedCall(NamedTuple):
    """The call that `post_tool` handlers are told of, so that those written for it see the result."""

    name: str
    args: JsonObject


@frozen
class ToolResult:
    text: str
    is_error: bool = False
    diff: str = ""  # Shown to the user only.
    # The same facts in parts, for hook formats that want them: stdout, stderr and exit_code for a process,
    # and created for an edit.
    details: JsonObject = field(default_factory=dict)
    images: tuple[Image, ...] = ()  # For the model only. Hooks and the user get the text.
    is_shell_output: bool = False  # What is too long for the model is saved to a file.
    reported_as: ReportedCall | None = None


@frozen
class ToolContext:
    """Who makes a call. Tools keep no reference to an agent, so agents can share them."""

    project: Project
    host: Host
    call_id: str
    on_progress: Callable[[str], None]  # Shows one line while the tool runs.
    is_hidden: Callable[[Path], bool]  # Whether a file's content must stay out of searches and diffs.
    by_model: bool = False  # A model makes the call, not a user or another program.
    # An edit makes its change inside this, once it has waited for the file's lock.
    around_edit: Callable[[], AbstractContextManager[None]] = nullcontext
    has_read_rules: Callable[[], bool] = lambda: False  # Whether a deny rule feeds `is_hidden`.
    # Whether a handler may yet hide a part of this call's shell output, so that none may be shown raw.
    is_redacted: Callable[[], bool] = lambda: False
    show_output: Callable[[Notice], None] | None = None  # Shows shell output as it comes, if anyone looks.
    on_interrupt: Callable[[ToolResult], None] = lambda result: None  # Takes the output so far.
    # Set when a shell line must run in the sandbox. It starts the words, with stdout and stderr as one.
    start_sandboxed: Callable[[Sequence[str], Mapping[str, str]], Any] | None = None


@frozen
class Tool:
    name: str
    description: str
    parameters: JsonObject
    run: Callable[[JsonObject, ToolContext], Awaitable[ToolResult]]
    access: Access
    path_argument: str = ""  # The argument that names a file or folder, for permission rules.
    shell_argument: str = ""  # The argument that is a shell line, likewise.
    # The diff that an edit would make. It raises ToolError where the edit cannot be made.
    preview: Callable[[JsonObject, ToolContext], str] | None = None
    # Why this call needs the user's approval whatever a hook allows; empty when it does not.
    confirm: Callable[[JsonObject], str] | None = None
    # Whether this call may change something although the access is READ. Such a call runs alone.
    has_effects: Callable[[JsonObject], bool] = lambda args: False
    aliases: tuple[str, ...] = ()
    argument_aliases: Mapping[str, str] = field(default_factory=dict)
    hook: str = ""  # The hook that offers it.


def object_schema(*required: str, **properties: JsonObject) -> JsonObject:
    schema: JsonObject = {"type": "object", "properties": properties}
    if required:
        schema["required"] = list(required)
    return schema
