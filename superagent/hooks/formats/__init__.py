"""One adapter a format. The first to find a name has it."""

from superagent.hooks.formats import agent_definitions, agents_yaml, cecli, hooks_json, native, skill_folders
from superagent.hooks.formats.claude import commands, plugins, settings
from superagent.hooks.records import Format

FORMATS: tuple[Format, ...] = (
    plugins,
    native,
    skill_folders,
    hooks_json,
    cecli,
    agents_yaml,
    settings,
    commands,
    agent_definitions,
)
