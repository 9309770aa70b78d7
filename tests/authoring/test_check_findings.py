import json
import shutil

import pytest

from superagent.core.project import find_project
from tests.support.files import commit_all, git, write, write_hook
from tests.support.packages import header, needs_uv
from tests.support.program import superagent
from tests.support.session import handler
from tests.support.toolchains import needs_node
from tests.support.workbench import GUARD, PAPERWORK, guard, guard_files, publish

needs_perl = pytest.mark.skipif(not shutil.which("perl"), reason="perl is not installed")

UV_SHEBANG = "#!/usr/bin/env -S uv run --script\n"


async def test_a_gitlink_is_a_problem_for_the_author_and_the_teammate(project, ih, tmp_path):
    publish(project.hooks_folder / "sentry", guard_files())
    assert (await ih("check")).code == 0
    commit_all(project.root)
    ran = await ih("check")
    assert ran.code == 1 and "superagent ih share sentry" in ran.text

    git(tmp_path, "clone", "-q", "project", "clone")
    clone = find_project(tmp_path / "clone")
    checked = superagent(clone, "ih", "check")
    assert checked.returncode == 1 and checked.stdout.count("ih share sentry") == 1
    synced = superagent(clone, "ih", "sync", "--yes")
    assert synced.returncode == 1 and "ih share sentry" in synced.stderr


async def test_a_hook_that_lives_in_the_project_has_no_version_to_differ_from(project, ih):
    publish(guard(project), {})
    write(project.hooks_folder / "hooks.lock", {"version": 2, "hooks": {"sentry": {"required": True}}})
    assert await ih("check") == (0, "✓ sentry\nNo problem found.")


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        pytest.param("uv run --script a.py", "a.py", header() + "def (\n", marks=needs_uv),
        pytest.param("uv run a.py", "a.py", "def (\n", marks=needs_uv),
        pytest.param("./a", "a", UV_SHEBANG + "def (\n", marks=needs_uv),
        ("timeout 5 python3 -u a.py", "a.py", "def (\n"),
        ("sh guard.sh && python3 a.py", "a.py", "def (\n"),
        ("sh -c 'python3 a.py'", "a.py", "def (\n"),
        (". ./a.sh", "a.sh", "if then\n"),
    ],
)
async def test_a_syntax_error_is_found_however_the_script_is_started(project, ih, command, name, text):
    (guard(project, command, {name: text}) / name).chmod(0o755)
    ran = await ih("check")
    assert ran.code == 1 and f"{name} has a syntax error" in ran.text


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        pytest.param("perl a.pl", "a.pl", 'BEGIN { open(F, ">", "RAN") } if (', marks=needs_perl),
        pytest.param("./a", "a", '#!/usr/bin/env perl\nBEGIN { open(F, ">", "RAN") }', marks=needs_perl),
        pytest.param("node a.ts", "a.ts", "const a: number = 1;", marks=needs_node),
        pytest.param(
            "uv run a.py",
            "a.py",
            '# /// script\n# requires-python = ">=4"\n# ///\nnew syntax',
            marks=needs_uv,
        ),
        ("./node_modules/.bin/tsx a.ts", "a.ts", "const ("),
        ("tsx a.tsx", "a.tsx", "const ("),
    ],
)
async def test_what_cannot_be_parsed_safely_is_reported_as_not_checked(
    project, ih, tmp_path, command, name, text
):
    files = {name: text.replace("RAN", str(tmp_path / "ran")), "node_modules/.bin/tsx": "#!/bin/sh\n"}
    folder = guard(project, command, files)
    for path in files:
        (folder / path).chmod(0o755)
    ran = await ih("check")
    assert ran.code == 0 and f"{name} was not checked" in ran.text
    assert not (tmp_path / "ran").exists()


async def test_a_file_that_is_passed_as_data_is_not_parsed(project, ih):
    guard(project, "sh guard.sh a.py", {"a.py": "def (\n"})
    assert await ih("check") == (0, "✓ sentry\nNo problem found.")


@needs_node
@pytest.mark.parametrize(("kind", "code"), [("module", 1), ("commonjs", 0)])
async def test_require_in_an_es_module_is_a_problem(project, ih, kind, code):
    guard(project, "node a.js", {"a.js": 'const fs = require("fs");\n', "package.json": {"type": kind}})
    ran = await ih("check")
    assert (ran.code, "has no require()" in ran.text) == (code, bool(code))


@needs_node
@pytest.mark.parametrize(("ending", "code"), [("", 0), ("let = = 1;\n", 1)])
async def test_an_es_module_is_parsed_as_one_in_a_commonjs_project(project, ih, ending, code):
    write(project.root / "package.json", {"type": "commonjs"})
    guard(project, "node a.js", {"a.js": 'import fs from "node:fs";\n' + ending})
    ran = await ih("check")
    assert (ran.code, "syntax error: line 2" in ran.text) == (code, bool(code))


async def test_a_broken_header_is_a_problem(project, ih):
    guard(project, "python3 a.py", {"a.py": "# /// script\n# dependencies = [\n# ///\n"})
    ran = await ih("check")
    assert ran.code == 1 and "a.py: invalid TOML" in ran.text


async def test_the_packages_of_a_header_must_be_installed(project, ih):
    guard(project, "python3 a.py", {"a.py": header("not-here") + "import not_here\n"})
    assert "active, needs install" in (await ih("list")).text
    ran = await ih("check")
    assert "not installed (not-here). Run: superagent ih sync" in ran.text and "1 problem" in ran.text


@pytest.mark.parametrize(
    ("command", "reference"),
    [
        ("$CLAUDE_PROJECT_DIR/gate.sh", "$CLAUDE_PROJECT_DIR"),
        ("sh ${CLAUDE_PROJECT_DIR:-.}/gate.sh", "${CLAUDE_PROJECT_DIR:-.}"),
        ("cd $SUPERAGENT_CWD && ./gate.sh", "$SUPERAGENT_CWD"),
        ("sh -c '$CLAUDE_PROJECT_DIR/gate.sh'", "$CLAUDE_PROJECT_DIR"),
        ("$(git rev-parse --show-toplevel)/gate.sh", "$(git rev-parse --show-toplevel)"),
        ('"$CLAUDE_PROJECT_DIR"/gate.sh', ""),
        ('A=$CLAUDE_PROJECT_DIR "$CLAUDE_PROJECT_DIR/gate.sh"', ""),
    ],
)
def test_an_unquoted_path_with_a_space_is_named(tmp_path, command, reference):
    root = tmp_path / "my project"
    write(root / "gate.sh", GUARD).chmod(0o755)
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
    write(root / ".claude/settings.json", {"hooks": hooks})
    ran = superagent(find_project(root), "ih", "check")
    assert ran.returncode == bool(reference)
    assert (f"{reference} is not in quotes" in ran.stdout) == bool(reference)


async def test_an_unquoted_path_without_a_space_is_fine(project, ih):
    guard(project, "$SUPERAGENT_HOOK_DIR/guard.sh")
    assert (await ih("check")).code == 0


async def test_the_greeting_is_noted_once_the_code_has_changed(project, ih):
    await ih("init greeter --lang python")
    folder = project.hooks_folder / "greeter"
    assert "greeting" not in (await ih("check greeter")).text
    with (folder / "main.py").open("a") as script:
        script.write("\nBLOCKED = ['rm']\n")
    ran = await ih("check greeter")
    assert (
        ran.code == 0 and "README.md still describes" in ran.text and "SKILL.md still describes" in ran.text
    )
    write(folder / "README.md", "# Blocks rm\n")
    assert "README.md" not in (await ih("check greeter")).text


def test_json_is_all_that_stdout_holds(project):
    write_hook(project, "good", {"event_hooks": [handler("stop", "true")]}, PAPERWORK)
    guard(project, "sh gone.sh")
    ran = superagent(project, "ih", "check", "--json")
    good, sentry = json.loads(ran.stdout)
    assert ran.returncode == 1 and good["passed"] and "not active" in good["notes"][0]
    assert (sentry["hook"], sentry["passed"]) == ("sentry", False) and "gone.sh" in sentry["problems"][0]
    assert json.loads(superagent(project, "ih", "check", "absent", "--json").stdout) == []
