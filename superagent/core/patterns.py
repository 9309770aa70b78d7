"""Compiles regular expressions that come from models and manifests."""

from typing import TYPE_CHECKING

from superagent.core.lazy_regex import lazy_regex

if TYPE_CHECKING:
    import regex

MAX_REPEATS = 100_000


# The lower bound of `{n}` or `{n,m}`, after the bracket that closes a group if it repeats one.
_COUNTED_REPEAT = lazy_regex(r"(\))?\{([0-9]{1,18})")


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> "regex.Pattern[str]":
    """Raises ValueError with the cause. Search with a `timeout`, so that no input can hang the host."""
    import regex

    # `regex` unrolls counted repeats while it compiles, where no time limit applies.
    if _unrolled_size(pattern) > MAX_REPEATS:
        raise ValueError(f"its counted repeats come to more than {MAX_REPEATS:,}")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, OverflowError, KeyError) as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("its groups are nested too deeply") from None


def _unrolled_size(pattern: str) -> int:
    """Return an upper estimate. Repeated groups may be nested, so their counts multiply."""
    group_repeats = 1
    plain_repeats = 0
    for closes_group, times in _COUNTED_REPEAT.findall(pattern):
        if closes_group:
            group_repeats *= max(int(times), 1)
        else:
            plain_repeats += int(times)
    return group_repeats * max(plain_repeats, 1)
