"""Notices when a file that says which handlers a hook has is touched. It runs before every tool call."""

from collections.abc import Mapping

from superagent.hooks.loading.loader import Loaded
from superagent.system.storage import Stamp, stamp

_CONFIG_SUFFIXES = (".json", ".yaml", ".yml")


class ConfigWatch:
    """Costs one `stat` for each config file, however many handlers the file holds."""

    def __init__(self, states: Mapping[str, Loaded]) -> None:
        self._files: list[tuple[str, str, Stamp]] = []  # The hook's name, the path and its last stamp.
        for name, state in states.items():
            if state.hook is None or state.fingerprint is None:
                continue
            stamps = {str(path): state.fingerprint.stamps.get(str(path)) for path in state.hook.configs}
            # A config that does not exist yet, such as a plugin's hooks.json, is only watched.
            for path, known in state.watched:
                if path.suffix in _CONFIG_SUFFIXES:
                    stamps.setdefault(str(path), known)
            self._files += [(name, path, known) for path, known in stamps.items()]

    def touched_hooks(self) -> set[str]:
        """Return the hooks with a config that was touched since the last call."""
        names = set()
        for index, (name, path, known) in enumerate(self._files):
            current = stamp(path)
            if current != known:
                self._files[index] = (name, path, current)
                names.add(name)
        return names
