"""Limits a runtime to the hooks that were exported to one agent."""

from superagent.core.project import Project
from superagent.export.record import Export, required_names, session_exports, yaml_entry
from superagent.hooks.definitions import Handler
from superagent.hooks.formats import agents_yaml


class ExportFilter:
    """Leaves out all that was not exported, as the calling agent runs the hooks of its own config itself."""

    def __init__(self, project: Project, agent_name: str, fallback: str = "") -> None:
        """`fallback` is the agent whose export counts if this one has none."""
        self.export = Export()
        self._project = project
        self._agent_name = agent_name
        self._fallback = fallback
        self._required: frozenset[str] = frozenset()

    def reload(self) -> None:
        exports = session_exports(self._project)
        self.export = exports.get(self._agent_name) or exports.get(self._fallback) or Export()
        self._required = required_names(self._project)

    def includes_hook(self, name: str) -> bool:
        return name in self._required or self.export.includes(name)

    def includes_handler(self, handler: Handler) -> bool:
        # Only the entries of agents.yaml are exported one by one.
        if handler.hook != agents_yaml.HOOK or handler.hook in self._required:
            return True
        return self.export.includes(yaml_entry(handler.name))
