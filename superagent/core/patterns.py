"""Compiles regular expressions that come from models and manifests."""

import re
from math import prod
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

MAX_REPEATS = 100_000


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> "regex.Pattern[str]":
    """Raises ValueError with the cause. Search with a `timeout`, so that no input can hang the host."""
    import regex

    # `regex` unrolls counted repeats while it compiles, where no time limit applies.
    counts = [(bool(group), int(low)) for group, low in re.findall(r"(\))?\{([0-9]{1,18})", pattern)]
    of_groups = prod(low or 1 for grouped, low in counts if grouped)
    if of_groups * max(sum(low for grouped, low in counts if not grouped), 1) > MAX_REPEATS:
        raise ValueError(f"its counted repeats come to more than {MAX_REPEATS:,}")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, OverflowError, KeyError) as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("its groups are nested too deeply") from None
