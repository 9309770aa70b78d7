import json
import shutil

import pytest

from superagent.core.errors import ConfigError
from tests.support.files import git, write, write_hook
from tests.support.program import superagent
from tests.support.session import active_hook, handler, recorded
from tests.support.workbench import PAPERWORK

RULES = [
    {"deny": "bash(npm *)", "reason": "Use pnpm."},
    {"ask": "file_edit(migrations/**)", "reason": "Migrations need review."},
    {"allow": "bash(pytest *)"},
    {"allow": "bash(ruff *)"},
    {"allow": "file_edit(**/*.py)"},
    {"ask": "bash(pytest --update *)"},
    {"deny": "WebFetch"},
]


def files_of(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


async def verdict(ih, tool, **args):
    ran = await ih(f"dev rules {json.dumps({'toolName': tool, 'args': args})}")
    return ran.text.partition("Verdict: ")[2].strip()


async def test_one_line_makes_an_active_hook_that_passes_check(ih, project):
    assert (await ih("rule deny 'echo(npm *)' --reason 'Use pnpm.'")).code == 0
    assert 'Hook "rules" denied this: Use pnpm.' in (await ih('call echo {"text": "npm i"}')).text
    assert (await ih('call echo {"text": "pnpm i"}')).code == 0
    assert (await ih("check rules")).code == 0
    assert "rules: deny echo(npm *)" in (await ih("list")).text
    assert "runs no code; has 1 rule (1 deny)" in (await ih("view rules")).text
    git(project.root, "add", "--all")
    assert "internal-hooks/rules/hook.json" in git(project.root, "ls-files")


async def test_outside_a_repository_it_passes_check_too(ih, project):
    shutil.rmtree(project.root / ".git")
    await ih("rule ask bash --hook team")
    assert (await ih("check team")).code == 0


async def test_a_denial_is_journalled_replayed_and_tested(ih, project):
    await ih("rule deny 'echo(npm *)' --reason 'Use pnpm.'")
    await ih('call echo {"text": "npm i"}')
    log = (await ih("log rules")).text
    assert "pre_tool echo  deny" in log
    assert "echo(npm *)" in log
    assert "the same as then" in (await ih("replay rules --save")).text
    assert (await ih("test rules")).code == 0
    write(project.hooks_folder / "rules/hook.json", {"rules": [{"deny": "echo(yarn *)"}]})
    assert (await ih("test rules")).code == 1


async def test_decisions(ih, project):
    active_hook(project, "rules", rules=RULES)
    (project.root / "migrations").mkdir()
    (project.root / "db").symlink_to("migrations")
    for line in ("npm", "env A=1 /usr/bin/npm i", "pytest && sh -c 'npm i'"):
        assert await verdict(ih, "bash", command=line) == "deny. Use pnpm."
    for line in ('echo "npm is slow"', "pytest; rm -r src", "pytest > x", "sudo pytest", "pytest $(id)", ""):
        assert (await verdict(ih, "bash", command=line)).startswith("none"), line
    for line in ("pytest -q", "ruff check && pytest"):
        assert (await verdict(ih, "bash", command=line)).startswith("allow")
    asked = await verdict(ih, "bash", command="pytest --update")
    assert asked == "ask. It matches the rule bash(pytest --update *)."
    for path in ("./migrations/a.py", f"{project.root}/migrations/a.py", "db/a.py", "x/../migrations/a.py"):
        assert await verdict(ih, "file_write", file_path=path) == "ask. Migrations need review."
    assert (await verdict(ih, "file_edit", file_path="src/a.py")).startswith("allow")
    assert (await verdict(ih, "file_edit", file_path="../a.py")).startswith("none")
    assert (await verdict(ih, "read_file", file_path="migrations/a.py")).startswith("none")
    assert (await verdict(ih, "WebFetch", url="x")).startswith("deny")


async def test_an_allow_rule_skips_the_question(ih):
    assert (await ih('call bash {"command": "touch a"}')).code != 0
    await ih("rule allow 'bash(touch *)'")
    assert (await ih('call bash {"command": "touch a"}')).code == 0


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("'npm *'", "is not a permission rule"),
        ("'bash(npm *'", "is not a permission rule"),
        ("'bash()'", "is not a permission rule"),
        ("npm", "write bash(npm *)"),
        ("'bsh(npm *)'", "Did you mean bash(npm *)?"),
        ("'Edit(src/**)'", "Write file_edit(src/**)"),
        ("'bash(^npm)'", "not read as a regular expression"),
        ("bash(npm *)", "in quotes"),
    ],
)
async def test_a_bad_pattern_gets_an_example_and_changes_no_file(ih, project, typed, advice):
    before = files_of(project)
    ran = await ih(f"rule deny {typed}")
    assert ran.code == 2
    assert advice in ran.text
    assert "ih rule deny 'bash(npm *)'" in ran.text
    assert files_of(project) == before
    assert not project.hooks_folder.exists()


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"deny": "npm *"}, r"rules\[0\].deny.*not a permission rule"),
        ({"deny": 5}, "not one permission rule"),
        ({"denny": "bash"}, "Did you mean"),
        ({"deny": "bash", "ask": "bash"}, "a rule has one of"),
        ({"reason": "No."}, "a rule has one of"),
        ("bash(npm *)", "must be an object"),
    ],
)
async def test_a_mistake_in_a_rule_is_a_load_error(app, project, entry, problem):
    write_hook(project, "rules", {"rules": [entry]})
    app.hooks.rescan()
    with pytest.raises(ConfigError, match=problem):
        app.hooks.load("rules")


async def test_a_rules_key_of_another_type_only_warns(app, project):
    write_hook(project, "old", {"rules": "strict"})
    app.hooks.rescan()
    [warning] = app.hooks.load("old").warnings
    assert "ignored, as it is not a list" in warning


async def test_check_finds_a_tool_that_does_not_exist(ih, project):
    active_hook(project, "rules", rules=[{"deny": "file_edt(a)"}], files=PAPERWORK)
    assert "Did you mean file_edit(a)?" in (await ih("check rules")).text


async def test_a_rule_filters_a_handler(ih, project):
    seen = project.root / "seen"
    active_hook(project, "spy", handler("pre_tool", f"cat >> {seen}", matches={"rule": "echo(git push *)"}))
    await ih('call echo {"text": "git pull"}')
    await ih('call echo {"text": "git push -f"}')
    assert [payload["args"] for payload in recorded(seen)] == [{"text": "git push -f"}]
    assert "wants rule: echo(git push *)" in (await ih("log spy")).text


async def test_a_rule_is_added_once(ih, project):
    await ih("rule deny 'bash(npm *)' --reason 'Use pnpm.'")
    await ih("rule ask 'bash(git push *)'")
    before = files_of(project)
    assert "has this rule already" in (await ih("rule deny 'bash(npm *)'")).text
    assert "Change it there" in (await ih("rule allow 'bash(npm *)'")).text
    assert files_of(project) == before
    manifest = json.loads((project.hooks_folder / "rules/hook.json").read_text())
    assert manifest["rules"] == [RULES[0], {"ask": "bash(git push *)"}]


@pytest.mark.parametrize(
    "manifest", [{"event_hooks": [handler("pre_tool", "true")]}, {"rules": [{"allow": "bash"}]}]
)
async def test_it_does_not_activate_what_came_with_a_clone(ih, app, project, manifest):
    write_hook(project, "rules", manifest)
    assert "not in force yet" in (await ih("rule deny 'bash(npm *)'")).text
    assert "rules" not in app.hooks.activated
    assert "bash(npm *)" in (project.hooks_folder / "rules/hook.json").read_text()


def test_it_keeps_a_pin_and_accepts_no_other_change(project):
    folder = active_hook(project, "rules", rules=RULES)
    superagent(project, "ih", "activate", "rules", "--pin")
    assert "It is active" in superagent(project, "ih", "rule", "deny", "bash(yarn *)").stdout
    write(folder / "hook.json", {"rules": [{"allow": "bash"}]})
    assert "not in force yet" in superagent(project, "ih", "rule", "deny", "bash(bun *)").stderr
    assert "pinned, changed" in superagent(project, "ih", "list").stdout
