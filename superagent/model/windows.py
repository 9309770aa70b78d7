"""Finds a model's context window: from the setting, the server, the preset or genai-prices, in that order."""

from superagent.core.console import Console, Note
from superagent.model.prices import catalog_window, load_catalog
from superagent.model.providers import ModelChoice
from superagent.model.server_info import GetJson, is_ollama, served_window

SMALL_OLLAMA_WINDOW = 16_000


class WindowFinder:
    def __init__(self, choice: ModelChoice, console: Console, get: GetJson) -> None:
        self._choice = choice
        self._console = console
        self._get = get
        self._served: int | None = None  # None until the server is asked, and 0 if it does not tell.
        self._listed: int | None = None  # Likewise for genai-prices.

    async def find(self, *, use_catalog: bool, has_answered: bool) -> int:
        """Return the window. Each source is asked once, and only if no better one knows."""
        choice = self._choice
        if self._served is None:
            await self._ask_server(has_answered)
        if choice.window_source == "setting":
            return choice.context_window
        if self._served:
            return self._served
        if use_catalog and choice.window_source == "guess" and self._listed is None:
            await load_catalog()
            self._listed = catalog_window(choice.billed_as)
        return self._listed or choice.context_window

    async def _ask_server(self, has_answered: bool) -> None:
        choice = self._choice
        if not is_ollama(choice):
            self._served = 0
            if choice.window_source != "setting":
                self._served = await served_window(choice, self._get)
            return

        window = await served_window(choice, self._get)
        if window or has_answered:  # Before its first answer the model may not be loaded.
            self._served = window
        needed = SMALL_OLLAMA_WINDOW
        if choice.window_source == "setting":
            needed = choice.context_window
        if 0 < window < needed:
            advice = f"Restart it with OLLAMA_CONTEXT_LENGTH={max(needed, choice.context_window)}."
            warning = (
                f"Ollama runs {choice.name} with a window of {window:,} tokens, and silently drops what does "
                f"not fit, which may be your request. {advice}"
            )
            self._console.show(Note(warning, "warning"))
