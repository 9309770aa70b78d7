"""Counts the tokens that requests use."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple


class Usage(NamedTuple):
    input: int = 0  # All of the request, with the two parts below.
    cached: int = 0  # Read from the provider's cache.
    cache_write: int = 0
    output: int = 0  # With reasoning.

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


class BilledModel(NamedTuple):
    """What a price depends on."""

    provider: str
    name: str


class Ledger:
    """The usage of each request. A price can depend on a request's size, so a sum would not do."""

    def __init__(self) -> None:
        self.total = Usage()
        self.priced_usd: float | None = 0.0  # See `Prices.total`.
        # Flat arrays, since a long run makes many thousands of requests.
        self._unpriced: dict[BilledModel, array[int]] = {}

    def add(self, model: BilledModel, usage: Usage) -> None:
        self.total = self.total.plus(usage)
        self._unpriced.setdefault(model, array("q")).extend(usage)

    def take_unpriced(self) -> Iterator[tuple[BilledModel, Usage]]:
        """Yield the requests that were added since the last call."""
        unpriced = self._unpriced
        self._unpriced = {}
        width = len(Usage._fields)
        for model, counts in unpriced.items():
            for start in range(0, len(counts), width):
                yield model, Usage(*counts[start : start + width])


def token_count(value: object) -> int:
    """Read a count from a server or a file. Anything that cannot be one is 0."""
    if isinstance(value, int) and 0 < value < 10**12:
        return value
    return 0
