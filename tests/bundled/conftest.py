import pytest

from tests.support.files import git
from tests.support.toolchains import RUSTUP_HOME


@pytest.fixture
def root(tmp_path):
    """A git repository at an awkward path."""
    folder = tmp_path.resolve() / "my proj's $dir" / "é"
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    return folder


@pytest.fixture
def rust_toolchain(monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
