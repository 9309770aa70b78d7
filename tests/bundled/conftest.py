import os
from pathlib import Path

import pytest

from tests.support.files import git

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.fixture
def root(tmp_path):
    """A git repository at an awkward path."""
    folder = tmp_path.resolve() / "my proj's $dir" / "é"
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    return folder


@pytest.fixture
def rust_toolchain(monkeypatch):
    """rustup would look for it in the test's empty HOME."""
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
