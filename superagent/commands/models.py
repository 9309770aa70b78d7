"""`/model`, `/effort` and `/context`."""

from dataclasses import replace

from superagent.commands.command import Command, CommandContext, Result, SetModel
from superagent.core.console import Choice, Output
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.text import one_line
from superagent.model.providers import EFFORTS, NO_MODEL_ADVICE, ModelChoice, switch_model

MAX_LISTED_MODELS = 100
_EFFORT_LEVELS = ("default", *EFFORTS)


async def _model(context: CommandContext, name: str) -> Result:
    if name == "setup":
        return await _set_up_model(context)
    if name:
        return SetModel(switch_model(context.settings, context.model, name))
    if context.model:
        return await _describe_model(context, context.model)
    if context.in_repl:
        return await _set_up_model(context)
    return Output(NO_MODEL_ADVICE)


async def _describe_model(context: CommandContext, model: ModelChoice) -> Output:
    lines = [f"model: {model}", f"url: {model.base_url}", f"api: {model.api}"]
    offered = await context.client().offered_models()
    if offered:
        listed = ", ".join(one_line(name) for name in offered[:MAX_LISTED_MODELS])
        if len(offered) > MAX_LISTED_MODELS:
            listed += f", and {len(offered) - MAX_LISTED_MODELS:,} more"
        lines.append(f"offered: {listed}")
    return Output("\n".join(lines))


async def _set_up_model(context: CommandContext) -> SetModel | None:
    if not context.console.interactive:
        raise SuperagentError(f"The set-up needs a terminal. {NO_MODEL_ADVICE}")
    from superagent.model.setup import set_up_model

    choice = await set_up_model(context.console, context.settings)
    if choice is None:
        return None
    return SetModel(choice)


async def _effort(context: CommandContext, text: str) -> Result:
    if context.model is None:
        raise SuperagentError(NO_MODEL_ADVICE)
    level = text.strip().lower()
    if not level:
        return Output(f"effort: {context.model.effort or 'default'}\nlevels: {', '.join(_EFFORT_LEVELS)}")
    if level not in _EFFORT_LEVELS:
        hint = did_you_mean(level, _EFFORT_LEVELS)
        raise SuperagentError(
            f'There is no effort "{one_line(text)}".{hint} Use one of {", ".join(_EFFORT_LEVELS)}.'
        )
    effort = level
    if level == "default":
        effort = ""
    return SetModel(replace(context.model, effort=effort), confirmation=f"effort: {level}")


def _complete_effort(context: CommandContext, words: list[str]) -> list[Choice]:
    if words:
        return []
    return [Choice(level, level) for level in _EFFORT_LEVELS]


async def _context(context: CommandContext, text: str) -> Result:
    conversation = context.conversation
    used = conversation.context_tokens
    share = ""
    if context.model:
        client = context.client()
        await client.learn_window()
        window = client.choice.context_window
        share = f" of {window:,} ({100 * used // window}%)"
    session_id = conversation.id if conversation.stored else "(none)"
    await context.instructions.read_files()
    lines = [
        f"cwd: {context.project.root}",
        f"session: {session_id}",
        f"permission: {context.mode}",
        f"model: {context.model or '(none)'}",
        f"tokens: {used:,}{share} in context, {conversation.total_tokens:,} spent",
        *_cost_lines(context),
        f"instructions: {', '.join(context.instructions.names) or '(none; /init writes an AGENTS.md)'}",
    ]
    return Output("\n".join(lines))


def _cost_lines(context: CommandContext) -> list[str]:
    from superagent.model.prices import dollars

    ledger = context.conversation.ledger
    usage = ledger.total
    cached = f"cached: {usage.cached:,} of {usage.input:,} input tokens"
    if usage.cache_write:
        cached += f", and {usage.cache_write:,} written to the cache"
    cost = context.spending.prices.total(ledger)
    if cost is None:
        return [cached, 'cost: unknown (a model needs an entry under "prices" in the settings)']
    return [cached, f"cost: {dollars(cost)}"]


MODEL = Command("model", "List or switch models; `setup` connects another.", _model, usage="[NAME]")
EFFORT = Command(
    "effort",
    "Show or set how hard the model thinks.",
    _effort,
    usage="[LEVEL]",
    complete=_complete_effort,
    yields_to_hooks=True,
)
CONTEXT = Command(
    "context",
    "Show the project, conversation, model, cost and instruction files.",
    _context,
    schedulable=True,
)
