"""Changes a project's hooks in several steps, all of which are undone after a failure or a kill."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.install_files import SET_ASIDE, install_lock_path, undo_log_path
from superagent.hooks.loading.trust import TrustStore
from superagent.hooks.loading.undo_log import file_content, save_log, undo_logged_steps, undo_step
from superagent.system.git_index import GitIndex
from superagent.system.storage import locked


class Transaction:
    """Takes steps that can be undone. Each is logged first, for the command that follows a kill."""

    def __init__(self, project: Project, stage: Path | None) -> None:
        self._undo = ExitStack()
        self._project = project
        self._stage = stage
        self._steps: list[JsonObject] = []
        self._set_aside: list[Path] = []

    def move(self, source: Path, target: Path) -> None:
        self._begin({"kind": "move", "source": str(source), "target": str(target)})
        source.rename(target)

    def delete(self, path: Path) -> None:
        """Move a folder or a link into the stage now, and delete it once everything has succeeded."""
        assert self._stage, "This transaction has no stage."
        target = self._stage / f"{SET_ASIDE}{path.name}"
        self.move(path, target)
        self._set_aside.append(target)

    def copy(self, source: Path, target: Path) -> None:
        self._begin({"kind": "copy", "source": str(source), "target": str(target)})
        shutil.copytree(source, target, symlinks=True)

    @contextmanager
    def changing(self, path: Path) -> Iterator[None]:
        """Let the block write or delete this file."""
        if path.is_symlink():
            raise DocumentError(
                path, "it is a link, so a write would land elsewhere. Replace it with the file."
            )
        step: JsonObject = {"kind": "file", "path": str(path), "old": file_content(path)}
        self._begin(step)
        yield
        step["new"] = file_content(path)
        self._save()

    def remember_index(self, index: GitIndex, path: str) -> None:
        """Call this before a change to the index at or below this path."""
        entries = index.entries(path)
        if any(entry.has_conflict for entry in entries):
            raise SuperagentError(f"{path} has a merge conflict. Resolve it, and run: git add {path}")
        self._begin({"kind": "index", "repository": str(index.repository), "path": path, "entries": entries})

    def remember_activation(self, hub: HookHub, names: Collection[str]) -> None:
        """Call this before these hooks are activated, accepted or deactivated."""
        trust = TrustStore(self._project)
        trust.reread()
        for name in names:
            record = trust.get(name)
            fields = record._asdict() if record else None
            active = name in hub.activated
            step = {"kind": "activation", "name": name, "active": active, "record": fields}
            if name in hub.observing:
                step |= {"active": False, "observing": True}  # An older release must not enforce it.
            self._steps.append(step)
        self._save()
        self._undo.callback(hub.activation_restorer(names))

    def commit(self) -> None:
        save_log(self._project, self._stage, [])
        self._undo.pop_all()
        for path in self._set_aside:
            if path.is_symlink() or path.is_file():
                path.unlink()
            else:
                shutil.rmtree(path, ignore_errors=True)
        undo_log_path(self._project).unlink()

    def roll_back(self) -> None:
        self._undo.close()
        undo_log_path(self._project).unlink(missing_ok=True)

    def _begin(self, step: JsonObject) -> None:
        self._steps.append(step)
        self._save()
        self._undo.callback(undo_step, self._project, step)

    def _save(self) -> None:
        save_log(self._project, self._stage, self._steps)


@contextmanager
def transaction(project: Project, stage: Path | None = None) -> Iterator[Transaction]:
    """Hold the install lock, and undo the block's steps if it fails."""
    with locked(install_lock_path(project)):
        undo_logged_steps(project)
        change = Transaction(project, stage)
        try:
            yield change
            change.commit()
        except BaseException as error:
            change.roll_back()  # If this fails too, the log stays for the next command.
            if isinstance(error, SuperagentError):
                raise SuperagentError(f"{error}\nNothing was changed.") from None
            raise
