import pytest

from superagent.agent.conversation import Conversation
from superagent.permissions.modes import Mode
from superagent.permissions.policy import Permissions
from superagent.settings import Settings
from superagent.tools.builtin import builtin_tools


@pytest.fixture
def tools(project):
    return {
        tool.name: tool
        for tool in builtin_tools(project, lambda: Conversation.new(project), lambda path: False)
    }


@pytest.fixture
def settings(project):
    return Settings(project.settings_folder)


@pytest.fixture
def permissions(project, settings):
    def make(mode=Mode.DEFAULT, allow=(), deny=(), **more):
        return Permissions(project, settings, mode, allow, deny, **more)

    return make
