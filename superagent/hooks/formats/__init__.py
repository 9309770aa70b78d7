"""One adapter a format. The first to find a name has it."""

from superagent.hooks.formats import agent_definitions, cecli, native, skill_folders
from superagent.hooks.records import Format

FORMATS: tuple[Format, ...] = (native, skill_folders, cecli, agent_definitions)
