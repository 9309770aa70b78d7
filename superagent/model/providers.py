"""The known providers, and which model, address and key a run uses."""

from dataclasses import field, replace
from typing import Literal, NamedTuple

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.frozen import frozen
from superagent.core.lazy_regex import lazy_regex
from superagent.model.usage import BilledModel
from superagent.settings import SECTION, Settings


class Provider(NamedTuple):
    name: str
    url: str
    key_variable: str  # Empty where no key is needed.
    model: str
    context_window: int  # For when the server does not tell the model's own.
    api: str = "chat"


APIS = ("chat", "responses", "messages")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
AZURE_KEY_VARIABLE = "AZURE_OPENAI_API_KEY"
OLLAMA_PORT = 11434

OPENAI = Provider(
    "openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.2-sol", 272_000, "responses"
)
ANTHROPIC = Provider(
    "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-sonnet-5-5", 200_000, "messages"
)
OLLAMA = Provider("ollama", f"http://localhost:{OLLAMA_PORT}/v1", "", "qwen3-coder", 32_768)
GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
PROVIDERS = (
    OPENAI,
    ANTHROPIC,
    Provider("gemini", GEMINI_URL, "GEMINI_API_KEY", "gemini-flash-latest", 1_000_000),
    Provider("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash", 1_000_000),
    Provider("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter/auto", 128_000),
    OLLAMA,
    Provider("llamacpp", "http://localhost:8080/v1", "", "default", 32_768),
)
# A stored address that belongs to no provider.
CUSTOM = Provider("custom", "", "", "default", 128_000)
_BY_NAME = {provider.name: provider for provider in PROVIDERS}
_AZURE_URL = lazy_regex(r"https://[\w.-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us)(/|$)")
_ENDPOINT_PATH = lazy_regex(r"/(chat/completions|responses|messages)$")

NO_MODEL_ADVICE = (
    "No model is set up. Set a key such as OPENAI_API_KEY or ANTHROPIC_API_KEY, or run superagent and type a "
    "prompt.\nFor a local model, pass --provider ollama --model NAME, or --base-url URL --model NAME."
)


@frozen
class ModelChoice:
    provider: str
    name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    context_window: int = CUSTOM.context_window
    api: str = "chat"  # One of `APIS`.
    window_source: Literal["setting", "preset", "guess"] = "preset"  # See `windows.py`.
    effort: str = ""  # Empty leaves it to the model.
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def preset(self) -> Provider | None:
        """The provider whose own address this is."""
        return _preset_at(self.base_url)

    @property
    def billed_as(self) -> BilledModel:
        if self.preset:
            return BilledModel(self.preset.name, self.name)
        return BilledModel(self.provider, self.name)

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
    settings: Settings,
    provider: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    *,
    api: str | None = None,
    effort: str | None = None,
) -> ModelChoice | None:
    """Combine the flags, the environment and the settings, in that order. Return None if none has a model."""
    choice = _choose_model(settings, provider, model, base_url)
    if choice is None:
        return None
    return replace(choice, api=api or choice.api, effort=effort or "")


def _choose_model(
    settings: Settings, provider: str | None, model: str | None, base_url: str | None
) -> ModelChoice | None:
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
    is_at_home = choice and choice.base_url == _home_url(settings, _BY_NAME.get(choice.provider, CUSTOM))
    if choice and not choice.preset and not is_at_home and prefix == choice.provider:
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
            if current:
                return replace(target, effort=current.effort)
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
    base, mark, query = url.strip().partition("?")
    return _ENDPOINT_PATH.sub("", base.rstrip("/")) + mark + query


def is_azure(url: str) -> bool:
    return _AZURE_URL.match(url) is not None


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
    home = _home_url(settings, provider)
    url = next(urls, home)
    is_at_home = url in (home, provider.url)

    agreeing = [source for source in sources if source.provider in (None, provider) or source.url == url]
    names = (source.model for source in agreeing if source.model)
    name = next(names, "")
    if is_at_home:
        name = _without_provider(name, provider.name)

    stored = sources[-1]
    choice = ModelChoice(
        provider=provider.name,
        name=name or provider.model,
        base_url=url,
        api_key=_key_for(settings, provider, url, stored),
    )
    # A hosted provider's name at another address says nothing about the model.
    if choice.preset:
        choice = replace(choice, context_window=choice.preset.context_window)
    elif provider != CUSTOM and (is_at_home or not provider.key_variable):
        choice = replace(choice, context_window=provider.context_window)
    else:
        choice = replace(choice, window_source="guess")
    if is_at_home:
        choice = replace(choice, api=provider.api)

    if stored in agreeing:
        choice = with_stored_window(settings, choice)
    if has_stored_connection(settings, url):
        choice = with_stored_connection(settings, choice)
    return choice


def with_stored_window(settings: Settings, choice: ModelChoice) -> ModelChoice:
    window = settings.get("contextWindow", int)
    if not window or window < 0:
        return choice
    return replace(choice, context_window=window, window_source="setting")


def has_stored_connection(settings: Settings, url: str) -> bool:
    """Whether `api` and `headers` apply. A header may hold a key, so it stays with the stored address."""
    stored = _from_settings(settings)
    return stored.provider is None or url == (stored.url or _home_url(settings, stored.provider))


def with_stored_connection(settings: Settings, choice: ModelChoice) -> ModelChoice:
    api = settings.get("api", str) or choice.api
    if api not in APIS:
        raise ConfigError(
            f'{settings.path}: "api": {api} is not a protocol.{did_you_mean(api, APIS)} '
            f"Use one of {', '.join(APIS)}."
        )
    headers = []
    for name, value in (settings.get("headers", dict) or {}).items():
        text = settings.checked(value, str, f"{SECTION}.headers.{name}")
        if text is not None:
            headers.append((name.strip(), text.strip()))
    return replace(choice, api=api, headers=tuple(headers))


def preset_choice(settings: Settings, provider: Provider) -> ModelChoice:
    """Return the provider's default model at its usual address, with no key."""
    choice = ModelChoice(
        provider=provider.name,
        name=provider.model,
        base_url=_home_url(settings, provider),
        context_window=provider.context_window,
        api=provider.api,
    )
    if provider == CUSTOM:
        return replace(choice, window_source="guess")
    return choice


def _home_url(settings: Settings, provider: Provider) -> str:
    """Return the provider's address, which the variable that its own tools read may have moved."""
    if provider == ANTHROPIC and _variable(settings, "ANTHROPIC_BASE_URL"):
        base, mark, query = tidy_url(_variable(settings, "ANTHROPIC_BASE_URL")).partition("?")
        return f"{base.removesuffix('/v1')}/v1{mark}{query}"
    if provider == OLLAMA and _variable(settings, "OLLAMA_HOST"):
        return _ollama_url(_variable(settings, "OLLAMA_HOST"))
    return provider.url


def _ollama_url(host: str) -> str:
    """Read OLLAMA_HOST, in which the scheme, the host and the port are each optional."""
    host = host.strip("\"'").rstrip("/").removesuffix("/v1")
    if "://" in host:
        return f"{host}/v1"
    address, slash, path = host.partition("/")
    if address.count(":") > 1 and "[" not in address:
        address = f"[{address}]"
    if address.startswith(":"):
        address = f"localhost{address}"
    if ":" not in address.rpartition("]")[2]:
        address += f":{OLLAMA_PORT}"
    return f"http://{address}{slash}{path}/v1"


def _key_for(settings: Settings, provider: Provider, url: str, stored: _Source) -> str:
    """A key goes to its provider's own address, or to one that was given together with that provider."""
    preset = _preset_at(url)
    key = ""
    if preset:
        key = find_key(settings, preset)
    key = key or _stored_key(settings, url)
    if is_azure(url):
        key = _variable(settings, AZURE_KEY_VARIABLE) or key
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
