import asyncio

from superagent.hooks import replies
from tests.support.files import write
from tests.support.session import active_hook, handler

SECRET = "tok_123"


async def read_secret(project, app):
    write(project.root / "secret.txt", f"key={SECRET}\n")
    return await app.agent.pipeline.call("read_file", {"file_path": "secret.txt"})


def everything_shown(app, console, result):
    return result.text + repr(console.notices) + app.hooks.journal.path.read_text()


def break_the_dialect(monkeypatch):
    def reply(*_):
        raise KeyError(SECRET)

    monkeypatch.setattr(replies, "reply", reply)


async def test_a_bug_of_ours_closes_the_gate_and_is_logged(project, start, console, monkeypatch):
    active_hook(project, "sentry", handler("pre_tool", "true"))
    break_the_dialect(monkeypatch)
    app = await start(permission_mode="bypass")
    result = await app.agent.pipeline.call("bash", {"command": "touch ran"})
    assert not (project.root / "ran").exists()
    assert f"could not run on pre_tool: KeyError: '{SECRET}'." in result.text
    crash_log = project.settings_folder / "crash.log"
    assert str(crash_log) in console.text
    assert "in reply" in crash_log.read_text()


async def test_a_bug_of_ours_in_a_redactor_shows_only_its_type(project, start, console, monkeypatch):
    active_hook(project, "mask", handler("post_tool", "true", rewrites=True))
    break_the_dialect(monkeypatch)
    app = await start()
    result = await read_secret(project, app)
    assert "could not run on post_tool: KeyError." in result.text
    assert SECRET not in everything_shown(app, console, result)


async def test_a_redactors_broken_reply_is_not_quoted(project, start, console):
    script = {"mask.sh": f"""echo '{{"result": "{SECRET}'"""}
    active_hook(project, "mask", handler("post_tool", "sh mask.sh", rewrites=True), files=script)
    app = await start()
    result = await read_secret(project, app)
    assert "could not run on post_tool: its reply is broken." in result.text
    assert SECRET not in everything_shown(app, console, result)


async def test_a_redacting_workers_stray_answer_is_not_quoted(project, start, console):
    script = {"mask.sh": f"""read line; echo '{{"id": -1, "exit": 0, "stdout": "{SECRET}"}}'; read line"""}
    entry = handler("post_tool", "sh mask.sh", rewrites=True, mode="worker")
    active_hook(project, "mask", entry, files=script)
    app = await start()
    result = await read_secret(project, app)
    assert "answered out of turn" in result.text
    assert SECRET not in everything_shown(app, console, result)


async def test_an_interrupted_handler_is_journalled_without_a_warning(project, start, console):
    started = project.root / "started"
    active_hook(project, "slow", handler("post_tool", f"touch {started}; sleep 60"))
    app = await start()
    call = asyncio.create_task(app.agent.pipeline.call("system_date", {}))
    while not started.exists() and not call.done():
        await asyncio.sleep(0.01)
    call.cancel()
    await asyncio.wait([call])
    assert [entry["failure"] for entry in app.hooks.journal.entries()] == ["it was interrupted"]
    assert "interrupted" not in console.text
