"""Finds the value of each config key, and the variables that belong to one hook alone."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project
from superagent.core.secrets import known_secrets
from superagent.hooks.config.keys import ConfigKey, Owner
from superagent.hooks.config.store import stored_values

DATA_VARIABLE = "SUPERAGENT_DATA_DIR"

_PLAIN_NAME = lazy_regex(r"[a-z0-9][a-z0-9_-]{0,99}")


class Value(NamedTuple):
    key: ConfigKey
    text: str = ""
    origin: Literal["stored", "environment", "default", "not set"] = "not set"
    secret: bool = False  # It is declared so, or was when it was stored.

    @property
    def is_set(self) -> bool:
        return self.origin != "not set"


def values_of(owner: Owner, project: Project) -> list[Value]:
    """Return each key's value, and have the secret ones masked from now on. Raises ConfigError."""
    if not owner.keys:
        return []
    withhold_secret_variables([owner], project)
    stored = stored_values(project, owner.name)
    secrets = known_secrets(project)
    values = []
    for key in owner.keys:
        inherited = project.env.get(key.variable) or secrets.taken_from_process.get(key.variable, "")
        if key.variable in secrets.variables and not key.secret:
            inherited = ""  # It is another hook's secret.
        if key.name in stored:
            value = Value(key, stored[key.name].text, "stored", key.secret or stored[key.name].secret)
        elif inherited:
            value = Value(key, inherited, "environment", key.secret)
        elif key.default is not None:
            value = Value(key, key.default, "default")  # The manifest shows it to everybody.
        else:
            value = Value(key, secret=key.secret)
        if value.secret:
            secrets.add(value.text)
        values.append(value)
    return values


def withhold_secret_variables(owners: Iterable[Owner], project: Project) -> None:
    """Keep the variables that supply these hooks' secrets from every other program, and mask them."""
    for owner in owners:
        for key in owner.keys:
            if key.secret and key.variable in project.env:
                known_secrets(project).variables.add(key.variable)
                known_secrets(project).add(project.env[key.variable])


def own_variables(owner: Owner, project: Project, overrides: Mapping[str, str]) -> dict[str, str]:
    """Return the hook's data folder and values. A test's `overrides` win over them."""
    variables = {DATA_VARIABLE: data_folder(project.state_folder, owner.name)}
    for value in values_of(owner, project):
        if value.is_set:
            variables[value.key.variable] = value.text
    variables.update(overrides)
    return variables


@lru_cache(maxsize=1024)
def data_folder(state_folder: Path, hook: str) -> str:
    """Names that differ only in case or in signs get different folders, on any file system."""
    name = hook
    if not _PLAIN_NAME.fullmatch(hook):
        label = re.sub(r"[^A-Za-z0-9_]+", "-", hook).strip("-")[-60:]
        name = f"{label or 'hook'}.{hashlib.sha256(os.fsencode(hook)).hexdigest()[:8]}"
    return f"{state_folder}/data/{name}"


def missing_keys(owner: Owner, project: Project) -> list[ConfigKey]:
    """Return the required keys that have no value."""
    return [value.key for value in values_of(owner, project) if value.key.required and not value.is_set]


def require_values(owner: Owner, project: Project) -> None:
    """Raise ConfigError if the hook cannot start for want of a value."""
    missing = missing_keys(owner, project)
    if missing and not owner.runs_without_values:
        raise ConfigError(describe_missing(owner, missing, project))


def describe_missing(owner: Owner, keys: Iterable[ConfigKey], project: Project) -> str:
    owner = owner._replace(name=project.full_name(owner.name))
    return "\n".join(f'Hook "{owner.name}" {how_to_set(owner, key)}' for key in keys)


def how_to_set(owner: Owner, key: ConfigKey) -> str:
    """Return the end of a sentence about a hook that lacks this value."""
    if os.path.isabs(owner.name):  # It is outside the project, so nothing can be stored for it.
        return f'needs a value for {key.name}. Export {key.variable}, or give it in the case\'s "env"'
    command = shlex.join(["superagent", "ih", "config", owner.name, key.name])
    if not key.secret:
        command += " VALUE"
    return f"needs a value for {key.name}. Export {key.variable}, or run: {command}"
