import os

import pytest
from hypothesis import HealthCheck, settings

from superagent.core.project import find_project
from tests.support.console import RecordingConsole
from tests.support.files import git

pytest_plugins = ["tests.support.model_server", "tests.support.modes", "tests.support.session"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

INHERITED_SETTINGS = (
    "SUPERAGENT_",
    "OPENAI_",
    "COMMANDCODE_",
    "SYSTEM_ONE_",
    "CLAUDE_",
    "TEMPORAL_",
    "GIT_",
    "XDG_",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has its own HOME, with no key, model address or git identity."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(INHERITED_SETTINGS) or name.endswith("_API_KEY") or name == "NO_COLOR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


@pytest.fixture
def project(tmp_path, home):
    root = tmp_path / "project"
    root.mkdir()
    git(root, "init", "-q", "-b", "main")
    return find_project(root)


@pytest.fixture
def console():
    return RecordingConsole()
