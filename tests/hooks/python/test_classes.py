import json

import pytest

from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.python_hooks import echo, python_hook, python_source
from tests.support.session import active_hook, enter, switch_on


@pytest.mark.parametrize(
    ("body", "told"),
    [
        (
            "coder.io.tool_error(metadata['arg_string']); return False",
            'denied this: error: {"text":"secret"}',
        ),
        ("raise ValueError('broken')", "ValueError: broken"),
        ("sys.exit(0)", "SystemExit"),
        ("time.sleep(30)", "timed out"),
        ("this is not python!", "SyntaxError"),
    ],
)
async def test_false_or_any_failure_blocks_on_pre_tool(project, start, body, told):
    python_hook(project, "pre_tool", body, timeout=0.5 if "sleep" in body else 60)
    result = await echo(await start())
    assert result.is_error and told in result.text


async def test_it_keeps_its_state_and_prints_to_the_user(project, start, console, capsys):
    body = "self.calls = getattr(self, 'calls', 0) + 1; print('call', self.calls, coder.main_model.name)"
    python_hook(project, "pre_tool", body, name="by-attribute")
    app = await start(base_url="http://127.0.0.1:1/v1", model="named")
    assert [(await echo(app)).text for _ in range(2)] == ["secret", "secret"]
    assert "call 2 named" in console.text and not capsys.readouterr().out


async def test_false_on_post_tool_withholds_and_an_exception_only_warns(project, start, console):
    python_hook(project, "post_tool", "return False")
    app = await start()
    assert "withheld" in (await echo(app)).text
    assert '"result":"secret"' not in app.hooks.journal.path.read_text()
    python_hook(project, "post_tool", "1 / 0")
    app.refresh()
    assert (await echo(app)).text == "secret" and "ZeroDivisionError" in console.text


@pytest.mark.parametrize(("event", "blocked"), [("post_tool", False), ("pre_tool", True)])
async def test_a_name_that_fits_no_class_warns_and_a_guard_still_blocks(
    project, start, console, event, blocked
):
    python_hook(project, event, "pass", name="Missing")
    assert (await echo(await start())).is_error == blocked
    assert "Hook 'Missing' not found in file" in console.text


async def test_no_code_runs_before_its_event(project, start):
    python_hook(project, "pre_tool", "pass")
    write(project.root / "check.py", "open('imported', 'w').close()\n" + python_source("pre_tool", "pass"))
    app = await start()
    await enter(app, "/ih list")
    assert not (project.root / "imported").exists()
    await echo(app)
    assert (project.root / "imported").exists()


async def test_an_internal_hook_may_name_a_file(project, start):
    source = python_source("on_message", "return metadata['name'] != 'context'")
    source = source.replace("cecli.hooks.types", "superagent.hooks").replace(
        "cecli.hooks", "superagent.hooks"
    )
    active_hook(project, "own", {"event": "pre_command", "file": "own.py"}, files={"own.py": source})
    app = await start()
    assert [(await enter(app, line)).status for line in ("/context", "/skills")] == ["blocked", "done"]


async def test_get_messages_tells_this_turn_from_earlier_ones(project, start, console, model_server):
    body = "print(json.dumps([HookHelpers.get_messages(coder, **kw) for kw in ({'tag': 'done'}, {'tag': 'cur'}, {'last_n': 1})]))"
    python_hook(project, "end_message", body)
    model_server.script("A", "B")
    app = await start(model_server)
    await enter(app, "one")
    await enter(app, "two")
    done, current, last = json.loads(console.text.splitlines()[-1].partition(": ")[2])
    assert [[each["content"] for each in part] for part in (done, current)] == [["one", "A"], ["two", "B"]]
    assert last == [{"role": "assistant", "content": "B"}]


@pytest.mark.parametrize(("force", "times"), [(False, 1), (True, 2)])
@pytest.mark.parametrize("role", ["user", "assistant", "system"])
async def test_an_appended_message_never_parts_a_call_from_its_result(
    project, start, model_server, role, force, times
):
    body = f"HookHelpers.append_message(coder, {{'role': '{role}', 'content': 'NOTE'}}, hash_key=('a',), force={force})"
    python_hook(project, "pre_tool", body)
    model_server.script([call("system_date"), call("system_date")])
    assert (await enter(await start(model_server), "go")).text == "Done."
    assert json.dumps(model_server.requests[-1]["messages"]).count("NOTE") == times


async def test_call_asks_the_model_and_fires_no_hook(project, start, console, model_server):
    body = "print(await HookHelpers.call(coder, prompt='Safe?', system='Judge.', model_name='small', max_tokens=5))"
    python_hook(project, "on_message", body)
    model_server.script("Quite safe.")
    await enter(await start(model_server), "go")
    asked, _ = model_server.requests
    assert (asked["model"], [each["content"] for each in asked["messages"]]) == ("small", ["Judge.", "Safe?"])
    assert "tools" not in asked and console.text.count("Quite safe.") == 1


async def test_a_handler_never_fires_for_its_own_subagent(project, start, console, model_server):
    body = "print(await HookHelpers.call_subagent(coder, 'critic', 'Look.'), await HookHelpers.call_subagent(coder, 'nobody', ''))"
    active_hook(
        project,
        "own",
        {"event": "pre_tool", "file": "own.py"},
        files={"own.py": python_source("pre_tool", body)},
    )
    write(project.root / ".cecli/subagents/critic.md", "Criticise.")
    switch_on(project, ".cecli/subagents")
    model_server.script(call("system_date"), "Looks fine.")
    await echo(await start(model_server))
    assert console.text.count("Looks fine. None") == 1 and "cannot start another" not in console.text


async def test_a_subagent_that_is_not_waited_for_finishes_at_exit(project, start, console, model_server):
    python_hook(
        project, "start", "print(await HookHelpers.call_subagent(coder, 'critic', 'Look.', blocking=False))"
    )
    write(project.settings_folder / "agents/critic.md", "Criticise.")
    await (await start(model_server)).close()
    assert console.text.endswith("None")
    assert model_server.requests[0]["messages"][-1]["content"] == "Look."


def test_a_thread_of_an_abandoned_hook_does_not_hold_the_exit(project):
    body = "import asyncio, threading; await asyncio.to_thread(threading.Event().wait)"
    python_hook(project, "pre_tool", body, timeout=1)
    run = superagent(project, "ih", "call", "system_date", "{}")
    assert "timed out" in run.stdout + run.stderr


async def test_a_thread_of_its_own_prints_to_stderr(project, start, capsys):
    body = "import threading; own = threading.Thread(target=print, args=['stray']); own.start(); own.join()"
    python_hook(project, "pre_tool", body)
    await echo(await start())
    assert capsys.readouterr() == ("", "stray\n")


async def test_a_thread_gives_its_result_or_its_error(project, start):
    body = "import asyncio; await asyncio.to_thread(int, await asyncio.to_thread(str.upper, 'a'))"
    python_hook(project, "pre_tool", body)
    assert "ValueError: invalid literal for int() with base 10: 'A'" in (await echo(await start())).text


@pytest.mark.parametrize("name", ["Check", "by-attribute", None])
async def test_a_class_without_execute_is_told_so(project, start, console, name):
    python_hook(project, "pre_tool", "pass", name=name)
    write(project.root / "check.py", python_source("pre_tool", "pass").replace("execute", "exec"))
    app = await start()
    assert ("lacks `execute`" in console.text) == (name != "by-attribute")
    assert "Hook 'Check' lacks `execute`" in (await echo(app)).text


async def test_an_inherited_execute_is_enough(project, start, console):
    python_hook(project, "pre_tool", "pass", name="Child")
    write(project.root / "check.py", python_source("pre_tool", "pass") + "class Child(Check): pass")
    assert not (await echo(await start())).is_error
    assert "lacks" not in console.text
