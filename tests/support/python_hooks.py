import textwrap

import yaml

from tests.support.files import write
from tests.support.session import switch_on

SOURCE = """\
import json, sys, time
from cecli.hooks import BaseHook, HookHelpers
from cecli.hooks.types import HookType

class Check(BaseHook):
    type = HookType.{kind}
    name = "by-attribute"

    async def execute(self, coder, metadata):
{body}
"""


def python_source(event, body):
    return SOURCE.format(kind=event.upper(), body=textwrap.indent(textwrap.dedent(body), " " * 8))


def python_hook(project, event, body, config=None, **entry):
    """Activates a .cecli.conf.yml with one Python hook whose `execute` has this body."""
    write(project.root / "check.py", python_source(event, body))
    hooks = {event: [{"name": "Check", "file": "check.py"} | entry]}
    write(project.root / ".cecli.conf.yml", yaml.safe_dump({"hooks": hooks} | (config or {})))
    switch_on(project, ".cecli.conf.yml")


async def echo(app):
    return await app.agent.pipeline.call("echo", {"text": "secret"})
