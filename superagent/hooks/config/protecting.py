"""Learns every secret before anything runs, since any hook or tool could come across one."""

from contextlib import suppress

from superagent.core.errors import ConfigError
from superagent.hooks.config.store import mask_stored_secrets
from superagent.hooks.config.values import withhold_secret_variables
from superagent.hooks.manager import HookManager


def protect_secrets(manager: HookManager) -> None:
    """Call this after a refresh."""
    hooks = []
    for state in manager.states.values():
        hooks += [hook for hook in (state.hook, state.waiting) if hook]
    for name in manager.activated - manager.states.keys():
        # It does not run here, as in an agent that it is not exported to, but its secrets stay its own.
        source = manager.sources.get(name)
        if source and source.path.is_dir() and not manager.flags.no_hooks:
            with suppress(ConfigError):
                hooks.append(manager.load(name))
    withhold_secret_variables([hook.owner for hook in hooks], manager.project)
    with suppress(ConfigError):  # A hook that needs the store reports that it cannot be read.
        mask_stored_secrets(manager.project)
