import asyncio
import json

import pytest

from superagent.hooks import activation
from superagent.hooks.runners import worker_pool
from superagent.hooks.runners.worker_call import WorkerCall
from superagent.settings import Settings
from tests.hooks.runners.rig import start_worker_line
from tests.support.files import is_running, until, write
from tests.support.session import active_hook, enter, handler

ECHO = "answer(stdout=json.dumps([os.getpid(), request['kind'], request['name'], request['input']]))"


def worker_hook(project, body, *, gate=False, **more):
    command = start_worker_line(project.hooks_folder / "w", body)
    return active_hook(
        project,
        "w",
        *([handler("pre_tool", command, matches={"tool_name": "file_write"})] if gate else []),
        tools=[{"name": "t", "description": "T", "command": command}],
        slash_commands=[{"name": "cmd", "command": command}],
        mode="worker",
        **more,
    )


async def use_tool(app, **args):
    return await app.agent.pipeline.call("t", args)


async def worker_pid(app):
    return json.loads((await use_tool(app)).text)[0]


async def gated(app, name):
    return await app.agent.pipeline.call("file_write", {"file_path": name, "content": "x"})


async def test_a_hooks_entries_share_one_worker(project, start):
    worker_hook(project, ECHO, gate=True)
    app = await start(permission_mode="bypass")
    pid, *request = json.loads((await use_tool(app, n=1)).text)
    assert request == ["tool", "t", {"n": 1}]
    assert json.loads((await enter(app, "/cmd a 'b c'")).text) == [pid, "command", "cmd", ["a", "b c"]]
    assert not (await gated(app, "file")).is_error
    [run] = [entry for entry in app.hooks.journal.entries() if entry["kind"] == "event"]
    derived = {"path": str(project.root / "file"), "relativePath": "file"}
    assert json.loads(run["stdout"]) == [pid, "event", "pre_tool", run["input"] | derived]


@pytest.mark.parametrize(
    ("misdeed", "cause"),
    [
        ("sys.exit(0)", "exited with code 0 without answering"),
        ("raise ValueError('boom')", "boom"),
        ("os.kill(os.getpid(), 9)", "signal 9"),
        ("time.sleep(300)", "timed out"),
        ("print('{}', line, 'exit: 0', flush=True)", "timed out"),
        ("answer(id=1)", "out of turn"),
        ("print(json.dumps({'exit': 0, 'stdout': ''}), flush=True)", "out of turn"),
        ("answer(exit='0')", "broken answer"),
        ("answer(exit=False)", "broken answer"),
        ("answer(stdout={'decision': 'deny'})", "broken answer"),
        ("answer(stdout='x' * 2_000_000)", "limit"),
        ("os.execvp('yes', ['yes'])", "limit"),
        ("answer(exit=2, stderr='not that')", "not that"),
        ("answer(stdout=json.dumps({'decision': 'deny', 'reason': 'not that'}))", "not that"),
    ],
)
async def test_a_misbehaving_worker_lets_nothing_through_and_the_next_call_works(
    project, start, misdeed, cause
):
    body = f"if request['input']['args']['file_path'] == 'bad': {misdeed}\nelse: answer()"
    worker_hook(project, body, gate=True, timeout=2 if cause == "timed out" else 60)
    app = await start(permission_mode="bypass")
    result = await gated(app, "bad")
    assert result.is_error and cause in result.text and not (project.root / "bad").exists()
    assert not (await gated(app, "good")).is_error


async def test_an_answer_sent_twice_does_not_pass_the_next_call(project, start):
    body = """
if 'last' in globals(): answer(id=last); answer(exit=2, stderr='not that')
else: answer()
last = request['id']
"""
    worker_hook(project, body, gate=True)
    app = await start(permission_mode="bypass")
    assert not (await gated(app, "first")).is_error
    assert "not that" in (await gated(app, "second")).text


async def test_other_lines_go_to_the_journal(project, start):
    worker_hook(project, "print('hello', line); print('warned', file=sys.stderr); answer(stdout='result')")
    app = await start()
    assert (await use_tool(app)).text == "result"
    [run] = app.hooks.journal.entries()
    assert "hello" in run["stderr"] and "warned" in run["stderr"]


async def test_a_worker_that_died_while_idle_is_replaced(project, start):
    worker_hook(project, f"{ECHO}; break")
    app = await start()
    pid = await worker_pid(app)
    await until(lambda: not is_running(pid))
    assert await worker_pid(app) != pid


async def test_calls_at_once_take_turns_and_large_ones_fit(project, start):
    worker_hook(project, "answer(stdout=str(len(request['input']['text'])))")
    app = await start()
    sizes = [2_000_000, 1, 300_000]
    results = await asyncio.gather(*(use_tool(app, text="é" * size) for size in sizes))
    assert [int(result.text) for result in results] == sizes


async def test_a_request_larger_than_the_pipe_is_sent_once(project, start):
    worker_hook(project, "answer(stdout=json.dumps([os.getpid()]))")
    app = await start()
    pid = await worker_pid(app)
    await use_tool(app, text="x" * 2_000_000)
    # Any part that was sent again would come before these, and crash the worker.
    assert [await worker_pid(app) for _ in range(3)] == [pid] * 3


async def test_an_interrupted_call_ends_the_worker(project, start):
    folder = worker_hook(project, f"if request['input']: open('busy', 'w'); time.sleep(300)\n{ECHO}")
    app = await start()
    pid = await worker_pid(app)
    stuck = asyncio.create_task(use_tool(app, hang=True))
    await until((folder / "busy").exists)
    stuck.cancel()
    assert await worker_pid(app) != pid
    await until(lambda: not is_running(pid))


async def test_a_call_interrupted_while_it_waits_is_never_sent_and_spares_the_worker(
    project, start, tmp_path, monkeypatch
):
    seen = tmp_path / "seen"
    body = f"""open({str(seen)!r}, "a").write(request["input"]["name"])
while not os.path.exists({str(tmp_path / "go")!r}): time.sleep(0.01)
answer(stdout="done")"""
    worker_hook(project, body)
    app = await start()
    made = []
    monkeypatch.setattr(worker_pool, "WorkerCall", lambda *args: made.append(args) or WorkerCall(*args))
    first, second, third = (asyncio.create_task(use_tool(app, name=name)) for name in "abc")
    await until(lambda: len(made) == 3 and seen.exists())
    second.cancel()
    await asyncio.wait([second])
    write(tmp_path / "go", "")
    assert [(await call).text for call in (first, third)] == ["done", "done"]
    assert seen.read_text() == "ac"


async def test_a_bug_of_ours_blocks_the_call_and_the_next_one_works(project, start, monkeypatch):
    worker_hook(project, "answer()", gate=True)
    app = await start(permission_mode="bypass")
    with monkeypatch.context() as patch:
        patch.setattr(worker_pool, "start_program", lambda *args: 1 / 0)
        assert "ZeroDivisionError" in (await gated(app, "first")).text
    await gated(app, "second")
    assert not (project.root / "first").exists()
    assert (project.root / "second").exists()


async def test_an_edit_replaces_the_worker_and_deactivation_retires_it(project, start):
    folder = worker_hook(project, ECHO)
    app = await start()
    first = await worker_pid(app)
    active_hook(project, "another", handler("stop", "true"))
    app.refresh()
    assert await worker_pid(app) == first
    start_worker_line(folder, f"pass\n{ECHO}")
    app.refresh()
    second = await worker_pid(app)
    await until(lambda: not is_running(first))
    assert is_running(second)
    activation.change(Settings.of(project), project.root, remove=["w"])
    app.refresh()
    await until(lambda: not is_running(second))


@pytest.mark.parametrize("last_words", ["", "time.sleep(300)"])
async def test_at_exit_a_worker_gets_the_end_of_its_input_and_then_is_ended(project, start, last_words):
    folder = worker_hook(project, ECHO)
    write(folder / "main.py", (folder / "main.py").read_text() + f"open('saved', 'w')\n{last_words}")
    app = await start()
    pid = await worker_pid(app)
    await app.hooks.runners.close()
    assert (folder / "saved").exists() and not is_running(pid)


async def test_an_edit_to_an_untracked_module_replaces_the_worker(project, start):
    line = start_worker_line(project.hooks_folder / "w", "import rules\nanswer(exit=rules.EXIT)")
    folder = active_hook(
        project,
        "w",
        handler("pre_tool", line.replace("-S", "-B"), mode="worker"),
        files={"rules.py": "EXIT = 0"},
    )
    app = await start()
    assert not (await app.agent.pipeline.call("system_date", {})).is_error
    (folder / "rules.py").write_text("EXIT = 2")
    await enter(app, "/context")
    assert (await app.agent.pipeline.call("system_date", {})).is_error


async def test_what_a_redacting_worker_logs_is_not_journalled(project, start):
    body = "print(line, file=sys.stderr, flush=True)\nanswer()"
    line = start_worker_line(project.hooks_folder / "w", body)
    active_hook(project, "w", handler("post_tool", line, rewrites=True, mode="worker"))
    app = await start()
    await app.agent.pipeline.call("system_date", {})
    assert [entry["stderr"] for entry in app.hooks.journal.entries()] == [""]


async def test_the_log_explains_an_ordinary_script_that_was_made_a_worker(project, start, console):
    folder = active_hook(project, "w", handler("pre_tool", "touch started; cat >/dev/null", mode="worker"))
    app = await start()
    call = asyncio.create_task(app.agent.pipeline.call("system_date", {}))
    await until((folder / "started").exists)
    call.cancel()
    await asyncio.wait([call])
    await enter(app, "/ih log w")
    assert "was interrupted" in console.text and 'remove "mode": "worker"' in console.text
