"""Follows each section of docs/recipes.md, and then checks that the hook does what the page says."""

import json
import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.files import REPOSITORY, commit_all, write
from tests.support.model_server import call
from tests.support.session import enter

SECTIONS = re.split(r"^## (.*)\n", (REPOSITORY / "docs/recipes.md").read_text(), flags=re.MULTILINE)[1:]
RECIPES = dict(zip(SECTIONS[::2], SECTIONS[1::2], strict=True))
FILE = re.compile(r"^`(internal-hooks/[^`]+)`:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Kitchen:
    def __init__(self, app, model_server, console):
        self.app = app
        self.root = app.project.root
        self.model_server = model_server
        self.console = console

    async def follow(self, recipe, answers=None):
        files = FILE.findall(recipe)
        [commands] = COMMANDS.findall(recipe)
        assert recipe.count("```") == 2 * (len(files) + 1), "a block would not be run"
        for path, text in files:
            write(self.root / path, text)
        self.console.answers = answers
        for line in commands.splitlines():
            outcome = await enter(self.app, "/" + line.removeprefix("superagent "))
            assert outcome.exit_code == 0, self.console.text
        self.console.answers = None

    async def results_of(self, *calls):
        self.model_server.script(*calls, "Done.")
        assert (await enter(self.app, "go")).text == "Done."
        return self.model_server.tool_results[-len(calls) :]


async def rule(kitchen, recipe):
    await kitchen.follow(recipe)
    results = await kitchen.results_of(
        call("bash", command="env CI=1 npm --version"), call("bash", command="echo npm")
    )
    assert "Use pnpm." in results[0]
    assert results[1] == "npm"


async def path_guard(kitchen, recipe):
    await kitchen.follow(recipe)
    await kitchen.results_of(call("file_write", file_path="migrations/1.sql", content="one"))
    [result] = await kitchen.results_of(call("file_write", file_path="./migrations/1.sql", content="two"))
    assert "Add a new one." in result
    assert (kitchen.root / "migrations/1.sql").read_text() == "one"


async def stop_while_failing(kitchen, recipe):
    await kitchen.follow(recipe)
    test = "import unittest\nclass Sum(unittest.TestCase):\n    def test(self):\n        assert 1 + 1 == 3\n"
    commit_all(kitchen.root)
    kitchen.model_server.script(
        call("file_write", file_path="test_sum.py", content=test),
        "Too early.",
        call("file_edit", file_path="test_sum.py", old_string="3", new_string="2"),
        "Done.",
    )
    assert (await enter(kitchen.app, "go")).text == "Done."
    assert "The tests fail" in kitchen.model_server.requests[2]["messages"][-1]["content"]


async def redactor(kitchen, recipe):
    await kitchen.follow(recipe)
    write(kitchen.root / "owners.txt", "Ask root@example.com first.")
    assert await kitchen.results_of(call("bash", command="cat owners.txt")) == ["Ask [address] first."]


class Jira(BaseHTTPRequestHandler):
    def do_GET(self):
        fields = {"summary": self.path, "description": self.headers["Authorization"]}
        self.send_response(200 if self.headers["Authorization"] == "Bearer the-token" else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"fields": fields}).encode())

    def log_message(self, *_):
        pass


async def api_tool(kitchen, recipe):
    with HTTPServer(("127.0.0.1", 0), Jira) as server:
        await kitchen.follow(recipe, answers=[f"http://127.0.0.1:{server.server_port}", "the-token"])
        threading.Thread(target=server.handle_request, daemon=True).start()
        results = await kitchen.results_of(call("jira_issue", key="APP-1"))
    assert results == ["/rest/api/2/issue/APP-1\nBearer ***"]


async def stateful(kitchen, recipe):
    await kitchen.follow(recipe)
    push = f"git push {shlex.quote(str(kitchen.root / 'no-such-folder'))}"
    results = await kitchen.results_of(*[call("bash", command=push) for _ in range(3)])
    assert ["of the conversation" in result for result in results] == [False, False, True]
    assert "push 3" in results[2]


CHECKS = {
    "A rule": rule,
    "A path guard": path_guard,
    "Tests on stop": stop_while_failing,
    "A redactor": redactor,
    "An API tool with a secret": api_tool,
    "A stateful hook": stateful,
}


@pytest.mark.parametrize("title", RECIPES)
async def test_the_recipe_works_as_printed(start, model_server, console, title):
    app = await start(model_server, permission_mode="bypass")
    await CHECKS[title](Kitchen(app, model_server, console), RECIPES[title])
