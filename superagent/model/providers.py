"""The known providers, and which model, address and key a run uses."""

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
    api: str = "chat"  # A key of `protocols.table.PROTOCOLS`.

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def preset(self) -> Provider | None:
        """The provider whose own address this is."""
        return _preset_at(self.base_url)

    @property
    def origin(self) -> str:
        """Identifies the server in stored messages, in place of its address, which may hold a password."""
        from hashlib import sha256

        return sha256(self.base_url.encode(errors="replace")).hexdigest()[:12]


class _Source(NamedTuple):
    """What the flags, the environment or the settings file say."""

    provider: Provider | None
    model: str = ""
    url: str = ""


def choose_model(
    settings: Settings, provider: str | None = None, model: str | None = None, base_url: str | None = None
) -> ModelChoice | None:
    """Combine the flags, the environment and the settings, in that order. Return None if none has a model."""
    flags = _parse_source(provider, model, base_url, place="--provider", url_provider=OPENAI)
    sources = [flags, _from_environment(settings), _from_settings(settings)]

    # A model that is named above the first source with a provider may itself name a provider.
    model_override = ""
    while sources and sources[0].provider is None:
        source = sources.pop(0)
        model_override = model_override or source.model

    choice = _resolve(settings, sources) or _from_keys(settings, model_override)
    if not model_override:
        return choice
    prefix = model_override.partition("/")[0]
    if choice is None and prefix not in _BY_NAME:
        return None
    if choice and not choice.preset and prefix == choice.provider:
        return replace(choice, name=model_override)  # Servers have names such as openai/gpt-oss-20b.
    return switch_model(settings, choice, model_override)


def switch_model(settings: Settings, current: ModelChoice | None, text: str) -> ModelChoice:
    """Return the model that NAME, PROVIDER or PROVIDER/NAME means, given the current one."""
    text = text.strip()
    if len(text.split()) != 1:
        raise ConfigError("A model's name is one word. Write NAME or PROVIDER/NAME.")
    prefix, _, name = text.partition("/")
    if current and prefix == current.provider:
        return replace(current, name=_without_provider(text, prefix) or current.name)

    if prefix in _BY_NAME:
        requested = _Source(_BY_NAME[prefix], model=text if name else "")
        environment = _from_environment(settings)._replace(model="")
        target = _resolve(settings, [requested, environment, _from_settings(settings)])
        # Gateways call their models anthropic/NAME too. Without that provider's key, that is the meaning.
        may_be_gateway_name = bool(name) and current is not None and _may_be_gateway(current)
        if target and not (may_be_gateway_name and missing_key_variable(target)):
            return target

    if current is None:
        raise ConfigError(f"No provider is chosen. Write PROVIDER/{text}, with one of {', '.join(_BY_NAME)}.")
    return replace(current, name=text)


def missing_key_variable(choice: ModelChoice) -> str:
    """Return the variable for a key that the provider needs and the choice lacks, or ""."""
    if choice.preset and not choice.api_key:
        return choice.preset.key_variable
    return ""


def tidy_url(url: str) -> str:
    """Make a base URL of what the user gave, which may be the whole address of the endpoint."""
    return url.strip().rstrip("/").removesuffix("/chat/completions")


def find_key(settings: Settings, provider: Provider) -> str:
    """Return the provider's key from the environment, or else from the settings."""
    return _variable(settings, provider.key_variable) or _stored_key(settings, provider.name)


def _may_be_gateway(choice: ModelChoice) -> bool:
    return choice.provider == "openrouter" or not choice.preset


def _resolve(settings: Settings, sources: list[_Source]) -> ModelChoice | None:
    """The first source picks the provider. Later ones fill gaps, unless they speak of another."""
    if not sources or sources[0].provider is None:
        return None
    provider = sources[0].provider
    urls = (source.url for source in sources if source.url and source.provider == provider)
    url = next(urls, provider.url)

    agreeing = [source for source in sources if source.provider in (None, provider) or source.url == url]
    names = (source.model for source in agreeing if source.model)
    name = next(names, "")
    if url == provider.url:
        name = _without_provider(name, provider.name)

    stored = sources[-1]
    window = None
    if stored in agreeing:
        window = settings.get("contextWindow", int)
    if not window or window < 0:
        window = _default_window(provider, url)

    return ModelChoice(
        provider=provider.name,
        name=name or provider.model,
        base_url=url,
        api_key=_key_for(settings, provider, url, stored),
        context_window=window,
    )


def _default_window(provider: Provider, url: str) -> int:
    preset = _preset_at(url)
    if preset:
        return preset.context_window
    if provider.key_variable:  # A hosted provider's name at another address says nothing about the model.
        return CUSTOM.context_window
    return provider.context_window


def _key_for(settings: Settings, provider: Provider, url: str, stored: _Source) -> str:
    """A key goes to its provider's own address, or to one that was given together with that provider."""
    preset = _preset_at(url)
    key = ""
    if preset:
        key = find_key(settings, preset)
    key = key or _stored_key(settings, url)
    if key:
        return key

    if preset and provider != OPENAI:
        return ""
    # By convention OPENAI_API_KEY holds the key for OPENAI_BASE_URL, whoever's address that is.
    if preset and preset.key_variable and url != _from_environment(settings).url:
        return ""
    if stored.provider == provider and stored.url == url:
        return find_key(settings, provider)
    return _variable(settings, provider.key_variable)


def _from_keys(settings: Settings, model: str) -> ModelChoice | None:
    """With no provider named, take the first that has a key; Anthropic before others for a claude-… model."""
    usable = [provider for provider in PROVIDERS if _variable(settings, provider.key_variable)]
    usable += [provider for provider in PROVIDERS if _stored_key(settings, provider.name)]
    if not usable:
        return None
    same_family = (provider for provider in usable if _family(provider.model) == _family(model))
    chosen = next(same_family, usable[0])
    return _resolve(settings, [_Source(chosen), _from_settings(settings)])


def _family(model: str) -> str:
    return model.partition("-")[0]


def _from_environment(settings: Settings) -> _Source:
    model = _variable(settings, "SUPERAGENT_MODEL")
    url = _variable(settings, "OPENAI_BASE_URL")
    return _parse_source(None, model, url, place="", url_provider=OPENAI)


def _from_settings(settings: Settings) -> _Source:
    return _parse_source(
        name=settings.get("provider", str),
        model=settings.get("model", str),
        url=settings.get("baseUrl", str),
        place=f'{settings.path}: "provider"',
        url_provider=CUSTOM,
    )


def _parse_source(
    name: str | None, model: str | None, url: str | None, *, place: str, url_provider: Provider
) -> _Source:
    """Check what one source says. `url_provider` is the provider of a URL that comes without one."""
    provider = None
    if name:
        provider = _BY_NAME.get(name.strip().lower().replace(".", ""))
        is_custom = bool(url) and name == CUSTOM.name
        if provider is None and not is_custom:
            raise ConfigError(
                f"{place}: {name} is not a provider.{did_you_mean(name, _BY_NAME)} "
                f"Use one of {', '.join(_BY_NAME)}, or give a base URL alone."
            )
    if provider is None and url:
        provider = url_provider
    return _Source(provider, model=(model or "").strip(), url=tidy_url(url or ""))


def _without_provider(text: str, provider: str) -> str:
    prefix, _, name = text.partition("/")
    if prefix != provider:
        return text
    # Each OpenRouter name has a slash, and its own begin with openrouter/.
    if provider == "openrouter" and name and "/" not in name:
        return text
    return name


def _preset_at(url: str) -> Provider | None:
    for provider in PROVIDERS:
        if provider.url == url:
            return provider
    return None


def _variable(settings: Settings, name: str) -> str:
    return settings.env.get(name, "").strip()


def _stored_key(settings: Settings, owner: str) -> str:
    """Return the key that the settings hold for a provider's name or a base URL."""
    stored = settings.get("apiKeys", dict) or {}
    keys = {tidy_url(name): key for name, key in stored.items()}
    key = settings.checked(keys.get(owner), str, f"{SECTION}.apiKeys.{owner}")
    return (key or "").strip()
