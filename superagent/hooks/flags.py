"""The flags of the command line that say which hooks run, and how."""

from collections.abc import Sequence
from typing import NamedTuple


class HookFlags(NamedTuple):
    activate: Sequence[str] = ()
    no_hooks: bool = False
    strict_hooks: bool = False
    hooks: str | None = None
    system_one: str | None = None

    @classmethod
    def of(cls, options: object) -> "HookFlags":
        """Take the flags from an object that has an attribute for each."""
        return cls(*(getattr(options, name) for name in cls._fields))


NO_FLAGS = HookFlags()
