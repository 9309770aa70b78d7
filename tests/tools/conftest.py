import pytest

from superagent.documents.schemas import argument_problem
from superagent.tools.builtin import builtin_tools
from tests.support.tools import tool_context


@pytest.fixture
def tools():
    return {tool.name: tool for tool in builtin_tools()}


@pytest.fixture
def context(project):
    return tool_context(project, is_hidden=lambda path: path.suffix == ".secret")


@pytest.fixture
def call(tools, context):
    async def run(name, /, **args):
        assert argument_problem(tools[name].parameters, args) == ""
        return await tools[name].run(args, context)

    return run
