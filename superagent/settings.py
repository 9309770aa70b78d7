"""The user's settings file, which other programs write too."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from superagent.core.environment import Environment
from superagent.core.errors import did_you_mean
from superagent.core.project import Project
from superagent.core.text import JsonObject, folded
from superagent.documents import DocumentError, as_object, parse_json, read_text, refuse_lossy_write
from superagent.system.storage import Stamp, check_version, locked, stamp, write_json

VERSION = 1
# Our own keys stand apart, so that they never collide with another program's.
SECTION = "superagent"

_RULE_KEYS = ("allow", "deny")
_KEYS = (
    *("version", "provider", "model", "baseUrl", "contextWindow", "apiKeys"),
    *("permissionMode", "projects", *_RULE_KEYS),
)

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
        """The whole file, parsed again only after it changed."""
        if (current := stamp(self.path)) != self._stamp or current is None:  # Or a broken link.
            self._document, self._stamp = self._parse(self._text()), current
        return self._document

    def get(self, key: str, kind: type[T]) -> T | None:
        """One of our own settings."""
        return self.checked(self.read().get(SECTION, {}).get(key), kind, f"{SECTION}.{key}")

    def checked(self, value: Any, kind: type[T], key: str) -> T | None:
        if kind is list and isinstance(value, str):
            value = [value]
        elif kind is int and (whole := re.fullmatch(r"([0-9]{1,18})(?:\.0+)?", str(value))):
            value = int(whole[1])
        mixed = isinstance(value, list) and not all(isinstance(item, str) for item in value)
        if value is None or (type(value) is kind and not mixed):
            return value
        raise DocumentError(self.path, f'"{key}" must be {_KINDS[kind]}. Change it there.')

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
        text = read_text(self.path, strict=True) if os.path.lexists(self.path) else ""
        return text if text.strip() else "{}"

    def _parse(self, text: str) -> JsonObject:
        document = as_object(parse_json(text, self.path), self.path)
        section = document.get(SECTION, {})
        if not isinstance(section, dict):
            raise DocumentError(self.path, f'"{SECTION}" must be an object. Change it there.')
        check_version(section, VERSION, self.path)
        # At the top, a key that is merely like ours may be another program's.
        alike = [key for key in document if folded(key) in (SECTION, "activehooks")]
        self._refuse_slips(alike, (SECTION, "activeHooks"))
        self._refuse_slips(section, _KEYS)
        if isinstance(projects := section.get("projects"), dict):
            for entry in projects.values():
                self._refuse_slips(entry if isinstance(entry, dict) else (), _RULE_KEYS)
        return document

    def _refuse_slips(self, keys: Collection[str], known: Collection[str]) -> None:
        """A misspelt "deny" would drop its rules in silence."""
        for key in [key for key in keys if key not in known and key[:1].isalpha()][:100]:
            if advice := did_you_mean(key, known):
                raise DocumentError(self.path, f'"{key}" is not a setting.{advice}')
