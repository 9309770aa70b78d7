import asyncio
import os
import signal
import subprocess
from dataclasses import replace

import pytest

from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.hooks.runners import Runners
from superagent.hooks.runners import standby_pool as pool
from tests.hooks.runners.rig import EVENT, HOST, PYTHON, printed
from tests.support.files import is_running, until, write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler
from tests.support.toolchains import needs_node

PID = "import os\nprint(os.getpid())"
TOUCH = "open('ran', 'w')\n"
LANGUAGES = [
    pytest.param("node", "main.cjs", "console.log({})", marks=needs_node),
    pytest.param("node", "main.mjs", "console.log({})", marks=needs_node),
    (PYTHON, "main.py", "print({})"),
]


def python_hook(rig, name="main.py", **more):
    return rig.program(f"{PYTHON} {name}", {name: PID}, **more)


def executable(path, text):
    write(path, text).chmod(0o755)
    return path


async def is_left_cold(rig, program):
    """Standbys start in the order given, so by the time the second waits, the first has been judged."""
    witness = python_hook(rig, "witness.py")
    rig.runners.prepare([program, witness], HOST)
    standbys = rig.runners.pool.standbys
    await until(lambda: witness in standbys and standbys[witness].is_ready)
    return program not in standbys


@pytest.mark.parametrize(
    ("command", "files"),
    [
        pytest.param("node a.cjs", {"a.cjs": "require('fs').writeFileSync('ran', '')"}, marks=needs_node),
        pytest.param(
            "node a.mjs",
            {"a.mjs": "import './b.mjs'", "b.mjs": "import fs from 'fs'; fs.writeFileSync('ran', '')"},
            marks=needs_node,
        ),
        (f"{PYTHON} a.py", {"a.py": TOUCH}),
        (f"{PYTHON} a.py", {"a.py": "import json", "lib/json.py": TOUCH}),
        (f"{PYTHON} a.py", {"a.py": "", "lib/sitecustomize.py": TOUCH}),
    ],
)
async def test_no_hook_code_runs_before_its_event(rig, command, files):
    program = rig.program(command, files, {"PYTHONPATH": "lib"})
    standby = await rig.ready(program)
    standby._control.close()  # As when the host has gone.
    await standby.child.exited
    rig.runners.pool.empty()
    await rig.ready(program)
    assert not (rig.folder / "ran").exists()
    await rig.warm(program)
    assert (rig.folder / "ran").exists()


@pytest.mark.parametrize(
    ("command", "env"),
    [
        (f"{PYTHON} -I a.py", {}),
        (f"{PYTHON} -m a", {}),
        (f"{PYTHON} a.py | cat", {}),
        (f"{PYTHON} absent.py", {}),
        ("./python3 a.py", {}),
        ("shims/python3 a.py", {}),
        ("node -r ./a.cjs a.cjs", {}),
        ("node a.cjs", {"NODE_OPTIONS": "--require ./a.cjs"}),
    ],
)
async def test_a_command_that_might_run_code_early_is_left_cold(rig, command, env):
    executable(rig.folder / "python3", "#!/bin/sh\ntouch ran")
    executable(rig.folder / "shims/python3", f'#!/bin/sh\nexec {PYTHON} -I "$@"')
    program = rig.program(command, {"a.py": TOUCH, "a.cjs": "require('fs').writeFileSync('ran', '')"}, env)
    assert await is_left_cold(rig, program)
    await until(lambda: program not in rig.runners.pool._probes)
    assert program not in rig.runners.pool.standbys and not (rig.folder / "ran").exists()


async def test_process_mode_rules_standby_out(rig, monkeypatch):
    assert await is_left_cold(rig, python_hook(rig, mode="process"))
    monkeypatch.setenv("SUPERAGENT_HOOK_MODE", "process")
    rig.runners.prepare([], HOST)
    (cold := Runners(rig.project)).prepare([python_hook(rig)], HOST)
    await rig.ready(python_hook(rig))
    assert not cold.pool.standbys
    monkeypatch.setenv("SUPERAGENT_HOOK_MODE", "cold")
    with pytest.raises(ConfigError, match='"process" or "standby"'):
        Runners(rig.project)


async def test_the_mode_comes_from_the_project_and_not_from_the_process(project, monkeypatch):
    monkeypatch.setenv("SUPERAGENT_HOOK_MODE", "of the process")
    with pytest.raises(ConfigError, match="of the project"):
        Runners(replace(project, env=Environment({"SUPERAGENT_HOOK_MODE": "of the project"})))


async def test_each_call_gets_the_waiting_process_and_no_process_serves_twice(rig):
    program = python_hook(rig)
    waiting = (await rig.ready(program)).child.process.pid
    assert printed(await rig.run(program)) == waiting
    assert printed(await rig.run(program)) != waiting


@pytest.mark.parametrize(("interpreter", "script", "source"), LANGUAGES)
async def test_an_edited_or_retargeted_script_runs_as_it_is_now(rig, interpreter, script, source):
    files = {f"{folder}/{script}": source.format(number) for number, folder in enumerate("ab")}
    program = rig.program(f"{interpreter} {script}", files)
    (link := rig.folder / script).symlink_to(f"a/{script}")
    await rig.ready(program)
    link.write_text(source.format(7))
    assert printed(await rig.warm(program)) == 7
    await rig.ready(program)
    link.unlink()
    link.symlink_to(f"b/{script}")
    assert printed(await rig.run(program)) == 1
    await rig.ready(program)
    link.unlink()
    assert (await rig.run(program)).exit_code


@needs_node
async def test_an_edited_package_json_applies(rig):
    program = rig.program("node a.js", {"package.json": {}, "a.js": "console.log(typeof require)"})
    await rig.ready(program)
    write(rig.folder / "package.json", {"type": "module"})
    assert (await rig.run(program)).stdout == "undefined\n"


async def test_a_package_installed_meanwhile_is_found(rig, venv):
    program = rig.program(f"{venv}/bin/python main.py", {"main.py": "import late", "src/late.py": "print(1)"})
    await rig.ready(program)
    write(next(venv.glob("lib/*/site-packages")) / "late.pth", str(rig.folder / "src"))
    assert printed(await rig.run(program)) == 1


async def test_a_changed_variable_applies(rig, monkeypatch):
    program = rig.program(f"{PYTHON} main.py", {"main.py": "import sys\nprint(sys.flags.optimize)"})
    await rig.ready(program)
    monkeypatch.setenv("PYTHONOPTIMIZE", "2")
    assert printed(await rig.run(program)) == 2


async def test_a_shim_is_used_and_follows_its_version_file(rig, tmp_path):
    shim = f'#!/bin/sh\nCHOSEN=$(cat ../.python-version) exec {PYTHON} "$@"'
    executable(tmp_path / "shims/python3", shim)
    files = {"main.py": "import os\nprint(os.environ['CHOSEN'])", "../.python-version": "1"}
    program = rig.program("python3 main.py", files, {"PATH": f"{tmp_path}/shims:${{PATH}}"})
    assert printed(await rig.warm(program)) == 1
    await rig.ready(program)
    write(rig.project.root / ".python-version", "22")
    assert printed(await rig.run(program)) == 22


@pytest.mark.parametrize("noticed", [True, False])
@pytest.mark.parametrize(("interpreter", "script", "source"), LANGUAGES)
async def test_a_dead_standby_is_no_pass(rig, interpreter, script, source, noticed):
    program = rig.program(f"{interpreter} {script}", {script: source.format(5)})
    standby = await rig.ready(program)
    standby.child.kill(signal.SIGTERM)
    if noticed:
        await standby.child.exited
    assert printed(await rig.run(program)) == 5


async def test_a_standby_that_exits_0_without_running_the_script_is_no_pass(rig, tmp_path):
    deserter = 'set -- $SUPERAGENT_STANDBY; printf w >&"$1"; cat <&"$1" >/dev/null'
    executable(tmp_path / "shims/node", f'#!/bin/bash\n[ "$SUPERAGENT_STANDBY" ] || exit 2\n{deserter}')
    program = rig.program(f"{tmp_path}/shims/node a.js", {"a.js": ""})
    standby = await rig.ready(program)
    assert (await rig.run(program)).exit_code == 2
    assert standby.child.process.returncode == 0


async def test_the_pool_is_bounded_and_prefers_what_ran_lately(rig, monkeypatch):
    monkeypatch.setattr(pool, "MAX_STANDBYS", 2)
    first, second, third = programs = [python_hook(rig, f"{name}.py") for name in "abc"]
    standbys = rig.runners.pool.standbys
    rig.runners.prepare(programs, HOST)
    await until(lambda: set(standbys) == {first, second})
    dropped = standbys[second].child
    await rig.run(third)
    rig.runners.prepare(programs, HOST)
    await until(lambda: set(standbys) == {first, third} and dropped.exited.done())


async def test_idle_standbys_are_dropped(rig, monkeypatch):
    program = python_hook(rig)
    standby = await rig.ready(program)
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
    rig.runners.prepare([program], HOST)
    await until(standby.child.exited.done)
    assert not rig.runners.pool.standbys


async def test_a_refill_stands_still_while_a_gate_runs(rig, tmp_path):
    executable(tmp_path / "shims/node", "#!/bin/sh\nexec sleep 300")
    slow = rig.program(f"{tmp_path}/shims/node a.js", {"a.js": ""})
    rig.runners.prepare([slow], HOST)
    pid = (await until(lambda: rig.runners.pool.standbys.get(slow))).child.process.pid

    def is_stopped():
        return subprocess.check_output(["ps", "-o", "stat=", "-p", str(pid)]).strip().startswith(b"T")

    gate = asyncio.create_task(rig.run(rig.program("sleep 300"), EVENT))
    await until(is_stopped)
    gate.cancel()
    await asyncio.wait([gate])
    rig.runners.prepare([slow], HOST)
    await until(lambda: not is_stopped())
    await rig.runners.close()
    assert not is_running(pid)


async def test_calls_leave_no_file_open(rig):
    program = python_hook(rig)
    await rig.warm(program)
    before = len(os.listdir("/dev/fd"))
    for _ in range(3):
        await rig.warm(program)
    assert len(os.listdir("/dev/fd")) <= before


async def test_a_turn_starts_standbys_while_the_model_thinks(project, start, model_server):
    source = "import os, sys\nprint(os.getpid(), file=sys.stderr)\nsys.exit(2)"
    active_hook(project, "sentry", handler("pre_tool", f"{PYTHON} main.py"), files={"main.py": source})
    app = await start(model_server)
    standbys = app.hooks.runners.pool.standbys
    await enter(app, "hello")
    standby = await until(lambda: next((each for each in standbys.values() if each.is_ready), None))
    model_server.script(call("system_date"))
    await enter(app, "go")
    assert str(standby.child.process.pid) in model_server.tool_results[0]
