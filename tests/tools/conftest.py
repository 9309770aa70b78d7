import pytest

from superagent.agent.conversation import Conversation
from superagent.documents.schemas import argument_problem
from superagent.tools.builtin import builtin_tools


@pytest.fixture
def tools(project):
    reader = Conversation.new(project)
    return {
        tool.name: tool
        for tool in builtin_tools(project, lambda: reader, hidden=lambda path: path.suffix == ".secret")
    }


@pytest.fixture
def call(tools):
    async def run(name, /, **args):
        assert argument_problem(tools[name].parameters, args) == ""
        return await tools[name].run(args)

    return run
