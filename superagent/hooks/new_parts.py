"""The parts of a hook that an earlier release ignored. Nobody agreed to those, so they wait for approval."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from superagent.hooks.definitions import Hook, NewPart

# These are stored in the approvals file, and shown to the user.
MCP_SERVERS = "MCP servers"
AGENTS = "agents"
FRONT_MATTER_HOOKS = "front-matter hooks"


def with_new_parts(base: Hook, parts: Sequence[NewPart]) -> Hook:
    """Return the whole hook. It remembers `base`, so that the loader can leave parts out."""
    if not parts:
        return base
    return replace(_add(base, parts), base=base, new_parts=tuple(parts))


def only_approved(hook: Hook, kinds: Collection[str]) -> Hook:
    """Return the hook without the parts of other kinds, and without their files, so an old pin holds."""
    waiting = dict.fromkeys(part.kind for part in hook.new_parts if part.kind not in kinds)
    if hook.base is None or not waiting:
        return hook
    approved = _add(hook.base, [part for part in hook.new_parts if part.kind in kinds])
    warning = (
        f'Hook "{hook.name}" has {" and ".join(waiting)}, which are left out until you accept them. '
        f"Review them, then run: superagent ih activate {hook.name}"
    )
    return replace(approved, warnings=(*approved.warnings, warning))


def _add(hook: Hook, parts: Iterable[NewPart]) -> Hook:
    for part in parts:
        hook = part.add(hook)
    return hook
