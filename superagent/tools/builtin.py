"""The tools that every agent has."""

from collections.abc import Callable
from pathlib import Path

from superagent.core.project import Project
from superagent.core.tool import Tool
from superagent.tools.basics import basic_tools
from superagent.tools.files import Reader, file_tools
from superagent.tools.git import git_tools
from superagent.tools.memory import memory_tools
from superagent.tools.search import search_tools
from superagent.tools.shell import bash_tool


def builtin_tools(
    project: Project, reader: Callable[[], Reader], hidden: Callable[[Path], bool]
) -> list[Tool]:
    """`hidden` is true for a file whose content must stay out of searches and diffs."""
    return [
        *file_tools(project, reader),
        *search_tools(project, hidden),
        bash_tool(project),
        *git_tools(project, hidden),
        *memory_tools(project),
        *basic_tools(),
    ]
