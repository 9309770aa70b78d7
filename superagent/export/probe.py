"""The call that `superagent doctor` sends through an entry. `ih fire` denies it, and runs no hook for it."""

import re
from collections.abc import Iterable

from superagent.hooks.definitions import Hook

PROBE_TOOL = "superagent_doctor_probe"
_ANSWER = re.compile(r"The probe reached these guards: \[(.*?)\]")


def guard_names(hooks: Iterable[Hook]) -> list[str]:
    """Return the hooks that have a gate or a redactor."""
    return sorted(hook.name for hook in hooks if hook.guard_handlers)


def probe_answer(hooks: Iterable[Hook]) -> str:
    return f"The probe reached these guards: [{', '.join(guard_names(hooks))}]"


def read_probe_answer(reply: str) -> list[str] | None:
    """Return the guards that a reply names, or None if it is no answer to the probe."""
    answer = _ANSWER.search(reply)
    if answer is None:
        return None
    return [name for name in answer[1].split(", ") if name]
