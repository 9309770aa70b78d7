"""The limits on one `ih fire`, cold or in the host."""

from collections.abc import Mapping

from superagent.core.errors import ConfigError
from superagent.export.agents.adapter import FIRE_SECONDS

LIMIT_VARIABLE = "SUPERAGENT_FIRE_TIMEOUT"
GRACE_SECONDS = 3
MAX_PAYLOAD_BYTES = 32 << 20


def time_limit(env: Mapping[str, str]) -> int:
    """Return the seconds that all the hooks of one event may take."""
    given = env.get(LIMIT_VARIABLE) or str(FIRE_SECONDS)
    if not given.isdecimal() or not 0 < int(given) <= FIRE_SECONDS:
        raise ConfigError(f'{LIMIT_VARIABLE} is "{given}". Set it to seconds from 1 to {FIRE_SECONDS}.')
    return int(given)


def refuse_large_payload(data: bytes) -> None:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ConfigError(f"The payload is over the limit of {MAX_PAYLOAD_BYTES >> 20} MiB. Do it in parts.")
