"""The steps of a running install, written down before each is taken, so that a killed one can be undone.

The log is in the private state folder: one that came with a clone could move any file.
"""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.install_files import SET_ASIDE, install_lock_path, undo_log_path
from superagent.hooks.loading.trust import TrustRecord, TrustStore
from superagent.settings import Settings
from superagent.system.git_index import GitIndex, IndexEntry
from superagent.system.storage import read_state, write_atomically, write_json

VERSION = 1
_NOT_EDITED_BY_HAND = (".git", "node_modules", ".venv", "__pycache__")


def save_log(project: Project, stage: Path | None, steps: list[JsonObject]) -> None:
    document = {"version": VERSION, "stage": str(stage or ""), "steps": steps}
    write_json(undo_log_path(project), document, new_mode=0o600)


def undo_killed_install(project: Project) -> None:
    """Undo the install that left a log, unless it is still running."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(install_lock_path(project), timeout=0, mode=0o600):
            undo_logged_steps(project)
    except Timeout:
        return
    except (SuperagentError, OSError) as error:
        raise ConfigError(
            f"A change to its hooks was interrupted, and cannot be undone: {error}\n"
            f"Fix that, and run the command again. The steps are in {undo_log_path(project)}."
        ) from None


def undo_logged_steps(project: Project) -> None:
    """Undo every step in the log, if there is one. The caller holds the install lock."""
    path = undo_log_path(project)
    log = read_state(path, VERSION)
    if not log:
        return
    last_step_ns = path.stat().st_mtime_ns
    stage = Path(log["stage"]) if log["stage"] else None
    for step in reversed(log["steps"]):
        undo_step(project, step)
    if stage and log["steps"] and _has_edits_since(stage, last_step_ns):
        _keep_a_copy(project, stage)
    # Once the stage is gone, a second attempt could not tell which moves are undone.
    save_log(project, stage, [])
    has_stranded_files = bool(stage and log["steps"] and any(stage.glob(f"{SET_ASIDE}*")))
    if stage and not has_stranded_files:
        shutil.rmtree(stage, ignore_errors=True)
    path.unlink()


def undo_step(project: Project, step: JsonObject) -> None:
    """Undo one step. It may never have been taken, or be undone already."""
    match step["kind"]:
        case "move":
            _move_back(Path(step["source"]), Path(step["target"]))
        case "copy":
            if os.path.lexists(step["source"]):
                shutil.rmtree(step["target"], ignore_errors=True)
        case "file":
            _restore_file(step)
        case "index":
            index = GitIndex(Path(step["repository"]), project.env)
            index.restore(step["path"], [IndexEntry(*entry) for entry in step["entries"]])
        case "activation":
            _restore_activation(project, step)


def file_content(path: Path) -> str | None:
    """Return a file's exact bytes in a form that JSON can hold, or None if it is absent."""
    if not path.is_file():
        return None
    return path.read_bytes().hex()


def _move_back(source: Path, target: Path) -> None:
    if os.path.lexists(target) and not os.path.lexists(source) and source.parent.is_dir():
        target.rename(source)


def _restore_file(step: JsonObject) -> None:
    path = Path(step["path"])
    for draft in path.parent.glob(f".{path.name}.*.tmp"):  # A killed `write_atomically` leaves one.
        draft.unlink()
    current = file_content(path)
    was_edited_since = "new" in step and current != step["new"]
    if was_edited_since or current == step["old"]:
        return
    if step["old"] is None:
        path.unlink()
    else:
        write_atomically(path, bytes.fromhex(step["old"]))


def _restore_activation(project: Project, step: JsonObject) -> None:
    name = step["name"]
    catalog = Catalog(project, Settings.of(project))
    catalog.rescan()
    if step.get("observing"):
        catalog.store(observe=[name])
    elif step["active"] and name not in catalog.stored:
        catalog.store(add=[name])
    elif not step["active"] and name in catalog.stored:
        catalog.store(remove=[name])

    trust = TrustStore(project)
    trust.reread()
    trust.put(name, TrustRecord(**step["record"]) if step["record"] else None)
    trust.save()


def _has_edits_since(folder: Path, time_ns: int) -> bool:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name not in _NOT_EDITED_BY_HAND]
        for name in names:
            with suppress(OSError):
                if Path(parent, name).lstat().st_mtime_ns > time_ns:
                    return True
    return False


def _keep_a_copy(project: Project, stage: Path) -> None:
    """Somebody worked in the half-installed version before the next command ran."""
    kept = tempfile.mkdtemp(prefix="interrupted-", dir=project.state_folder)
    shutil.copytree(stage, kept, symlinks=True, dirs_exist_ok=True)
