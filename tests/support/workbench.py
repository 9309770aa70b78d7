"""Short ways to drive `/ih`, and hooks that have nothing wrong with them."""

import json
from typing import NamedTuple

import pytest

from superagent.core.console import Progress
from tests.support.files import commit_all, git, write
from tests.support.session import active_hook, enter, handler

PAPERWORK = {"README.md": "# A hook\n", "CHANGELOG.md": "# Changelog\n"}
GUARD = """#!/bin/sh
case $(cat) in
*forbidden*) echo '{"decision": "deny", "reason": "That word is forbidden."}' ;;
esac
"""


class Ran(NamedTuple):
    code: int
    text: str


@pytest.fixture
async def app(start):
    return await start(in_repl=True)


@pytest.fixture
def ih(app, console):
    """Runs `/ih LINE`, and gives its exit code and all that it showed."""

    async def ih(line):
        console.notices.clear()
        outcome = await enter(app, f"/ih {line}")
        return Ran(
            outcome.exit_code, "\n".join([console.text, *(each.text for each in console.of(Progress))])
        )

    return ih


def guard(project, command="./guard.sh", files=None, name="sentry", **entry):
    """An active hook that denies `echo` the word "forbidden"."""
    entry = handler("pre_tool", command, matches={"tool_name": "echo"}) | entry
    folder = active_hook(project, name, entry, files=PAPERWORK | {"guard.sh": GUARD} | (files or {}))
    (folder / "guard.sh").chmod(0o755)
    return folder


def guard_files(prefix="", **entry):
    manifest = {"event_hooks": [handler("pre_tool", "sh guard.sh", matches={"tool_name": "echo"}, **entry)]}
    return {
        prefix + name: text for name, text in (PAPERWORK | {"hook.json": manifest, "guard.sh": GUARD}).items()
    }


def publish(folder, files):
    """Commits the files to a repository there, and gives the commit."""
    for name, content in files.items():
        write(folder / name, content)
    git(folder, "init", "-q", "-b", "main")
    commit_all(folder)
    return git(folder, "rev-parse", "HEAD").strip()


def locked(project):
    return json.loads((project.hooks_folder / "hooks.lock").read_text())["hooks"]


async def is_guarded(ih):
    return "That word is forbidden" in (await ih('call echo {"text": "forbidden"}')).text
