"""Sub-agent definitions: Markdown files with front matter, in a project or in the settings folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from superagent.core.project import Project
from superagent.core.text import clean, one_line, split_names
from superagent.documents import read_text, split_front_matter
from superagent.hooks.definitions import AgentDefinition, Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats import agent_definitions

if TYPE_CHECKING:
    from superagent.hooks.formats.cecli.handlers import EntryReader

NAME = "sub-agents"
KEYS = ("name", "description", "model", "tools", "hooks")


def discover(project: Project) -> Iterator[Source]:
    if _files(own := project.settings_folder / "agents"):
        yield Source(project.display(own), own, agent_definitions, always_active=True)
    for name in (".agent/agents", ".cecli/subagents"):
        if _files(project.root / name):
            yield Source(name, project.root / name, agent_definitions)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.cecli.handlers import EntryReader

    reader, warnings, paths = EntryReader(source.name, project), list[str](), _files(source.path)
    agents = tuple(_definition(path, reader, warnings) for path in paths)
    return Hook(
        source.name,
        agents=agents,
        warnings=tuple(warnings),
        configs=tuple(paths),
        code=tuple(reader.files),
        watched=(source.path,),
    )


def _files(folder: Path) -> list[Path]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [folder / name for name in sorted(names) if name.endswith(".md") and not name.startswith(".")]


def _definition(path: Path, reader: EntryReader, warnings: list[str]) -> AgentDefinition:
    values, body = split_front_matter(clean(read_text(path)), path)
    front = Fields(values, path, warnings=warnings)
    front.warn_of_unknown(KEYS)
    tools = tuple(split_names(*front.texts("tools")))
    return AgentDefinition(
        front.text("name", "").strip() or path.stem,
        one_line(front.text("description", "") or body, 1024),
        body.strip(),
        front.text("model", "").removeprefix("inherit"),
        tools if "tools" in front else None,
        reader.handlers(front.child("hooks")),
    )
