"""Runs a module's tests again with every hook command inside a Node or Python script, cold and from a standby."""

import subprocess
from dataclasses import replace
from zlib import crc32

import pytest

from superagent.hooks.definitions import Program
from superagent.hooks.programs import shell_words, words_of
from superagent.hooks.runners import Runners
from superagent.hooks.runners.process import run_cold
from tests.hooks.runners.rig import PYTHON, waiting_standby
from tests.support.files import write

NODE_BODY = """
const { status, signal, error } = spawnSync(process.argv[2], process.argv.slice(3), { stdio: "inherit" });
if (error) throw new Error("did not start");
if (signal) process.kill(process.pid, signal);
process.exitCode = status;
"""
SCRIPTS = {
    "main.cjs": f'const {{ spawnSync }} = require("child_process");{NODE_BODY}',
    "main.mjs": f'import {{ spawnSync }} from "node:child_process";{NODE_BODY}',
    "main.py": """
import os, sys
try:
    child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
except OSError:
    sys.exit("did not start")
code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
sys.exit(code) if code >= 0 else os.kill(os.getpid(), -code)
""",
}
LANGUAGES = ("commonjs", "module", "python", "venv")
MODES = [f"{mode} {language}" for mode in ("process", "standby") for language in LANGUAGES]


def pytest_addoption(parser):
    parser.addoption(
        "--every-mode", action="store_true", help="Run each hook-behaviour test in all 8 modes, not in one."
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "only_in_every_mode: left out unless --every-mode is given")


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        if item.get_closest_marker("only_in_every_mode"):
            return False
        mode = item.callspec.params.get("every_mode") if hasattr(item, "callspec") else None
        return mode not in MODES or mode == MODES[crc32(item.name.replace(mode, "").encode()) % len(MODES)]

    if not config.getoption("--every-mode"):
        items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session")
def carriers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("carriers")
    commonjs, module, python = (str(write(folder / name, source)) for name, source in SCRIPTS.items())
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    words = [("node", commonjs), ("node", module), (PYTHON, python), (f"{folder}/venv/bin/python", python)]
    return dict(zip(LANGUAGES, words, strict=True))


@pytest.fixture(params=["as written", *MODES])
def every_mode(request, carriers, monkeypatch):
    if request.param == "as written":
        return
    mode, language = request.param.split()

    async def run(runners, program, call):
        assert isinstance(program, Program)
        words = words_of(call)
        inner = (
            shell_words(program, words) if isinstance(program.command, str) else [*program.command, *words]
        )
        carried = replace(program, command=(*carriers[language], *inner))
        call = call._replace(input=[]) if words else call
        if mode == "process":
            return await run_cold(carried, call, runners._project, runners.launcher)
        return await _run_from_standby(carried, call, runners._project)

    monkeypatch.setattr(Runners, "run", run)


async def _run_from_standby(program, call, project):
    runners = Runners(project)  # A pool of its own, since a pool starts nothing while another gate runs.
    try:
        await waiting_standby(runners, program, call.host)
        if (done := await runners.pool.run(program, call)) is None:
            pytest.fail("No standby served the call.")  # Not an Exception, so no gate can swallow it.
        return done
    finally:
        await runners.close()
