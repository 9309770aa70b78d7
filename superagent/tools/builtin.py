"""The tools that every agent has."""

from superagent.core.tool import Tool
from superagent.tools.background import BackgroundCommands
from superagent.tools.basics import ECHO, SYSTEM_DATE
from superagent.tools.editing import FILE_EDIT, FILE_WRITE
from superagent.tools.git import GIT_DIFF, GIT_STATUS
from superagent.tools.memory import MEMORY_RECALL, MEMORY_WRITE
from superagent.tools.reading import READ_FILE
from superagent.tools.search import GLOB, GREP, LIST_FILES, PROJECT_TREE
from superagent.tools.shell import shell_tools


def builtin_tools(background: BackgroundCommands | None = None) -> list[Tool]:
    """Return them in the order in which the model sees them."""
    return [
        READ_FILE,
        FILE_WRITE,
        FILE_EDIT,
        LIST_FILES,
        PROJECT_TREE,
        GLOB,
        GREP,
        *shell_tools(background or BackgroundCommands()),
        GIT_STATUS,
        GIT_DIFF,
        MEMORY_WRITE,
        MEMORY_RECALL,
        SYSTEM_DATE,
        ECHO,
    ]
