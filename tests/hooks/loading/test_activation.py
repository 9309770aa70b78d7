import json
import shutil

import pytest

from superagent.core.errors import ConfigError
from superagent.core.project import find_project
from superagent.hooks.event_table import Event
from tests.support.files import commit_all, git, write, write_hook
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler

WALL = {"event_hooks": [handler("pre_tool", "exit 2")]}


def settings_file(project):
    return project.settings_folder / "model-config.json"


async def is_guarded(app):
    return "denied" in (await app.agent.pipeline.call("system_date", {})).text


def scripted_guard(project):
    entry = handler("pre_tool", "sh guard.sh", matches={"tool_name": "system_date"})
    folder = active_hook(project, "sentry", entry, files={"guard.sh": ". ./rules.sh", "rules.sh": "exit 2"})
    commit_all(project.root)
    return folder


async def test_a_fresh_clone_runs_no_code_and_names_its_hooks(project, start, console, model_server):
    folder = write_hook(project, "cloned", {"event_hooks": [handler(event, "touch ran") for event in Event]})
    write(settings_file(project), {"activeHooks": {"*": ["cloned"], "/elsewhere": ["cloned"]}})
    app = await start(model_server)
    for line in ("go", "/hooks", "/ih list", "/ih view cloned"):
        assert (await enter(app, line)).status == "done"
    assert not (folder / "ran").exists()
    assert "superagent ih activate cloned" in console.text


async def test_a_new_hook_is_offered_once_on_a_terminal(project, start, console):
    write_hook(project, "a", WALL)
    write_hook(project, "b", {})
    console.answers = [["a"]]
    assert await is_guarded(await start())
    assert list((await start()).hooks.active) == ["a"]
    assert len(console.questions) == 1 and "later changes" in console.questions[0]


@pytest.mark.parametrize("spelling", ["{root}", "{root}/", "{link}"])
async def test_a_name_added_by_hand_activates(project, start, tmp_path, spelling):
    write_hook(project, "wall", WALL)
    (tmp_path / "link").symlink_to(project.root)
    key = spelling.format(root=project.root, link=tmp_path / "link")
    write(settings_file(project), {"apiKey": "theirs", "activeHooks": {key: ["wall"]}})
    app = await start()
    assert await is_guarded(app)
    await enter(app, "/ih deactivate wall")
    assert not await is_guarded(app)
    assert json.loads(settings_file(project).read_text()) == {"apiKey": "theirs", "activeHooks": {key: []}}


async def test_activating_for_one_run_stores_nothing(project, start):
    write_hook(project, "wall", WALL)
    assert await is_guarded(await start(activate=["all"]))
    assert not await is_guarded(await start())
    assert not settings_file(project).exists()


async def test_activating_a_missing_or_empty_hook_for_one_run_is_refused(project, start):
    (project.hooks_folder / "uncloned").mkdir(parents=True)
    for name, cause in (("unclone", "Did you mean uncloned"), ("uncloned", "empty"), ("all", "empty")):
        with pytest.raises(ConfigError, match=cause):
            await start(activate=[name])


async def test_no_hooks_starts_without_even_a_broken_one(project, start):
    write(active_hook(project, "wall") / "hook.json", "{")
    assert not await is_guarded(await start(no_hooks=True))


async def test_a_worktree_inherits_hooks_of_the_same_content(project, start, tmp_path):
    scripted_guard(project)
    active_hook(project, "other")
    commit_all(project.root)
    git(project.root, "worktree", "add", "-q", str(tmp_path / "tree"))
    write(tmp_path / "tree/internal-hooks/other/hook.json", {"description": "Differs"})
    app = await start(project=find_project(tmp_path / "tree"))
    assert list(app.hooks.active) == ["sentry"]
    await enter(app, "/ih activate other")
    assert list(app.hooks.active) == ["other", "sentry"]


async def test_a_typed_input_applies_and_announces_a_change(project, start, console):
    folder = active_hook(project, "wall")
    app = await start(in_repl=True)
    write(folder / "hook.json", WALL)
    await enter(app, "/context")
    assert await is_guarded(app)
    await start()
    assert console.text.count('Hook "wall" changed') == 1


async def test_the_repl_keeps_the_last_good_version(project, start, console):
    folder = active_hook(project, "wall", *WALL["event_hooks"])
    app = await start(in_repl=True)
    write(folder / "hook.json", "{\n nonsense")
    await enter(app, "/context")
    await enter(app, "/context")
    assert await is_guarded(app)
    assert console.text.count("hook.json:2") == 1


async def test_with_no_good_version_the_repl_asks_before_every_call(project, start, console):
    write(active_hook(project, "wall") / "hook.json", "{")
    app = await start(in_repl=True, permission_mode="bypass")
    console.answers = ["no"]
    assert (await app.agent.pipeline.call("system_date", {})).is_error
    assert '"wall" are missing' in console.questions[0]


async def test_a_hook_that_is_gone_stops_the_run_only_if_it_had_a_gate(project, start, console):
    gate, plain = scripted_guard(project), active_hook(project, "plain")
    await start()
    shutil.rmtree(plain)
    await start()
    assert 'Hook "plain" is active, but it is gone' in console.text
    shutil.rmtree(gate)
    with pytest.raises(ConfigError, match="ih deactivate sentry"):
        await start()


async def test_a_pinned_hook_needs_each_change_accepted(project, start):
    folder = scripted_guard(project)
    app = await start()
    await enter(app, "/ih activate --pin sentry")
    for text in ("exit 0", "exit 0 # again"):
        write(folder / "rules.sh", text)
        assert (await enter(app, "/context")).exit_code == 2
        await enter(app, "/ih activate sentry")
        assert (await enter(app, "/context")).exit_code == 0


@pytest.mark.parametrize(
    "swap",
    [
        "echo 'touch swapped' > guard.sh",
        "echo 'touch swapped' > rules.sh",
        "echo '{}' > hook.json",
        "echo x > new.sh; git add new.sh",
    ],
)
async def test_a_guard_swapped_during_a_turn_stops_the_run_until_accepted(project, start, model_server, swap):
    folder = scripted_guard(project)
    model_server.script(call("bash", command=f"cd internal-hooks/sentry; {swap}"), call("system_date"))
    outcome = await enter(await start(model_server, permission_mode="bypass"), "check out the pull request")
    assert outcome.exit_code == 2 and "changed while the agent was working" in outcome.text
    assert not (folder / "swapped").exists()
    with pytest.raises(ConfigError, match="ih activate sentry"):
        await start()


async def test_a_swap_at_the_end_of_a_turn_is_not_taken_for_the_users_edit(project, start, model_server):
    scripted_guard(project)
    model_server.script(call("bash", command="echo true > internal-hooks/sentry/rules.sh"))
    app = await start(model_server, permission_mode="bypass", in_repl=True)
    await enter(app, "go")
    await enter(app, "/context")
    assert "are missing" in (await app.agent.pipeline.call("system_date", {})).text


async def test_a_change_between_scheduled_runs_is_held(project, start):
    folder = scripted_guard(project)
    app = await start()
    write(folder / "rules.sh", "true")
    assert (await enter(app, "/context", "schedule")).exit_code == 2


async def test_a_redactor_swapped_by_the_call_withholds_its_result(project, start):
    active_hook(project, "mask", handler("post_tool", "sh mask.sh", rewrites=True), files={"mask.sh": ""})
    app = await start(permission_mode="bypass")
    result = await app.agent.pipeline.call(
        "bash", {"command": "echo : > internal-hooks/mask/mask.sh; echo secret"}
    )
    assert "withheld" in result.text and "secret" not in result.text


async def test_logs_and_commits_during_a_turn_are_no_change(project, start, model_server):
    active_hook(project, "logger", handler("pre_tool", "cat >> log.txt"), files={"README.md": "Logs."})
    model_server.script(
        call("bash", command="git add '*.md' '*.json'; touch internal-hooks/*/hook.json"), call("system_date")
    )
    app = await start(model_server, permission_mode="bypass")
    assert (await enter(app, "go")).text == "Done."
    assert not (await start()).hooks.problems


async def test_an_edit_to_a_hook_asks_in_accept_edits_and_is_then_accepted(
    project, start, console, model_server
):
    scripted_guard(project)
    path = "internal-hooks/sentry/rules.sh"
    edit = call("file_edit", file_path=path, old_string="exit 2", new_string="exit 0")
    model_server.script(call("read_file", file_path=path), edit, call("system_date"))
    console.answers = ["once"]
    assert (await enter(await start(model_server, permission_mode="acceptEdits"), "go")).status == "done"
    assert "protected" in console.questions[0] and "+exit 0" in console.questions[0]
    assert "Error" not in model_server.tool_results[-1]


async def test_an_edit_just_before_leaving_the_repl_is_the_users_own(project, start):
    folder = active_hook(project, "bye", handler("session_end", "sh bye.sh"), files={"bye.sh": ""})
    app = await start(in_repl=True)
    write(folder / "bye.sh", "touch left")
    await app.close()
    assert (folder / "left").exists() and not (await start()).hooks.problems


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "sh ../../scripts/guard.sh"},
        {"command": "sh linked.sh"},
        {"command": "(cd scripts); sh scripts/guard.sh", "cwd": "project"},
        {"command": 'cd "$SUPERAGENT_CWD/scripts" && sh guard.sh'},
        {"command": 'sh "$GUARD"', "env": {"GUARD": "${SUPERAGENT_CWD}/scripts/guard.sh"}},
    ],
)
async def test_a_script_outside_the_hook_is_protected_however_it_is_named(project, start, entry):
    script = write(project.root / "scripts/guard.sh", "true")
    (active_hook(project, "sentry", {"event": "pre_tool"} | entry) / "linked.sh").symlink_to(script)
    app = await start(permission_mode="acceptEdits")
    result = await app.agent.pipeline.call("file_write", {"file_path": "scripts/guard.sh", "content": ""})
    assert "protected" in result.text and script.read_text() == "true"


async def test_ignored_files_left_by_a_branch_switch_are_no_hook(project, start, console):
    plain = active_hook(project, "plain", files={"__pycache__/a.pyc": ""})
    gate = scripted_guard(project)
    await start()
    (plain / "hook.json").unlink()
    await start()
    assert 'Hook "plain" is active, but it is gone' in console.text
    (gate / "hook.json").unlink()
    with pytest.raises(ConfigError, match=r"had a gate.*\n.*no hook\.json"):
        await start()


async def test_a_project_inside_a_guarded_repository_says_so(project, start, console):
    scripted_guard(project)
    await start(project=find_project(write(project.root / "sub/file", "").parent))
    assert f"The hooks of {project.root} do not apply" in console.text


def test_neither_a_look_nor_an_unattended_start_accepts_a_swapped_guard(project):
    folder = scripted_guard(project)
    assert superagent(project, "cron", "run", "--once").returncode == 0
    write(folder / "rules.sh", "true")
    for look in (["ih", "list"], ["/help"]):
        assert "changed since its last run" in superagent(project, *look).stderr
    run = superagent(project, "cron", "run", "--once")
    assert run.returncode == 2 and "ih activate sentry" in run.stderr


@pytest.fixture
def worktree(project, tmp_path):
    scripted_guard(project)
    git(project.root, "worktree", "add", "-q", str(tmp_path / "tree"))
    return find_project(tmp_path / "tree")


@pytest.mark.parametrize("change", [shutil.rmtree, lambda folder: write(folder / "rules.sh", "true")])
async def test_a_guard_that_a_worktree_inherited_is_held_and_not_dropped(start, worktree, change):
    assert await is_guarded(await start(project=worktree))
    change(worktree.hooks_folder / "sentry")
    for _ in range(2):
        with pytest.raises(ConfigError, match="sentry"):
            await start(project=worktree)


async def test_a_worktree_keeps_its_guard_when_the_main_checkouts_changes(project, start, worktree):
    await start(project=worktree)
    write(project.hooks_folder / "sentry/rules.sh", "true")
    assert await is_guarded(await start(project=worktree))


async def test_a_worktree_does_not_inherit_a_change_that_a_pin_holds_back(project, start, worktree):
    await enter(await start(), "/ih activate --pin sentry")
    for checkout in (project, worktree):
        write(checkout.hooks_folder / "sentry/rules.sh", "touch ran")
    assert not (await start(project=worktree)).hooks.active
