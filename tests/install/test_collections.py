"""`ih add` on repositories of skills, marketplaces and agents.yaml packages."""

import json
import shutil

import pytest

from tests.support.files import commit_all, git, write
from tests.support.formats import group
from tests.support.program import superagent
from tests.support.terminal import Terminal

MARKETPLACE = ".claude-plugin/marketplace.json"


@pytest.fixture
def repository(tmp_path):
    def make(files, name="source"):
        folder = tmp_path / name
        for path, content in files.items():
            write(folder / path, content)
        git(folder, "init", "-q")
        commit_all(folder)
        return folder

    return make


def add(project, *words):
    run = superagent(project, "ih", "add", *map(str, words), "--yes")
    assert run.returncode == 0, run.stderr
    return skills_by_hook(project)


def skills_by_hook(project):
    listed = json.loads(superagent(project, "ih", "list", "--json").stdout)
    assert [each["problems"] for each in listed] == [[]] * len(listed)
    return {each["name"]: each["skills"] for each in listed if each["active"]}


SKILLS = {
    "a/SKILL.md": "A.",
    "x/y/z/b/SKILL.md": "B.",
    ".claude/skills/a/SKILL.md": "A copy.",
    "node_modules/c/SKILL.md": "Not theirs.",
    "package.json": {"dependencies": {"left-pad": "1"}},
    ".mcp.json": {"mcpServers": {"dev": {"command": "false"}}},
}


def test_skills_at_any_depth_become_one_hook_that_a_teammate_can_sync(project, repository):
    assert add(project, repository(SKILLS)) == {"source": ["a", "b"]}
    assert not (project.hooks_folder / "source/package.json").exists()
    shutil.rmtree(project.hooks_folder / "source")
    assert superagent(project, "ih", "sync", "--yes").returncode == 0
    assert skills_by_hook(project) == {"source": ["a", "b"]}


def test_one_skill_by_its_name_or_its_folder(project, repository):
    source = repository(SKILLS)
    add(project, source, "--names", "b")
    assert add(project, source / "a") == {"a": ["a"], "b": ["b"]}


def test_a_marketplace_gives_its_own_plugins_and_others_by_name(project, repository):
    other = repository({"deep/.claude-plugin/plugin.json": {}, "deep/skills/far/SKILL.md": "Far."}, "other")
    plugins = [
        {"name": "one", "source": "./", "strict": False, "skills": ["./skills/a"]},
        {"name": "two", "source": "./extra/two"},
        {"name": "remote", "source": {"source": "git-subdir", "url": other.as_uri(), "path": "deep"}},
        {"name": "outside", "source": "../other/deep"},
    ]
    files = {"skills/a/SKILL.md": "A.", "skills/b/SKILL.md": "B.", "extra/two/skills/c/SKILL.md": "C."}
    source = repository(files | {MARKETPLACE: {"plugins": plugins}})
    assert add(project, source / MARKETPLACE) == {"one": ["a"], "two": ["c"]}
    assert add(project, source, "--names", "remote")["remote"] == ["far"]
    assert 'no hook "outside"' in superagent(project, "ih", "add", str(source), "--names", "outside").stderr


def test_an_agents_yaml_package_guards(project, repository):
    entry = "{script: no.sh, events: [PreToolUse], agents: [claude], cache: 5m, timeout: 1m30s}"
    add(
        project,
        repository({"agents.yaml": f"hooks:\n  guard: {entry}\n", "hooks/no.sh": "echo No. >&2; exit 2"}),
    )
    assert "No." in superagent(project, "ih", "call", "echo", '{"text": "x"}').stderr


def test_a_large_plugin_is_summed_up_and_its_dev_dependencies_are_left_out(project, repository):
    files = {f"skills/s{number}/SKILL.md": "S." for number in range(40)}
    files["hooks/hooks.json"] = {"hooks": {"Stop": group("echo at-the-end")}}
    files["package.json"] = {"devDependencies": {"eslint": "9"}}
    with Terminal(project, "ih", "add", str(repository(files)), rows=100) as terminal:
        terminal.expect("Show the details")
        assert "runs code in 1 handler, on stop" in terminal.text
        assert "40 skills" in terminal.text
        assert "s39" not in terminal.text
        assert "npm" not in terminal.text
        terminal.press("down", "enter")
        terminal.expect("on stop runs: echo at-the-end")
