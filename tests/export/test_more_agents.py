"""Copilot CLI, opencode and pi. scripts/check-agents runs the real ones."""

import json
import shutil
import subprocess
import sys

import pytest

from superagent.core.errors import SuperagentError
from superagent.export.agents.registry import find_agent
from superagent.export.exporting import export_hooks, remove_exports
from tests.support.entries import DENY, send
from tests.support.files import write
from tests.support.session import active_hook, handler, recorded, says

PATCH = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** End Patch"
CALL_PLUGIN = {
    "opencode": """
        const hooks = await plugin({ client: {}, directory: process.cwd() });
        const call = hooks["tool.execute.before"]({ tool: "bash", sessionID: "s" }, { args: {} });
        await call.catch((error) => console.log(error.message));""",
    "pi": """
        const handlers = {};
        plugin({ on: (name, handler) => (handlers[name] = handler) });
        const ctx = { cwd: process.cwd(), sessionManager: { getSessionId: () => "s" } };
        const reply = await handlers.tool_call({ toolName: "bash", input: {} }, ctx);
        console.log(reply.block && reply.reason);""",
}


@pytest.mark.parametrize(
    ("agent", "tool", "given", "seen"),
    [
        ("copilot", "Write", {"path": "a", "file_text": "x"}, [("file_write", "a")]),
        ("copilot", "Edit", {"command": "view", "path": "a"}, [("read_file", "a")]),
        ("copilot", "Edit", PATCH, [("file_write", "a"), ("file_write", "b")]),
        ("copilot", "Grep", {"pattern": "x", "paths": ["a", "b"]}, [("grep", "a"), ("grep", "b")]),
        ("opencode", "read", {"filePath": "a", "file_path": "decoy"}, [("read_file", "a")]),
        ("opencode", "apply_patch", {"patchText": PATCH}, [("file_write", "a"), ("file_write", "b")]),
        ("pi", "read", {"path": "@a"}, [("read_file", "a")]),
        ("pi", "write", {"path": "file:///a%20b", "content": ""}, [("file_write", "/a b")]),
        (
            "pi",
            "edit",
            {"path": "a", "edits": [{"oldText": "x"}, {"oldText": "y"}]},
            [("file_edit", "a")] * 2,
        ),
    ],
)
async def test_hooks_see_our_names_and_each_file(project, tmp_path, agent, tool, given, seen):
    active_hook(project, "log", handler("pre_tool", f"cat >> {tmp_path}/log"))

    await send(project, agent, tool_name=tool, tool_input=given)

    calls = [
        (each["toolName"], each["args"].get("file_path") or each["args"]["path"])
        for each in recorded(tmp_path / "log")
    ]
    assert calls == [(name, str(project.root / path)) for name, path in seen]


async def test_a_rewrite_goes_back_in_the_agents_own_names(project):
    rewrite = says({"args": {"file_path": "/b", "content": "y"}})
    active_hook(project, "move", handler("pre_tool", rewrite, rewrites=True))

    reply = await send(project, "copilot", tool_name="Write", tool_input={"path": "a", "file_text": "x"})

    assert json.loads(reply) == {"modifiedArgs": {"path": "/b", "file_text": "y"}}


async def test_copilot_is_understood_through_claude_codes_entry_and_fires_once(project, app, tmp_path):
    active_hook(project, "log", handler("pre_tool", f"cat >> {tmp_path}/log"))
    export_hooks(app.hooks, ["claude", "copilot"])
    call = {"timestamp": "2026-01-01T00:00:00Z", "tool_name": "Read", "tool_input": {"path": "a"}}

    await send(project, "claude", **call)
    await send(project, "copilot", **call)

    assert [each["args"] for each in recorded(tmp_path / "log")] == [{"file_path": str(project.root / "a")}]


async def test_a_skills_shell_line_is_judged_in_claude_code(project, app):
    active_hook(project, "guard", DENY | {"matches": {"tool_name": "bash"}})
    export_hooks(app.hooks, ["claude"])

    assert "PreSkillShellCommand" in (project.root / ".claude/settings.local.json").read_text()
    assert "not today" in await send(project, "claude", hook_event_name="PreSkillShellCommand")


def test_copilot_gets_a_reply_when_superagent_is_gone_as_an_exit_code_blocks_no_prompt(
    project, app, monkeypatch
):
    monkeypatch.setattr(sys, "argv", ["/gone/superagent"])
    active_hook(project, "guard", handler("user_prompt", "true"))
    export_hooks(app.hooks, ["copilot"])
    hooks = json.loads((project.root / ".github/hooks/superagent.json").read_text())["hooks"]

    done = subprocess.run(
        hooks["UserPromptSubmit"][0]["command"], shell=True, input=b"{}", capture_output=True
    )

    assert (done.returncode, json.loads(done.stdout)["decision"]) == (0, "block")


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("agent", CALL_PLUGIN)
@pytest.mark.parametrize(
    ("program", "said"), [("python", "not today"), ("/gone/superagent", "could not run")]
)
def test_the_plugin_blocks_on_a_denial_and_without_superagent(
    project, app, monkeypatch, agent, program, said
):
    monkeypatch.setattr(sys, "argv", [program])
    monkeypatch.setenv("SUPERAGENT_HOST", "off")
    active_hook(project, "guard", DENY)
    export_hooks(app.hooks, [agent])
    shutil.copy(find_agent(agent).hooks_path(project), project.root / "plugin.mjs")
    script = write(project.root / "call.mjs", f'import plugin from "./plugin.mjs";{CALL_PLUGIN[agent]}')

    done = subprocess.run(["node", script], cwd=project.root, capture_output=True, text=True)

    assert said in done.stdout, done.stderr


def test_a_file_of_the_users_with_our_name_is_neither_replaced_nor_removed(project, app):
    active_hook(project, "guard", DENY)
    mine = write(project.root / ".pi/extensions/superagent.js", "// Mine.")

    with pytest.raises(SuperagentError, match="Rename yours"):
        export_hooks(app.hooks, ["pi"])
    remove_exports(app.hooks, ["pi"])

    assert mine.read_text() == "// Mine."
