import asyncio
import json

import pytest

from superagent.authoring.journal_entries import read_entries
from superagent.authoring.stats import statistics
from superagent.hooks.engine import journal
from tests.support.files import until, write_hook
from tests.support.session import active_hook, handler, says
from tests.support.workbench import guard, is_guarded

ECHO = 'call echo {"text": "a"}'


async def test_a_run_shows_its_input_output_and_decision_and_a_repeated_skip_shows_once(project, ih):
    guard(project)
    await ih("call system_date")
    await is_guarded(ih)
    await ih("call system_date")
    run, *details, skip, why = (await ih("log sentry")).text.splitlines()
    assert "sentry  pre_tool echo  deny (exit 0)" in run
    assert '{"args":{"text":"forbidden"}}' in details[0] and "That word is forbidden." in details[1]
    assert skip.endswith("pre_tool system_date  skipped 2 times") and why.endswith("wants tool_name: echo")
    entries = [json.loads(line) for line in (await ih("log --json")).text.splitlines()]
    assert [each["kind"] for each in entries] == ["skipped", "event", "skipped"]
    assert (entries[1]["id"], entries[1]["decision"], entries[1]["exit"]) == (run.split()[0], "deny", 0)
    assert len((await ih("log --json -n 1")).text.splitlines()) == 1


@pytest.mark.parametrize(
    ("how", "advice"),
    [
        ({"command": says({"descision": "deny"})}, 'Did you mean "decision"?'),
        (
            {"command": says({"hookSpecificOutput": {"permissionDecision": "allow"}})},
            '"hookSpecificOutput" is no',
        ),
        ({"command": says({"decision": "deny"}) + " >&2"}, "Print it on stdout"),
        ({"command": "printf 'reply: '; " + says({"decision": "allow"})}, "a line of its own"),
        ({"command": says({"decision": "deny"}), "event": "post_tool"}, "cannot block"),
        ({"command": says({"decision": "refuse"})}, "Use one of those three"),
        ({"command": "echo \"{'decision': 'deny'}\""}, "with a JSON library"),
        ({"command": "echo './main.go:3:1: undefined: a' >&2; exit 1"}, "does not compile"),
        ({"command": "exit 1"}, "or 2 to deny it"),
        ({"command": "sleep 30", "timeout": 0.05}, 'raise its "timeout"'),
        ({"command": "cat | not_a_program"}, "not_a_program was not found"),
        ({"command": "python3 -c 'import not_a_package'"}, "package not_a_package is not installed"),
    ],
)
async def test_a_mistake_that_shows_only_in_a_run_gets_its_fix(project, ih, how, advice):
    guard(project, **how)
    await ih(ECHO)
    (fix,) = [line for line in (await ih("log")).text.splitlines() if line.startswith("    fix")]
    assert advice in fix
    assert advice in json.loads((await ih("log --json")).text)["hints"][0]


@pytest.mark.parametrize("command", ["cat", says({"level": "info", "msg": "saw it"}), says({"context": "a"})])
async def test_harmless_json_gets_no_fix(project, ih, command):
    guard(project, command)
    await ih(ECHO)
    assert json.loads((await ih("log --json")).text)["hints"] == []


async def test_a_hook_with_no_entries_is_explained(project, ih):
    write_hook(project, "off", {"hooks": [handler("stop", "true")]})
    guard(project)
    assert "superagent ih activate off" in (await ih("log off")).text
    assert "superagent ih check sentry" in (await ih("log sentry")).text
    assert (await ih("log absent")).code == 1


async def test_damaged_lines_are_passed_over(project, ih, app):
    guard(project)
    await ih(ECHO)
    with app.hooks.journal.path.open("ab") as file:
        file.write(b'\xff\n[1]\n{"journal":1}\n{"journal":1,"skips":[1]}\n{"journal":1,"id":"cut')
    await ih(ECHO)
    assert len((await ih("log --json")).text.splitlines()) == 2


async def test_statistics_count_outcomes_and_take_the_nearest_rank(project, ih):
    common = {"id": "a", "time": 0, "kind": "event", "hook": "h", "name": "h", "event": "stop"}
    (row,) = statistics(read_entries([common | {"ms": ms} for ms in range(40, 0, -1)]))
    assert (row["runs"], row["p50_ms"], row["p95_ms"]) == (40, 20, 38)
    guard(project)
    for line in (ECHO, 'call echo {"text": "forbidden"}', "call system_date"):
        await ih(line)
    assert (await ih("log --stats")).text.startswith("sentry  sentry  pre_tool  2  1  0  0  1  ")


async def test_following_shows_each_entry_once_across_a_rotation(project, ih, app, console, monkeypatch):
    guard(project)
    following = asyncio.create_task(ih("log --follow --json"))
    await until(lambda: "empty" in console.text)
    for number in range(4):
        monkeypatch.setattr(journal, "MAX_FILE_BYTES", 1 if number == 1 else 2**20)
        await app.agent.pipeline.call("echo", {"text": f"call {number}"})
        await until(lambda number=number: f"call {number}" in console.text)
    following.cancel()
    assert [console.text.count(f"call {number}") for number in range(4)] == [1] * 4
    assert app.hooks.journal.older_path.exists()


async def test_looking_at_the_journal_does_not_crowd_it(project, ih):
    guard(project)
    active_hook(project, "watcher", handler("pre_command", "true"), handler("post_command", "true"))
    assert "pre_command ih" in (await ih("log")).text
    await is_guarded(ih)
    assert "watcher" not in (await ih("log")).text and "watcher" in (await ih("log --json")).text
    assert "sentry  pre_tool echo" in (await ih("replay last")).text
