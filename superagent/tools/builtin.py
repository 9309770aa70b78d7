"""The tools that need nothing but the project."""

from collections.abc import Callable
from pathlib import Path

from superagent.project import Project
from superagent.tool import Tool
from superagent.tools.basics import basic_tools
from superagent.tools.files import file_tools
from superagent.tools.git import git_tools
from superagent.tools.memory import memory_tools
from superagent.tools.search import search_tools
from superagent.tools.shell import bash_tool


def builtin_tools(project: Project, hidden: Callable[[Path], bool] = lambda path: False) -> list[Tool]:
    """`hidden` is true for a file whose content must stay out of searches and diffs."""
    return [
        *file_tools(project),
        *search_tools(project, hidden),
        bash_tool(project),
        *git_tools(project, hidden),
        *memory_tools(project),
        *basic_tools(),
    ]
