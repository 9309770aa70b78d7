"""Notices when a file that says which handlers a hook has is touched. It runs before every tool call."""

import asyncio
from collections.abc import Mapping

from superagent.hooks.loading.loader import Loaded
from superagent.system.storage import Stamp, stamp

MAX_FILES_PER_CALL = 50
LOOK_AHEAD_DELAY_SECONDS = 0.01  # The request leaves first.

_CONFIG_SUFFIXES = (".json", ".yaml", ".yml")


class ConfigWatch:
    """Costs one `stat` for each config file, however many handlers the file holds."""

    def __init__(self, states: Mapping[str, Loaded]) -> None:
        self._files: list[tuple[str, str, Stamp]] = []  # The hook's name, the path and its last stamp.
        self._touched: set[str] = set()
        self._looked_ahead = False
        self._timer: asyncio.TimerHandle | None = None
        for name, state in states.items():
            if state.hook is None or state.fingerprint is None:
                continue
            stamps = {str(path): state.fingerprint.stamps.get(str(path)) for path in state.hook.configs}
            # A config that does not exist yet, such as a plugin's hooks.json, is only watched.
            for path, known in state.watched:
                if path.suffix in _CONFIG_SUFFIXES:
                    stamps.setdefault(str(path), known)
            self._files += [(name, path, known) for path, known in stamps.items()]

    def look_ahead(self) -> None:
        """Look at the files while the model answers, if there are so many that a step would feel it."""
        self._cancel_look_ahead()
        if len(self._files) > MAX_FILES_PER_CALL:
            self._timer = asyncio.get_running_loop().call_later(LOOK_AHEAD_DELAY_SECONDS, self._look_now)

    def _look_now(self) -> None:
        self._look()
        self._looked_ahead = True

    def _cancel_look_ahead(self) -> None:
        self._looked_ahead = False
        if self._timer:
            self._timer.cancel()

    def touched_hooks(self, *, read_only: bool) -> set[str]:
        """Return the hooks with a config that was touched since the last call.

        Only a tool call that is read-only, and the first since `look_ahead`, relies on what that saw.
        """
        if not (read_only and self._looked_ahead):
            self._look()
        self._cancel_look_ahead()
        touched = self._touched
        self._touched = set()
        return touched

    def _look(self) -> None:
        for index, (name, path, known) in enumerate(self._files):
            current = stamp(path)
            if current != known:
                self._files[index] = (name, path, current)
                self._touched.add(name)
