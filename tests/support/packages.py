"""Hooks whose gate needs a local package, so that installs need no network."""

import shutil
import zipfile

import pytest

from tests.support.files import write, write_hook
from tests.support.session import handler
from tests.support.workbench import PAPERWORK

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")

NODE_GATE = """const words = require("words");
if (require("fs").readFileSync(0, "utf8").includes("forbidden")) {
  console.log(JSON.stringify({decision: "deny", reason: words}));
}
"""
PYTHON_GATE = """import json, sys
import words
if "forbidden" in sys.stdin.read():
    print(json.dumps({"decision": "deny", "reason": words.REASON}))
"""


@pytest.fixture(autouse=True)
def no_registry(monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")


def gate_hook(project, command, files, name="sentry"):
    """An inactive hook with one gate for `echo`."""
    manifest = {"event_hooks": [handler("pre_tool", command, matches={"tool_name": "echo"})]}
    return write_hook(project, name, manifest, PAPERWORK | files)


def node_hook(project, command="node gate.js"):
    folder = gate_hook(project, command, {"gate.js": NODE_GATE})
    use_node_package(folder, "one", "That word is forbidden.")
    return folder


def use_node_package(folder, source, reason, **package_json):
    write(folder / source / "package.json", {"name": "words", "version": "1.0.0"})
    write(folder / source / "index.js", f"module.exports = {reason!r};")
    write(folder / "package.json", {"dependencies": {"words": f"file:{source}"}} | package_json)


def wheel(folder, version="1.0", reason="That word is forbidden."):
    """Builds the package `words`, and gives the wheel's file name."""
    name = f"words-{version}-py3-none-any.whl"
    info = f"words-{version}.dist-info"
    with zipfile.ZipFile(folder / name, "w") as archive:
        archive.writestr("words.py", f"REASON = {reason!r}\n")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: words\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return name


def header(*dependencies):
    return f"# /// script\n# dependencies = {list(dependencies)!r}\n# ///\n"
