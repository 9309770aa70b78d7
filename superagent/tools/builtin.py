"""The tools that every agent has."""

from superagent.core.tool import Tool
from superagent.tools.basics import basic_tools
from superagent.tools.files import file_tools
from superagent.tools.git import git_tools
from superagent.tools.memory import memory_tools
from superagent.tools.search import search_tools
from superagent.tools.shell import bash_tool


def builtin_tools() -> list[Tool]:
    return [*file_tools(), *search_tools(), bash_tool(), *git_tools(), *memory_tools(), *basic_tools()]
