"""Tells the user of inactive hooks, once for each hook."""

import shlex
from contextlib import suppress

from superagent.core.console import Note
from superagent.core.errors import SuperagentError
from superagent.core.project import is_global_hook
from superagent.hooks.hub import HookHub
from superagent.system.storage import editing_state, read_state

VERSION = 1


def undecided_hooks(hub: HookHub) -> list[str]:
    """Return the inactive hooks that the user has neither switched off nor been asked about."""
    if hub.flags.no_hooks:
        return []
    # A global hook is the user's own, so no project asks about it.
    inactive = [name for name in hub.sources if name not in hub.states and not is_global_hook(name)]
    return [name for name in inactive if not hub.was_offered(name)]


def announce_inactive_hooks(hub: HookHub) -> None:
    """Name the undecided hooks that no notice has named yet.

    A notice is no answer, so the next session at a terminal still asks about them.
    """
    undecided = undecided_hooks(hub)
    if not undecided:
        return
    path = hub.project.state_folder / "notices.json"
    announced = []
    with suppress(SuperagentError):  # If it cannot be remembered, the notice is only shown again.
        stored = read_state(path, VERSION).get("inactive")
        if isinstance(stored, list):
            announced = stored
    names = [name for name in undecided if name not in announced]
    if not names:
        return
    command = f"superagent ih activate {shlex.join(names)}"
    hub.console.show(Note(f"Inactive hooks: {', '.join(names)}. To switch them on: {command}"))
    with suppress(SuperagentError, OSError), editing_state(path, VERSION) as state:
        state["inactive"] = [*announced, *names]
