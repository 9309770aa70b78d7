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


@dataclass
class HooksFlag:
    value: str
    NAME: str = "cecli"

    def discover(self, project: Project) -> list[Source]:
        return [Source(FLAG, self._path(project) or Path(os.devnull), self, always_active=True)]

    def load(self, source: Source, project: Project) -> Hook:
        path = self._path(project)
        text, origin = (read_text(path, strict=True), path) if path else (self.value, FLAG)
        is_json = path.suffix == ".json" if path else text.lstrip().startswith('{"')
        mapping = parse_json(text, origin) if is_json else parse_yaml(text, origin)
        if not isinstance(mapping, dict):
            problem = (
                "this is neither a file nor a mapping. Give one like {pre_tool: [{command: ./guard.sh}]}."
            )
            raise DocumentError(origin, problem)
        config = Fields(mapping, origin)
        return read_hook(FLAG, config, project, None if "hooks" in mapping else config)

    def _path(self, project: Project) -> Path | None:
        path = project.start / os.path.expanduser(self.value)
        return path if os.path.isfile(path) else None
