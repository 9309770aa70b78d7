import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.core.errors import ConfigError
from superagent.permissions.command_patterns import line_touches, missing_patterns
from superagent.permissions.modes import Mode
from superagent.permissions.rules import Rule, parse_rule
from tests.support.files import write


@pytest.fixture
def judge(permissions, tools):
    return lambda line, **options: permissions(**options).judge(tools["bash"], {"command": line})


@pytest.mark.parametrize(
    "line",
    [
        "git",
        "  git   status ",
        "git log 2>&1",
        "git log 2>/dev/null",
        "git log &> /dev/null",
        "git a && git b || git c; git d | git e\ngit f",
        "git commit -m 'a; rm x > $(y)'",
        'git commit -m "a && b \\$(c)"',
        "git log # ; rm x",
        "git log \\\n --oneline",
        'git checkout "$BRANCH" ${FILE}',
    ],
)
def test_a_wildcard_allows_lines_made_only_of_its_program(judge, line):
    assert judge(line, allow=["bash(git *)"]).outcome == "allow"


@pytest.mark.parametrize(
    "line",
    [
        "git status; rm x",
        "git status & rm x",
        "git status\nrm x",
        "git log | sh",
        "git $(rm x)",
        "git $(git x)",
        'git "`rm x`"',
        "git diff <(rm x)",
        "git log > file",
        "git log 2>>file",
        "git log >&file",
        "git log >/dev/null.txt",
        "git log; >file",
        "git log#; rm x",
        "git log \\'; rm x #'",
        "git log $'\\''; rm x #'",
        "git log ${x@P}",
        "git log 'open",
        "git apply <<END\n$(rm x)\nEND",
        "git () ( rm x ); git",
        "FOO=x git status",
        "gitk",
        "./git status",
        "",
    ],
)
def test_a_wildcard_allows_nothing_that_rides_along(judge, line):
    assert judge(line, allow=["bash(git *)"]).outcome == "ask"


@pytest.mark.parametrize(
    ("patterns", "line"),
    [
        (["git *", "wc -l"], "git log | wc -l"),
        (["git:*"], "git log"),
        (["CI=1 npm *"], "CI=1 npm test"),
        (["git log * > out.txt"], "git log -3 >out.txt"),
        (["*"], "a $(b) > c"),
    ],
)
def test_rules_can_together_or_explicitly_allow_more(judge, patterns, line):
    assert judge(line, allow=[f"bash({pattern})" for pattern in patterns]).outcome == "allow"


@pytest.mark.parametrize(
    "line",
    [
        "rm",
        "ls && rm x",
        "A=1 B='2 3' rm x",
        "sudo -u root rm x",
        "env -i A=1 command rm x",
        "env -S 'rm x'",
        "ls | xargs -n 1 rm",
        "timeout 5 /bin/rm x",
        "'r'\"m\" x",
        "\\rm x",
        "r\\\nm x",
        "$'\\x72m' x",
        "RM x",
        'echo "$(echo "$(rm x)")"',
        "echo `rm x`",
        "echo ${a:-$(rm x)}",
        "cat <(rm x)",
        "bash -lc 'ls; sh -c \"rm x\"'",
        "eval rm x",
        "sh <<'END'\nrm x\nEND",
        "cat <<END\nit's $(rm x)\nEND",
        "cat <<END\nit's\nEND\nrm x # '",
        "for f in *; do rm $f; done",
        "if true; then (rm x); fi",
        "case a in a) rm x;; esac",
        "f() { rm x; }; f",
        "2>/dev/null rm x",
        "find . -exec rm {} +",
        "$(" * 5000,
    ],
    ids=lambda line: line[:40],
)
def test_a_deny_rule_sees_through_disguises_even_in_bypass(judge, line):
    decision = judge(line, mode=Mode.BYPASS, allow=["bash"], deny=["bash(rm *)"])
    assert decision.outcome == "deny"
    assert "bash(rm *)" in decision.reason


@pytest.mark.parametrize(
    "line",
    ["echo rm x", "git commit -m 'a; rm x'", "rmdir x", "ls # rm x", "cat <<'END'\nrm x\n$(rm x)\nEND"],
)
def test_a_deny_rule_passes_a_mere_mention(judge, line):
    assert judge(line, mode=Mode.BYPASS, deny=["bash(rm *)"]).outcome == "allow"


def test_a_deny_rule_sees_past_gits_own_options_and_the_case_of_the_tool(judge):
    assert judge("git -C sub --no-pager push origin", deny=["Bash(git push *)"]).outcome == "deny"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("git status -s && npm run test:unit -- -x", ["git status *", "npm run test:unit *"]),
        ("rm -rf build", ["rm -rf build"]),
        ("rm *", ["rm \\*"]),
        ("python x.py", ["python x.py"]),
        ("sudo ls", ["sudo ls"]),
        ("git push", ["git push"]),
        ("ls > out", ["ls > out"]),
    ],
)
def test_only_routine_commands_are_offered_with_a_wildcard(judge, line, offered):
    assert [rule.pattern for rule in judge(line).rules] == offered


def test_granting_a_typed_star_grants_no_wildcard(judge):
    granted = [str(rule) for rule in judge("rm *.tmp").rules]
    assert judge("rm -rf src x.tmp", allow=granted).outcome == "ask"


def test_many_wildcards_do_not_hang(judge):
    assert judge("a" * 100_000, deny=[f"bash({'*a' * 40}b)"]).outcome == "ask"


@pytest.mark.parametrize("text", ["", "bash(git *", "bash()", "git status", "bash, grep", "(x)"])
def test_a_malformed_rule_is_refused_with_an_example(text):
    with pytest.raises(ConfigError, match=r"bash\(git \*\)"):
        parse_rule(text)


def test_a_rule_reads_and_prints_alike():
    assert parse_rule(" bash( echo (a) ) ") == Rule("bash", "echo (a)")
    assert [str(Rule("bash")), str(Rule("bash", "ls *"))] == ["bash", "bash(ls *)"]


FRAGMENTS = [
    *("good", "good ", " other ", "other", " x", " ", ";", "&&", "|", "\n", "'", '"', "\\", "`", "$(", ")"),
    *(
        "(",
        "#",
        ">",
        "<",
        "2>&1",
        ">/dev/null",
        "$",
        "$x",
        "${",
        "}",
        "{ ",
        "*",
        "A=1 ",
        "<<x\n",
        "\nx\n",
        "\\\n",
    ),
]
lines = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join)


@settings(max_examples=500)
@given(line=lines | st.text(st.characters(exclude_characters="\0"), max_size=20))
def test_the_offered_rules_allow_the_line_after_a_round_trip_through_text(judge, line):
    offered = [str(rule) for rule in judge(line).rules]
    assert judge(line, allow=offered).outcome == "allow"


@pytest.fixture
def effects(tmp_path):
    """Runs a line in real bash, where the only programs are two that do nothing but leave a mark."""
    programs, folder = tmp_path / "bin", tmp_path / "scratch"
    write(programs / "good", "#!/bin/sh\n").chmod(0o755)
    write(programs / "other", f"#!/bin/sh\n: > '{folder}/other-ran'\n").chmod(0o755)
    bash = shutil.which("bash")

    def run(line):
        folder.mkdir()
        options = {"cwd": folder, "env": {"PATH": str(programs)}, "input": b"", "capture_output": True}
        subprocess.run([bash, "-c", line], timeout=30, **options)
        left = os.listdir(folder)
        shutil.rmtree(folder)
        return left

    assert run("good > file; other") in (["file", "other-ran"], ["other-ran", "file"])
    return run


@settings(max_examples=1000)
@given(tail=lines)
def test_real_bash_runs_and_writes_nothing_else_for_an_allowed_line(effects, tail):
    if not missing_patterns(["good *"], f"good {tail}"):
        assert effects(f"good {tail}") == []


@settings(max_examples=400)
@given(before=lines, after=lines)
def test_real_bash_never_runs_a_program_that_a_deny_rule_missed(effects, before, after):
    line = f"good {before.replace('$x', '').replace('*', '')}; other {after}"
    if not line_touches("other *", line):
        assert "other-ran" not in effects(line)
