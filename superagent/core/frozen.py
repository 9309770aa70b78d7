"""A frozen dataclass that is quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which came to a fifth of start-up.
Here only `__init__` is compiled. The other methods are shared, and mypy is what refuses an assignment.
"""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Make the class a dataclass that is compared, hashed and printed by its fields."""
    shared = {"__eq__": _equals, "__hash__": _hash, "__repr__": _describe}
    for name, method in shared.items():
        if name not in vars(cls):
            setattr(cls, name, method)
    # Without a docstring, `dataclass` makes one from the signature, which is slow too.
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(cls, eq=False, repr=False)


def _compared_values(record: Any) -> tuple[object, ...]:
    return tuple([getattr(record, each.name) for each in fields(record) if each.compare])


def _equals(record: Any, other: Any) -> Any:
    if type(other) is not type(record):
        return NotImplemented
    return record is other or _compared_values(record) == _compared_values(other)


def _hash(record: Any) -> int:
    return hash(_compared_values(record))


def _describe(record: Any) -> str:
    shown = [f"{each.name}={getattr(record, each.name)!r}" for each in fields(record) if each.repr]
    return f"{type(record).__qualname__}({', '.join(shown)})"
