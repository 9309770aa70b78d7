import os
import random
import subprocess

import pytest

from superagent.permissions.modes import Mode
from superagent.shell.reading_programs import GIT_COMMANDS, PROGRAMS
from tests.support.files import write
from tests.support.session import active_hook, handler
from tests.support.tools import tool_context


def git(project, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *identity, *words], cwd=project.root, check=True, capture_output=True)


@pytest.fixture(autouse=True)
def repository(project):
    for name in ("a.txt", "b.txt", "src/c.py", "private/key"):
        write(project.root / name, "x\ny\nx\n")
    write(project.root / "odd/-delete", "x\n")
    (project.root / "link").symlink_to(write(project.root.parent / "outside.txt", "x\n"))
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "First")
    write(project.root / "a.txt", "changed\n")
    os.utime(project.root / "b.txt", (1, 1))  # Git would like to refresh its index for this.


@pytest.fixture
def outcome(permissions, tools):
    return lambda line, **options: permissions(**options).judge(tools["bash"], {"command": line}).outcome


def test_reading_lines_run_without_a_question_also_in_plan_mode(outcome):
    lines = ["ls", "git log", "git diff | head", "grep -r x . | wc -l", "cd src && wc -l *.py; git status -s"]
    lines += [
        "find . -name '*.py' -type f",
        "sed -n 1,2p a.txt",
        "git show --stat HEAD~0",
        "grep -n '/a/$' a.txt",
    ]
    for line in lines:
        assert (outcome(line), outcome(line, mode=Mode.PLAN)) == ("allow", "allow"), line


def test_any_other_line_asks(outcome):
    lines = ["find . -delete", "sort -o a.txt b.txt", "sort -ro a.txt", "sort --out=a.txt", "git -c a=b log"]
    lines += ["ls > x", "cat < a.txt", "cat ../outside.txt", "cat link", "cat l*", "ls /", "ls ~", "ls $HOME"]
    lines += ["cat {..,.}/outside.txt", "cd .. && ls", "ls; cd ..", "cd odd && find *", "grep -R x .", "ls &"]
    lines += [
        "git diff --output=x",
        "git branch new",
        "uniq a.txt b.txt",
        "sed -n 1wx a.txt",
        "./ls",
        "A=1 ls",
    ]
    lines += ["git log --format=%G?", "grep -f link a.txt", "grep -e x link", "echo $(touch x)", "ls .*"]
    lines += ["git diff a.txt ../outside.txt", "cd .git && git log", "tail -f a.txt", "rg --pre sh x"]
    for line in lines:
        assert (outcome(line), outcome(line, mode=Mode.PLAN)) == ("ask", "deny"), line


def test_a_read_deny_rule_covers_its_paths_and_all_content(outcome):
    deny = ["read_file(private/**)"]
    for line in ("ls private", "wc -l private/*", "cat a.txt", "grep -r x", "git diff", "git log -p"):
        assert outcome(line, deny=deny) == "ask", line
    for line in ("ls src", "git log | head -3", "git status"):
        assert outcome(line, deny=deny) == "allow", line


@pytest.mark.parametrize("key", ["core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean"])
def test_git_asks_when_its_configuration_names_a_program(outcome, project, key):
    git(project, "config", key, "true")
    assert outcome("git diff") == "ask"


def test_git_asks_in_another_repository(outcome, project):
    git(project, "init", "src")
    assert outcome("cd src && git status") == "ask"


def test_a_program_from_the_project_asks(outcome, project, monkeypatch):
    write(project.root / "bin/ls", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"bin:{os.environ['PATH']}")
    assert outcome("ls") == "ask"


@pytest.mark.parametrize(
    ("event", "more", "asks"),
    [
        ("pre_tool", {"matches": {"tool_name": "read_file"}}, True),
        ("post_tool", {"matches": {"tool_name": "read_file"}, "rewrites": True}, True),
        ("post_tool", {"matches": {"tool_name": "read_file"}}, False),
        ("pre_tool", {}, False),
    ],
)
async def test_a_guard_of_read_file_alone_keeps_the_question(project, start, event, more, asks):
    active_hook(project, "guard", handler(event, "true", **more))
    pipeline = (await start()).agent.pipeline
    assert (await pipeline.call("bash", {"command": "cat a.txt"})).is_error == asks
    assert not (await pipeline.call("bash", {"command": "ls"})).is_error


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("python -m pytest -q tests/a.py", ["bash(python -m pytest *)"]),
        ("uv run pytest -x", ["bash(uv run pytest *)"]),
        ("python -c 'print(1)'", ["bash(python -c 'print(1)')"]),
        ("cat a.txt | sudo sh", ["bash(cat a.txt | sudo sh)"]),
        ("python3", []),
    ],
)
def test_always_offers_a_prefix_and_never_a_bare_interpreter(permissions, tools, line, offered):
    assert [str(rule) for rule in permissions().judge(tools["bash"], {"command": line}).rules] == offered


OPERANDS = ["a.txt", "b.txt", "src", ".", "*.txt", "odd/*", "new", "x", "1", "HEAD", "-", "--", "'a.txt'"]
WRITING = ["-o", "-oa.txt", "--output=new", "-delete", "-i", "> new", ">> a.txt", "-fprint", "-d", "-D", "-m"]
WRITING += ["$(touch new)", "`touch new`", "| tee new", "; touch new", "-exec touch new \\;", "'1w new'"]


def generated_command(chance):
    usages = PROGRAMS | {f"git {name}": usage for name, usage in GIT_COMMANDS.items()}
    program = chance.choice([*usages, "find", "sed -n 1p", "sed", "echo", "git"])
    options = ["-name x", "-print"]
    if program in usages:
        usage = usages[program]
        options = [f"-{letter}" for letter in usage.flags + usage.valued]
        options += [f"--{name}".replace("=", "=1") for name in usage.long.split()]
    pools = chance.choices([options or OPERANDS, OPERANDS, WRITING], [4, 4, 2], k=chance.randint(0, 4))
    return " ".join([program, *(chance.choice(pool) for pool in pools)])


def snapshot(folder):
    statuses = {path: path.lstat() for path in folder.rglob("*")}
    return {path: (status.st_size, status.st_ctime_ns, status.st_ino) for path, status in statuses.items()}


async def test_no_generated_line_that_is_classed_as_read_only_changes_a_file(project, permissions, tools):
    chance = random.Random(16)
    policy = permissions(Mode.PLAN)
    context = tool_context(project)
    before = snapshot(project.root)
    ran = 0
    for _ in range(500):
        commands = [generated_command(chance) for _ in range(chance.randint(1, 2))]
        args = {"command": chance.choice([" | ", " && ", "; ", " || "]).join(commands)}
        if policy.judge(tools["bash"], args).outcome == "allow":
            await tools["bash"].run(args, context)
            assert snapshot(project.root) == before, args
            ran += 1
    assert ran > 100

    subprocess.run(["git", "diff"], cwd=project.root, capture_output=True)
    assert snapshot(project.root) != before  # Even the refresh of the index would have been seen.
