"""Asks which model to use, tries it, and stores the answers."""

from dataclasses import replace

from superagent.core.console import Choice, Console, Note, activity
from superagent.core.errors import SuperagentError
from superagent.core.messages import text_message
from superagent.model.client import Model, RetryPolicy
from superagent.model.failures import ModelError
from superagent.model.providers import (
    CUSTOM,
    PROVIDERS,
    ModelChoice,
    Provider,
    find_key,
    has_stored_connection,
    preset_choice,
    tidy_url,
    with_stored_connection,
    with_stored_window,
)
from superagent.model.request import ToolDefinition
from superagent.model.sdk import preload
from superagent.settings import Settings

_TRIAL_MESSAGE = text_message("user", "Answer with the word OK.")
# With a tool, a model that cannot call any fails now and not at the first prompt.
_TRIAL_TOOL = ToolDefinition(
    name="echo",
    description="Repeat a text.",
    parameters={"type": "object", "properties": {"text": {"type": "string"}}},
)


async def set_up_model(console: Console, settings: Settings) -> ModelChoice | None:
    """Ask until a model works, and store it. Return None if the user gives up or cannot be asked."""
    if not console.interactive:
        return None
    preload()
    failed = None
    while True:
        choice = await _ask_for_model(console, settings, failed)
        if choice is None:
            return None
        if await _try_model(console, settings, choice):
            _store(console, settings, choice)
            return with_stored_window(settings, choice)
        again = await console.choose("Try again?", [Choice("yes", "Yes"), Choice("no", "No")])
        if again != "yes":
            return None
        failed = choice


async def _ask_for_model(
    console: Console, settings: Settings, failed: ModelChoice | None
) -> ModelChoice | None:
    """Ask for each detail. The answers of a failed attempt are the defaults."""
    provider = await _ask_for_provider(console)
    if provider is None:
        return None
    choice = preset_choice(settings, provider)
    if failed and failed.provider == provider.name:
        choice = failed

    if provider is CUSTOM:
        typed_url = await console.ask("Base URL (most end in /v1)", default=choice.base_url)
        url = tidy_url(typed_url or "")
        if not url:
            return None
        if url != choice.base_url:
            choice = replace(choice, base_url=url, api_key="")

    if has_stored_connection(settings, choice.base_url):
        choice = with_stored_connection(settings, choice)

    key = await _ask_for_key(console, provider, choice.api_key or find_key(settings, provider))
    if key is None:
        return None
    name = await console.ask("Model", default=choice.name)
    if name is None:
        return None
    return replace(choice, name=name.strip() or choice.name, api_key=key)


async def _ask_for_provider(console: Console) -> Provider | None:
    menu = [Choice(provider.name, provider.name, provider.url) for provider in PROVIDERS]
    menu.append(Choice(CUSTOM.name, "another URL", "any server with the Chat Completions API"))
    name = await console.choose("Which provider?", menu)
    if name is None:
        return None
    for provider in PROVIDERS:
        if provider.name == name:
            return provider
    return CUSTOM


async def _ask_for_key(console: Console, provider: Provider, known_key: str) -> str | None:
    if provider is not CUSTOM and not provider.key_variable:
        return known_key
    question = "API key"
    if known_key:
        question += " (Enter keeps the one you gave)"
    elif provider is CUSTOM:
        question += " (Enter for none)"
    typed = await console.ask(question, secret=True)
    if typed is None:
        return None
    return typed.strip() or known_key


async def _try_model(console: Console, settings: Settings, choice: ModelChoice) -> bool:
    model = Model(choice, console, settings.env, RetryPolicy(attempts=2))
    try:
        with activity(console, f"Trying {choice}"):
            await model.complete([_TRIAL_MESSAGE], [_TRIAL_TOOL], quiet=True, max_tokens=256)
    except ModelError as error:
        console.show(Note(str(error), "error"))
        return False
    finally:
        await model.close()
    return True


def _store(console: Console, settings: Settings, choice: ModelChoice) -> None:
    try:
        _write_settings(settings, choice)
    except (SuperagentError, OSError) as error:
        console.show(Note(f"Using {choice} for this run only. {error}", "warning"))
    else:
        console.show(Note(f"Using {choice}. Saved in {settings.path}."))


def _write_settings(settings: Settings, choice: ModelChoice) -> None:
    is_custom = choice.provider == CUSTOM.name
    known_key = ""
    for provider in PROVIDERS:
        if provider.name == choice.provider:
            known_key = find_key(settings, provider)
    is_same_server = has_stored_connection(settings, choice.base_url)

    with settings.editing_section() as section:
        if not is_same_server:  # The new server must not get the old one's headers.
            section.pop("api", None)
            section.pop("headers", None)
        if is_custom:
            section.pop("provider", None)
            section["baseUrl"] = choice.base_url
            key_owner = choice.base_url
        else:
            section.pop("baseUrl", None)
            section["provider"] = choice.provider
            key_owner = choice.provider
            if not choice.preset:  # A variable has moved it.
                key_owner = choice.base_url
        section["model"] = choice.name

        if choice.api_key and choice.api_key != known_key:
            stored_keys = section.get("apiKeys") or {}
            section["apiKeys"] = stored_keys | {key_owner: choice.api_key}
            # Another program may have made the file, and left it readable by all.
            if settings.path.exists():
                settings.path.chmod(0o600)
