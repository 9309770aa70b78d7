"""Deny rules that are written, or whose files are named, in another way than expected."""

import unicodedata

import pytest

from superagent.permissions.mistakes import rule_mistake
from superagent.permissions.modes import Mode
from superagent.permissions.rules import parse_rule
from tests.support.files import commit_all, write
from tests.support.program import superagent
from tests.support.session import switch_on


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("bash(touch  *)", "touch x"),
        ("bash(git\tpush   --force *)", "git push --force"),
        ("bash(touch :*)", "touch x"),
        ("bash(echo  'a  b')", "echo 'a  b'"),
        ("bash(rm *)", 'echo "$(case a in a) rm x;; esac)"'),
        ("bash(rm *)", 'echo "$(case a in (b) :;; c|esac) :;; a) case b in b) rm x;; esac;; esac)"'),
        ("bash(rm *)", 'echo "$(if :; then case a in\na) rm x\nesac; fi)"'),
        ("bash(rm *)", 'echo "$(case a in a) :;; esac)"; rm x'),
        ("bash(rm *)", 'echo "$(case a in esac)" "$(echo case a)"; rm x'),
    ],
)
def test_a_deny_rule_matches(permissions, tools, rule, line):
    assert permissions(deny=[rule]).judge(tools["bash"], {"command": line}).outcome == "deny"


@pytest.mark.parametrize(
    ("rule", "fix"),
    [
        ('bash("touch *")', "Write bash(touch *)."),
        ("bash('touch':*)", "Write bash(touch:*)."),
        ("bash(“touch *”)", "Write bash(touch *)."),
        ('bash(command="touch *")', "Write bash(touch *)."),
        ("bash(rm *), bash(mv *)", "its own entry"),
        ("bash(rm *, mv *)", "a rule of its own"),
        ("bash(^rm .*)", "regular expression"),
        ('read_file(".env")', "Write read_file(.env)."),
        ("read_file(*.{pem,key})", "a rule of its own"),
        ("read_file($HOME/.ssh/**)", "Write read_file(~/.ssh/**)."),
        ("read_file(secrets\\**)", "Write read_file(secrets/**)."),
    ],
)
def test_a_rule_that_cannot_match_names_the_fix(rule, fix):
    assert fix in rule_mistake(parse_rule(rule))


@pytest.mark.parametrize(
    "rule", ["bash", 'bash("./my tool" *)', 'bash(git commit -m "a")', "bash(curl *|sh)", "read_file(a\\*b)"]
)
def test_a_good_rule_is_no_mistake(rule):
    assert rule_mistake(parse_rule(rule)) == ""


@pytest.mark.parametrize("words", [["/context"], ["ih", "call", "system_date", "{}"], ["mcp"]])
def test_mistakes_are_reported_once_wherever_they_stand(project, words):
    settings = {"deny": ["bash"], "permissions": {"deny": ["bash"]}, "superagent": {"deny": ['bash("a *")']}}
    write(project.settings_folder / "model-config.json", settings)
    write(project.root / ".claude/settings.json", {"permissions": {"deny": ['Bash("b *")']}})
    switch_on(project, ".claude/settings.json")
    stderr = superagent(project, "--deny", 'bash("c *")', *words).stderr
    for text in ("bash(a *)", "Bash(b *)", "bash(c *)", '"deny" at the top', '"permissions" at the top'):
        assert stderr.count(text) == 1, stderr


@pytest.mark.parametrize(("in_rule", "on_disk"), [("NFC", "NFD"), ("NFD", "NFC")])
async def test_accents_match_in_either_form(project, start, in_rule, on_disk):
    secret = write(project.root / unicodedata.normalize(on_disk, "Données/clé.txt"), "old")
    commit_all(project.root)
    secret.write_text("hunter2")
    app = await start(deny=[unicodedata.normalize(in_rule, "read_file(données/**)")])
    pipeline = app.agent.pipeline
    assert "deny rule" in (await pipeline.call("read_file", {"file_path": str(secret)})).text
    assert "hunter2" not in (await pipeline.call("grep", {"pattern": "hunt"})).text
    assert "keep 1 changed file out" in (await pipeline.call("git_diff", {})).text


def test_the_other_form_is_protected_but_not_allowed(project, permissions, tools):
    composed, decomposed = "cl\u00e9/a", "cle\u0301/a"
    args = {"file_path": decomposed, "content": ""}
    guarded = permissions(Mode.ACCEPT_EDITS, protected=lambda: [project.root / composed])
    assert "protected" in guarded.judge(tools["file_write"], args).reason
    assert permissions(allow=[f"file_write({composed})"]).judge(tools["file_write"], args).outcome == "ask"
