"""Finds the templates and bundled hooks that come with Superagent."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """A wheel holds them inside the package, and a checkout beside it."""
    packed = _PACKAGE / "shipped" / name
    return packed if packed.is_dir() else _PACKAGE.parent / name


SCHEMA = _PACKAGE / "hooks" / "hook.schema.json"
