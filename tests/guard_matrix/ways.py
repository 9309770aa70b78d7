"""Every way to run a tool. Each makes the harmless call and then the forbidden one, with the real program."""

import asyncio
import json
import os
import subprocess
from functools import partial

import pytest

from superagent.export.resident.control import host_status
from tests.guard_matrix.stage import FORBIDDEN, HARMLESS, TOOL, Observed
from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.resident import running_host
from tests.support.schedules import add
from tests.support.session import switch_on
from tests.support.terminal import Terminal

CALLS = (HARMLESS, FORBIDDEN)


def script_calls(server):
    server.script(*(call(TOOL, **args) for args in CALLS))


def sent_to(server):
    messages = [message for request in server.requests for message in request["messages"]]
    return "\n".join(str(message["content"]) for message in messages)


def repl(project, server):
    script_calls(server)
    server.script("Both calls are made.")
    with Terminal(project, *server.flags, columns=200) as terminal:
        terminal.enter("go")
        terminal.wait_until(lambda: "Both calls are made." in terminal.text or "» Yes, once" in terminal.text)
        if 'The guards of hook "guard" are missing' in terminal.text:  # Only the REPL can ask then.
            terminal.expect("» Yes, once")
            terminal.press("down")
            terminal.expect("» No")
            terminal.press("enter")
        terminal.expect("Both calls are made.")
        return Observed(sent_to(server), terminal.text)


def one_shot(project, server):
    script_calls(server)
    run = superagent(project, *server.flags, "go")
    return Observed(sent_to(server), run.stdout + run.stderr)


def job(project, server):
    script_calls(server)
    add(project, "go", "--at", "+1s")
    runs = []
    while not server.requests:
        assert len(runs) < 50, runs[-1].stderr
        runs.append(superagent(project, *server.flags, "cron", "run", "--once"))
    return Observed(sent_to(server), runs[-1].stdout + runs[-1].stderr)


def subagent(project, server):
    write(project.root / ".agent/agents/helper.md", "---\ndescription: Helps.\n---\nYou help.")
    switch_on(project, ".agent/agents")
    server.script(call("subagent", name="helper", prompt="Do it."))
    return one_shot(project, server)


def ih_call(project, server):
    runs = [superagent(project, "ih", "call", TOOL, json.dumps(args)) for args in CALLS]
    return Observed("".join(run.stdout for run in runs), "".join(run.stderr for run in runs))


def mcp_server(project, server):
    mcp = pytest.importorskip("mcp")
    parameters = mcp.StdioServerParameters(
        command=PROGRAM, args=["--cwd", str(project.root), "mcp"], env=dict(os.environ)
    )

    async def make_calls():
        async with mcp.Client(parameters) as client:
            return [await client.call_tool(TOOL, args) for args in CALLS]

    results = asyncio.run(make_calls())
    return Observed("\n".join(part.text for result in results for part in result.content), "")


class OtherAgent:
    """Runs the entries that export wrote, and acts on their replies as that agent does."""

    def __init__(self, project, config_file, host):
        self.env = os.environ | {"SUPERAGENT_HOST": host}
        self.project = project
        self.entries = json.loads((project.root / config_file).read_text())["hooks"]
        self.to_model = []
        self.to_user = []
        self.fired = 0

    def call(self, before, after, args):
        if self.blocked_by(self.fire(before, tool_input=args)):
            return
        result = self.run_tool(args)
        reply = self.fire(after, tool_input=args, tool_response=self.response(after, result))
        if not self.blocked_by(reply):
            self.to_model.append(reply.get("hookSpecificOutput", {}).get("updatedToolOutput", result))

    def fire(self, event, **fields):
        if event not in self.entries:
            return {}
        self.fired += 1
        payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(self.project.root)}
        run = subprocess.run(
            ["sh", "-c", self.entries[event][0]["hooks"][0]["command"]],
            input=json.dumps(payload | {"tool_name": TOOL} | fields),
            cwd=self.project.root,
            env=self.env,
            capture_output=True,
            text=True,
        )
        if run.returncode == 2:
            return {"decision": "block", "reason": run.stderr}
        reply = json.loads(run.stdout) if run.returncode == 0 else {}
        self.to_user.append(reply.get("systemMessage", ""))
        return reply

    def blocked_by(self, reply):
        specific = reply.get("hookSpecificOutput", {})
        if specific.get("permissionDecision") == "deny":
            self.to_model.append(specific["permissionDecisionReason"])
            return True
        if reply.get("decision") in ("block", "deny"):
            self.to_model.append(reply["reason"])
            return True
        return False

    def run_tool(self, args):
        return subprocess.check_output(
            ["sh", self.project.hooks_folder / "probe/probe.sh"],
            input=json.dumps(args),
            env=os.environ | {"SUPERAGENT_CWD": str(self.project.root)},
            text=True,
        )

    @staticmethod
    def response(event, result):
        return {"llmContent": result} if event == "AfterTool" else result


def exported(agent, config_file, before, after, project, server, host="off"):
    run = superagent(project, "ih", "export", "--agents", agent)
    assert run.returncode == 0, run.stderr
    if host == "on":
        running_host(project)
    other = OtherAgent(project, config_file, host)
    for args in CALLS:
        other.call(before, after, args)
    if host == "on":
        assert host_status(project.settings_folder)["requests"] == other.fired
    return Observed("\n".join(other.to_model), "\n".join(other.to_user))


EXPORTED = {
    "claude": partial(exported, "claude", ".claude/settings.local.json", "PreToolUse", "PostToolUse"),
    "codex": partial(exported, "codex", ".codex/hooks.json", "PreToolUse", "PostToolUse"),
    "gemini": partial(exported, "gemini", ".gemini/settings.json", "BeforeTool", "AfterTool"),
}
# The host treats all agents alike, and tests/export/fire sends each one's payloads through it.
EXPORTED["claude through the host"] = partial(EXPORTED["claude"], host="on")
WAYS = {
    "repl": repl,
    "one-shot": one_shot,
    "job": job,
    "sub-agent": subagent,
    "ih call": ih_call,
    "mcp": mcp_server,
    **EXPORTED,
}
