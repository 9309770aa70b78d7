"""Sub-agent definitions: Markdown files with front matter, in a project or in the settings folder."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from superagent.core.project import Project
from superagent.core.text import clean, one_line, split_names
from superagent.documents import read_text, split_front_matter
from superagent.hooks.definitions import AgentDefinition, Format, Hook, Source
from superagent.hooks.fields import Fields

if TYPE_CHECKING:
    from superagent.hooks.formats.cecli.handlers import EntryReader

NAME = "sub-agents"
KEYS = ("name", "description", "model", "tools", "hooks")

_THIS_FORMAT: Format = sys.modules[__name__]
_MAX_DESCRIPTION = 1024


def discover(project: Project) -> Iterator[Source]:
    user_folder = project.settings_folder / "agents"
    if _markdown_files(user_folder):
        yield Source(project.display(user_folder), user_folder, _THIS_FORMAT, always_active=True)
    for name in (".agent/agents", ".cecli/subagents"):
        folder = project.root / name
        if _markdown_files(folder):
            yield Source(name, folder, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.cecli.handlers import EntryReader

    reader = EntryReader(source.name, project)
    warnings: list[str] = []
    paths = _markdown_files(source.path)
    agents = tuple(_read_definition(path, reader, warnings) for path in paths)
    return Hook(
        source.name,
        agents=agents,
        warnings=tuple(warnings),
        configs=tuple(paths),
        code=tuple(reader.python_files),
        watched=(source.path,),
    )


def _markdown_files(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):
        return []
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if name.endswith(".md") and not name.startswith(".")]


def _read_definition(path: Path, reader: EntryReader, warnings: list[str]) -> AgentDefinition:
    values, body = split_front_matter(clean(read_text(path)), path)
    front_matter = Fields(values, path, warnings=warnings)
    front_matter.warn_of_unknown(KEYS)
    tools = None
    if "tools" in front_matter:
        tools = tuple(split_names(*front_matter.texts("tools")))
    return AgentDefinition(
        name=front_matter.text("name", "").strip() or path.stem,
        description=one_line(front_matter.text("description", "") or body, _MAX_DESCRIPTION),
        prompt=body.strip(),
        model=front_matter.text("model", "").removeprefix("inherit"),
        tools=tools,
        handlers=reader.read_handlers(front_matter.child("hooks")),
    )
