"""Each right, without a sandbox, denied and granted, in every way that a hook's code runs."""

import asyncio
import json
import os
import subprocess

import pytest

from superagent.export.resident.control import host_status
from tests.support.files import write
from tests.support.program import superagent
from tests.support.resident import running_host
from tests.support.sandbox import needs_bubblewrap
from tests.support.session import active_hook, handler

pytestmark = needs_bubblewrap

# It tries each access, and tells in its context which ones worked.
PROBE = """
const fs = require("fs"), net = require("net"), readline = require("readline");
const works = (action) => { try { action(); return true; } catch { return false; } };
const connects = (port) => new Promise((done) => {
  const socket = net.connect(port, "127.0.0.1", () => { socket.destroy(); done(true); });
  socket.on("error", () => done(false));
});
async function probe() {
  const could = {
    read: works(() => fs.readFileSync(process.env.HOME + "/notes/a")),
    write: works(() => fs.writeFileSync(process.env.SUPERAGENT_CWD + "/docs/new", "")),
    network: await connects(PORT),
    env: process.env.SOME_TOKEN === "t0ken",
  };
  const names = Object.keys(could).filter((name) => could[name]);
  return JSON.stringify({ decision: "allow", context: `could [${names}]` });
}
readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id } = JSON.parse(line);
  const stdout = await probe();
  console.log(id ? JSON.stringify({ id, exit: 0, stdout }) : stdout);
});
"""
GRANTS = {
    "read": ["~/notes"],
    "write": ["docs"],
    "network": True,
    "env": ["SOME_TOKEN"],
    "approve": True,
}


def rights_seen(text, *, approved):
    names = text.partition("could [")[2].partition("]")[0]
    assert "could [" in text, text
    return {*filter(None, names.split(",")), *(["approve"] if approved else [])}


async def in_our_agent(project, start, mode):
    app = await start()
    if mode == "standby":
        pool = app.hooks.runners.pool
        app.hooks.prepare(app.agent)
        async with asyncio.timeout(30):
            while not any(standby.is_ready for standby in pool.standbys.values()):
                await asyncio.sleep(0.01)
        [standby] = pool.standbys.values()
    result = await app.agent.pipeline.call("bash", {"command": "touch ran"})
    if mode == "standby":
        assert standby.child.process.returncode == 0
    await app.close()
    return rights_seen(result.context, approved=not result.is_error)


def in_claude_code(project, host):
    assert superagent(project, "ih", "export", "--agents", "claude").returncode == 0
    if host == "on":
        running_host(project)
        before = host_status(project.settings_folder)["requests"]
    entries = json.loads((project.root / ".claude/settings.local.json").read_text())["hooks"]
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "true"}}
    reply = subprocess.check_output(
        ["sh", "-c", entries["PreToolUse"][0]["hooks"][0]["command"]],
        input=json.dumps(payload | {"cwd": str(project.root), "session_id": "s"}),
        cwd=project.root,
        env=os.environ | {"SUPERAGENT_HOST": host},
        text=True,
    )
    if host == "on":
        assert host_status(project.settings_folder)["requests"] == before + 1
    return rights_seen(reply, approved='"allow"' in reply)


@pytest.mark.parametrize("way", ["process", "standby", "worker", "export", "host"])
async def test_a_hook_has_each_right_only_without_a_sandbox_or_when_it_declares_it(
    project, home, start, listener, monkeypatch, way
):
    monkeypatch.setenv("SOME_TOKEN", "t0ken")
    write(home / "notes/a", "x")
    write(project.root / "docs/old", "")
    mode = {"mode": way} if way in ("process", "standby", "worker") else {}
    files = {"probe.cjs": PROBE.replace("PORT", str(listener))}

    async def rights_with(**manifest):
        active_hook(project, "probe", handler("pre_tool", "node probe.cjs", **mode), files=files, **manifest)
        assert superagent(project, "ih", "activate", "probe").returncode == 0
        if mode:
            return await in_our_agent(project, start, way)
        return in_claude_code(project, host="on" if way == "host" else "off")

    assert await rights_with() == set(GRANTS)
    assert await rights_with(sandbox={}) == set()
    for right, value in GRANTS.items():
        assert await rights_with(sandbox={right: value}) == {right}
