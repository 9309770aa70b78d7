"""What `ih check` finds about one hook."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from superagent.core.errors import ConfigError


@dataclass
class Findings:
    """Problems fail the check. Notes say why a sound hook may still do nothing, or what was not checked."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unchecked: set[str] = field(default_factory=set)  # The scripts whose syntax is not known.

    def add_unchecked(self, what: str, why: str) -> None:
        self.unchecked.add(what)
        self.notes.append(f"The syntax of {what} was not checked, as {why}. `ih dev` and `ih test` run it.")

    @contextmanager
    def catching_config_errors(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.problems.append(str(error))
