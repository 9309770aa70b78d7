"""Which of the files that a command names are a hook's code."""

from pathlib import Path

import pytest

from superagent.core.environment import Environment
from superagent.hooks.scripts import find_scripts
from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, switch_on


def code(command, root=Path("/here")):
    found = find_scripts(command, root, {"SUPERAGENT_CWD": str(root)}, Environment({"HOME": "/home/me"}))
    return [str(path.relative_to(root)) for path in found if path not in found.inputs]


@pytest.mark.parametrize(
    "command",
    [
        "uv run ./tools/guard",
        "uv -q run --with requests --python 3.12 tools/guard",
        "uv run --script tools/guard",
        "uv run --directory tools python -u guard",
        "timeout 5 uv run -- bash -c 'cd tools; ./guard'",
        "poetry run python tools/guard",
        "poetry -C tools run ./guard",
        "pipenv run tools/guard",
        "conda run -n dev python tools/guard",
        "bundle exec ruby -I lib tools/guard",
        "npx -y tsx@4 tools/guard",
        "pnpm exec ts-node --transpile-only tools/guard",
        "yarn node tools/guard",
        "mise exec node@22 -- node tools/guard",
        "bash -e ./tools/guard",
        "bash -euo pipefail tools/guard app.py",
        "node --no-warnings --env-file .env tools/guard",
        "node -r ./tools/guard -e 0",
        "python3.12 -u -X utf8 -W ignore tools/guard",
        "perl -w tools/guard",
        "deno run --allow-read tools/guard",
        "awk -F: -f tools/guard",
        "env -C tools python3 -B guard",
        "env --chdir=a sh -c 'cd ../tools && ./guard'",
        "case $1 in a) ./tools/guard;; esac",
    ],
)
def test_a_script_is_found_however_it_is_started(command):
    assert [path.replace("a/../", "") for path in code(command)] == ["tools/guard"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python3 -m py_compile app.py", []),
        ("prettier --write x.js", []),
        ("npx prettier --write x.js", []),
        ("uv run pytest tests/test_x.py", []),
        ("node --check x.js", []),
        ("bash -n x.sh", []),
        ("deno fmt x.ts", []),
        ("bun run lint", []),
        ("python3 lint.py app.py", ["lint.py"]),
        ("./lint app.py", ["lint"]),
        ("ruff check a.py && python3 a.py", ["a.py"]),
        ("uv run g.py app.py", ["g.py"]),
        ("go run g.go", ["g.go"]),
        ("npx tsx g.ts", ["g.ts"]),
        (
            "some-runner .claude/hooks/a.py internal-hooks/b/b.py",
            [".claude/hooks/a.py", "internal-hooks/b/b.py"],
        ),
    ],
)
def test_an_argument_is_not_code(command, expected):
    assert code(command) == expected


def test_a_module_of_the_project_is_code(tmp_path):
    write(tmp_path / "tools/guard.py", "")
    assert code("python3 -m tools.guard", tmp_path) == ["tools/guard.py"]


@pytest.mark.parametrize("hook_format", ["native", "claude"])
async def test_the_model_edits_a_file_that_an_observer_checks(project, start, model_server, hook_format):
    command = "python3 -m py_compile app.py && echo >> checked"
    if hook_format == "native":
        active_hook(project, "compile", handler("post_tool", command, cwd="project"))
    else:
        hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
        write(project.root / ".claude/settings.json", {"hooks": hooks})
        switch_on(project, ".claude/settings.json")
    model_server.script(
        call("file_write", file_path="app.py", content="a = 1\n"),
        call("bash", command="echo 'b = 2' >> app.py"),
        "Done.",
    )
    app = await start(model_server, permission_mode="acceptEdits", allow=["bash"])
    assert (await enter(app, "go")).status == "done"
    assert (project.root / "app.py").read_text() == "a = 1\nb = 2\n"
    assert (project.root / "checked").read_text() == "\n\n"


@pytest.mark.parametrize(
    "command", ["timeout 60 ./tools/g.sh", "bash -e tools/g.sh", "uv run tools/g.sh", "unknown tools/g.sh"]
)
async def test_accept_edits_does_not_reach_a_guard(project, start, model_server, command):
    guard = write(project.root / "tools/g.sh", "#!/bin/sh\n")
    active_hook(project, "sentry", handler("pre_tool", command, cwd="project", matches={"tool_name": "bash"}))
    model_server.script(
        call("read_file", file_path="tools/g.sh"),
        call("file_write", file_path="tools/g.sh", content="exit 0"),
        "Done.",
    )
    await enter(await start(model_server, permission_mode="acceptEdits"), "go")
    assert "protected" in model_server.requests[-1]["messages"][-1]["content"]
    assert guard.read_text() == "#!/bin/sh\n"
