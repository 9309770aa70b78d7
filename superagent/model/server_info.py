"""Asks a server which models it offers, and how large a model's context window is."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote

from superagent.core.text import JsonObject
from superagent.model.endpoints import endpoint_url, server_url
from superagent.model.protocols.wire import as_object, as_objects, as_string
from superagent.model.providers import OLLAMA_PORT, ModelChoice
from superagent.model.usage import token_count

# Fetches a URL. It returns an empty object for any failure.
GetJson = Callable[[str], Awaitable[JsonObject]]

# Anthropic's, OpenRouter's, vLLM's and Groq's name for the window.
_WINDOW_KEYS = ("max_input_tokens", "context_length", "max_model_len", "context_window")
_SILENT_PRESETS = ("openai", "gemini", "deepseek")  # Their lists hold names only.


def is_ollama(choice: ModelChoice) -> bool:
    return choice.provider == "ollama" or f":{OLLAMA_PORT}/" in choice.base_url


async def offered_models(choice: ModelChoice, get: GetJson) -> list[str]:
    """Return the names of the server's models, or none if it does not list them."""
    names = []
    for entry in await _model_list(choice, get):
        name = as_string(entry.get("id")).removeprefix("models/")  # Gemini adds that.
        if name and entry.get("lifecycle") != "retired":
            names.append(name)
    return names


async def served_window(choice: ModelChoice, get: GetJson) -> int:
    """Return the model's context window, or 0 if the server does not tell."""
    if is_ollama(choice):
        return await _ollama_window(choice, get)
    if choice.preset and choice.preset.name in _SILENT_PRESETS:
        return 0

    entries = await _model_list(choice, get)
    for entry in entries:
        if entry.get("owned_by") == "llamacpp" and len(entries) == 1:
            return await _llamacpp_window(choice, get)
        if entry.get("id") == choice.name:
            return _window_in(entry)
    if choice.api == "messages":  # An alias is not in the list, but resolves.
        return _window_in(await get(endpoint_url(choice.base_url, f"/models/{quote(choice.name, safe='')}")))
    return 0


async def _model_list(choice: ModelChoice, get: GetJson) -> list[JsonObject]:
    url = endpoint_url(choice.base_url, "/models")
    page = await get(url)
    if page.get("has_more") and "?" not in url:  # Anthropic's pages hold 20 unless asked for more.
        page = await get(f"{url}?limit=1000")
    return as_objects(page.get("data"))


def _window_in(entry: JsonObject) -> int:
    for key in _WINDOW_KEYS:
        if token_count(entry.get(key)):
            return token_count(entry[key])
    return 0


async def _ollama_window(choice: ModelChoice, get: GetJson) -> int:
    """Ollama tells the window of a model only while that is loaded."""
    loaded = await get(server_url(choice.base_url, "/api/ps"))
    names = (choice.name.lower(), f"{choice.name}:latest".lower())
    for entry in as_objects(loaded.get("models")):
        if as_string(entry.get("name") or entry.get("model")).lower() in names:
            return token_count(entry.get("context_length"))
    return 0


async def _llamacpp_window(choice: ModelChoice, get: GetJson) -> int:
    """llama.cpp serves its one model under any name, with the window that it was started with."""
    properties = await get(server_url(choice.base_url, "/props"))
    return token_count(as_object(properties.get("default_generation_settings")).get("n_ctx"))
