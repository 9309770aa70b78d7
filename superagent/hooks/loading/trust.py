"""What this machine remembers of a project's hooks from run to run."""

from collections.abc import Iterable
from typing import NamedTuple

from superagent.core.project import Project
from superagent.documents import DocumentError
from superagent.system.storage import Stamp, editing_state, read_state, stamp

VERSION = 1


class TrustRecord(NamedTuple):
    """One hook's entry in the trust store. The field names are the file's keys."""

    digest: str  # Of the content that the user last accepted.
    guards: bool  # It has a gate, a redactor or a deny rule.
    pinned: bool = False
    held: bool = False  # It changed while the user was away.


class TrustStore:
    """Holds a project's trust records. `put` changes them in memory, and `save` merges that into the file."""

    def __init__(self, project: Project) -> None:
        self._path = project.state_folder / "hooks.json"
        self._stamp: Stamp = None
        self._stored: dict[str, TrustRecord] = {}
        self._pending: dict[str, TrustRecord | None] = {}
        self.offered: set[str] = set()  # The hooks that the user has been asked about.

    def reread(self) -> None:
        """Read the file again if it has changed."""
        current = stamp(self._path)
        if current == self._stamp:
            return
        state = read_state(self._path, VERSION)
        try:
            self._stored = {name: TrustRecord(**fields) for name, fields in state.get("hooks", {}).items()}
            self.offered = set(state.get("offered", ()))
        except (TypeError, AttributeError):
            raise DocumentError(self._path, "it is damaged. Delete it, and pin your hooks again.") from None
        self._stamp = current

    def get(self, name: str) -> TrustRecord | None:
        if name in self._pending:
            return self._pending[name]
        return self._stored.get(name)

    def put(self, name: str, record: TrustRecord | None) -> None:
        """Set a hook's record. None removes it."""
        if record != self.get(name):
            self._pending[name] = record

    def save(self, offered: Iterable[str] = ()) -> None:
        """Write the pending records, and add these names to the offered ones."""
        newly_offered = set(offered) - self.offered
        if not self._pending and not newly_offered:
            return
        with editing_state(self._path, VERSION) as state:
            hooks = state.setdefault("hooks", {})
            for name, record in self._pending.items():
                if record is None:
                    hooks.pop(name, None)
                else:
                    hooks[name] = record._asdict()
            state["offered"] = sorted(newly_offered.union(state.get("offered", ())))
        self._pending.clear()
        self.reread()
