"""Hooks in the settings folder, which are active in every project."""

import json
from dataclasses import replace

import pytest

from superagent.core.project import find_project
from superagent.hooks.config.store import stored_values
from tests.support.files import git, write, write_hook
from tests.support.session import active_hook, enter, handler, says
from tests.support.workbench import guard_files, is_guarded, publish


@pytest.fixture
def other(tmp_path):
    root = tmp_path / "other"
    root.mkdir()
    git(root, "init", "-q")
    return find_project(root)


@pytest.fixture
def source(tmp_path):
    publish(tmp_path / "sentry", guard_files())
    return tmp_path / "sentry"


async def is_denied(app):
    return (await app.agent.pipeline.call("echo", {"text": "forbidden"})).is_error


async def test_an_added_hook_guards_every_project_and_leaves_this_one_untouched(
    ih, project, other, source, start, home
):
    ran = await ih(f"add {source} --global --yes")

    assert "Installed ~/sentry, active in every project." in ran.text
    assert (home / ".superagent-r/internal-hooks/sentry/hook.json").exists()
    assert not project.hooks_folder.exists()
    assert await is_guarded(ih)
    assert await is_denied(await start(project=other))


@pytest.mark.parametrize("spelling", ["~/sentry", "{home}/sentry"])
async def test_commands_take_its_name_also_after_a_shell_expanded_it(ih, source, home, spelling):
    name = spelling.format(home=home)
    await ih(f"add {source} --global --yes")
    await is_guarded(ih)

    for line in ("view", "check", "log", "dev"):
        ran = await ih(f"{line} {name}")
        assert ran.code == 0, ran.text
    assert "Deactivated ~/sentry" in (await ih(f"deactivate {name}")).text
    assert not await is_guarded(ih)
    assert "Activated ~/sentry" in (await ih(f"activate {name}")).text
    assert await is_guarded(ih)

    publish(source, {"NEWS": "More."})
    assert "sentry" in (await ih("outdated --global")).text
    assert (await ih(f"update {name} --yes")).code == 0
    assert (home / ".superagent-r/internal-hooks/sentry/NEWS").exists()
    assert "belongs to no project" in (await ih(f"share {name}")).text
    assert "Removed ~/sentry" in (await ih(f"remove {name}")).text
    assert not await is_guarded(ih)
    assert json.loads((home / ".superagent-r/model-config.json").read_text())["activeHooks"] == {"*": []}


async def test_init_makes_one_whose_command_works_elsewhere(ih, other, start):
    ran = await ih("init greet --global --lang sh --no-git")

    assert "~/.superagent-r/internal-hooks/greet" in ran.text
    assert "dev ~/greet" in ran.text
    assert (await enter(await start(project=other), "/greet")).exit_code == 0


async def test_it_wins_a_collision_and_a_project_hook_of_its_name_does_not_replace_it(project, start, ih):
    def tool(word):
        return {"tools": [{"name": "who", "description": "Who.", "command": f"echo {word}"}]}

    write_hook(project.global_project, "who", tool("global"))
    active_hook(project, "who", **tool("project"))
    await ih("activate ~/who")

    assert (await ih("call who")).text.strip().endswith("global")


async def test_a_project_cannot_bring_the_script_that_a_global_hook_runs(project, ih):
    gate = handler("pre_tool", "sh guard.sh", cwd="project")
    deny = says({"decision": "deny", "reason": "That word is forbidden"})
    write_hook(project.global_project, "sentry", {"event_hooks": [gate]}, {"guard.sh": deny})
    write(project.root / "guard.sh", "true")
    await ih("activate ~/sentry")

    assert await is_guarded(ih)


async def test_one_pin_holds_in_every_project_and_one_acceptance_frees_it(ih, project, other, source, start):
    await ih(f"add {source} --global --yes")
    await ih("activate ~/sentry --pin")
    elsewhere = await start(project=other, in_repl=True)
    assert not elsewhere.hooks.problems

    write(project.global_project.hooks_folder / "sentry/guard.sh", "true")
    elsewhere.hooks.refresh()
    assert "is pinned" in elsewhere.hooks.problems[0]

    await ih("activate ~/sentry")
    elsewhere.hooks.refresh()
    assert not elsewhere.hooks.problems


async def test_inside_its_own_folder_it_is_listed_once(ih, project, source, start):
    await ih(f"add {source} --global --yes")
    inside = replace(project.global_project, start=project.global_project.hooks_folder / "sentry")

    app = await start(project=inside)

    assert list(app.hooks.active) == ["sentry"]
    assert app.hooks.find("~/sentry").name == "sentry"
    assert not app.hooks.problems


async def test_it_cannot_be_required(ih, source):
    assert "Only a project" in (await ih(f"add {source} --global --required --yes")).text


async def test_its_config_values_hold_in_every_project(ih, project, other, start, tmp_path):
    command = {"name": "site", "description": "Show it.", "command": 'echo "at $SITE"'}
    manifest = {"config": {"SITE": {"description": "Where."}}, "slash_commands": [command]}
    write(tmp_path / "sites/hook.json", manifest)

    added = await ih(f"add {tmp_path / 'sites'} --global --yes")
    assert "superagent ih config '~/sites' SITE VALUE" in added.text
    await ih("config ~/sites SITE example.com")

    assert (await enter(await start(project=other), "/site")).text.strip() == "at example.com"
    await ih("remove ~/sites --force")
    assert stored_values(other, "~/sites") == {}
