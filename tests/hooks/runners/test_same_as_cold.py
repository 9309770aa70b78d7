"""Each script runs cold and from a standby, and all that can be seen of the two runs must agree."""

import os

import pytest

from tests.hooks.runners.rig import EVENT, PYTHON, printed
from tests.support.files import write
from tests.support.toolchains import needs_node

NODE_HEADS = {
    "main.cjs": "const fs = require('fs'), cp = require('child_process'), self = __filename;\n"
    "const isMain = require.main === module, loaded = Object.keys(require.cache);\n",
    "main.mjs": "import fs from 'node:fs'; import cp from 'node:child_process';\n"
    "import { fileURLToPath } from 'node:url'; import { createRequire } from 'node:module';\n"
    "const self = fileURLToPath(import.meta.url), require = createRequire(self);\n"
    "const isMain = process.argv[1] === self, loaded = Object.keys(require.cache);\n",
}
NODE_SCRIPTS = {
    "surroundings": (
        "console.log(process.argv, process.argv0, process.execArgv, isMain, loaded, process.cwd(),"
        " Object.entries(process.env).sort(), fs.readFileSync(0, 'utf8'), Object.keys(globalThis))",
        0,
    ),
    "streamed input": ("process.stdin.on('data', (data) => process.stdout.write(data))", 0),
    "callback order": (
        "Promise.resolve().then(() => console.log('promise')); process.nextTick(() => console.log('tick'));"
        "process.on('exit', () => console.log('exit'))",
        0,
    ),
    "fork": (
        "if (process.argv[2] === 'child') console.log(process.execArgv); else cp.fork(self, ['child'])",
        0,
    ),
    "thread": (
        "const { Worker, isMainThread } = require('worker_threads');"
        "if (isMainThread) new Worker(self); else console.log(process.execArgv)",
        0,
    ),
    "exit code": ("console.error('no'); process.exitCode = 2", 2),
    "exception": ("throw new Error('boom')", 1),
    "rejection": ("Promise.reject(new Error('boom'))", 1),
    "syntax error": ("if (", 1),
    "missing module": ("require('absent')", 1),
    "signal": ("process.kill(process.pid, 'SIGTERM'); setTimeout(() => {}, 60000)", -15),
}
PYTHON_SCRIPTS = {
    "surroundings": (
        "import inspect, os, signal, sys\n"
        "print(sys.argv, sys.orig_argv, sys.path, sys.prefix, sys.executable, sys.flags, os.getcwd())\n"
        "print(__name__, __file__, __spec__, sorted(globals()), len(inspect.stack()), sys.stdin.read())\n"
        "print(sorted(os.environ.items()), os.listdir('/dev/fd'), signal.getsignal(signal.SIGINT))\n"
        "print(sys.modules.get('sitecustomize'))",
        0,
    ),
    "work at exit": (
        "import atexit, threading\natexit.register(print, 'last')\n"
        "threading.Timer(0.01, print, ['thread']).start()\n"
        "unclosed = open(2, 'w', closefd=False)\nunclosed.write('flushed')",
        0,
    ),
    "exit code": ("raise SystemExit(2)", 2),
    "exception": ("import json\njson.loads('{')", 1),
    "syntax error": ("if (", 1),
    "warning": ("import warnings\nwarnings.warn('old', DeprecationWarning, stacklevel=2)", 0),
    "interrupt": ("raise KeyboardInterrupt", -2),
}


@needs_node
@pytest.mark.parametrize("script", NODE_HEADS)
@pytest.mark.parametrize("case", NODE_SCRIPTS)
async def test_node(rig, script, case):
    body, exit_code = NODE_SCRIPTS[case]
    program = rig.program(f"node {script} --flag 'a b'", {script: NODE_HEADS[script] + body})
    done = await rig.same_both_ways(program)
    assert done.exit_code == exit_code and (exit_code or done.stdout)


@pytest.mark.parametrize("in_venv", [False, True])
@pytest.mark.parametrize("case", PYTHON_SCRIPTS)
async def test_python(rig, request, in_venv, case):
    body, exit_code = PYTHON_SCRIPTS[case]
    python = request.getfixturevalue("venv") / "bin/python" if in_venv else PYTHON
    done = await rig.same_both_ways(rig.program(f"{python} -u main.py --flag 'a b'", {"main.py": body}))
    assert done.exit_code == exit_code


@needs_node
async def test_package_json_decides_the_kind_of_module(rig):
    files = {"package.json": {"type": "module"}, "index.js": "console.log(typeof require)"}
    assert (await rig.same_both_ways(rig.program("node index.js", files))).stdout == "undefined\n"


async def test_a_virtual_environment_on_the_path_brings_its_packages(rig, venv):
    write(next(venv.glob("lib/*/site-packages")) / "only_here.py", "print('found')")
    program = rig.program("python3 main.py", {"main.py": "import only_here"}, {"PATH": f"{venv}/bin"})
    assert (await rig.same_both_ways(program)).stdout == "found\n"


@pytest.mark.parametrize("place", [".", "lib"])
async def test_a_hooks_own_module_beats_a_warmed_one(rig, place):
    files = {"main.py": "import json", f"{place}/json.py": "print('mine')"}
    program = rig.program(f"{PYTHON} main.py", files, {"PYTHONPATH": "lib"})
    assert (await rig.same_both_ways(program)).stdout == "mine\n"


async def test_a_hooks_own_sitecustomize_still_runs(rig):
    files = {"main.py": "import os\nprint(os.environ['PYTHONPATH'])", "lib/sitecustomize.py": "print('mine')"}
    program = rig.program(f"{PYTHON} main.py", files, {"PYTHONPATH": "lib"})
    assert (await rig.same_both_ways(program)).stdout == "mine\nlib\n"


async def test_a_script_with_a_shebang(rig):
    source = "#!/usr/bin/env python3\nimport sys\nprint(sys.orig_argv)"
    env = {"PATH": os.path.dirname(PYTHON), "ROOT": "${SUPERAGENT_HOOK_DIR}"}
    program = rig.program('"$ROOT"/guard x', {"guard": source}, env)
    (rig.folder / "guard").chmod(0o755)
    assert "'x']" in (await rig.same_both_ways(program)).stdout


async def test_variables_of_one_request_reach_the_script(rig):
    source = "import json, os\nprint(json.dumps([os.environ[name] for name in ('ONCE', 'SUPERAGENT_EVENT')]))"
    program = rig.program(f"{PYTHON} main.py", {"main.py": source})
    done = await rig.same_both_ways(program, EVENT._replace(env={"ONCE": "é\n"}))
    assert printed(done) == ["é\n", "pre_tool"]


async def test_a_large_payload_and_a_timeout(rig):
    files = {"size.py": "import sys\nprint(len(sys.stdin.read()))", "hang.py": "import time\ntime.sleep(300)"}
    done = await rig.same_both_ways(
        rig.program(f"{PYTHON} size.py", files), EVENT._replace(input="x" * 2_000_000)
    )
    assert printed(done) == 2_000_003
    assert "timed out" in (await rig.same_both_ways(rig.program(f"{PYTHON} hang.py", timeout=0.2))).failure


async def test_a_module_on_a_path_that_the_script_adds_beats_a_warmed_one(rig):
    files = {"main.py": "import sys\nsys.path.insert(0, 'lib')\nimport json", "lib/json.py": "print('mine')"}
    assert (await rig.same_both_ways(rig.program(f"{PYTHON} main.py", files))).stdout == "mine\n"
