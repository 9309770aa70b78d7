import json

import pytest

from superagent.hooks.definitions import DEFAULT_PRIORITY
from tests.bundled.test_format import FORMAT, after_write
from tests.support.files import write


def install(root, path):
    """A formatter that replaces the file with its own path."""
    write(root / path, f"#!/bin/sh\nprintf %s '{path}'").chmod(0o755)


@pytest.mark.parametrize(
    ("file", "nearest", "farther"),
    [
        ("web/src/a.js", "web/node_modules/.bin/prettier", "node_modules/.bin/prettier"),
        ("my web/a.js", "my web/node_modules/.bin/prettier", "other/node_modules/.bin/prettier"),
        ("web/a.js", "node_modules/.bin/prettier", "../node_modules/.bin/prettier"),
        ("api/app/a.py", "api/.venv/bin/black", ".venv/bin/ruff"),
    ],
)
def test_the_formatter_nearest_to_the_file_is_used(root, file, nearest, farther):
    install(root, nearest)
    install(root, farther)
    write(root / file, "untidy")
    after_write(root, {"file_path": file})
    assert (root / file).read_text() == nearest


def test_it_runs_before_handlers_of_the_default_priority():
    [handler] = json.loads((FORMAT / "hook.json").read_text())["event_hooks"]
    assert handler["priority"] < DEFAULT_PRIORITY
