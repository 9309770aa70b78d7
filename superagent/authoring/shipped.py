"""Finds the templates and bundled hooks that come with Superagent."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

SCHEMA = _PACKAGE / "hooks" / "hook.schema.json"


def shipped(name: str) -> Path:
    """Return a shipped folder. A wheel has it inside the package, and a checkout beside it."""
    in_wheel = _PACKAGE / "shipped" / name
    if in_wheel.is_dir():
        return in_wheel
    return _PACKAGE.parent / name
