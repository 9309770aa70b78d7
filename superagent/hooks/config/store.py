"""The private file that holds the hooks' config values, by project and hook."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from superagent.core.project import GLOBAL_PREFIX, Project, is_global_hook, main_checkout
from superagent.core.secrets import known_secrets, store_path
from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.system.storage import Stamp, editing_state, read_state, stamp

VERSION = 1


class StoredValue(NamedTuple):
    text: str
    secret: bool


_Values = dict[str, dict[str, dict[str, StoredValue]]]  # By project, hook and key.


def stored_values(project: Project, hook: str) -> dict[str, StoredValue]:
    """Return one hook's values. Raises ConfigError if the file cannot be read.

    A worktree has those of the checkout that it comes from, except where it has its own.
    """
    projects = _current(project)
    if not projects:
        return {}
    root, name = _stored_under(project, hook)
    roots: list[Path | None] = [root]
    if root == project.root:
        roots = [main_checkout(root), project.session_root, root]
    values: dict[str, StoredValue] = {}
    for checkout in filter(None, roots):
        values |= projects.get(str(checkout), {}).get(name, {})
    return values


def _stored_under(project: Project, hook: str) -> tuple[Path, str]:
    """A hook in the home folder has one set of values for every project."""
    if is_global_hook(hook):
        return project.global_project.root, hook.removeprefix(GLOBAL_PREFIX)
    if hook.startswith(GLOBAL_PREFIX):
        return project.global_project.root, hook
    return project.root, hook


def mask_stored_secrets(project: Project) -> None:
    """Have every stored secret masked, whoever it belongs to, since a shell command can print the file."""
    for hooks in _current(project).values():
        for values in hooks.values():
            for value in values.values():
                if value.secret:
                    known_secrets(project).add(value.text)


def store_values(project: Project, hook: str, changes: dict[str, StoredValue | None]) -> None:
    """Set these keys of one hook. None removes a key."""
    path = store_path(project.settings_folder)
    root, hook = _stored_under(project, hook)
    with editing_state(path, VERSION) as document:
        _parse(document, path)  # A file that is not understood is left as it is.
        hooks = document.setdefault("projects", {}).setdefault(str(root), {})
        values = hooks.setdefault(hook, {})
        for name, value in changes.items():
            if value is None:
                values.pop(name, None)
            else:
                values[name] = {"value": value.text, "secret": value.secret}
        if not values:
            del hooks[hook]
        if path.exists():
            path.chmod(0o600)  # A write keeps the mode, which a copy or an editor may have widened.
    mask_stored_secrets(project)


def forget_values(project: Project, hook: str) -> None:
    """Remove all of a hook's values, so that a later hook of its name gets none."""
    names = stored_values(project, hook).keys()
    if names:
        store_values(project, hook, dict.fromkeys(names))


def _current(project: Project) -> _Values:
    path = store_path(project.settings_folder)
    version = stamp(path)
    if version is None:
        return {}
    return _read(path, version)


@lru_cache(maxsize=4)
def _read(path: Path, version: Stamp) -> _Values:
    return _parse(read_state(path, VERSION), path)


def _parse(document: JsonObject, path: Path) -> _Values:
    projects: _Values = {}
    for root, hooks in _table(document.get("projects", {}), path).items():
        projects[root] = {}
        for hook, entries in _table(hooks, path).items():
            projects[root][hook] = {}
            for name, entry in _table(entries, path).items():
                text = _table(entry, path).get("value")
                if not isinstance(text, str):
                    raise DocumentError(path, f'the "value" of {name} is not a string. Fix it.')
                projects[root][hook][name] = StoredValue(text, secret=bool(entry.get("secret")))
    return projects


def _table(value: Any, path: Path) -> JsonObject:
    # The message quotes nothing, since the value may be a secret.
    if not isinstance(value, dict):
        raise DocumentError(path, "it is damaged. Fix it, or delete it and set the values again.")
    return value
