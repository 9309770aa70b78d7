import json

import pytest

from superagent.authoring.templates import KINDS, LANGUAGES
from tests.support.files import git, write
from tests.support.toolchains import require_program

VARIANTS = ["node", "python", "sh", "go", "rust", "node --worker", "python --worker"]
DEV_SHOWS = {
    "guard": "Verdict: deny. Let the git hooks run",
    "tool": "Hello, Ada!",
    "stop": "Verdict: deny. Finish the TODO",
    "redactor": r'New result: "KEY=[masked]\nNAME=\"Ada\""',
}


def require_language(variant):
    require_program(LANGUAGES[variant.split()[0]].program)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", KINDS)
async def test_a_kind_is_all_that_is_made_and_it_works(ih, app, toolchains, kind, variant):
    require_language(variant)
    assert (await ih(f"init mine --kind {kind} --lang {variant}")).code == 0
    hook = app.hooks.active["mine"]
    assert (len(hook.tools), len(hook.handlers)) == ((1, 0) if kind == "tool" else (0, 1))
    assert not hook.commands and not hook.skills and all(handler.matches for handler in hook.handlers)
    assert (hook.actions[0].mode == "worker") == ("--worker" in variant)
    for command in ("check", "test", "dev"):
        ran = await ih(f"{command} mine")
        assert ran.code == 0, ran.text
    assert DEV_SHOWS[kind] in ran.text
    assert git(hook.folder, "status", "--porcelain") == ""


@pytest.mark.parametrize("variant", VARIANTS)
async def test_the_dev_script_follows_an_event_payload(project, ih, toolchains, variant):
    require_language(variant)
    await ih(f"init mine --lang {variant}")
    write(project.hooks_folder / "mine/test-payload.json", {"event": "pre_tool", "toolName": "grep"})
    ran = await ih("dev mine")
    assert "saw pre_tool grep" in ran.text and "Verdict: none" in ran.text and "Hello" not in ran.text


@pytest.mark.parametrize("flags", ["", "--kind guard"])
async def test_typescript_installs_nothing_unasked_and_blocks_nothing_meanwhile(project, ih, app, flags):
    ran = await ih(f"init mine --lang ts {flags}")
    folder = project.hooks_folder / "mine"
    assert ran.code == 0 and "superagent ih activate mine --yes" in ran.text
    assert not app.hooks.activated and not (folder / "node_modules").exists()
    assert "tsx" in json.loads((folder / "package.json").read_text())["dependencies"]
    assert "): string {" in (folder / "index.ts").read_text()
