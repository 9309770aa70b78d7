import json

import pytest

from tests.support.files import write
from tests.support.session import active_hook, enter, handler, says
from tests.support.workbench import GUARD, guard, is_guarded


def saved(folder):
    (path,) = folder.glob("tests/*.json")
    return json.loads(path.read_text())


@pytest.mark.parametrize(
    "removal", [{"guard.sh": "#!/bin/sh\n"}, {"hook.json": {}}, {"guard.sh": "#!/bin/sh\nexit 1\n"}]
)
async def test_a_block_becomes_a_case_that_fails_once_the_guard_is_gone(project, ih, removal):
    folder = guard(project)
    assert await is_guarded(ih)
    ran = await ih(f"replay {(await ih('log')).text[:5]} --save")
    assert ran.code == 0 and "the same as then" in ran.text
    assert saved(folder) == {
        "version": 1,
        "description": "pre_tool echo gives the decision deny.",
        "event": "pre_tool",
        "payload": {"toolName": "echo", "args": {"text": "forbidden"}},
        "expect": {"decision": "deny", "reason": "That word is forbidden."},
    }
    assert (await ih("test")).code == 0
    for name, content in removal.items():
        write(folder / name, content)
    assert (await ih("test")).code == 1


async def test_a_difference_is_shown_and_todays_result_is_saved(project, ih):
    folder = guard(project)
    await ih('call echo {"text": "banned"}')
    write(folder / "guard.sh", GUARD.replace("*forbidden*", "*banned*"))
    text = (await ih("replay last --save")).text
    assert "-decision: none\n+decision: deny" in text
    assert saved(folder)["expect"]["decision"] == "deny"
    assert "exists already" in (await ih("replay last --save")).text


async def test_a_case_holds_no_secret_and_no_path_of_this_checkout(project, ih, monkeypatch):
    monkeypatch.setenv("THE_TOKEN", 's3"cret')
    folder = guard(project, 'cat >&2; echo "$KEY" >&2; exit 2', env={"KEY": "${THE_TOKEN}"})
    await ih("call echo " + json.dumps({"text": f'{project.root}/a s3"cret'}))
    write(folder / "hook.json", (folder / "hook.json").read_text().replace("cat >&2; ", ""))
    shown = (await ih("replay last --save")).text
    assert saved(folder)["payload"]["args"] == {"text": "{{project}}/a ***"}
    assert "cret" not in json.dumps(saved(folder)) + shown.replace("secret", "")
    assert (await ih("test")).code == 0


async def test_a_command_is_replayed_with_the_same_words(project, ih, app):
    folder = active_hook(project, "h", slash_commands=[{"name": "say", "command": "printf [%s]"}])
    await enter(app, '/say it\'s "a b" $(x)')
    assert "the same as then" in (await ih("replay last --save")).text
    assert saved(folder)["expect"] == {"output": "[it's][a b][$(x)]", "exit": 0}
    assert (await ih("test")).code == 0


async def test_only_the_journalled_handler_runs_again(project, ih):
    handlers = [handler("pre_tool", "echo x >> runs"), handler("pre_tool", says({"decision": "deny"}))]
    folder = active_hook(project, "h", *handlers)
    await ih("call system_date")
    assert "the same as then" in (await ih("replay last")).text
    assert (folder / "runs").read_text() == "x\n"


async def test_a_crash_a_skip_and_an_unknown_id_save_nothing(project, ih):
    folder = guard(project, "sh gone.sh")
    await is_guarded(ih)
    assert "No case was saved" in (await ih("replay last --save")).text
    await ih("call system_date")
    skip = json.loads((await ih("log --json -n 1")).text)["id"]
    assert "is a skip" in (await ih(f"replay {skip} --save")).text
    assert "has no run" in (await ih("replay zzz --save")).text
    assert not (folder / "tests").exists()
