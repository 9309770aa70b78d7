"""What this machine remembers of a project's hooks from run to run."""

from collections.abc import Iterable
from typing import NamedTuple

from superagent.core.project import Project
from superagent.documents import DocumentError
from superagent.system.storage import Stamp, editing_state, read_state, stamp

VERSION = 1


class TrustRecord(NamedTuple):
    digest: str  # Of the content that the user last accepted.
    guards: bool
    pinned: bool = False
    held: bool = False  # It changed while nobody was typing.


class TrustStore:
    def __init__(self, project: Project) -> None:
        self._path = project.state_folder / "hooks.json"
        self._stamp: Stamp = None
        self._pending: dict[str, TrustRecord | None] = {}
        self._seen: dict[str, TrustRecord] = {}
        self.offered: set[str] = set()

    def reread(self) -> None:
        if (current := stamp(self._path)) == self._stamp:
            return
        state = read_state(self._path, VERSION)
        try:
            self._seen = {name: TrustRecord(**fields) for name, fields in state.get("hooks", {}).items()}
            self.offered = set(state.get("offered", ()))
        except (TypeError, AttributeError):
            raise DocumentError(self._path, "it is damaged. Delete it, and pin your hooks again.") from None
        self._stamp = current

    def get(self, name: str) -> TrustRecord | None:
        return self._pending.get(name, self._seen.get(name))

    def put(self, name: str, seen: TrustRecord | None) -> None:
        if seen != self.get(name):
            self._pending[name] = seen

    def save(self, offered: Iterable[str] = ()) -> None:
        newly_offered = {*offered} - self.offered
        if not self._pending and not newly_offered:
            return
        with editing_state(self._path, VERSION) as state:
            hooks = state.get("hooks", {}) | {
                name: seen and seen._asdict() for name, seen in self._pending.items()
            }
            state["hooks"] = {name: fields for name, fields in hooks.items() if fields}
            state["offered"] = sorted({*state.get("offered", ()), *newly_offered})
        self._pending.clear()
        self.reread()
