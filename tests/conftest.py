import os

import pytest
from hypothesis import HealthCheck, settings

from superagent.core.project import find_project
from superagent.export.resident.control import stop_host
from tests.support.console import RecordingConsole
from tests.support.files import git

pytest_plugins = ["tests.support.model_server", "tests.support.modes", "tests.support.session"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Only what finds this machine's programs. Any other variable could be a key, an address or a setting.
INHERITED = ("PATH", "TMPDIR", "PYENV_ROOT", "PYENV_VERSION", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test starts from an empty environment, with its own HOME."""
    folder = tmp_path_factory.mktemp("home")
    for name in os.environ.keys() - INHERITED:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    yield folder
    stop_host(folder / ".superagent-r")  # An exported entry starts one.


@pytest.fixture
def project(tmp_path, home):
    root = tmp_path / "project"
    root.mkdir()
    git(root, "init", "-q", "-b", "main")
    return find_project(root)


@pytest.fixture
def console():
    return RecordingConsole()
