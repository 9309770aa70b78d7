"""A slash command, the context that it gets, and the results that it may return."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from superagent.core.console import Choice, Console, Output, Table
from superagent.core.frozen import frozen

if TYPE_CHECKING:
    from superagent.agent.checkpoints.recorder import Recorder
    from superagent.agent.conversation import Conversation
    from superagent.agent.instructions.loaded import Instructions
    from superagent.agent.spending import Spending
    from superagent.core.host import Host
    from superagent.core.project import Project
    from superagent.hooks.hub import HookHub
    from superagent.model.client import Model
    from superagent.model.providers import ModelChoice
    from superagent.permissions.modes import Mode
    from superagent.pipeline import Pipeline
    from superagent.schedule.scheduler import Scheduler
    from superagent.settings import Settings

Source = Literal["user", "schedule"]


@frozen
class CommandContext:
    """The parts of the session that a command may use. To change the session, it returns a result."""

    project: Project
    settings: Settings
    console: Console
    hooks: HookHub
    host: Host
    pipeline: Pipeline
    scheduler: Scheduler | None  # None when schedules are switched off.
    commands: Sequence[Command]
    conversation: Conversation
    instructions: Instructions
    checkpoints: Recorder
    model: ModelChoice | None
    context_window: int  # The model's, as far as it is known by now.
    client: Callable[[], Model]  # Raises when there is no model.
    spending: Spending
    mode: Mode
    in_repl: bool
    wait_for_servers: Callable[[], Awaitable[None]]  # Starts the MCP servers, and offers what they have.


class Prompt(NamedTuple):
    """Goes to the model as the user's message."""

    text: str
    attachable: str = ""  # The part in which `@path` attaches a file: none that a program printed.


class SetMode(NamedTuple):
    mode: Mode


class SetModel(NamedTuple):
    model: ModelChoice
    confirmation: str = ""  # In place of the model's name.


class SwitchConversation(NamedTuple):
    id: str | None  # None starts a new one.


class Compact(NamedTuple):
    focus: str


class Exit(NamedTuple):
    pass


# A command that fails raises SuperagentError. None means that it has shown all it had to.
Result = Output | Table | Prompt | SetMode | SetModel | SwitchConversation | Compact | Exit | None


@frozen
class Command:
    name: str
    description: str
    run: Callable[[CommandContext, str], Awaitable[Result]]  # Gets the text after the name.
    usage: str = ""
    aliases: tuple[str, ...] = ()
    # Returns what may follow the finished words. The caller filters by the word being typed.
    complete: Callable[[CommandContext, list[str]], Sequence[Choice]] | None = None
    schedulable: bool = False
    unblockable: bool = False  # No gate may stop it, since the user needs it to recover from a broken hook.
    yields_to_hooks: bool = False  # It came after the first release, so a hook may have its name.
    hook: str = ""  # The hook that offers it.
    qualified: str = ""  # `<hook>:<command>`, which always reaches it.

    @property
    def names(self) -> tuple[str, ...]:
        """Every word that reaches it, its own name first."""
        if self.qualified:
            return (self.name, *self.aliases, self.qualified)
        return (self.name, *self.aliases)
