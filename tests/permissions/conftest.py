import pytest

from superagent.permissions.modes import Mode
from superagent.permissions.policy import Permissions
from superagent.settings import Settings
from superagent.tools.builtin import builtin_tools


@pytest.fixture
def tools():
    return {tool.name: tool for tool in builtin_tools()}


@pytest.fixture
def settings(project):
    return Settings.of(project)


@pytest.fixture
def permissions(project, settings):
    def make(mode=Mode.DEFAULT, allow=(), deny=(), **more):
        return Permissions(project, settings, mode, allow, deny, **more)

    return make
