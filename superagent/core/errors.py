"""Expected failures. Each message names the cause and the fix, and is shown without a traceback."""

from collections.abc import Iterable


class SuperagentError(Exception):
    exit_code = 1


class ConfigError(SuperagentError):
    """Wrong usage, or a file or setting that must be fixed first."""

    exit_code = 2


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that names the nearest known word, with a leading space. Empty when none is near."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold()[:100], by_folded, n=1)
    if not nearest:
        return ""
    return f" Did you mean {by_folded[nearest[0]]}?"


def explain(error: OSError) -> str:
    """Return the error as a user should read it, without its number."""
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    return error.strerror or str(error)
