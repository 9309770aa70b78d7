"""What a sandboxed hook may do, in a manifest and in plain words."""

from typing import NamedTuple

from superagent.core.text import JsonObject

NO_SANDBOX = "no sandbox: runs with all your rights"


class Rights(NamedTuple):
    """The field names are the keys in the settings file, and the first five those in a manifest."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    network: bool = False
    env: tuple[str, ...] = ()
    approve: bool = False
    # These follow from the rest of the hook.
    rewrites: bool = False
    variables: tuple[str, ...] = ()  # Those that its `env` refers to, and its config keys.

    def as_json(self) -> JsonObject:
        return {
            key: list(value) if isinstance(value, tuple) else value for key, value in self._asdict().items()
        }

    def beyond(self, agreed: "Rights") -> "Rights":
        """Return the rights that the other lacks."""
        known_variables = {*agreed.env, *agreed.variables}
        return Rights(
            read=tuple(path for path in self.read if path not in (*agreed.read, *agreed.write)),
            write=tuple(path for path in self.write if path not in agreed.write),
            network=self.network and not agreed.network,
            env=tuple(name for name in self.env if name not in known_variables),
            approve=self.approve and not agreed.approve,
            rewrites=self.rewrites and not agreed.rewrites,
            variables=tuple(name for name in self.variables if name not in known_variables),
        )

    def phrases(self) -> list[str]:
        """Name each right that goes beyond the default."""
        phrases = []
        if self.read:
            phrases.append(f"reads {', '.join(self.read)}")
        if self.write:
            phrases.append(f"writes {', '.join(self.write)}")
        if self.network:
            phrases.append("uses the network")
        if self.env or self.variables:
            phrases.append(f"gets {', '.join(dict.fromkeys((*self.env, *self.variables)))}")
        if self.approve:
            phrases.append("approves calls for you")
        if self.rewrites:
            phrases.append("rewrites calls")
        return phrases

    def __str__(self) -> str:
        phrases = ["reads this project", *self.phrases()]
        if not self.network:
            phrases.append("no network")
        return "; ".join(phrases)


class Consent(NamedTuple):
    """What the user agreed to by activating a hook."""

    rights: Rights | None = None  # None for a hook with no sandbox.
    imposed: bool = False  # The user asked for the sandbox, so it holds though the hook declares none.
    unconfined: bool = False  # It may run without its sandbox where none can start.
