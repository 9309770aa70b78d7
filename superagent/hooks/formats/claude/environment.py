"""What the active settings files, and the plugin if there is one, give to a hook's commands."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.definitions import Program, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.dialect import VARIABLES
from superagent.hooks.formats.claude.settings import settings_files
from superagent.hooks.scripts import find_scripts
from superagent.settings import Settings

_OWN_PATHS = ("CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_SKILL_DIR")


@dataclass(frozen=True)
class ClaudeEnv:
    source: Source
    project: Project
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    disabled_by: str = ""  # The file whose `disableAllHooks` holds.
    configs: tuple[Path, ...] = ()  # The settings files that had a say.
    watched: tuple[Path, ...] = ()
    data_folder: Path | None = None

    @property
    def literals(self) -> dict[str, str]:
        """A program's own `env` would expand these."""
        return {name: value for name, value in self.variables.items() if "${" in value}

    def expand_paths(self, text: str) -> str:
        for name, value in self._paths().items():
            text = text.replace(f"${{{name}}}", value)
        return text

    def program(self, command: str | tuple[str, ...], timeout: float) -> Program:
        root, env = self.project.root, {**VARIABLES, **self.variables}
        scripts = find_scripts(command, root, self._paths())
        shell = shutil.which("bash") or "/bin/bash"
        return Program(command, root, self.folder, env, timeout, shell=shell, scripts=scripts)

    def _paths(self) -> dict[str, str]:
        own = {name: self.variables[name] for name in _OWN_PATHS if name in self.variables}
        return own | {"CLAUDE_PROJECT_DIR": str(self.project.root)}


def read_surroundings(source: Source, project: Project, plugin: str = "") -> ClaudeEnv:
    """A later file wins, as in Claude Code. One that is not active is ignored."""
    variables: dict[str, str] = {}
    disabled_by, configs = "", []
    files = settings_files(project)
    for name, path in files.items():
        if name != source.name and not source.is_active(name):
            continue
        try:
            layer = Fields(read_json_object(path), path)
            own, disables = layer.variables("env"), layer.flag("disableAllHooks", bool(disabled_by))
        except ConfigError:
            if name == source.name:
                raise
            continue  # It is a hook too, and is reported as one.
        variables |= own
        disabled_by = (disabled_by or name) if disables else ""
        configs += [path] if own or "disableAllHooks" in layer else []
    folder, data = project.root, None
    if plugin:
        folder, data = source.path, project.settings_folder / "plugin-data" / plugin
        variables |= {"CLAUDE_PLUGIN_ROOT": str(folder), "CLAUDE_PLUGIN_DATA": str(data)}
    watched = (*files.values(), Settings.of(project).path)
    return ClaudeEnv(source, project, folder, variables, disabled_by, tuple(configs), watched, data)
