"""Commands about the conversation and the permission mode."""

from superagent.agent.conversation import list_conversations
from superagent.commands.command import (
    Command,
    CommandContext,
    Compact,
    Exit,
    Result,
    SetMode,
    SwitchConversation,
)
from superagent.commands.models import CONTEXT, EFFORT, MODEL
from superagent.core.console import Choice, Output, Table
from superagent.core.errors import SuperagentError
from superagent.permissions.modes import Mode

MAX_LISTED_CONVERSATIONS = 30

MODES = {
    Mode.DEFAULT: "Edits and shell commands ask first",
    Mode.ACCEPT_EDITS: "Edits in the project go ahead; shell commands ask",
    Mode.AUTO: "Edits go ahead, and shell commands run in a sandbox",
    Mode.PLAN: "Only read-only tools run",
    Mode.BYPASS: "Nothing asks; deny rules and gates still apply",
}


async def _compact(context: CommandContext, focus: str) -> Result:
    if not context.conversation.messages:
        return Output("There is nothing to summarise yet.")
    return Compact(focus)


async def _permissions(context: CommandContext, name: str) -> Result:
    if name:
        return SetMode(_find_mode(name))
    permissions = context.pipeline.permissions
    lines = [f"permission: {context.mode} ({MODES[context.mode].lower()})"]
    for kind, rules in (("allow", permissions.allow), ("deny", permissions.deny)):
        listed = ", ".join(str(rule) for rule in rules)
        lines.append(f"{kind}: {listed or '(none)'}")
    return Output("\n".join(lines))


def _find_mode(name: str) -> Mode:
    for mode in Mode:
        if mode.lower() == name.lower():
            return mode
    raise SuperagentError(f'There is no mode "{name}". Use one of {", ".join(Mode)}.')


async def _plan(context: CommandContext, text: str) -> Result:
    if text not in ("", "on", "off"):
        raise SuperagentError("/plan takes only on or off. Switch it on, then type the task.")
    if text == "off" or (not text and context.mode == Mode.PLAN):
        return SetMode(Mode.DEFAULT)
    return SetMode(Mode.PLAN)


async def _clear(context: CommandContext, text: str) -> Result:
    return SwitchConversation(None)


def _other_conversations(context: CommandContext) -> list[Choice]:
    latest = list_conversations(context.project, limit=MAX_LISTED_CONVERSATIONS + 1)
    others = [stored for stored in latest if stored.id != context.conversation.id]
    choices = []
    for stored in others[:MAX_LISTED_CONVERSATIONS]:
        detail = f"{stored.updated:%b %d %H:%M}  {stored.title}"
        choices.append(Choice(value=stored.id, label=stored.id, detail=detail))
    return choices


def _complete_conversation(context: CommandContext, words: list[str]) -> list[Choice]:
    if words:
        return []
    return _other_conversations(context)


async def _resume(context: CommandContext, id_prefix: str) -> Result:
    if id_prefix:
        if context.conversation.id.startswith(id_prefix):
            return Output("This is that conversation.")
        return SwitchConversation(id_prefix)
    others = _other_conversations(context)
    if not others:
        return Output("This project has no other conversation.")
    if not (context.in_repl and context.console.interactive):
        return Table(("ID", "CONVERSATION"), [(other.value, other.detail) for other in others])
    choices = [Choice(value=other.value, label=other.detail) for other in others]
    chosen = await context.console.choose("Resume which conversation?", choices)
    if not chosen:
        return None
    return SwitchConversation(chosen)


async def _exit(context: CommandContext, text: str) -> Result:
    return Exit()


def _complete_mode(context: CommandContext, words: list[str]) -> list[Choice]:
    if words:
        return []
    return [Choice(mode, mode, meaning) for mode, meaning in MODES.items()]


COMMANDS = (
    MODEL,
    EFFORT,
    CONTEXT,
    Command(
        "compact",
        "Summarise the conversation to free context.",
        _compact,
        usage="[FOCUS]",
        schedulable=True,
    ),
    Command(
        "permissions",
        "Show the rules, or switch the mode.",
        _permissions,
        usage="[MODE]",
        complete=_complete_mode,
    ),
    Command("plan", "Switch plan mode, where only read-only tools run, on or off.", _plan),
    Command("clear", "Start a new conversation.", _clear),
    Command(
        "resume",
        "Go back to a stored conversation.",
        _resume,
        usage="[ID]",
        complete=_complete_conversation,
    ),
)
EXIT = Command("exit", "Leave.", _exit, unblockable=True)
