"""Reads the `sandbox` table of a manifest."""

import re

from superagent.core.errors import did_you_mean
from superagent.hooks.confinement.rights import Rights
from superagent.hooks.fields import Fields

KEYS = ("read", "write", "network", "env", "approve")


def read_rights(manifest: Fields) -> Rights | None:
    """A mistake inside the table is an error, since the hook would get other rights than its author meant."""
    if not isinstance(manifest.values["sandbox"], dict):
        manifest.warn("sandbox", "ignored, as it is not an object, so there is no sandbox. Write {}.")
        return None
    table = manifest.child("sandbox")
    for key in table.unknown_keys(KEYS):
        advice = did_you_mean(key, KEYS) or f" Use {', '.join(KEYS)}."
        raise table.error(key, f"unknown key.{advice}")
    for name in table.texts("env"):
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise table.wrong("env", 'a list of variables\' names, such as ["GH_TOKEN"]')
    return Rights(
        read=_read_paths(table, "read"),
        write=_read_paths(table, "write"),
        network=table.flag("network"),
        env=table.texts("env"),
        approve=table.flag("approve"),
    )


def _read_paths(table: Fields, key: str) -> tuple[str, ...]:
    paths = []
    for written in table.texts(key):
        path = written.strip().removesuffix("/**")
        if not path or not path.isprintable() or re.search(r"[*?$]", path):
            problem = f"{written!r} is no plain path. Name a file or a folder, with no pattern or variable."
            raise table.error(key, problem)
        paths.append(path)
    return tuple(paths)
