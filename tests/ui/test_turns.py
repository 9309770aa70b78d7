from superagent.app import App, Config
from superagent.dispatch import Input
from superagent.ui.turns import Turns


async def test_a_bug_during_an_input_is_logged_and_the_session_goes_on(project, console, monkeypatch):
    lines = ["/context", "/permissions"]

    async def read_line(until):
        if not lines:
            raise EOFError
        return Input(lines.pop(0))

    async with App(Config(project, in_repl=True), console) as app:
        real_dispatch = app.dispatch

        async def dispatch(entered):
            if entered.text == "/context":
                raise KeyError("oops")
            return await real_dispatch(entered)

        monkeypatch.setattr(app, "dispatch", dispatch)
        turns = Turns(app)
        await turns.serve(read_line, with_recaps=False)

    crash_log = project.settings_folder / "crash.log"
    assert "KeyError: 'oops'" in crash_log.read_text()
    assert str(crash_log) in console.text
    assert "Traceback" not in console.text
    assert "permission: default" in console.text
    assert turns.last_failure == 1
