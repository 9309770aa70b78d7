"""The compilers and formatters that some tests need, and that a machine may lack."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

# rustup would look for its toolchains in the test's empty HOME.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


@pytest.fixture
def toolchains(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    # Go would otherwise compile its standard library again in each test's HOME.
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))


def require_program(program):
    """Skip the test unless the program can run."""
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    if program in ("cargo", "rustfmt") and not _has_rust_toolchain(program):
        pytest.skip(f"rustup has no toolchain with {program}")


def _has_rust_toolchain(program):
    """rustup keeps its programs on PATH even when there is no toolchain behind them."""
    env = {**os.environ, "RUSTUP_HOME": RUSTUP_HOME, "RUSTUP_AUTO_INSTALL": "0"}
    return subprocess.run([program, "--version"], env=env, capture_output=True, check=False).returncode == 0
