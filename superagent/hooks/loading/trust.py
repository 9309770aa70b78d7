"""What this machine remembers of a project's hooks from run to run."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from superagent.core.project import GLOBAL_PREFIX, Project, is_global_hook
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
    """Holds a project's trust records. `put` changes them in memory, and `save` merges that into the file.

    The record of a global or a borrowed hook is kept by the project that the hook belongs to.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = project.state_folder / "hooks.json"
        self._stamp: Stamp = None
        self._stored: dict[str, TrustRecord] = {}
        self._pending: dict[str, TrustRecord | None] = {}
        self._other_stores: dict[Project, TrustStore] = {}
        self.lenders: Mapping[str, Project] = {}  # By the names of the borrowed hooks.
        self.offered: set[str] = set()  # The hooks that the user has been asked about.

    def reread(self) -> None:
        """Read the file again if it has changed."""
        for store in self._other_stores.values():
            store.reread()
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
        keeper = self._keeper(name)
        if keeper:
            return keeper.get(name.removeprefix(GLOBAL_PREFIX))
        if name in self._pending:
            return self._pending[name]
        return self._stored.get(name)

    def put(self, name: str, record: TrustRecord | None) -> None:
        """Set a hook's record. None removes it."""
        keeper = self._keeper(name)
        if keeper:
            keeper.put(name.removeprefix(GLOBAL_PREFIX), record)
        elif record != self.get(name):
            self._pending[name] = record

    def _keeper(self, name: str) -> "TrustStore | None":
        """Return the other project's store that has this hook's record, if it is not this one."""
        owner = self.lenders.get(name)
        if is_global_hook(name):
            owner = self._project.global_project
        if owner is None:
            return None
        if owner not in self._other_stores:
            store = TrustStore(owner)
            store.reread()
            self._other_stores[owner] = store
        return self._other_stores[owner]

    def save(self, offered: Iterable[str] = ()) -> None:
        """Write the pending records, and add these names to the offered ones."""
        for store in self._other_stores.values():
            store.save()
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
