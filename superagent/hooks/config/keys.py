"""What a hook declares under `config`, and to whom its values and its data folder belong."""

from typing import NamedTuple


class ConfigKey(NamedTuple):
    name: str  # As the user types it.
    variable: str  # As the hook reads it.
    description: str = ""
    default: str | None = None
    secret: bool = False
    required: bool = True


class Owner(NamedTuple):
    """The hook that an action belongs to."""

    name: str = ""
    keys: tuple[ConfigKey, ...] = ()
    runs_without_values: bool = False  # It starts even when a required value is missing.


NO_OWNER = Owner()
