import asyncio
import json
import os
import resource
import signal
import sys
from functools import partial

import pytest

from superagent.authoring.backtest import reader_main, running, transcripts
from superagent.core.console import Activity, Output
from tests.support.files import children_of, commit_all, git, is_running, until, write, write_hook
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import enter, handler, recorded, says
from tests.support.terminal import Terminal
from tests.support.transcripts import (
    claude_bash,
    claude_call,
    claude_session,
    codex_call,
    codex_patch,
    codex_session,
)

RULES = [
    {"deny": "bash(npm *)", "reason": "Use pnpm."},
    {"ask": "file_edit(migrations/**)", "reason": "Migrations need review."},
]
DENY_ALL = """import json, sys
for line in sys.stdin:
    print(json.dumps({"id": json.loads(line)["id"], "exit": 2, "stderr": "No."}), flush=True)
"""


@pytest.fixture
def backtest(ih, console):
    async def backtest(words):
        ran = await ih(f"backtest {words} --json")
        assert ran.code == 0, ran.text
        return json.loads("\n".join(output.text for output in console.of(Output)))

    return backtest


@pytest.fixture
def calls_from(project, backtest):
    """Gives every call that a gate is shown, as its tool and its command or path."""

    async def calls_from(words, **entry):
        gate = handler("pre_tool", [sys.executable, "gate.py"], mode="worker", **entry)
        write_hook(project, "all", {"event_hooks": [gate]}, {"gate.py": DENY_ALL})
        found = []
        for item in (await backtest(f"all --from {words}"))["items"]:
            subject = item["args"].get("command") or item["args"].get("file_path", "")
            found.append(f"{item['toolName']} {subject}".strip().replace(str(project.root), "ROOT"))
        return sorted(found)

    return calls_from


@pytest.fixture
def history(project, home):
    write_hook(project, "rules", {"rules": RULES})
    edit = {"file_path": f"{project.root}/migrations/1.py", "old_string": "a", "new_string": "b"}
    lines = ["npm test", "echo npm", "npm test", "env A=1 npm i", "npm ci", "npm run it", "touch ran"]
    claude_session(home / ".claude", project.root, *map(claude_bash, lines), claude_call("Edit", edit))
    return edit


async def test_the_report_groups_examples_by_reason_and_runs_nothing(project, ih, history):
    assert (await ih("backtest rules --from claude")).text == (
        "rules: 8 calls from 1 Claude Code conversation\n"
        "5 denied · 1 asked · 0 failed · 2 passed\n"
        "\n"
        "Denied 5 calls: Use pnpm.\n"
        "  bash npm test  ×2\n"
        "  bash env A=1 npm i\n"
        "  bash npm ci\n"
        "  and 1 other\n"
        "\n"
        "Asked 1 call: Migrations need review.\n"
        "  file_edit migrations/1.py"
    )
    assert not (project.root / "ran").exists()
    assert not (project.state_folder / "journal.jsonl").exists()


async def test_json_counts_every_call_and_lists_identical_ones_once(backtest, history):
    report = await backtest("rules --from claude")
    items = report.pop("items")
    assert report == {"calls": 8, "denied": 5, "asked": 1, "failed": 0}
    assert len(items) == 5
    assert items[-1] == {
        "toolName": "file_edit",
        "args": history,
        "decision": "ask",
        "reason": "Migrations need review.",
    }


async def test_a_long_list_of_items_is_one_json_object(project, home, backtest):
    write_hook(project, "rules", {"rules": RULES})
    lines = [f"npm i {number}" for number in range(400)]
    claude_session(home / ".claude", project.root, *map(claude_bash, lines))
    assert [item["args"]["command"] for item in (await backtest("rules --from claude"))["items"]] == lines


async def test_saved_examples_pass_as_tests_and_are_not_saved_twice(project, ih, history):
    assert "Saved 4 cases" in (await ih("backtest rules --from claude --save")).text
    assert "already" in (await ih("backtest rules --from claude --save")).text
    assert "4 cases passed" in (await ih("test rules")).text
    write_hook(project, "rules", {"rules": RULES[:1]})
    assert "1 of 4 cases failed" in (await ih("test rules")).text


async def test_its_own_conversations_are_the_default(project, app, start, model_server, backtest, history):
    model_server.script(call("bash", command="npm -v"), call("echo", text="a"), "Done.")
    await enter(await start(model_server, permission_mode="plan"), "go")
    report = await backtest("rules")
    assert (report["calls"], report["items"][0]["args"]) == (2, {"command": "npm -v"})
    assert (await backtest("rules --from superagent,claude --from codex"))["calls"] == 10


async def test_which_claude_sessions_count(project, home, tmp_path, calls_from):
    root, claude, tree = project.root, home / ".claude", tmp_path / "tree"
    commit_all(root)
    git(root, "worktree", "add", "-q", str(tree))
    git(root, "init", "-q", "vendor")
    first = claude_bash("top")
    claude_session(claude, root, first, claude_bash("after cd", cwd=str(tmp_path)))
    claude_session(claude, root, first, name="fork")
    claude_session(claude, root, claude_bash("delegated", isSidechain=True), name="session/subagents/agent-1")
    claude_session(claude, root / "gone", claude_call("Read", {"file_path": "a"}))
    claude_session(claude, tree, claude_call("Write", {"file_path": f"{tree}/b", "content": ""}))
    removed = root / ".claude/worktrees/fix"
    claude_session(claude, removed, claude_call("Read", {"file_path": f"{removed}/c"}))
    claude_session(claude, root / "vendor", claude_bash("nested"))
    claude_session(claude, f"{root}-two", claude_bash("next door"))
    expected = ["bash after cd", "bash top", "file_write ROOT/b", "read_file ROOT/c", "read_file ROOT/gone/a"]
    assert await calls_from("claude", subagents=False) == expected
    assert await calls_from("claude") == sorted([*expected, "bash delegated"])


async def test_a_forked_session_is_counted_once(project, home, backtest):
    write_hook(project, "rules", {"rules": RULES})
    first = claude_bash("npm i")
    claude_session(home / ".claude", project.root, first)
    claude_session(home / ".claude", project.root, first, claude_bash("npm i"), name="fork")
    assert (await backtest("rules --from claude"))["denied"] == 2


async def test_codex_calls_are_translated_as_for_a_hook(project, home, calls_from):
    in_shell = "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: old\n*** End Patch\nEOF"
    codex_session(
        home / ".codex",
        project.root / "src",
        codex_call("exec_command", {"cmd": "ls"}),
        codex_call("shell", {"command": ["bash", "-lc", "ls | wc"]}),
        codex_call("exec_command", {"cmd": in_shell, "workdir": "deep"}),
        codex_patch("*** Add File: a\n+text\n*** Update File: b\n@@\n-x\n+y\n"),
        codex_call("view_image", {"path": "c.png"}),
        codex_call("query", {}, namespace="mcp__db"),
        {"type": "message", "role": "assistant", "content": []},
    )
    source = {"subagent": {"thread_spawn": {"depth": 1}}}
    delegated = codex_call("exec_command", {"cmd": "delegated"})
    codex_session(home / ".codex", project.root, delegated, name="child", source=source)
    codex_session(home / ".codex", home, codex_call("exec_command", {"cmd": "elsewhere"}), name="other")
    assert await calls_from("codex", subagents=False) == [
        f"bash {in_shell}",
        "bash ls",
        "bash ls | wc",
        "file_edit ROOT/src/b",
        "file_write ROOT/src/a",
        "file_write ROOT/src/deep/old",
        "mcp__db__query",
        "read_file ROOT/src/c.png",
    ]
    assert "bash delegated" in await calls_from("codex")


async def test_the_agents_folders_can_be_elsewhere(project, home, tmp_path, monkeypatch, calls_from):
    claude_session(home / ".claude", project.root, claude_bash("at home"))
    claude_session(tmp_path / "a", project.root, claude_bash("claude"))
    codex_session(tmp_path / "b", project.root, codex_call("exec_command", {"cmd": "codex"}))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "a"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "b"))
    assert await calls_from("claude,codex") == ["bash claude", "bash codex"]


async def test_since_leaves_out_old_calls_and_old_files(project, home, calls_from):
    old = claude_bash("old", timestamp="2020-06-01T00:00:00.000Z")
    claude_session(home / ".claude", project.root, old, claude_bash("new"))
    untouched = claude_session(home / ".claude", project.root, claude_bash("older"), name="untouched")
    os.utime(untouched, (0, 0))
    assert await calls_from("claude --since 30d") == ["bash new"]
    assert await calls_from("claude --since 2020-01-31") == ["bash new", "bash old"]


async def test_what_cannot_be_read_is_counted_and_the_rest_is_judged(project, home, console, calls_from):
    too_deep = json.loads("[" * transcripts.MAX_NESTING + "]" * transcripts.MAX_NESTING)
    broken = [
        b'{"type": "assistant", "mess',
        b"\xff\xfe\xfd",
        b"[1]",
        b"[" * 1_500,
        {"type": "assistant", "message": None},
        claude_call("Bash", "ls"),
        claude_bash("x" * transcripts.MAX_LINE_BYTES),
        claude_call("Bash", {"command": "deep", "more": too_deep}),
    ]
    records = [claude_bash("before"), *broken, b"", claude_bash("after \ud83d\0")]
    path = claude_session(home / ".claude", project.root, *records)
    (path.parent / "gone.jsonl").symlink_to("nowhere")
    write(home / ".codex/sessions/old.jsonl.zst", b"\x28\xb5\x2f\xfd")
    assert await calls_from("claude,codex") == ["bash after \ufffd\ufffd", "bash before"]
    assert f"8 lines could not be read. The first is {project.display(path)}:4" in console.text
    assert "2 transcripts could not be read" in console.text


async def test_processes_run_side_by_side_once_for_each_call_with_scratch_data(
    project, home, tmp_path, backtest
):
    # Each waits for the other, so one at a time they would time out.
    line = (
        f'cat >> {tmp_path}/inputs; cd "$SUPERAGENT_DATA_DIR"; pwd > {tmp_path}/data; touch $$; '
        'until [ "$(ls | wc -l)" -ge 2 ]; do sleep 0.01; done'
    )
    write_hook(project, "slow", {"event_hooks": [handler("pre_tool", line, timeout=10)]})
    claude_session(home / ".claude", project.root, *map(claude_bash, ["a", "a", "b", "a"]))
    report = await backtest("slow --from claude")
    assert report == {"calls": 4, "denied": 0, "asked": 0, "failed": 0, "items": []}
    assert sorted(payload["args"]["command"] for payload in recorded(tmp_path / "inputs")) == ["a", "b"]
    assert not os.path.exists((tmp_path / "data").read_text().strip())
    assert not (project.state_folder / "data").exists()


async def test_one_worker_gets_every_call_in_order_across_batches(project, home, backtest):
    counter = """import json, sys
for number, line in enumerate(sys.stdin):
    print(json.dumps({"id": json.loads(line)["id"], "exit": 2, "stderr": str(number)}), flush=True)
"""
    gate = handler("pre_tool", [sys.executable, "gate.py"], mode="worker")
    write_hook(project, "counter", {"event_hooks": [gate]}, {"gate.py": counter})
    padding = "x" * (reader_main.BATCH_BYTES // 10)
    lines = [f"echo {number} {padding}" for number in range(35)]
    claude_session(home / ".claude", project.root, *map(claude_bash, lines))
    items = (await backtest("counter --from claude"))["items"]
    assert [item["args"]["command"] for item in items] == lines
    assert [item["reason"] for item in items] == [str(number) for number in range(35)]


async def test_a_worker_starts_once_with_its_config_and_scratch_data(project, home, tmp_path, backtest):
    line = f'echo "$LEVEL $SUPERAGENT_DATA_DIR" >> {tmp_path}/starts; exec {sys.executable} gate.py'
    gates = [handler("pre_tool", line, mode="worker", name=name) for name in ("first", "second")]
    manifest = {"event_hooks": gates, "config": {"LEVEL": {"default": "high"}}}
    write_hook(project, "all", manifest, {"gate.py": DENY_ALL})
    claude_session(home / ".claude", project.root, claude_bash("a"), claude_bash("b"))
    assert (await backtest("all --from claude"))["denied"] == 2
    [start] = (tmp_path / "starts").read_text().splitlines()
    assert start.startswith("high /")
    assert "superagent-data-" in start


@pytest.mark.parametrize("command", [["./missing"], "exit 1"])
async def test_a_worker_that_cannot_start_fails_every_call(project, home, backtest, command):
    write_hook(project, "broken", {"event_hooks": [handler("pre_tool", command, mode="worker")]})
    claude_session(home / ".claude", project.root, *map(claude_bash, "abcde"))
    assert (await backtest("broken --from claude"))["failed"] == 5


async def test_the_progress_follows_the_judged_calls_and_not_the_reader(
    history, backtest, console, monkeypatch
):
    monkeypatch.setattr(running, "FRAME_SECONDS", 0)
    await backtest("rules --from claude")
    labels = [notice.label for notice in console.of(Activity) if notice.running and "%" in notice.label]
    assert labels[0] == "[--------------------] 0% · 0 calls"
    assert labels[1].count("#") < 10
    assert labels[1].endswith(" · 1 call")
    assert labels[-1] == "[####################] 100% · 8 calls"


def test_the_command_line_draws_the_bar_on_a_terminal_only(project, home, tmp_path):
    gate = handler("pre_tool", f"until [ -e {tmp_path}/go ]; do sleep 0.01; done")
    write_hook(project, "slow", {"event_hooks": [gate]})
    claude_session(home / ".claude", project.root, claude_bash("ls"))
    words = ("ih", "backtest", "slow", "--from", "claude")
    with Terminal(project, *words) as terminal:
        terminal.expect("----] 0% · 0 calls")
        write(tmp_path / "go", "")
        terminal.expect("1 passed")
        assert "%" not in terminal.text
    assert "%" not in superagent(project, *words).stderr


async def test_a_gate_gets_the_derived_fields_of_the_arguments_as_rewritten(
    project, home, tmp_path, backtest
):
    rewriter = handler("pre_tool", says({"args": {"command": "sudo pnpm i"}}), rewrites=True)
    rewriter["matches"] = {"tool_name": "bash"}
    write_hook(project, "spy", {"event_hooks": [rewriter, handler("pre_tool", f"cat >> {tmp_path}/inputs")]})
    read = claude_call("Read", {"file_path": "./src/a.py"})
    claude_session(home / ".claude", project.root, claude_bash("npm i"), read)
    await backtest("spy --from claude")
    seen = {payload["toolName"]: payload for payload in recorded(tmp_path / "inputs")}
    assert seen["bash"]["commands"] == [["pnpm", "i"]]
    assert seen["read_file"]["relativePath"] == "src/a.py"


async def test_of_several_gates_the_strongest_decides(project, home, backtest):
    rules = [{"ask": "bash(git *)", "reason": "Ask first."}]
    gate = handler("pre_tool", "grep -q push && echo No push. >&2 && exit 2; exit 0")
    write_hook(project, "both", {"rules": rules, "event_hooks": [gate]})
    claude_session(home / ".claude", project.root, *map(claude_bash, ["git log", "git push", "ls"]))
    items = (await backtest("both --from claude"))["items"]
    assert [(item["decision"], item["reason"]) for item in items] == [
        ("ask", "Ask first."),
        ("deny", "No push."),
    ]


@pytest.fixture
async def stuck_reader(project, home, ih):
    """Starts a back-test whose reader waits on a named pipe. Gives its task and the reader's process."""
    write_hook(project, "rules", {"rules": RULES})
    path = claude_session(home / ".claude", project.root, claude_bash("npm i"))
    os.mkfifo(path.with_name("never.jsonl"))
    task = asyncio.create_task(ih("backtest rules --from claude"))

    def find():
        return [pid for pid, words in children_of(os.getpid()).items() if reader_main.__name__ in words]

    await until(find)
    return task, find()[0]


async def test_a_reader_that_dies_gives_an_error_and_no_partial_result(stuck_reader):
    task, pid = stuck_reader
    os.kill(pid, signal.SIGKILL)
    ran = await task
    assert ran.code == 1
    assert "reads the transcripts was killed by signal 9, so there is no result" in ran.text
    assert "denied" not in ran.text


async def test_an_interrupt_ends_the_reader(stuck_reader):
    task, pid = stuck_reader
    task.cancel()
    await asyncio.wait([task])
    assert not is_running(pid)


async def test_the_reader_imports_nothing_from_the_project(project, history, backtest, monkeypatch):
    write(project.root / "pickle.py", "raise SystemExit(3)")
    monkeypatch.chdir(project.root)
    assert (await backtest("rules --from claude"))["calls"] == 8


def test_a_full_disk_in_the_reader_names_the_fix(project, home):
    write_hook(project, "rules", {"rules": RULES})
    claude_session(home / ".claude", project.root, *(claude_bash(f"echo {n}") for n in range(5_000)))
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2**16, 2**16))
    done = superagent(project, "ih", "backtest", "rules", "--from", "claude", preexec_fn=limit)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Free some space, or set TMPDIR." in done.stderr


async def test_a_crash_is_a_failure_and_no_secret_is_shown(project, ih, home, backtest):
    gate = handler("pre_tool", 'echo "KeyError: $TOKEN" >&2; exit 1')
    write_hook(project, "broken", {"event_hooks": [gate], "config": {"TOKEN": {"secret": True}}})
    claude_session(home / ".claude", project.root, claude_bash("login abcd"))
    assert "superagent ih config broken TOKEN" in (await ih("backtest broken")).text
    await ih("config broken TOKEN abcd")
    report = await backtest("broken --from claude --save")
    assert (report["denied"], report["failed"]) == (0, 1)
    [item] = report["items"]
    assert (item["decision"], item["args"]) == ("failed", {"command": "login ***"})
    assert item["reason"].endswith("KeyError: ***")
    assert not (project.hooks_folder / "broken/tests").exists()


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("rules --from cluade", 2, "Did you mean claude?"),
        ("rules --since 30", 2, "like 12h, 30d"),
        ("quiet", 1, "nothing to back-test"),
        ("rules", 0, "add --from superagent,claude,codex"),
    ],
)
async def test_it_says_why_there_is_no_report(project, ih, words, code, message):
    write_hook(project, "rules", {"rules": RULES})
    write_hook(project, "quiet", {"event_hooks": [handler("stop", "true")]})
    ran = await ih(f"backtest {words}")
    assert ran.code == code
    assert message in ran.text
