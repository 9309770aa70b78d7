"""`--hooks`: the cecli mapping as JSON, YAML or a path. Giving it on the command line is consent."""

import os
from dataclasses import dataclass
from pathlib import Path

from superagent.core.project import Project
from superagent.documents import DocumentError, parse_json, parse_yaml, read_text
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.cecli.handlers import read_hook

FLAG = "--hooks"

_NOT_A_MAPPING = "this is neither a file nor a mapping. Give one like {pre_tool: [{command: ./guard.sh}]}."


@dataclass
class HooksFlag:
    """The format whose only hook is the flag's value."""

    value: str
    NAME: str = "cecli"

    def discover(self, project: Project) -> list[Source]:
        path = self._file(project) or Path(os.devnull)
        return [Source(FLAG, path, self, always_active=True)]

    def load(self, source: Source, project: Project) -> Hook:
        config = self._parse(project)
        if "hooks" in config.values:
            return read_hook(FLAG, config, project)
        return read_hook(FLAG, config, project, events=config)

    def _parse(self, project: Project) -> Fields:
        path = self._file(project)
        if path is None:
            text = self.value
            is_json = text.lstrip().startswith('{"')
        else:
            text = read_text(path, strict=True)
            is_json = path.suffix == ".json"
        origin = path or FLAG
        values = parse_json(text, origin) if is_json else parse_yaml(text, origin)
        if not isinstance(values, dict):
            raise DocumentError(origin, _NOT_A_MAPPING)
        return Fields(values, origin)

    def _file(self, project: Project) -> Path | None:
        """Return the file that the value names, if there is one."""
        path = project.start / project.env.expanduser(self.value)
        if os.path.isfile(path):
            return path
        return None
