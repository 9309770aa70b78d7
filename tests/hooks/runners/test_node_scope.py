"""A hook with no package.json runs as in its own repository, whatever the project's says."""

from dataclasses import replace

import pytest

from tests.hooks.runners.rig import EVENT
from tests.support.files import write

COMMONJS_HELPER = "module.exports = { word: 'ok' };"
ES_HELPER = "export const word = 'ok';"
HOOKS = {
    "require": {
        "index.js": "if (require.main === module) console.log(require('./lib/helper').word);",
        "lib/helper.js": COMMONJS_HELPER,
    },
    "import": {
        "index.js": "import { word } from './helper.js'; console.log(await word);",
        "helper.js": ES_HELPER,
    },
    "import of CommonJS": {
        "index.js": "import helper from './helper.js'; console.log(helper.word);",
        "helper.js": COMMONJS_HELPER,
    },
    "dynamic import": {
        "index.js": "require('fs'); import('./helper.js').then((helper) => console.log(helper.word));",
        "helper.js": ES_HELPER,
    },
    "createRequire": {
        "index.js": "import { createRequire } from 'module';\n"
        "const require = createRequire(import.meta.url); console.log(require('./word.json'));",
        "word.json": '"ok"',
    },
    "fork": {
        "index.js": "require('child_process').fork(__dirname + '/child.js');",
        "child.js": "require('fs').writeSync(1, 'ok\\n');",
    },
}


@pytest.fixture(params=["module", "commonjs"])
def hook(request, rig):
    write(rig.project.root / "package.json", {"type": request.param})
    return replace(rig, folder=rig.project.hooks_folder / "guard")


@pytest.mark.parametrize("kind", HOOKS)
async def test_it_runs_cold_and_from_a_standby(hook, kind):
    done = await hook.same_both_ways(hook.program("node index.js", HOOKS[kind]))
    assert (done.exit_code, done.stdout, done.stderr) == (0, "ok\n", "")
    assert not (hook.folder / "package.json").exists()


async def test_a_standby_runs_nothing_before_its_call(hook):
    await hook.ready(hook.program("node index.js", {"index.js": "require('fs').writeFileSync('ran', '');"}))
    assert not (hook.folder / "ran").exists()


async def test_it_runs_as_a_worker(hook):
    source = """require("readline").createInterface({ input: process.stdin }).on("line", (line) =>
        console.log(JSON.stringify({ id: JSON.parse(line).id, exit: 2 })));"""
    assert (await hook.run(hook.program("node index.js", {"index.js": source}, mode="worker"))).exit_code == 2


@pytest.mark.parametrize("source", ["require('./gone');", "import './gone.js';", "import 'fs'; throw 1;"])
async def test_a_crash_is_still_a_failure(hook, source):
    assert (await hook.cold(hook.program("node index.js", {"index.js": source}), EVENT)).exit_code == 1


async def test_a_module_that_never_finishes_is_no_pass(hook):
    program = hook.program(
        "node index.js", {"index.js": "import 'fs'; // require\nawait new Promise(() => {});"}
    )
    assert (await hook.cold(program)).exit_code == 13


async def test_the_projects_own_files_keep_its_type(hook):
    write(hook.project.root / "tool.js", "console.log(typeof module);")
    done = await hook.cold(hook.program("node ../../tool.js", HOOKS["import of CommonJS"]))
    is_module = "module" in (hook.project.root / "package.json").read_text()
    assert done.stdout == ("undefined\n" if is_module else "object\n")
