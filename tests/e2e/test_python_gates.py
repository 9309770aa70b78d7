"""Python gates in the real program, where the model's SDK is loaded lazily and the proxy variables are real."""

import os

from tests.hooks.python.test_system_one import endpoint  # noqa: F401
from tests.support.model_server import ModelServer, call
from tests.support.program import superagent
from tests.support.python_hooks import python_hook, python_source
from tests.support.session import active_hook


def test_system_one_on_loopback_is_not_asked_through_the_proxy(project, model_server, endpoint):  # noqa: F811
    python_hook(project, "pre_tool", "await HookHelpers.system_one(coder, judge='Safe?')")
    model_server.script(call("system_date"))
    with ModelServer() as proxy:
        env = os.environ | {"HTTP_PROXY": proxy.url.removesuffix("/v1")}
        done = superagent(project, *model_server.flags, "--system-one", endpoint.url, "-p", "go", env=env)
    assert (done.returncode, len(endpoint.seen), proxy.connections) == (0, 1, [])


def test_two_gates_import_the_sdks_types_at_once(project, model_server):
    for name, imported in (("a", "Batch"), ("b", "Model")):
        source = python_source("pre_tool", f"from openai.types import {imported}\nprint({imported}.__name__)")
        active_hook(project, name, {"event": "pre_tool", "file": "check.py"}, files={"check.py": source})
    model_server.script(call("echo", text="it ran"))
    done = superagent(project, *model_server.flags, "-p", "go")
    assert model_server.tool_results == ["it ran"]
    assert "a: Batch" in done.stderr
    assert "b: Model" in done.stderr
