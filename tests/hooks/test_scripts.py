from pathlib import Path

import pytest

from superagent.core.environment import Environment
from superagent.hooks.scripts import find_scripts
from tests.support.files import write
from tests.support.session import active_hook, enter


def scripts(command):
    env = Environment({"HOME": "/home/me"})
    found = find_scripts(command, Path("/here"), {"DIR": "/my hook"}, env)
    return [str(path).removeprefix("/here/") for path in found]


@pytest.mark.parametrize(
    "command",
    [
        "timeout 5 ./tools/guard",
        "timeout --signal KILL 5s bash tools/guard",
        "nice -n 5 tools/guard",
        "env -u A B=1 ./tools/guard",
        "env -C tools ./guard",
        "sudo -u nobody ./tools/guard",
        "flock /tmp/lock ./tools/guard",
        "jq -r .path | xargs -n 1 ./tools/guard",
        "find . -exec ./tools/guard {} +",
        "bash -c './tools/guard'",
        "bash -euo pipefail -c 'cd tools && exec ./guard >log.txt'",
        "sh -c 'timeout 5 python3 tools/guard'",
        "eval ./tools/guard",
        "sh <<END\n./tools/guard\nEND",
        'test -z "$(./tools/guard)"',
        "# A comment\n{ ! ./tools/guard; }",
        "./tools/guard " + "$( " * 50,
        ("timeout", "5", "./tools/guard"),
        ("bash", "-c", "./tools/guard || exit 2"),
    ],
    ids=lambda command: str(command)[:50],
)
def test_a_wrapped_script_is_found(command):
    assert scripts(command) == ["tools/guard"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("bash -c '\"$DIR/a.sh\" data/b.txt'", ["/my hook/a.sh"]),
        ("timeout 5 bash -c '/usr/bin/node a.js'", ["a.js"]),
        ("env A=b.py ./run c.py", ["run", "c.py"]),
        ("./run $(./other)", ["run", "other"]),
        ("./scripts/timeout a.py b.py", ["scripts/timeout", "a.py", "b.py"]),
        ('sh ~/a; nice "$HOME/b"', ["/home/me/a", "/home/me/b"]),
        ("timeout 5 $UNKNOWN/a", []),
        ("command -v ./a", []),
    ],
)
def test_only_code_is_found_and_the_program_comes_first(command, expected):
    assert scripts(command) == expected


@pytest.mark.parametrize("command", ["timeout 60 ./tools/guard", "bash -c './tools/guard || exit 2'"])
async def test_a_wrapped_guard_is_protected_and_watched(project, start, command):
    guard = write(project.root / "tools/guard", "#!/bin/sh\n")
    guard.chmod(0o755)
    active_hook(project, "sentry", {"event": "pre_tool", "command": command, "cwd": "project"})
    app = await start(permission_mode="acceptEdits")

    result = await app.agent.pipeline.call("file_write", {"file_path": "tools/guard", "content": ""})
    assert "protected" in result.text
    assert guard.read_text() == "#!/bin/sh\n"

    assert (await enter(app, "/context", "schedule")).exit_code == 0
    guard.write_text("#!/bin/sh\n# Changed while nobody was there.\n")
    assert (await enter(app, "/context", "schedule")).exit_code == 2
