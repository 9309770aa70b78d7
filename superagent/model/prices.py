"""What requests cost, from the `prices` setting and the genai-prices package."""

import asyncio
import math
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from superagent.documents import DocumentError
from superagent.model.usage import BilledModel, Ledger, Usage
from superagent.settings import SECTION, Settings

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

FREE_PROVIDERS = ("ollama", "llamacpp")
_RATE_KEYS = ("input", "output", "cached", "cache_write")
_CATALOG_PROVIDERS = {"gemini": "google"}  # Where genai-prices has another name than our preset.


class Prices:
    def __init__(self, settings: Settings) -> None:
        self._own = _read_setting(settings)

    def is_known(self, model: BilledModel) -> bool:
        return self.cost(model, Usage(input=1)) is not None

    def cost(self, model: BilledModel, usage: Usage) -> float | None:
        """Return one request's cost in US dollars, or None if that is unknown."""
        rates = self._own.get(model.name) or self._own.get(f"{model.provider}/{model.name}")
        if rates is None and model.provider in FREE_PROVIDERS:
            return 0.0
        if not any(usage):  # The server did not count.
            return None
        if rates:
            return _cost_at(rates, usage)
        calculation = _look_up(model, usage)
        if calculation is None:
            return None
        return float(calculation.total_price)

    def total(self, ledger: Ledger) -> float | None:
        """Return the cost of all the ledger's requests, or None if that of one is unknown."""
        for model, usage in ledger.take_unpriced():
            if ledger.priced_usd is None:
                break
            cost = self.cost(model, usage)
            if cost is None:
                ledger.priced_usd = None
            else:
                ledger.priced_usd += cost
        if ledger.priced_usd is None:
            return None
        return round(ledger.priced_usd, 10)


async def load_catalog() -> None:
    """Import genai-prices without holding up the screen. It takes a quarter of a second."""
    if not is_catalog_loaded():
        await asyncio.to_thread(import_module, "genai_prices.data")


def is_catalog_loaded() -> bool:
    return "genai_prices.data" in sys.modules


def catalog_window(model: BilledModel) -> int:
    """Return the context window that genai-prices has for the model, or 0."""
    calculation = _look_up(model, Usage())
    if calculation is None:
        return 0
    return calculation.model.context_window or 0


def dollars(amount: float) -> str:
    if 0 < amount < 0.1:
        return f"${amount:.4f}"
    return f"${amount:,.2f}"


def _look_up(model: BilledModel, usage: Usage) -> "PriceCalculation | None":
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=max(usage.input, usage.cached + usage.cache_write),
        cache_read_tokens=usage.cached,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    provider = _CATALOG_PROVIDERS.get(model.provider, model.provider)
    without_vendor = model.name.rpartition("/")[2]  # Gateways write anthropic/NAME.
    for name, provider_id in ((model.name, provider), (model.name, None), (without_vendor, None)):
        try:
            calculation = genai_prices.calc_price(counts, name, provider_id=provider_id)
        except (LookupError, ValueError):
            continue
        return calculation
    return None


def _cost_at(rates: dict[str, float], usage: Usage) -> float:
    uncached = max(usage.input - usage.cached - usage.cache_write, 0)
    per_million = (
        uncached * rates["input"]
        + usage.cached * rates.get("cached", rates["input"])
        + usage.cache_write * rates.get("cache_write", rates["input"])
        + usage.output * rates["output"]
    )
    return per_million / 1_000_000


def _read_setting(settings: Settings) -> dict[str, dict[str, float]]:
    prices = {}
    for name, entry in (settings.get("prices", dict) or {}).items():
        rates = {}
        if isinstance(entry, dict):
            rates = {key.replace("cacheWrite", "cache_write"): rate for key, rate in entry.items()}
        is_valid = all(key in _RATE_KEYS and _is_rate(rate) for key, rate in rates.items())
        if not is_valid or "input" not in rates or "output" not in rates:
            raise DocumentError(
                settings.path,
                f'"{SECTION}.prices.{name}" must give dollars per million tokens, such as '
                '{"input": 2, "output": 10}. "cached" and "cacheWrite" are optional.',
            )
        prices[name] = rates
    return prices


def _is_rate(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return 0 <= value < math.inf
