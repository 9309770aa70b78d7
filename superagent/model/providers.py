"""The known providers, and which model, address and key a run uses."""

import os
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from superagent.core.errors import ConfigError, did_you_mean
from superagent.settings import SECTION, Settings


class Provider(NamedTuple):
    name: str
    url: str
    key_variable: str  # Empty where no key is needed.
    model: str
    context_window: int  # TODO: ask the server for the model's own window, where it tells.


OPENAI = Provider("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5.5", 272_000)
GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
PROVIDERS = (
    OPENAI,
    Provider("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-sonnet-4-6", 200_000),
    Provider("gemini", GEMINI_URL, "GEMINI_API_KEY", "gemini-flash-latest", 1_000_000),
    Provider("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-v4-flash", 1_000_000),
    Provider("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter/auto", 128_000),
    Provider("ollama", "http://localhost:11434/v1", "", "qwen3-coder", 32_768),
    Provider("llamacpp", "http://localhost:8080/v1", "", "default", 32_768),
)
# A stored address that belongs to no provider.
CUSTOM = Provider("custom", "", "", "default", 128_000)
_BY_NAME = {provider.name: provider for provider in PROVIDERS}

NO_MODEL_ADVICE = (
    "No model is set up. Set a key such as OPENAI_API_KEY or ANTHROPIC_API_KEY, or run superagent and type a "
    "prompt.\nFor a local model, pass --provider ollama --model NAME, or --base-url URL --model NAME."
)


@dataclass(frozen=True)
class ModelChoice:
    provider: str
    name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    context_window: int = CUSTOM.context_window

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def preset(self) -> Provider | None:
        """The provider whose own address this is."""
        return _preset_at(self.base_url)


class _Source(NamedTuple):
    """What the flags, the environment or the settings file say."""

    provider: Provider | None
    model: str
    url: str


def choose_model(
    settings: Settings, provider: str | None = None, model: str | None = None, base_url: str | None = None
) -> ModelChoice | None:
    flags = _source(provider, model, base_url, "--provider", OPENAI)
    sources = [flags, _from_environment(), _from_settings(settings)]
    rank = next((rank for rank, source in enumerate(sources) if source.provider), len(sources))
    named_above = next((source.model for source in sources[:rank] if source.model), "")
    choice = _resolve(settings, sources[rank:]) or _from_keys(settings, named_above)
    if not named_above:
        return choice
    prefix = named_above.partition("/")[0]
    if choice is None and prefix not in _BY_NAME:
        return None
    if choice and not choice.preset and prefix == choice.provider:
        return replace(choice, name=named_above)  # Servers have names such as openai/gpt-oss-20b.
    return switch_model(settings, choice, named_above)


def switch_model(settings: Settings, current: ModelChoice | None, text: str) -> ModelChoice:
    text = text.strip()
    if len(text.split()) != 1:
        raise ConfigError("A model's name is one word. Write NAME or PROVIDER/NAME.")
    prefix, _, name = text.partition("/")
    if current and prefix == current.provider:
        return replace(current, name=_without_provider(text, prefix) or current.name)
    if prefix in _BY_NAME:
        named = _Source(_BY_NAME[prefix], text if name else "", "")
        target = _resolve(settings, [named, _from_environment()._replace(model=""), _from_settings(settings)])
        # Gateways call their models anthropic/NAME too. Without that provider's key, that is the meaning.
        on_gateway = current and name and (current.provider == "openrouter" or not current.preset)
        if target and not (on_gateway and missing_key_variable(target)):
            return target
    if current is None:
        raise ConfigError(f"No provider is chosen. Write PROVIDER/{text}, with one of {', '.join(_BY_NAME)}.")
    return replace(current, name=text)


def missing_key_variable(choice: ModelChoice) -> str:
    return choice.preset.key_variable if choice.preset and not choice.api_key else ""


def tidy_url(url: str) -> str:
    return url.strip().rstrip("/").removesuffix("/chat/completions")


def find_key(settings: Settings, provider: Provider) -> str:
    return _variable(provider.key_variable) or _stored_key(settings, provider.name)


def _resolve(settings: Settings, sources: list[_Source]) -> ModelChoice | None:
    """The first source picks the provider. Later ones fill gaps, unless they speak of another."""
    if not sources or (provider := sources[0].provider) is None:
        return None
    url = next((each.url for each in sources if each.url and each.provider == provider), provider.url)
    agreeing = [each for each in sources if each.provider in (None, provider) or each.url == url]
    name = next((each.model for each in agreeing if each.model), "")
    if url == provider.url:
        name = _without_provider(name, provider.name)
    stored = sources[-1]
    window = settings.get("contextWindow", int) if stored in agreeing else None
    if not window or window < 0:
        window = (_preset_at(url) or (CUSTOM if provider.key_variable else provider)).context_window
    key = _key_for(settings, provider, url, stored)
    return ModelChoice(provider.name, name or provider.model, url, key, window)


def _key_for(settings: Settings, provider: Provider, url: str, stored: _Source) -> str:
    """A key goes to its provider's own address, or to one that was given together with that provider."""
    preset = _preset_at(url)
    own = (find_key(settings, preset) if preset else "") or _stored_key(settings, url)
    # By convention OPENAI_API_KEY holds the key for OPENAI_BASE_URL, whoever's address that is.
    is_anothers = preset and preset.key_variable and url != _from_environment().url
    if preset and (provider != OPENAI or is_anothers):
        return own
    if (stored.provider, stored.url) == (provider, url):
        return own or find_key(settings, provider)
    return own or _variable(provider.key_variable)


def _from_keys(settings: Settings, model: str) -> ModelChoice | None:
    """With no provider named, the first that has a key; Anthropic before others for a claude-… model."""
    in_environment = [provider for provider in PROVIDERS if _variable(provider.key_variable)]
    usable = in_environment + [provider for provider in PROVIDERS if _stored_key(settings, provider.name)]
    usable.sort(key=lambda provider: provider.model.partition("-")[0] != model.partition("-")[0])
    return _resolve(settings, [_Source(usable[0], "", ""), _from_settings(settings)]) if usable else None


def _from_environment() -> _Source:
    return _source(None, _variable("SUPERAGENT_MODEL"), _variable("OPENAI_BASE_URL"), "", OPENAI)


def _from_settings(settings: Settings) -> _Source:
    provider, model, url = (settings.get(key, str) for key in ("provider", "model", "baseUrl"))
    return _source(provider, model, url, f'{settings.path}: "provider"', CUSTOM)


def _source(name: str | None, model: str | None, url: str | None, place: str, unnamed: Provider) -> _Source:
    provider = _BY_NAME.get((name or "").strip().lower().replace(".", ""))
    if name and not provider and not (url and name == CUSTOM.name):
        raise ConfigError(
            f"{place}: {name} is not a provider.{did_you_mean(name, _BY_NAME)} "
            f"Use one of {', '.join(_BY_NAME)}, or give a base URL alone."
        )
    return _Source(provider or (unnamed if url else None), (model or "").strip(), tidy_url(url or ""))


def _without_provider(text: str, provider: str) -> str:
    prefix, _, name = text.partition("/")
    # Each OpenRouter name has a slash, and its own begin with openrouter/.
    is_whole_name = provider == "openrouter" and name and "/" not in name
    return name if prefix == provider and not is_whole_name else text


def _preset_at(url: str) -> Provider | None:
    return next((provider for provider in PROVIDERS if provider.url == url), None)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _stored_key(settings: Settings, owner: str) -> str:
    keys = {tidy_url(name): key for name, key in (settings.get("apiKeys", dict) or {}).items()}
    return (settings.checked(keys.get(owner), str, f"{SECTION}.apiKeys.{owner}") or "").strip()
