"""The settings file's record of what the user agreed to, beside its lists of active hooks."""

from collections.abc import Mapping
from pathlib import Path

from superagent.core.text import JsonObject
from superagent.hooks.activation import EVERY_PROJECT
from superagent.hooks.confinement.rights import Consent, Rights
from superagent.hooks.fields import Fields
from superagent.settings import SECTION, Settings

KEY = "hookSandboxes"


def read_consents(settings: Settings, root: Path | None) -> dict[str, Consent]:
    """Return a project's records by hook, or with no root those for every project."""
    table = Fields(settings.get(KEY, dict) or {}, settings.path, (SECTION, KEY))
    consents = {}
    for key in _keys(settings, table.values, root):
        entries = table.child(key)
        for name in entries.values:
            consents[name] = _read_consent(entries.child(name))
    return consents


def store_consents(settings: Settings, root: Path | None, changes: Mapping[str, Consent | None]) -> None:
    """None removes a record."""
    known = read_consents(settings, root)
    if all(known.get(name) == consent for name, consent in changes.items()):
        return
    with settings.editing_section() as section:
        table = section.setdefault(KEY, {})
        entries: JsonObject = {}
        for key in _keys(settings, table, root):
            entries |= table.pop(key, None) or {}
        for name, consent in changes.items():
            entries.pop(name, None)
            if consent:
                rights = None if consent.rights is None else consent.rights.as_json()
                entries[name] = consent._asdict() | {"rights": rights}
        if entries:
            table[str(root or EVERY_PROJECT)] = entries
        if not table:
            del section[KEY]


def _keys(settings: Settings, table: JsonObject, root: Path | None) -> list[str]:
    if root is None:
        return [EVERY_PROJECT]
    return settings.keys_for(table, root)


def _read_consent(entry: Fields) -> Consent:
    rights = None
    if "rights" in entry:
        table = entry.child("rights")
        rights = Rights(
            read=table.texts("read"),
            write=table.texts("write"),
            network=table.flag("network"),
            env=table.texts("env"),
            approve=table.flag("approve"),
            rewrites=table.flag("rewrites"),
            variables=table.texts("variables"),
        )
    return Consent(rights, imposed=entry.flag("imposed"), unconfined=entry.flag("unconfined"))
