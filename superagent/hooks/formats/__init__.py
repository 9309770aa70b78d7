"""The list of hook formats. When two of them find the same name, the earlier one has it."""

from superagent.core.project import Project
from superagent.hooks.definitions import Format, Source
from superagent.hooks.formats import (
    agent_definitions,
    agents_yaml,
    cecli,
    hooks_json,
    mcp_files,
    native,
    skill_folders,
)
from superagent.hooks.formats.claude import agents, commands, plugins, settings

FORMATS: tuple[Format, ...] = (
    plugins,
    agents_yaml,
    native,
    skill_folders,
    hooks_json,
    cecli,
    settings,
    commands,
    agent_definitions,
    agents,
    mcp_files,
)


def flag_sources(mapping: str | None, project: Project) -> list[Source]:
    """Return the hook that `--hooks` gives, if there is one."""
    if mapping is None:
        return []
    from superagent.hooks.formats.cecli.flag import HooksFlag

    return HooksFlag(mapping).discover(project)
