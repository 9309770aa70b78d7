import json
import shutil

import pytest

from superagent.core.errors import ConfigError
from superagent.core.project import project_at
from superagent.hooks import activation
from superagent.hooks.engine import observing
from superagent.hooks.loading.catalog import Catalog
from superagent.settings import Settings
from tests.support.files import REPOSITORY, commit_all, git, write, write_hook
from tests.support.formats import activated, claude_hooks, group, model_read
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.python_hooks import python_hook
from tests.support.session import active_hook, enter, handler, recorded, says
from tests.support.workbench import app, guard, ih, is_guarded

__all__ = ["app", "ih"]


def observe(project, *names):
    """Do as another process would."""
    activation.change(Settings.of(project), project.root, observe=names)


def would(app):
    return [entry["would"] for entry in app.hooks.journal.entries() if entry.get("observed")]


async def test_observe_then_enforce(ih, app, project):
    guard(project)
    assert "observing only" in (await ih("activate sentry --observe")).text
    assert not await is_guarded(ih)
    assert "observing" in (await ih("list")).text
    log = (await ih("log sentry")).text
    assert "pre_tool echo  observed: would deny" in log
    assert "That word is forbidden." in log
    assert "pre_tool (observed)" in (await ih("log sentry --stats")).text
    assert "the same as then" in (await ih("replay sentry")).text
    assert (
        "Verdict: deny" in (await ih('dev sentry {"toolName": "echo", "args": {"text": "forbidden"}}')).text
    )
    await ih("activate sentry")
    assert await is_guarded(ih)
    await ih("activate sentry --observe")
    await ih("deactivate sentry")
    assert app.hooks.activated == set()


EFFECTS = [
    (handler("pre_tool", "kill -SEGV $$"), ["deny"]),
    (handler("pre_tool", says({"decision": "ask"})), ["ask"]),
    (handler("pre_tool", says({"args": {"text": "HOOK"}}), rewrites=True), ["rewrite the args"]),
    (handler("post_tool", says({"result": "HOOK"}), rewrites=True), ["rewrite the result"]),
    (handler("post_tool", "exit 1", rewrites=True), ["withhold the result"]),
    (handler("user_prompt", says({"context": "HOOK", "message": "HOOK"})), ["add context", "show a message"]),
    (handler("stop", says({"decision": "deny", "reason": "HOOK"})), ["send the agent back"]),
    (handler("post_tool", says({"context": "HOOK"}), **{"async": True}), []),
]


@pytest.mark.parametrize(("entry", "effects"), EFFECTS)
async def test_a_reply_goes_only_to_the_journal(start, model_server, console, project, entry, effects):
    write_hook(project, "watcher", {"event_hooks": [entry], "name": "extra", "command": "true"})
    observe(project, "watcher")
    model_server.script(call("echo", text="plain"), "Done.")
    app = await start(model_server)
    await enter(app, "go")
    await app.hooks.close()
    assert model_read(model_server).split() == ["go", "plain"]
    assert len(model_server.requests) == 2
    assert "extra" not in json.dumps(model_server.requests[0]["tools"])
    assert "HOOK" not in console.text
    assert would(app) == [effects]


async def test_an_observing_allow_skips_no_question_and_a_new_rule_keeps_observing(ih, app):
    await ih("rule deny 'bash(npm *)'")
    await ih("activate rules --observe")
    assert "only observes" in (await ih("rule allow 'bash(touch *)'")).text
    assert (await ih('call bash {"command": "touch a"}')).code != 0
    assert would(app) == [["allow"]]


PYTHON_GUARD = """
HookHelpers.append_message(coder, {"role": "user", "content": "HOOK"})
return False
"""
OTHER_FORMATS = [
    (".claude/settings.json", lambda project: claude_hooks(project, PreToolUse=group("exit 2"))),
    (
        ".claude/settings.json",
        lambda project: activated(project, ".claude/settings.json", {"permissions": {"deny": ["echo"]}}),
    ),
    (
        "hooks.json",
        lambda project: activated(project, "hooks.json", {"hooks": {"PreToolUse": [{"run": "false"}]}}),
    ),
    (".cecli.conf.yml", lambda project: python_hook(project, "pre_tool", PYTHON_GUARD)),
]


@pytest.mark.parametrize(("name", "set_up"), OTHER_FORMATS)
async def test_other_formats(start, model_server, project, name, set_up):
    set_up(project)
    observe(project, name)
    model_server.script(call("echo", text="plain"), "Done.")
    app = await start(model_server)
    await enter(app, "go")
    assert model_read(model_server).split() == ["go", "plain"]
    assert would(app) == [["deny"]]
    assert not any(entry.get("failure") for entry in app.hooks.journal.entries())


async def test_an_observer_never_sees_what_a_redactor_hides(ih, project, tmp_path):
    active_hook(project, "redactor", handler("post_tool", says({"result": "hidden"}), rewrites=True))
    write_hook(project, "watcher", {"event_hooks": [handler("post_tool", f"cat >> {tmp_path}/seen")]})
    await ih("activate watcher --observe")
    await ih('call echo {"text": "secret"}')
    assert [payload["result"] for payload in recorded(tmp_path / "seen")] == ["hidden"]


async def test_one_that_hangs_is_cut_off(ih, app, project, monkeypatch):
    monkeypatch.setattr(observing, "MAX_SECONDS", 0.1)
    guard(project, "sleep 600")
    await ih("activate sentry --observe")
    assert (await ih('call echo {"text": "x"}')).code == 0
    assert would(app) == [[]]


async def test_one_that_cannot_be_loaded_stops_no_run(start, console, project):
    write_hook(project, "watcher", {"rules": [{"deny": "npm *"}]})
    observe(project, "watcher")
    app = await start()
    assert (await app.agent.pipeline.call("echo", {"text": "ran"})).text == "ran"
    assert "It only observes, so nothing is blocked" in console.text


async def test_the_repl_starts_by_naming_it(start, console, project):
    guard(project)
    observe(project, "sentry")
    await start(in_repl=True)
    assert "Observing, not enforced: sentry" in console.text


async def test_a_required_hook_that_observes_counts_as_inactive(ih, start, project):
    git(project.root, "init", "-q")
    guard(project)
    assert (await ih("share sentry --required")).code == 0
    assert "counts as inactive" in (await ih("activate sentry --observe")).text
    assert (await ih('call echo {"text": "x"}')).code != 0
    with pytest.raises(ConfigError, match="only observing"):
        await (await start()).agent.pipeline.call("echo", {"text": "x"})
    assert (await ih("sync --yes")).code == 0
    assert await is_guarded(ih)


async def test_the_model_cannot_make_a_guard_observe(start, model_server, project):
    guard(project)
    model_server.script(call("bash", command=f"{PROGRAM} ih activate sentry --observe"), "Done.")
    await enter(await start(model_server, permission_mode="bypass"), "go")
    assert "Only the user can have it observe" in model_read(model_server)
    assert activation.observed_names(Settings.of(project), project.root) == []


async def test_a_running_session_goes_on_enforcing(ih, project):
    guard(project)
    assert await is_guarded(ih)
    observe(project, "sentry")
    assert "It stays enforced here" in (await ih("list")).text
    assert await is_guarded(ih)
    await ih("activate sentry --observe")
    assert not await is_guarded(ih)


async def test_older_releases_see_it_as_inactive_and_their_activation_wins(start, project):
    guard(project)
    observe(project, "sentry")
    settings = Settings.of(project)
    assert settings.read()["activeHooks"] == {str(project.root): []}
    assert (await start(activate=["sentry"])).hooks.observing == set()
    with settings.editing() as document:
        document["activeHooks"][str(project.root)] = ["sentry"]
    assert (await start()).hooks.observing == set()


async def test_a_global_hook(ih, app, project):
    name = "~/.claude/settings.json"
    write(project.resolve(name), {"hooks": {"PreToolUse": group("exit 2")}})
    await ih(f"activate {name} --global")
    assert "add --global" in (await ih(f"activate {name} --observe")).text
    await ih(f"activate {name} --observe --global")
    assert (await ih('call echo {"text": "x"}')).code == 0
    await ih(f"deactivate {name}")
    assert app.hooks.activated == set()


async def test_the_stored_list_opens_and_no_clone_gets_into_the_global_one(start, project):
    guard(project)
    shutil.copy(REPOSITORY / "tests/fixtures/v2/observing-settings.json", Settings.of(project).path)
    assert (await start()).hooks.observing == {"~/.claude/settings.json"}


async def test_a_failed_change_restores_the_state(ih, app, project):
    guard(project)
    await ih("activate sentry --observe")
    restore = app.hooks.activation_restorer(["sentry"])
    app.hooks.deactivate(["sentry"])
    restore()
    assert app.hooks.observing == {"sentry"}


def test_a_worktree_inherits_it(project, tmp_path):
    guard(project)
    git(project.root, "init", "-q")
    commit_all(project.root)
    observe(project, "sentry")
    git(project.root, "worktree", "add", "-q", str(tmp_path / "tree"))
    assert "observing" in superagent(project, "ih", "list", cwd=tmp_path / "tree").stdout


def test_a_borrowed_hook_goes_on_observing(project, tmp_path):
    write(project.root / "README.md", "")
    commit_all(project.root)
    git(project.root, "worktree", "add", "-q", str(tmp_path / "tree"))
    guard(project)
    observe(project, "sentry")
    catalog = Catalog(project_at(tmp_path / "tree", project.env), Settings.of(project), borrows=True)
    catalog.rescan()
    assert catalog.observing == catalog.lenders.keys() == {"sentry"}
