"""What the current input has cost, and the limit that --max-cost sets on that."""

from functools import cached_property
from typing import TYPE_CHECKING

from superagent.core.errors import ConfigError, SuperagentError
from superagent.model.providers import ModelChoice
from superagent.model.usage import BilledModel, Ledger, Usage
from superagent.settings import Settings

if TYPE_CHECKING:
    from superagent.model.prices import Prices


class CostLimitReached(SuperagentError):
    """No more requests may be made for this turn or loop."""


class Spending:
    """One for a session: sub-agents, summaries and hooks' model calls all count."""

    def __init__(self, settings: Settings, limit_usd: float | None = None) -> None:
        self.turn = Ledger()
        self._settings = settings
        self._limit_usd = limit_usd
        self._loops: dict[str, Ledger] = {}
        self._loop: Ledger | None = None  # That of the loop whose run this turn is.

    @cached_property
    def prices(self) -> "Prices":
        from superagent.model.prices import Prices

        return Prices(self._settings)

    def start_turn(self, loop_id: str = "") -> None:
        """Start counting afresh. The runs of one loop share a limit."""
        self.turn = Ledger()
        self._loop = None
        if loop_id and self._limit_usd is not None:
            self._loop = self._loops.setdefault(loop_id, Ledger())

    def add(self, model: BilledModel, usage: Usage) -> None:
        self.turn.add(model, usage)
        if self._loop:
            self._loop.add(model, usage)

    def require_price(self, choice: ModelChoice) -> None:
        """Raise if there is a limit, and it could not be kept with this model."""
        prices = self.prices  # A mistake in the setting is reported before anything is spent.
        if self._limit_usd is not None and not prices.is_known(choice.billed_as):
            raise ConfigError(
                f"--max-cost needs a price, and that of {choice} is unknown. "
                f'Add "{choice.name}" to "prices" in {self._settings.path}.'
            )

    def check_limit(self) -> None:
        """Raise CostLimitReached if the limit is passed."""
        if self._limit_usd is None:
            return
        from superagent.model.prices import dollars

        cost = self.prices.total(self._loop or self.turn)
        if cost is None:
            raise CostLimitReached(
                "Stopped, as --max-cost cannot be kept: the server sent no token counts, "
                'or a hook used a model that needs an entry under "prices" in the settings.'
            )
        if cost > self._limit_usd:
            spender = "loop" if self._loop else "turn"
            raise CostLimitReached(
                f"Stopped: this {spender} cost {dollars(cost)}, over the limit of "
                f"{dollars(self._limit_usd)}. Raise it with --max-cost."
            )
