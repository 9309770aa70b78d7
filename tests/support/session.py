"""An App in the test's own process, and short ways to write hooks for it."""

import json
import shlex

import pytest

from superagent.app import App, Config
from superagent.dispatch import Input
from superagent.hooks import activation
from superagent.settings import Settings
from tests.support.files import write_hook


def says(reply):
    """A shell line that prints this reply."""
    return f"printf '%s\\n' {shlex.quote(json.dumps(reply))}"


def handler(event, command, **more):
    return {"event": event, "command": command, **more}


def switch_on(project, *names):
    activation.change(Settings.of(project), project.root, add=names)


def active_hook(project, name, *handlers, files=None, **manifest):
    folder = write_hook(project, name, {"event_hooks": list(handlers), **manifest}, files)
    switch_on(project, name)
    return folder


def recorded(path):
    """The payloads that a `cat >> FILE` handler was given."""
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


async def enter(app, text, source="user"):
    return await app.dispatch(Input(text, source))


@pytest.fixture
async def start(project, console):
    """Starts an App; `server=model_server` gives it a model."""
    apps = []

    async def start(server=None, **config):
        config.setdefault("project", project)
        if server:
            config |= {"base_url": server.url, "model": "scripted"}
        apps.append(App(Config(**config), console))
        await apps[-1].start()
        return apps[-1]

    yield start
    for app in apps:
        await app.close()
