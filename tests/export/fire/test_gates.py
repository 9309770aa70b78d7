import json
import os
import signal
import subprocess

import pytest

from superagent.core.errors import ConfigError, SuperagentError
from superagent.export.exporting import export_hooks, unexport_hooks
from superagent.hooks.loading.lock_file import LockEntry, change_lock
from tests.support.files import REPOSITORY, is_running, wait_until, write
from tests.support.program import PROGRAM, superagent
from tests.support.session import active_hook, handler, recorded, says, switch_on

SHELLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
DENY = says({"decision": "deny", "reason": "not today"})
PATCH = """*** Begin Patch
*** Add File: new.txt
+one
  *** Delete File: old.txt
*** Update File: a.py
*** Move to: b.py
@@ def f():
 kept
-before
+after
*** End Patch
"""

every_agent = pytest.mark.parametrize("agent", SHELLS)


def shell(agent, line="ls"):
    return {"tool_name": SHELLS[agent], "tool_input": {"command": line}}


def decided(reply):
    own = reply.get("hookSpecificOutput", {})
    return (
        own.get("permissionDecision", reply.get("decision")),
        own.get("permissionDecisionReason", reply.get("reason")),
    )


@pytest.fixture
def seen(project):
    folder = active_hook(project, "spy", handler("pre_tool", "cat >> seen"))
    return lambda: [(each["toolName"], each["args"]) for each in recorded(folder / "seen")]


@every_agent
@pytest.mark.parametrize(
    ("command", "said"), [(DENY, "not today"), ("exit 1", "could not run"), ("./deleted.sh", "could not run")]
)
async def test_a_gate_that_denies_or_fails_blocks(project, fire, agent, command, said):
    active_hook(project, "guard", handler("pre_tool", command, matches={"tool_name": "bash"}))

    decision, reason = decided(await fire(agent, "pre_tool", **shell(agent)))

    assert decision == "deny"
    assert said in reason
    assert await fire(agent, "pre_tool", tool_name="other", tool_input={}) == {}


@pytest.mark.parametrize(("agent", "decision"), [("claude", "ask"), ("codex", "deny"), ("gemini", "deny")])
async def test_a_question_is_a_denial_where_it_cannot_be_asked(project, fire, agent, decision):
    ask = says({"decision": "ask", "reason": "sure?"})
    active_hook(project, "guard", handler("pre_tool", ask), handler("user_prompt", ask))

    assert decided(await fire(agent, "pre_tool", **shell(agent)))[0] == decision
    assert decided(await fire(agent, "user_prompt", prompt="Hi"))[0] in ("block", "deny")


@pytest.mark.parametrize(
    ("agent", "path", "decision"),
    [
        ("claude", "a.txt", "allow"),
        ("claude", "../outside.txt", None),
        ("claude", ".git/config", None),
        ("codex", "a.txt", None),
    ],
)
async def test_allow_skips_only_an_ordinary_question(project, fire, agent, path, decision):
    active_hook(project, "yes", handler("pre_tool", says({"decision": "allow"})))

    reply = await fire(agent, "pre_tool", tool_name="Write", tool_input={"file_path": path, "content": ""})

    assert decided(reply)[0] == decision


@pytest.mark.parametrize(
    ("agent", "tool", "given", "name", "args"),
    [
        ("claude", "Bash", {"command": "ls", "timeout": 2000}, "bash", {"command": "ls", "timeout": 2}),
        ("claude", "Monitor", {"command": "ls"}, "bash", {"command": "ls"}),
        ("claude", "Read", {"file_path": "/a"}, "read_file", {"file_path": "/a"}),
        ("claude", "NotebookEdit", {"notebook_path": "/a"}, "file_edit", {"file_path": "/a"}),
        (
            "claude",
            "MultiEdit",
            {"file_path": "/a", "edits": [{"new_string": "b"}]},
            "file_edit",
            {"new_string": "b"},
        ),
        ("claude", "mcp__db__drop", {"path": "x"}, "mcp__db__drop", {"path": "x"}),
        ("codex", "view_image", {"path": "/a.png"}, "read_file", {"file_path": "/a.png"}),
        ("gemini", "replace", {"allow_multiple": True}, "file_edit", {"replace_all": True}),
        ("gemini", "grep_search", {"dir_path": "/a", "path": "/decoy"}, "grep", {"path": "/a"}),
        ("gemini", "invoke_agent", {"agent_name": "a"}, "subagent", {"name": "a"}),
        ("gemini", "read_many_files", {"include": ["/a"]}, "read_file", {"file_path": "/a"}),
    ],
)
async def test_hooks_see_our_tool_names_and_arguments(fire, seen, agent, tool, given, name, args):
    await fire(agent, "pre_tool", tool_name=tool, tool_input=given)

    [(seen_name, seen_args)] = seen()
    assert seen_name == name
    assert seen_args.items() >= args.items()


async def test_a_patch_is_one_call_for_each_file_from_the_agents_folder(project, fire, seen):
    folder = project.root / "sub"

    await fire("codex", "pre_tool", cwd=str(folder), tool_name="apply_patch", tool_input={"command": PATCH})

    edit = {"old_string": "kept\nbefore\n", "new_string": "kept\nafter\n"}
    assert seen() == [
        ("file_write", {"file_path": f"{folder}/new.txt", "content": "one\n"}),
        ("file_write", {"file_path": f"{folder}/old.txt", "content": "", "deleted": True}),
        ("file_edit", {"file_path": f"{folder}/a.py"} | edit),
        ("file_edit", {"file_path": f"{folder}/b.py"} | edit),
    ]


@pytest.mark.parametrize(
    ("tool", "text", "target"),
    [("apply_patch", PATCH, "b.py"), ("Bash", f"cd 'a b' && apply_patch <<'EOF'\n{PATCH}EOF", "a b/b.py")],
)
async def test_one_denied_file_denies_the_whole_patch(project, fire, tool, text, target):
    matches = {"tool_name": "file_edit", "tool_args_match": f"project/{target}$"}
    active_hook(project, "guard", handler("pre_tool", DENY, matches=matches))

    assert decided(await fire("codex", "pre_tool", tool_name=tool, tool_input={"command": text}))[0] == "deny"


@pytest.mark.parametrize(
    ("agent", "fields"),
    [
        ("claude", {"updatedInput": {"command": "ls -a"}}),
        ("codex", {"permissionDecision": "allow", "updatedInput": {"command": "ls -a"}}),
        ("gemini", {"tool_input": {"command": "ls -a"}}),
    ],
)
async def test_a_rewrite_comes_back_in_the_agents_terms(project, fire, agent, fields):
    active_hook(project, "edit", handler("pre_tool", says({"args": {"command": "ls -a"}}), rewrites=True))

    own = (await fire(agent, "pre_tool", **shell(agent)))["hookSpecificOutput"]

    assert own == {"hookEventName": own["hookEventName"]} | fields


async def test_a_rewritten_path_gets_the_agents_key_and_is_the_projects(project, fire):
    active_hook(project, "edit", handler("pre_tool", says({"args": {"path": "src"}}), rewrites=True))

    reply = await fire(
        "gemini", "pre_tool", cwd="/", tool_name="list_directory", tool_input={"dir_path": "."}
    )

    assert reply["hookSpecificOutput"]["tool_input"] == {"dir_path": f"{project.root}/src"}


async def test_a_rewrite_of_a_patch_is_denied_with_the_wanted_change(project, fire):
    rewrite = says({"args": {"file_path": "safe.txt", "content": "one\n"}})
    active_hook(project, "edit", handler("pre_tool", rewrite, rewrites=True))

    reply = await fire("codex", "pre_tool", tool_name="apply_patch", tool_input={"command": PATCH})

    assert decided(reply)[0] == "deny"
    assert decided(reply)[1].endswith('{"file_path":"safe.txt"}')


@pytest.mark.parametrize(
    ("agent", "fields"),
    [
        ("claude", {"tool_name": "mcp__superagent__to-do"}),
        ("codex", {"tool_name": "mcp__superagent__to_do"}),
        ("gemini", {"tool_name": "x", "mcp_context": {"server_name": "superagent", "tool_name": "to-do"}}),
    ],
)
async def test_only_a_tool_of_our_own_server_is_left_to_it(project, fire, agent, fields):
    tool = {"name": "to-do", "description": "List.", "command": "cat"}
    active_hook(project, "guard", handler("pre_tool", DENY), tools=[tool])

    assert await fire(agent, "pre_tool", tool_input={}, **fields) == {}
    assert decided(await fire(agent, "pre_tool", tool_name="mcp__superagent__no", tool_input={}))[0] == "deny"


async def test_hooks_of_the_agents_own_config_do_not_run_again(project, fire):
    entry = {"hooks": [{"type": "command", "command": "exit 2"}]}
    write(project.root / ".claude/settings.json", {"hooks": {"PreToolUse": [entry]}})
    switch_on(project, ".claude/settings.json")

    assert await fire("claude", "pre_tool", **shell("claude")) == {}


async def test_a_hook_that_was_taken_out_does_not_run(project, fire, start):
    active_hook(project, "guard", handler("pre_tool", DENY))
    active_hook(project, "quiet", handler("pre_tool", "true"))
    hub = (await start()).hooks
    export_hooks(hub, ["claude"])
    assert decided(await fire("claude", "pre_tool", **shell("claude")))[0] == "deny"

    unexport_hooks(hub, ["guard"])

    assert await fire("claude", "pre_tool", **shell("claude")) == {}


async def test_the_user_hears_of_a_gate_that_has_no_entry_yet(project, fire, start):
    active_hook(project, "nag", handler("stop", "true"))
    export_hooks((await start()).hooks, ["codex"])
    assert await fire("codex", "user_prompt", prompt="Hi") == {}

    active_hook(project, "guard", handler("pre_tool", DENY))

    message = (await fire("codex", "user_prompt", prompt="Hi"))["systemMessage"]
    assert "pre_tool" in message
    assert "ih export --agents codex" in message


@pytest.mark.parametrize(
    "between",
    [
        None,
        {"event": "session_start", "source": "compact"},
        {"event": "user_prompt", "agent_id": "a sub-agent"},
    ],
)
async def test_a_hook_that_changes_during_a_turn_blocks_and_does_not_run(project, fire, between):
    folder = active_hook(project, "guard", handler("pre_tool", "sh guard.sh"), files={"guard.sh": DENY})
    await fire("codex", "user_prompt", prompt="Hi")
    write(folder / "guard.sh", "touch ran")

    with pytest.raises(ConfigError, match="ih activate guard"):
        if between:
            await fire("codex", **between)
        await fire("codex", "pre_tool", **shell("codex"))
    assert not (folder / "ran").exists()


async def test_a_prompt_accepts_the_users_change(project, fire):
    folder = active_hook(project, "guard", handler("pre_tool", "sh guard.sh"), files={"guard.sh": DENY})
    await fire("claude", "user_prompt", prompt="Hi")
    write(folder / "guard.sh", "true")

    assert "changed" in (await fire("claude", "user_prompt", prompt="Again"))["systemMessage"]
    assert await fire("claude", "pre_tool", **shell("claude")) == {}


async def test_fire_gives_up_before_the_agent_does(project, fire):
    active_hook(project, "slow", handler("pre_tool", "sleep 300"))

    with pytest.raises(ConfigError, match="took longer"):
        await fire("claude", "pre_tool", seconds=0.05, **shell("claude"))


def test_a_process_that_is_stuck_outside_its_loop_is_ended(project, monkeypatch):
    stuck = (REPOSITORY / "scripts/check_agents/probe/freeze.py").read_text()
    active_hook(
        project, "ice", {"event": "pre_tool", "name": "Freeze", "file": "f.py"}, files={"f.py": stuck}
    )
    payload = json.dumps({"hook_event_name": "PreToolUse"} | shell("claude"))
    monkeypatch.setenv("SUPERAGENT_FIRE_TIMEOUT", "2")

    done = superagent(project, "ih", "fire", "--agent", "claude", stdin=payload)

    assert (done.returncode, done.stdout) == (-signal.SIGALRM, "")


@pytest.mark.parametrize("seconds", ["0", "901", "soon"])
def test_a_time_limit_that_the_agent_would_not_wait_for_is_refused(project, monkeypatch, seconds):
    monkeypatch.setenv("SUPERAGENT_FIRE_TIMEOUT", seconds)

    done = superagent(project, "ih", "fire", "--agent", "claude")

    assert done.returncode == 2
    assert "from 1 to 900" in done.stderr


async def test_entries_of_agents_yaml_are_exported_one_by_one(project, home, fire, start):
    entries = {name: {"script": f"{name}.sh", "events": ["PreToolUse"]} for name in ("one", "two")}
    write(
        home / ".agents/agents.yaml",
        {"hooks": entries | {"sub": entries["one"] | {"events": ["SubagentStop"]}}},
    )
    for name in entries:
        write(home / f".agents/hooks/{name}.sh", f"echo no from {name} >&2; exit 2")
    switch_on(project, "~/.agents/agents.yaml")
    hub, config = (await start()).hooks, project.root / ".codex/hooks.json"

    assert "Codex runs two." in export_hooks(hub, ["codex"], ["two"])
    reason = decided(await fire("codex", "pre_tool", **shell("codex")))[1]
    assert ("from one" in reason, "from two" in reason) == (False, True)
    assert await fire("codex", "user_prompt", prompt="Hi") == {}
    assert "SubagentStop" not in config.read_text()

    assert "runs one, two, sub." in export_hooks(hub, ["codex"], ["~/.agents/agents.yaml"])
    assert "SubagentStop" in config.read_text()
    assert (await fire("codex", "SubagentStop", agent_id="a", agent_type="b"))["decision"] == "block"
    assert await fire("codex", "SubagentStop", agent_id="a") == {}

    unexport_hooks(hub, ["~/.agents/agents.yaml"])
    assert not config.exists()


async def test_a_required_hook_goes_wherever_a_hook_does(project, fire, start):
    active_hook(project, "guard", handler("pre_tool", DENY))
    active_hook(project, "quiet", handler("stop", "true"))
    change_lock(project, {"guard": LockEntry("builtin:guard", digest="0" * 64, required=True)})
    hub = (await start()).hooks

    assert "runs guard, quiet" in export_hooks(hub, ["claude"], ["quiet"])
    assert "not today" in decided(await fire("claude", "pre_tool", **shell("claude")))[1]
    with pytest.raises(SuperagentError, match="--remove"):
        unexport_hooks(hub, ["guard"])


@pytest.mark.parametrize(
    ("stdin", "said"),
    [
        ("", "not JSON"),
        pytest.param(" " * (33 << 20), "limit of 32 MiB", id="huge"),
        ('{"hook_event_name": "BeforeTool"}', "one of PreToolUse"),
        ('{"hook_event_name": "PreToolUse"}', '"tool_name"'),
    ],
)
def test_a_bad_payload_exits_2(project, stdin, said):
    done = superagent(project, "ih", "fire", "--agent", "claude", stdin=stdin)

    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_the_agent_does_not_wait_for_an_async_handler(project):
    waiting = "until [ -e go ]; do sleep 0.02; done"
    folder = active_hook(project, "late", handler("pre_tool", waiting, **{"async": True}))
    payload = json.dumps({"hook_event_name": "PreToolUse"} | shell("claude"))
    words, pipe = [PROGRAM, "ih", "fire", "--agent", "claude"], subprocess.PIPE

    with subprocess.Popen(words, cwd=project.root, stdin=pipe, stdout=pipe, start_new_session=True) as firing:
        firing.stdin.write(payload.encode())
        firing.stdin.close()
        assert firing.wait(120) == 0
        with pytest.raises(ProcessLookupError):  # So an agent that ends the group leaves the handler be.
            os.killpg(firing.pid, 0)
        assert firing.stdout.read() == b"{}\n"
    write(folder / "go", "")

    # The journal's entry is the last thing that the detached process writes.
    journal = project.state_folder / "journal.jsonl"
    wait_until(lambda: journal.exists() and journal.read_text().endswith("\n"), seconds=120)
    assert [(each["hook"], each["exit"]) for each in recorded(journal)] == [("late", 0)]


async def test_hooks_json_is_exported_by_name_and_claudes_own_file_is_not(project, fire, start):
    write(project.root / "hooks.json", {"PreToolUse": [{"matcher": "bash", "run": "exit 1"}]})
    write(project.root / ".claude/settings.json", {"permissions": {"deny": ["Bash"]}})
    switch_on(project, "hooks.json", ".claude/settings.json")
    hub = (await start()).hooks
    assert await fire("gemini", "pre_tool", **shell("gemini")) == {}

    export_hooks(hub, ["gemini"], ["hooks.json"])

    assert decided(await fire("gemini", "pre_tool", **shell("gemini")))[0] == "deny"
    with pytest.raises(SuperagentError, match="cannot be exported"):
        export_hooks(hub, ["gemini"], [".claude/settings.json"])


def test_a_worker_answers_and_does_not_outlive_the_call(project):
    worker = """import json, os, sys, time
open("pid", "w").write(str(os.getpid()))
print(json.dumps({"id": json.loads(input())["id"], "exit": 2, "stdout": "", "stderr": "not now"}), flush=True)
time.sleep(300)
"""
    gate = handler("pre_tool", "python3 w.py", mode="worker")
    folder = active_hook(project, "guard", gate, files={"w.py": worker})
    payload = json.dumps({"hook_event_name": "PreToolUse"} | shell("claude"))

    done = superagent(project, "--cwd", str(project.root), "ih", "fire", "--agent", "claude", stdin=payload)

    assert "not now" in decided(json.loads(done.stdout))[1]
    wait_until(lambda: not is_running(int((folder / "pid").read_text())))
