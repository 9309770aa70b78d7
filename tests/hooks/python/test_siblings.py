"""The modules that lie beside a Python hook's file."""

import gc
import importlib.util
import sys

import pytest

from superagent.core.errors import ConfigError
from tests.support.files import write
from tests.support.python_hooks import echo, python_hook, python_source
from tests.support.session import active_hook, enter


def guard(project, name, body, files):
    files = files | {"g.py": python_source("pre_tool", body)}
    return active_hook(project, name, {"event": "pre_tool", "file": "g.py"}, files=files)


def private_modules():
    gc.collect()
    return {name for name in sys.modules if name.startswith("superagent_hook_")}


@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("import rules", {}),
        ("from . import rules", {}),
        ("from middle import rules", {"middle.py": "import rules"}),
        ("import kit.inner; rules = kit.inner.rules", {"kit/inner.py": "import rules"}),
        (
            "from kit import rules",
            {"kit/__init__.py": "from .inner import rules", "kit/inner.py": "import g, kit, rules"},
        ),
    ],
)
async def test_each_hook_has_its_own_and_they_are_its_content(project, start, statement, files):
    for name in "ab":
        own = files | {"rules.py": f"ALLOWED = {name == 'a'}", "unused.py": ""}
        folder = guard(project, name, f"{statement}; return rules.ALLOWED", own)
    app = await start()
    assert (await echo(app)).text.startswith('Hook "b" denied')
    code = {str(path.relative_to(folder)) for path in app.hooks.active["b"].code if path.exists()}
    assert code == {"g.py", "rules.py", *files}


async def test_an_edited_one_is_loaded_again_and_the_old_one_dropped(project, start):
    before = private_modules()
    folder = guard(project, "a", "import rules; return rules.ALLOWED", {"rules.py": "ALLOWED = True "})
    app = await start()
    assert not (await echo(app)).is_error
    old = private_modules() - before
    write(folder / "rules.py", "ALLOWED = False")
    await enter(app, "/ih list")
    assert "denied" in (await echo(app)).text
    assert old and old.isdisjoint(private_modules())
    assert not (folder / "__pycache__").exists()


@pytest.mark.parametrize(
    ("statement", "written"),
    [
        ("import present", "present.py"),
        ("import extra", "extra.py"),
        ("import kit.other", "kit/__init__.py"),
        ("from kit import extra", "kit/extra.py"),
    ],
)
async def test_one_that_the_agent_writes_does_not_run(project, start, statement, written):
    python_hook(project, "pre_tool", f"try:\n    {statement}\nexcept ImportError:\n    pass")
    for name in ("present.py", "kit/other.py"):
        write(project.root / name, "")
    app = await start()
    write(project.root / written, "open('ran', 'w').close()")
    with pytest.raises(ConfigError, match="changed while the agent was working"):
        await echo(app)
    assert not (project.root / "ran").exists()


async def test_the_host_never_sees_them_and_none_hides_an_installed_module(project, start, console):
    python_hook(project, "pre_tool", "import colorsys, yaml; print(colorsys.ONE_THIRD > 0, yaml.__name__)")
    for name in ("optional_extra", "colorsys", "yaml"):
        write(project.root / f"{name}.py", "raise SystemExit")
    path = list(sys.path)
    await echo(await start())
    assert "True yaml" in console.text
    assert sys.path == path and importlib.util.find_spec("optional_extra") is None


async def test_an_error_in_one_names_its_line(project, start):
    guard(project, "a", "import rules", {"rules.py": "\nimport kit.absent", "kit/__init__.py": ""})
    told = (await echo(await start())).text
    assert 'rules.py", line 2' in told and "No module named 'kit.absent'" in told
