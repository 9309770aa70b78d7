"""The user's settings file, which other programs write too."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from superagent.core.environment import Environment
from superagent.core.errors import did_you_mean
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project
from superagent.core.text import JsonObject, folded
from superagent.documents import DocumentError, as_object, parse_json, read_text, refuse_lossy_write
from superagent.system.storage import Stamp, check_version, locked, stamp, write_json

VERSION = 1
# Our own keys stand apart, so that they never collide with another program's.
SECTION = "superagent"

_RULE_KEYS = ("allow", "deny")
_KEYS = (
    "version",
    "provider",
    "model",
    "baseUrl",
    "api",
    "headers",
    "contextWindow",
    "prices",
    "apiKeys",
    "permissionMode",
    "projects",
    "observedHooks",
    "hookSandboxes",
    *_RULE_KEYS,
)
_WHOLE_NUMBER = lazy_regex(r"([0-9]{1,18})(?:\.0+)?")
_MAX_CHECKED_KEYS = 100

T = TypeVar("T")

_KINDS = {str: "a string", int: "a whole number", dict: "an object", list: "a list of strings"}


class Settings:
    def __init__(self, folder: Path, env: Environment) -> None:
        self.env = env
        self.path = folder / "model-config.json"
        self._stamp: Stamp = None
        self._document: JsonObject = {}

    @classmethod
    def of(cls, project: Project) -> "Settings":
        return cls(project.settings_folder, project.env)

    def read(self) -> JsonObject:
        """Return the whole file. It is parsed again only after it changed."""
        current = stamp(self.path)
        # A broken link has no stamp either, and must be reported.
        if current is None or current != self._stamp:
            self._document = self._parse(self._text())
            self._stamp = current
        return self._document

    def get(self, key: str, kind: type[T]) -> T | None:
        """Return one of our own settings."""
        section = self.read().get(SECTION, {})
        return self.checked(section.get(key), kind, f"{SECTION}.{key}")

    def checked(self, value: Any, kind: type[T], key: str) -> T | None:
        """Return the value as this type, or raise an error that names its key."""
        if value is None:
            return None
        value = _converted(value, kind)
        is_mixed_list = isinstance(value, list) and not all(isinstance(item, str) for item in value)
        if type(value) is not kind or is_mixed_list:
            raise DocumentError(self.path, f'"{key}" must be {_KINDS[kind]}. Change it there.')
        return value

    def keys_for(self, by_project: JsonObject, root: Path) -> list[str]:
        """Return the keys that name this folder, through a symlink or with a trailing slash too."""
        keys = []
        for key in by_project:
            path = self.env.expanduser(key)
            if os.path.isabs(path) and os.path.realpath(path) == str(root):
                keys.append(key)
        return keys

    @contextmanager
    def editing(self) -> Iterator[JsonObject]:
        with locked(self.path.with_suffix(".lock")):
            text = self._text()
            document = self._parse(text)
            refuse_lossy_write(text, self.path)
            yield document
            write_json(self.path, document, new_mode=0o600)

    @contextmanager
    def editing_section(self) -> Iterator[JsonObject]:
        with self.editing() as document:
            yield document.setdefault(SECTION, {"version": VERSION})

    def _text(self) -> str:
        if not os.path.lexists(self.path):
            return "{}"
        text = read_text(self.path, strict=True)
        return text if text.strip() else "{}"

    def _parse(self, text: str) -> JsonObject:
        document = as_object(parse_json(text, self.path), self.path)
        section = document.get(SECTION, {})
        if not isinstance(section, dict):
            raise DocumentError(self.path, f'"{SECTION}" must be an object. Change it there.')
        check_version(section, VERSION, self.path)
        self._check_spelling(document)
        return document

    def _check_spelling(self, document: JsonObject) -> None:
        """A misspelt "deny" would drop its rules in silence."""
        # At the top, a key that is merely like ours may be another program's.
        ours_in_another_style = [key for key in document if folded(key) in (SECTION, "activehooks")]
        self._refuse_typos(ours_in_another_style, (SECTION, "activeHooks"))
        section = document.get(SECTION, {})
        self._refuse_typos(section, _KEYS)
        projects = section.get("projects")
        if isinstance(projects, dict):
            for entry in projects.values():
                if isinstance(entry, dict):
                    self._refuse_typos(entry, _RULE_KEYS)

    def _refuse_typos(self, keys: Collection[str], known: Collection[str]) -> None:
        unknown = [key for key in keys if key not in known and key[:1].isalpha()]
        for key in unknown[:_MAX_CHECKED_KEYS]:
            hint = did_you_mean(key, known)
            if hint:
                raise DocumentError(self.path, f'"{key}" is not a setting.{hint}')


def _converted(value: Any, kind: type) -> Any:
    """Accept one string for a list, and a whole number that is quoted or written as 8.0."""
    if kind is list and isinstance(value, str):
        return [value]
    if kind is int:
        whole = _WHOLE_NUMBER.fullmatch(str(value))
        if whole:
            return int(whole[1])
    return value
