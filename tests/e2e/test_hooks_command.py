from superagent.hooks.loading.lock_file import LockEntry, change_lock
from tests.support.files import write
from tests.support.program import superagent
from tests.support.session import active_hook, handler, switch_on


def rows(project, *words):
    done = superagent(project, "hooks", "list", *words)
    assert done.returncode == 0, done.stderr
    return [line.split()[:4] for line in done.stdout.split("\n\n")[0].splitlines()[1:]]


def test_a_hook_is_installed_exported_listed_and_taken_out(project):
    active_hook(project, "local", handler("stop", "true"))

    added = superagent(project, "hooks", "add", "builtin:guard", "--agents", "codex", "--yes")
    assert added.returncode == 0, added.stderr
    assert rows(project, "codex") == [["guard", "project", "active", "codex"]]

    assert "Took guard out of codex" in superagent(project, "hooks", "remove", "guard").stdout
    assert not (project.root / ".codex").exists()
    assert (project.hooks_folder / "guard/hook.json").exists()


def test_a_wrong_agent_installs_nothing(project):
    done = superagent(project, "hooks", "add", "builtin:guard", "--agents", "cladue", "--yes")

    assert done.returncode == 2
    assert "Did you mean claude" in done.stderr
    assert not project.hooks_folder.exists()


def test_a_config_that_does_not_parse_installs_nothing(project):
    write(project.root / ".gemini/settings.json", "{")

    done = superagent(project, "hooks", "add", "builtin:guard", "--agents", "claude,gemini", "--yes")

    assert "settings.json:1" in done.stderr
    assert not (project.hooks_folder / "guard").exists()
    assert not (project.root / ".claude").exists()


def test_entries_of_agents_yaml_are_listed_by_scope_and_viewed_by_name(project, home):
    for folder, name in ((".agents", "mine"), (".agents-system", "ours")):
        write(home / folder / "agents.yaml", f"hooks:\n  {name}: {{script: {name}.sh, events: [Stop]}}\n")
        write(home / folder / f"hooks/{name}.sh", f"echo {name}\n")

    assert rows(project, "--scope", "user") == [["mine", "user", "inactive", "-"]]
    assert rows(project, "--scope", "system") == [["ours", "system", "inactive", "-"]]
    assert superagent(project, "hooks", "view", "ours").stdout == "echo ours\n"

    switch_on(project, "~/.agents/agents.yaml")
    assert superagent(project, "hooks", "add", "--names", "mine", "--agents", "claude").returncode == 0
    assert rows(project, "claude") == [["mine", "user", "active", "claude"]]
    assert "Took mine out of claude" in superagent(project, "hooks", "remove", "mine").stdout


def test_a_hook_that_only_the_lock_file_names_is_listed(project):
    change_lock(project, {"guard": LockEntry("builtin:guard", digest="0" * 64)})

    assert rows(project) == [["guard", "project", "not", "installed"]]
