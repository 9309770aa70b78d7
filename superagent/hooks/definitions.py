"""The records that every format reads its files into."""

import shlex
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

from superagent.core.frozen import frozen
from superagent.core.host import Host, SystemOne
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.hooks.config.keys import NO_OWNER, Owner
from superagent.hooks.confinement.rights import Consent, Rights
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.events import EventContext, Reply
from superagent.hooks.scripts import Scripts
from superagent.permissions.rules import Rule
from superagent.system.processes import LineListener, ProcessResult

DEFAULT_TIMEOUT = 600.0
DEFAULT_PRIORITY = 10
PLAIN_PROMPT = "a prompt"  # What a command that runs no code is said to run.
NO_VARIABLES: Mapping[str, str] = MappingProxyType({})

RunMode = Literal["process", "standby", "worker"]


class Request(NamedTuple):
    """What a runner is asked to pass to an action."""

    kind: Literal["tool", "command", "event"]
    name: str  # Of the tool, command or event.
    input: Any  # A tool's arguments, a command's words or an event's payload.
    host: Host
    text: str = ""  # What was typed after a command's name, unsplit.
    env: Mapping[str, str] = NO_VARIABLES  # For this run only.
    is_gate: bool = False
    is_private: bool = False  # Its input may hold what a redactor is to hide.
    on_stdout: LineListener | None = None
    on_stderr: LineListener | None = None
    overrides: Mapping[str, str] = NO_VARIABLES  # A test's variables. They win over the hook's config.
    # For an action that starts programs of its own.
    run_program: "Callable[[Program, Request], Awaitable[ProcessResult]] | None" = None


@frozen
class Program:
    """A command to start: a shell line, or words that need no shell."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    command: str | tuple[str, ...]
    cwd: Path
    hook_folder: Path
    env: Mapping[str, str]  # `${VAR}` in a value expands when it runs.
    timeout: float = DEFAULT_TIMEOUT
    mode: RunMode | None = None
    shell: str = "/bin/sh"
    scripts: tuple[Path, ...] = ()  # The code files that the command names.
    written: str = ""  # What the user wrote, where the command was made from that.
    owner: Owner = NO_OWNER
    sandbox: Rights | None = None

    @property
    def line(self) -> str:
        """The command as a shell line."""
        if isinstance(self.command, str):
            return self.command
        return shlex.join(self.command)

    @property
    def own_scripts(self) -> tuple[Path, ...]:
        """Its scripts, without the project's files that it is only passed as arguments."""
        if not isinstance(self.scripts, Scripts) or not self.scripts.inputs:
            return self.scripts
        return tuple(path for path in self.scripts if path not in self.scripts.inputs)

    def __str__(self) -> str:
        return self.written or self.line


class InProcessAction(Protocol):
    """Something other than a program that answers a request. `str()` says what it would run."""

    async def run(self, request: Request) -> ProcessResult: ...


Action = Program | InProcessAction


class Predicate(NamedTuple):
    """One condition that an event must meet for a handler to run."""

    label: str  # As the user wrote it, such as "tool_name: bash".
    test: Callable[[EventContext], bool | Awaitable[bool | None] | None]  # None: it cannot be decided.
    by_name: bool = False  # It looks only at `EventContext.names`, so its result is cached.
    names: tuple[str, ...] = ()  # The names that it lists, as written, for finding typos.
    rules: tuple[Rule, ...] = ()  # The permission rules that it tests.


class Dialect(Protocol):
    """Translates the payload going out and the reply coming back."""

    def request(self, handler: "Handler", context: EventContext, /) -> Request: ...

    def reply(self, handler: "Handler", context: EventContext, run: ProcessResult, /) -> Reply: ...


@frozen
class Handler:
    """What a hook runs on an event."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    hook: str
    name: str
    event: Event
    action: Action
    dialect: Dialect
    matches: tuple[Predicate, ...] = ()
    priority: int = DEFAULT_PRIORITY
    fails_closed: bool = True  # As a gate, it denies when it cannot run.
    is_async: bool = False
    rewrites: bool = False  # It declares that it rewrites, so it runs before the rest.
    lane: str = ""  # One hook's handlers of one priority take turns, unless their lanes differ.
    subagents: bool = False  # It follows its agent into sub-agents.
    # As in Claude Code, it can block a compaction, and a tool call restarts the count of its `stop` denials.
    claude_rules: bool = False
    may_approve: bool = True  # Its `allow` counts.

    @property
    def trigger(self) -> tuple[Event, tuple[object, ...], bool]:
        """When it runs, in a form that can be compared between two versions of a hook."""
        conditions = tuple((predicate.label, predicate.rules) for predicate in self.matches)
        return self.event, conditions, self.subagents

    @property
    def is_gate(self) -> bool:
        """Whether it can block the action that the event announces."""
        return self.event in GATED and not self.is_async

    @property
    def is_redactor(self) -> bool:
        """Whether it can replace a tool's result before anyone sees it."""
        return self.event is Event.POST_TOOL and self.rewrites


class HookTool(NamedTuple):
    name: str
    description: str
    parameters: JsonObject
    action: Action
    read_only: bool = False
    confirm: bool = False


class HookCommand(NamedTuple):
    name: str
    description: str
    action: Action
    aliases: tuple[str, ...] = ()
    prompt: bool = False  # Its output goes to the model.
    # From what was typed after its name, gives the text in which `@path` attaches a file.
    attachable: Callable[[str], str] = lambda text: ""


class Skill(NamedTuple):
    name: str
    description: str
    path: Path
    user_only: bool = False  # Hidden from the model and from schedules.
    has_hooks: bool = False  # In its front matter.
    plugin_root: Path | None = None
    aliases: tuple[str, ...] = ()  # Its `PLUGIN:NAME` forms.


class AgentDefinition(NamedTuple):
    name: str
    description: str
    prompt: str
    model: str
    tools: tuple[str, ...] | None  # None means the same tools as its parent.
    handlers: tuple[Handler, ...]
    aliases: tuple[str, ...] = ()
    denied_tools: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()  # Those that it starts with.
    max_steps: int = 0
    is_foreign: bool = False  # It was written for another agent, so it may name tools that we lack.


class McpServer(NamedTuple):
    """One `mcpServers` entry. `${VAR}` in its strings expands when it starts."""

    name: str  # As it stands in the names of its tools.
    program: Program  # For an HTTP server it has no command, and only supplies the variables and timeout.
    env: Mapping[str, str] = NO_VARIABLES
    cwd: str = ""
    url: str = ""
    headers: Mapping[str, str] = NO_VARIABLES

    def __str__(self) -> str:
        return self.url or str(self.program)


class NewPart(NamedTuple):
    """Something that an earlier release ignored in a hook. See `new_parts.py`."""

    kind: str
    add: Callable[["Hook"], "Hook"]


@frozen
class Hook:
    """Everything that one hook offers, whatever its format."""

    name: str
    description: str = ""
    folder: Path | None = None  # Set when a whole folder belongs to this hook.
    tools: tuple[HookTool, ...] = ()
    commands: tuple[HookCommand, ...] = ()
    handlers: tuple[Handler, ...] = ()
    skills: tuple[Skill, ...] = ()
    agents: tuple[AgentDefinition, ...] = ()
    system_one: SystemOne | None = None
    deny_rules: tuple[Rule, ...] = ()
    dev: Program | None = None
    warnings: tuple[str, ...] = ()
    configs: tuple[Path, ...] = ()  # The files that say what runs.
    code: tuple[Path, ...] = ()  # Code files beyond those that its programs name.
    watched: tuple[Path, ...] = ()  # More files and folders whose change means a reload.
    owner: Owner = NO_OWNER  # Set by the formats that can declare config keys.
    mcp_servers: tuple[McpServer, ...] = ()
    plugin: str = ""  # For a plugin, the name that it gives itself.
    disabled_handlers: tuple[Handler, ...] = ()  # They run only after `/hooks load`.
    disabled_code: tuple[Path, ...] = ()  # Their files.
    sandbox: Rights | None = None  # What it declares, or the default if the user imposed that.
    confined_to: Rights | None = None  # What its programs really get.
    consent: Consent | None = None  # The record that decided it.
    widening: str = ""  # How `sandbox` goes beyond that record, as the end of a sentence about the hook.
    new_parts: tuple[NewPart, ...] = ()
    base: "Hook | None" = None  # What it is without its new parts, if it has any.

    @property
    def actions(self) -> list[Action]:
        """Everything that it can run, including its sub-agents' handlers."""
        offers: list[HookTool | HookCommand | Handler] = [*self.tools, *self.commands, *self.handlers]
        for agent in self.agents:
            offers += agent.handlers
        return [offer.action for offer in offers]

    @property
    def scripts(self) -> list[Path]:
        """Its code files, each listed once. For a guard, every code file that it is passed counts."""
        guard_actions = {id(handler.action) for handler in self.guard_handlers}
        paths: list[Path] = []
        for action in self.actions:
            if not isinstance(action, Program):
                continue
            if id(action) in guard_actions:
                paths += action.scripts
            else:
                paths += action.own_scripts
        paths += [*self.code, *self.disabled_code]
        unique = {str(path): path for path in paths}  # A Path is slow to hash.
        return list(unique.values())

    @property
    def guard_handlers(self) -> list[Handler]:
        """Its gates and redactors, including those of its sub-agents."""
        handlers = list(self.handlers)
        for agent in self.agents:
            handlers += agent.handlers
        return [handler for handler in handlers if handler.is_gate or handler.is_redactor]

    def has_guards_beyond(self, other: "Hook") -> bool:
        """Whether one of its gates or redactors may apply to an event that the other's do not."""
        known = {handler.trigger for handler in other.guard_handlers}
        return any(handler.trigger not in known for handler in self.guard_handlers)

    @property
    def guards(self) -> bool:
        """Whether it protects something, with a deny rule, a gate or a redactor."""
        if self.deny_rules:
            return True
        return any(handler.is_gate or handler.is_redactor for handler in self.handlers)


class Source(NamedTuple):
    """A hook that was found but not yet read."""

    name: str  # As it stands in `activeHooks`.
    path: Path
    format: "Format"
    always_active: bool = False
    strict: bool = False  # Gates fail closed, even where the format's own rule lets the action through.
    is_active: Callable[[str], bool] = lambda name: False  # Whether another hook is switched on.


class LeftoverFolder(DocumentError):
    """A folder with no hook in it, such as a branch switch leaves around ignored files."""


class Format(Protocol):
    """A module that reads one kind of hook file. Neither function may run a hook's code."""

    NAME: str

    def discover(self, project: Project) -> Iterable[Source]: ...

    def load(self, source: Source, project: Project) -> Hook:
        """Read a hook. Raises ConfigError with the file, the place and the fix."""
