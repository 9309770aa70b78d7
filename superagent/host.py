"""What the hook host needs to know of the agent above it."""

from typing import Protocol


class Host(Protocol):
    @property
    def session_id(self) -> str: ...

    @property
    def permission_mode(self) -> str: ...
