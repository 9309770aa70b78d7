"""Turns cecli's `{placeholder}` in a command into an environment variable."""

from collections.abc import Collection

from superagent.shell.template.rewrite import UnsafePlace, bind_placeholders

__all__ = ["UnsafePlace", "bind", "variable"]


def variable(placeholder: str) -> str:
    """Return the name of the variable that carries a placeholder's value."""
    return f"HOOK_{placeholder.upper()}"


def bind(line: str, names: Collection[str]) -> tuple[str, tuple[str, ...]]:
    """Return the line with variables for placeholders, and the names that it uses. Raises UnsafePlace."""
    variables = {name: variable(name) for name in names}
    return bind_placeholders(line, variables, number="message_length")
