"""Expected failures. Each message names the cause and the fix, and is shown without a traceback."""

from collections.abc import Iterable


class SuperagentError(Exception):
    exit_code = 1


class ConfigError(SuperagentError):
    """Wrong usage, or a file or setting that must be fixed first."""

    exit_code = 2


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, with a leading space; empty when none is near."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold()[:100], by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""


def explain(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
