import os
import socket

import pytest
from hypothesis import HealthCheck, settings

from superagent.core.project import find_project
from superagent.export.resident.control import stop_host
from tests.support.console import RecordingConsole
from tests.support.files import git

pytest_plugins = [
    "tests.support.model_server",
    "tests.support.modes",
    "tests.support.sandbox",
    "tests.support.session",
    "tests.support.toolchains",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Only what finds this machine's programs. Any other variable could be a key, an address or a setting.
INHERITED = ("PATH", "TMPDIR", "PYENV_ROOT", "PYENV_VERSION", "PYTEST_CURRENT_TEST")
# The proxy catches the hosted presets that have no variable for their address.
ADDRESS_VARIABLES = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST", "HTTPS_PROXY")


@pytest.fixture
def dead_end():
    """A loopback address of this test's own, at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, dead_end):
    """Every test starts from an empty environment, with its own HOME and no way to a preset's address."""
    folder = tmp_path_factory.mktemp("home")
    for name in os.environ.keys() - INHERITED:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ADDRESS_VARIABLES:
        monkeypatch.setenv(name, dead_end)
    yield folder
    stop_host(folder / ".superagent-r")  # An exported entry starts one.


@pytest.fixture
def no_model(home, monkeypatch):
    """For a test in which no model is set up, or only the settings file names one."""
    monkeypatch.delenv("OPENAI_BASE_URL")


@pytest.fixture
def project(tmp_path, home):
    root = tmp_path / "project"
    root.mkdir()
    git(root, "init", "-q", "-b", "main")
    return find_project(root)


@pytest.fixture
def console():
    return RecordingConsole()
