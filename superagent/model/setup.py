"""Asks which model to use, tries it, and stores the answers."""

from dataclasses import replace

from superagent.core.console import Choice, Console, Note, activity
from superagent.core.errors import SuperagentError
from superagent.model.client import Model, RetryPolicy
from superagent.model.failures import ModelError
from superagent.model.providers import CUSTOM, PROVIDERS, ModelChoice, Provider, find_key, tidy_url
from superagent.model.sdk import preload
from superagent.settings import Settings

_TRIAL = [{"role": "user", "content": "Answer with the word OK."}]
# With a tool, a model that cannot call any fails now and not at the first prompt.
_TRIAL_TOOL = {
    "type": "function",
    "function": {
        "name": "echo",
        "description": "Repeat a text.",
        "parameters": {"type": "object", "properties": {"text": {"type": "string"}}},
    },
}


async def set_up_model(console: Console, settings: Settings) -> ModelChoice | None:
    if not console.interactive:
        return None
    preload()
    choice = None
    while choice := await _ask(console, settings, choice):
        if await _works(console, choice):
            _store(console, settings, choice)
            return replace(choice, context_window=settings.get("contextWindow", int) or choice.context_window)
        if await console.choose("Try again?", [Choice("yes", "Yes"), Choice("no", "No")]) != "yes":
            break
    return None


async def _ask(console: Console, settings: Settings, failed: ModelChoice | None) -> ModelChoice | None:
    menu = [Choice(provider.name, provider.name, provider.url) for provider in PROVIDERS]
    menu.append(Choice(CUSTOM.name, "another URL", "any server with the Chat Completions API"))
    name = await console.choose("Which provider?", menu)
    if name is None:
        return None
    provider = next((provider for provider in PROVIDERS if provider.name == name), CUSTOM)
    choice = ModelChoice(name, provider.model, provider.url, "", provider.context_window)
    if failed and failed.provider == name:
        choice = failed
    if provider is CUSTOM:
        url = tidy_url(await console.ask("Base URL (most end in /v1)", default=choice.base_url) or "")
        if not url:
            return None
        choice = replace(choice, base_url=url, api_key=choice.api_key if url == choice.base_url else "")
    key = await _ask_key(console, provider, choice.api_key or find_key(settings, provider))
    model = None if key is None else await console.ask("Model", default=choice.name)
    if key is None or model is None:
        return None
    return replace(choice, name=model.strip() or choice.name, api_key=key)


async def _ask_key(console: Console, provider: Provider, known: str) -> str | None:
    if provider is not CUSTOM and not provider.key_variable:
        return known
    hint = " (Enter for none)" if provider is CUSTOM else ""
    if known:
        hint = " (Enter keeps the one you gave)"
    typed = await console.ask(f"API key{hint}", secret=True)
    return None if typed is None else typed.strip() or known


async def _works(console: Console, choice: ModelChoice) -> bool:
    model = Model(choice, console, RetryPolicy(attempts=2))
    try:
        with activity(console, f"Trying {choice}"):
            await model.complete(_TRIAL, [_TRIAL_TOOL], quiet=True, max_tokens=256)
    except ModelError as error:
        console.show(Note(str(error), "error"))
        return False
    finally:
        await model.close()
    return True


def _store(console: Console, settings: Settings, choice: ModelChoice) -> None:
    is_custom = choice.provider == CUSTOM.name
    try:
        is_known = not is_custom and choice.preset and find_key(settings, choice.preset) == choice.api_key
        with settings.editing_section() as section:
            section.pop("provider" if is_custom else "baseUrl", None)
            section |= {"baseUrl": choice.base_url} if is_custom else {"provider": choice.provider}
            section["model"] = choice.name
            if choice.api_key and not is_known:
                owner = choice.base_url if is_custom else choice.provider
                section["apiKeys"] = (section.get("apiKeys") or {}) | {owner: choice.api_key}
                # Another program may have made the file, and left it readable by all.
                if settings.path.exists():
                    settings.path.chmod(0o600)
    except (SuperagentError, OSError) as error:
        console.show(Note(f"Using {choice} for this run only. {error}", "warning"))
    else:
        console.show(Note(f"Using {choice}. Saved in {settings.path}."))
