"""What the active settings files, and the plugin if there is one, give to a hook's commands."""

from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen
from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.config.keys import NO_OWNER, Owner
from superagent.hooks.definitions import Program, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.dialect import VARIABLES
from superagent.hooks.formats.claude.settings_files import settings_files
from superagent.hooks.scripts import find_scripts
from superagent.settings import Settings

_PATH_VARIABLES = ("CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_SKILL_DIR")


@frozen
class ClaudeEnv:
    """The folder, variables and settings with which one hook's commands run."""

    source: Source
    project: Project
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    disabled_by: str = ""  # The file whose `disableAllHooks` is in force.
    configs: tuple[Path, ...] = ()  # The settings files that set `env` or `disableAllHooks`.
    watched: tuple[Path, ...] = ()
    data_folder: Path | None = None
    owner: Owner = NO_OWNER

    @property
    def literals(self) -> dict[str, str]:
        """The variables that must be passed with each request, as a program's own `env` would expand them."""
        return {name: value for name, value in self.variables.items() if "${" in value}

    def expand_paths(self, text: str) -> str:
        """Replace `${CLAUDE_PROJECT_DIR}` and the other path variables with their values."""
        for name, value in self._paths().items():
            text = text.replace("${" + name + "}", value)
        return text

    def program(self, command: str | tuple[str, ...], timeout: float) -> Program:
        return Program(
            command,
            cwd=self.project.root,
            hook_folder=self.folder,
            env={**VARIABLES, **self.variables},
            timeout=timeout,
            # These commands are written for bash, so /bin/sh is no fallback.
            shell=self.project.env.which("bash") or "/bin/bash",
            scripts=find_scripts(command, self.project.root, self._paths(), self.project.env),
            owner=self.owner,
        )

    def _paths(self) -> dict[str, str]:
        paths = {name: self.variables[name] for name in _PATH_VARIABLES if name in self.variables}
        paths["CLAUDE_PROJECT_DIR"] = str(self.project.root)
        return paths


def read_claude_env(source: Source, project: Project, plugin: str = "") -> ClaudeEnv:
    """Merge the active settings files. A later file wins, as in Claude Code."""
    variables: dict[str, str] = {}
    disabled_by = ""
    configs = []
    files = settings_files(project)
    for name, path in files.items():
        if name != source.name and not source.is_active(name):
            continue
        try:
            layer = Fields(read_json_object(path), path)
            layer_variables = layer.variables("env")
            disabled = layer.flag("disableAllHooks", default=bool(disabled_by))
        except ConfigError:
            if name == source.name:
                raise
            continue  # That file is a hook too, and reports its own error.
        variables |= layer_variables
        if not disabled:
            disabled_by = ""
        elif not disabled_by:
            disabled_by = name
        if layer_variables or "disableAllHooks" in layer:
            configs.append(path)

    folder = project.root
    data_folder = None
    if plugin:
        folder = source.path
        data_folder = project.settings_folder / "plugin-data" / plugin
        variables["CLAUDE_PLUGIN_ROOT"] = str(folder)
        variables["CLAUDE_PLUGIN_DATA"] = str(data_folder)

    return ClaudeEnv(
        source=source,
        project=project,
        folder=folder,
        variables=variables,
        disabled_by=disabled_by,
        configs=tuple(configs),
        watched=(*files.values(), Settings.of(project).path),
        data_folder=data_folder,
        owner=Owner(source.name),
    )
