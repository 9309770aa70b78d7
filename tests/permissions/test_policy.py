import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from superagent.core.errors import ConfigError
from superagent.permissions.modes import Mode
from superagent.permissions.path_patterns import real_path
from superagent.permissions.rules import Rule
from tests.support.files import write


@pytest.fixture
def judge(permissions, tools):
    def decision(name, path, **options):
        return permissions(**options).judge(tools[name], {tools[name].path_argument: str(path)})

    return decision


@pytest.mark.parametrize(
    ("mode", "outcomes"),
    [
        (Mode.DEFAULT, ["allow", "allow", "ask", "ask"]),
        (Mode.ACCEPT_EDITS, ["allow", "allow", "allow", "ask"]),
        (Mode.PLAN, ["allow", "deny", "deny", "deny"]),
        (Mode.BYPASS, ["allow", "allow", "allow", "allow"]),
    ],
)
def test_each_mode_treats_each_class_of_tool_as_documented(permissions, tools, mode, outcomes):
    policy, args = permissions(), {"file_path": "a.txt", "command": "make"}
    policy.mode = mode
    names = ("read_file", "memory_write", "file_edit", "bash")
    assert [policy.judge(tools[name], args).outcome for name in names] == outcomes


def test_an_allow_rule_does_not_open_plan_mode(judge):
    assert judge("file_edit", "a", mode=Mode.PLAN, allow=["file_edit"]).outcome == "deny"


@pytest.mark.parametrize(
    ("pattern", "path", "covered"),
    [
        ("src/**", "src/a/b.py", True),
        ("src/**", "./src/../src/b.py", True),
        ("src/**", "src/../b.py", False),
        ("src/**", "srcs/b.py", False),
        ("src/**", "lib/src/b.py", False),
        ("src/", "src/b.py", True),
        ("src/*.py", "src/a/b.py", False),
        ("*.md", "docs/a.md", True),
        ("./*.md", "docs/a.md", False),
        ("./*.md", "a.md", True),
        ("**/test_*.py", "a/b/test_c.py", True),
        ("~/notes/**", "~/notes/a", True),
        ("../other/*.py", "../other/a.py", True),
    ],
)
def test_path_patterns_read_as_in_gitignore_for_both_edit_tools(judge, pattern, path, covered):
    rules = [f"file_edit({pattern})"]
    for name in ("file_edit", "file_write"):
        assert (judge(name, path, allow=rules).outcome == "allow") is covered
        assert (judge(name, path, deny=rules).outcome == "deny") is covered


@pytest.mark.parametrize(
    "path",
    [
        "internal-hooks/guard/main.py",
        "Internal-Hooks/new/hook.json",
        "sub/internal-hooks/notes.md",
        "hooks.json",
        ".cecli.conf.yml",
        ".GIT/hooks/pre-commit",
        "vendor/lib/.git/config",
        "src/../.agent/cron.json",
        ".agents/skills/a/SKILL.md",
        ".claude/settings.json",
        ".cecli/a",
        ".commandcode/a",
        "~/.superagent-r/model-config.json",
        "../outside.txt",
    ],
)
def test_protected_and_outside_paths_ask_firmly_despite_broad_rules(judge, path):
    broad = ["file_write", "file_write(**)", "file_write(*.json)", "file_write(~/**)"]
    decision = judge("file_write", path, mode=Mode.ACCEPT_EDITS, allow=broad)
    assert (decision.outcome, decision.firm) == ("ask", True)
    assert judge("file_write", path, allow=[str(rule) for rule in decision.rules]).outcome == "allow"
    assert judge("file_write", path, mode=Mode.BYPASS).outcome == "allow"


@pytest.mark.parametrize("path", [".gitignore", ".github/a.yml", "src/hooks.json", "internal-hooks.md"])
def test_names_that_only_resemble_protected_ones_are_ordinary(judge, path):
    assert judge("file_write", path, mode=Mode.ACCEPT_EDITS).outcome == "allow"


def test_a_pattern_that_names_a_protected_folder_covers_it(judge):
    allow = ["file_edit(internal-hooks/mine/**)"]
    assert judge("file_edit", "internal-hooks/mine/a.js", allow=allow).outcome == "allow"
    assert judge("file_edit", "internal-hooks/guard/a.js", allow=allow).outcome == "ask"


@pytest.mark.parametrize(
    ("link", "target", "path"),
    [
        (".claude", "config", "config/settings.json"),
        ("internal-hooks/guard", "tools/guard", "tools/guard/main.py"),
        ("innocent", ".git", "innocent/config"),
        (".agent/deep/link", "lib", ".agent/deep/link/a"),
    ],
)
def test_protection_follows_symlinks_both_ways(project, judge, link, target, path):
    (project.root / target).mkdir(parents=True, exist_ok=True)
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(project.root / target)
    assert judge("file_write", path, mode=Mode.ACCEPT_EDITS).firm


def test_a_handlers_script_is_protected_inside_an_allowed_folder(project, judge):
    options = {"allow": ["file_edit(scripts/**)"], "protected": lambda: [project.root / "scripts/gate.sh"]}
    assert judge("file_edit", "scripts/GATE.sh", **options).firm
    assert judge("file_edit", "scripts/other.sh", **options).outcome == "allow"


def test_a_symlink_does_not_carry_a_rule_out_of_the_project(project, judge, tmp_path):
    (project.root / "src").symlink_to(tmp_path)
    decision = judge("read_file", "src/a.txt", allow=["read_file", "read_file(src/**)"])
    assert decision.firm
    assert "outside the project" in decision.reason
    assert judge("read_file", "src/a.txt", allow=[f"read_file({tmp_path}/**)"]).outcome == "allow"


def test_readable_folders_are_open_only_to_reading(judge, tmp_path):
    options = {"readable": lambda: [tmp_path / "skills"], "mode": Mode.ACCEPT_EDITS}
    assert judge("read_file", tmp_path / "skills/a/notes.md", **options).outcome == "allow"
    assert judge("read_file", tmp_path / "skills-private/a", **options).outcome == "ask"
    assert judge("file_write", tmp_path / "skills/a/notes.md", **options).outcome == "ask"


@pytest.mark.parametrize("path", [".env", "a/b/.ENV", "alias", "config/real", "../.env"])
def test_a_deny_rule_holds_under_every_name_of_the_file(project, judge, permissions, path):
    (project.root / ".env").symlink_to(write(project.root / "config/real", "KEY=1"))
    (project.root / "alias").symlink_to(".env")
    assert judge("read_file", path, deny=["read_file(.env)"]).outcome == "deny"
    policy = permissions(deny=["read_file(.env)"])
    assert policy.hides_file(project.resolve(path))
    assert not policy.hides_file(project.root / "config/other")


def test_the_file_with_the_api_keys_is_kept_from_searches(permissions, settings):
    assert permissions().hides_file(settings.path.resolve())


def test_confirm_asks_firmly_until_a_rule_names_the_tool(permissions, tools):
    deploy = replace(tools["memory_write"], name="deploy", confirm=lambda args: "It deploys.")
    decision = permissions(Mode.ACCEPT_EDITS).judge(deploy, {})
    assert (decision.outcome, decision.firm, decision.reason) == ("ask", True, "It deploys.")
    assert decision.rules == (Rule("deploy"),)
    assert permissions(allow=["deploy"]).judge(deploy, {}).outcome == "allow"
    assert permissions(Mode.BYPASS).judge(deploy, {}).outcome == "allow"


def test_a_pattern_for_a_hooks_tool_is_matched_against_its_strings(permissions, tools):
    deploy = replace(tools["memory_write"], name="deploy", confirm=lambda args: "It deploys.")
    policy = permissions(allow=["deploy(test-*)"], deny=["deploy(prod*)"])
    calls = (["test-1"], ["test-1", "staging"], ["test-1", "production"])
    assert [policy.judge(deploy, {"to": to}).outcome for to in calls] == ["allow", "ask", "deny"]


def test_only_a_bare_deny_rule_hides_a_tool(permissions, tools):
    policy = permissions(deny=["bash(rm *)", "file_write"], extra_deny=lambda: [Rule("grep")])
    assert {name for name, tool in tools.items() if policy.hides(tool)} == {"file_write", "grep"}


def test_a_grant_for_the_conversation_ends_with_it_and_stores_nothing(permissions, tools, settings):
    policy, call = permissions(), (tools["bash"], {"command": "make"})
    policy.grant(policy.judge(*call).rules, always=False)
    assert policy.judge(*call).outcome == "allow"
    policy.forget_conversation()
    assert policy.judge(*call).outcome == "ask"
    assert not settings.path.exists()


def test_a_grant_for_always_joins_this_projects_stored_rules(project, permissions, settings):
    projects = {f"{project.root}/": {"allow": "glob"}, "/elsewhere": {"allow": ["bash"]}}
    section = {"allow": ["echo"], "deny": ["grep"], "projects": projects}
    write(settings.path, {"apiKey": "kept", "superagent": section})
    for _ in range(2):
        permissions().grant([Rule("bash", "make")], always=True)
    assert permissions().allow == (Rule("echo"), Rule("glob"), Rule("bash", "make"))
    assert permissions().deny == (Rule("grep"),)
    assert json.loads(settings.path.read_text())["apiKey"] == "kept"


@pytest.mark.parametrize("section", [{"deny": ["bash(rm"]}, {"deny": [1]}, {"projects": []}])
def test_a_bad_stored_rule_names_the_settings_file(permissions, settings, section):
    write(settings.path, {"superagent": section})
    with pytest.raises(ConfigError, match=r"model-config\.json"):
        permissions()


def test_a_rule_for_an_unknown_tool_warns_with_the_nearest_name(permissions, tools):
    (warning,) = permissions(allow=["Bash"], deny=["read_fil(.env)"]).unknown_tools(tools)
    assert "read_fil(.env)" in warning
    assert "Did you mean read_file?" in warning


NAMES = ["a", "..", ".git", "~", "/", "/", "*", "?", "[x]", "\\", " ", "!", "#", "(", ")", "é", "\n"]
paths = st.lists(st.sampled_from(NAMES), min_size=1, max_size=6).map("".join)


@hypothesis_settings(max_examples=500)
@given(path=paths, name=st.sampled_from(["file_write", "read_file"]))
def test_the_offered_rules_allow_the_path_but_no_other_protected_one(judge, path, name):
    offered = [str(rule) for rule in judge(name, path).rules]
    assert judge(name, path, allow=offered).outcome == "allow"
    assert judge("file_write", ".claude/settings.json", allow=offered).outcome == "ask"


@hypothesis_settings(max_examples=500)
@given(pattern=paths.filter(str.strip), path=paths)
def test_a_pattern_denies_at_least_what_it_would_allow(judge, pattern, path):
    rules = [f"file_write({pattern})"]
    denied = judge("file_write", path, deny=rules).outcome == "deny"
    assert denied or judge("file_write", path, allow=rules).outcome == "ask"


@given(parts=st.lists(st.sampled_from(["a", "link", "..", ".", "~", ""]), max_size=5))
def test_the_quick_real_path_is_the_real_path(project, parts):
    link = write(project.root / "a/file", "").with_name("link")
    if not link.is_symlink():
        link.symlink_to(project.root.parent)
    for path in ("/".join(parts), "/".join(["a/link", *parts])):
        assert real_path(path, project) == str(project.resolve(path))
