"""Commands about the conversation, the model and the permission mode."""

from superagent.agent.conversation import list_conversations
from superagent.commands.command import (
    Command,
    CommandContext,
    Compact,
    Exit,
    Result,
    SetMode,
    SetModel,
    SwitchConversation,
)
from superagent.core.console import Choice, Output, Table
from superagent.core.errors import SuperagentError
from superagent.model.providers import NO_MODEL_ADVICE, switch_model
from superagent.permissions.modes import Mode

MAX_LISTED_CONVERSATIONS = 30

MODES = {
    Mode.DEFAULT: "Edits and shell commands ask first",
    Mode.ACCEPT_EDITS: "Edits in the project go ahead; shell commands ask",
    Mode.PLAN: "Only read-only tools run",
    Mode.BYPASS: "Nothing asks; deny rules and gates still apply",
}


async def _model(snapshot: CommandContext, name: str) -> Result:
    if name == "setup" or (not name and not snapshot.model and snapshot.in_repl):
        if not snapshot.console.interactive:
            raise SuperagentError(f"The set-up needs a terminal. {NO_MODEL_ADVICE}")
        from superagent.model.setup import set_up_model

        choice = await set_up_model(snapshot.console, snapshot.settings)
        return SetModel(choice) if choice else None
    if name:
        return SetModel(switch_model(snapshot.settings, snapshot.model, name))
    if not snapshot.model:
        return Output(NO_MODEL_ADVICE)
    return Output(f"model: {snapshot.model}\nurl: {snapshot.model.base_url}")


async def _context(snapshot: CommandContext, text: str) -> Result:
    conversation, model = snapshot.conversation, snapshot.model
    used = conversation.context_tokens
    share = f" of {model.context_window:,} ({100 * used // model.context_window}%)" if model else ""
    lines = (
        f"cwd: {snapshot.project.root}",
        f"session: {conversation.id if conversation.stored else '(none)'}",
        f"permission: {snapshot.mode}",
        f"model: {model or '(none)'}",
        f"tokens: {used:,}{share} in context, {conversation.total_tokens:,} spent",
    )
    return Output("\n".join(lines))


async def _compact(snapshot: CommandContext, focus: str) -> Result:
    return Compact(focus) if snapshot.conversation.messages else Output("There is nothing to summarise yet.")


async def _permissions(snapshot: CommandContext, name: str) -> Result:
    if name:
        if mode := next((mode for mode in Mode if mode.lower() == name.lower()), None):
            return SetMode(mode)
        raise SuperagentError(f'There is no mode "{name}". Use one of {", ".join(Mode)}.')
    permissions = snapshot.pipeline.permissions
    lines = [f"permission: {snapshot.mode} ({MODES[snapshot.mode].lower()})"]
    for kind, rules in (("allow", permissions.allow), ("deny", permissions.deny)):
        lines.append(f"{kind}: {', '.join(map(str, rules)) or '(none)'}")
    return Output("\n".join(lines))


async def _plan(snapshot: CommandContext, text: str) -> Result:
    if text not in ("", "on", "off"):
        raise SuperagentError("/plan takes only on or off. Switch it on, then type the task.")
    leaving = text == "off" or (not text and snapshot.mode == Mode.PLAN)
    return SetMode(Mode.DEFAULT if leaving else Mode.PLAN)


async def _clear(snapshot: CommandContext, text: str) -> Result:
    return SwitchConversation(None)


def _conversations(snapshot: CommandContext, words: list[str]) -> list[Choice]:
    others = [each for each in list_conversations(snapshot.project) if each.id != snapshot.conversation.id]
    listed = [] if words else others[:MAX_LISTED_CONVERSATIONS]
    return [Choice(each.id, each.id, f"{each.updated:%b %d %H:%M}  {each.title}") for each in listed]


async def _resume(snapshot: CommandContext, wanted: str) -> Result:
    if wanted and snapshot.conversation.id.startswith(wanted):
        return Output("This is that conversation.")
    if wanted:
        return SwitchConversation(wanted)
    if not (stored := _conversations(snapshot, [])):
        return Output("This project has no other conversation.")
    if not (snapshot.in_repl and snapshot.console.interactive):
        return Table(("ID", "CONVERSATION"), [(each.value, each.detail) for each in stored])
    choices = [Choice(each.value, each.detail) for each in stored]
    chosen = await snapshot.console.choose("Resume which conversation?", choices)
    return SwitchConversation(chosen) if chosen else None


async def _exit(snapshot: CommandContext, text: str) -> Result:
    return Exit()


def _modes(snapshot: CommandContext, words: list[str]) -> list[Choice]:
    return [] if words else [Choice(mode, mode, meaning) for mode, meaning in MODES.items()]


COMMANDS = (
    Command("model", "Show or switch the model; `setup` connects another.", _model, "[NAME]"),
    Command("context", "Show the project, conversation, model and token use.", _context, schedulable=True),
    Command("compact", "Summarise the conversation to free context.", _compact, "[FOCUS]", schedulable=True),
    Command("permissions", "Show the rules, or switch the mode.", _permissions, "[MODE]", complete=_modes),
    Command("plan", "Switch plan mode, where only read-only tools run, on or off.", _plan),
    Command("clear", "Start a new conversation.", _clear),
    Command("resume", "Go back to a stored conversation.", _resume, "[ID]", complete=_conversations),
)
EXIT = Command("exit", "Leave.", _exit, unblockable=True)
