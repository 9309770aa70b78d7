import asyncio

from tests.support.files import until, write, write_hook
from tests.support.session import handler

TOOL = {"name": "t", "description": "T.", "command": "echo tool; cat"}


async def test_the_package_script_comes_first_then_the_manifests_then_the_tool(project, ih):
    files = {"package.json": {"scripts": {"dev": "echo package $SUPERAGENT_CWD $A"}}}
    folder = write_hook(project, "h", TOOL | {"dev": "echo manifest", "env": {"A": "b"}}, files)
    assert f"\npackage {project.root} b\nexit 0 · " in (await ih("dev h")).text
    write(folder / "package.json", {})
    assert "\nmanifest\n" in (await ih("dev h")).text
    write(folder / "hook.json", TOOL)
    assert "\ntool\n{}\n" in (await ih("dev h")).text


async def test_the_payload_is_standard_input_and_may_be_another_file(project, ih):
    write_hook(project, "h", TOOL, {"test-payload.json": '\ufeff{"a": 1, // One.\r\n}'})
    assert '{"a":1}' in (await ih("dev h")).text
    write(project.root / "other.json", {"b": 2})
    assert '{"b":2}' in (await ih("dev h --payload other.json")).text
    ran = await ih("dev h --payload absent.json")
    assert ran.code == 2 and "absent.json: cannot be read" in ran.text


async def test_an_event_payload_goes_to_the_handler_that_it_is_for(project, ih):
    handlers = [
        handler("pre_tool", f"echo saw {name}; cat", matches={"tool_name": name}) for name in ("bash", "grep")
    ]
    payload = {"event": "pre_tool", "toolName": "grep"}
    write_hook(project, "h", TOOL | {"hooks": handlers}, {"test-payload.json": payload})
    text = (await ih("dev h")).text
    assert "\nsaw grep\n" in text and '"sessionId"' in text


async def test_a_failure_shows_its_code_and_stderr(project, ih):
    write_hook(project, "h", TOOL | {"command": "echo oops >&2; exit 3"})
    write_hook(project, "idle", {})
    ran = await ih("dev h")
    assert ran.code == 1 and "exit 3 · " in ran.text and ran.text.endswith("\noops")
    assert "nothing to run" in (await ih("dev idle")).text


async def test_watching_runs_again_after_each_edit_even_a_broken_one(project, ih, console):
    folder = write_hook(project, "h", TOOL | {"command": "sh a.sh"}, {"a.sh": "echo one; echo x >> runs"})
    watching = asyncio.create_task(ih("dev h --watch"))
    edits = [("a.sh", "echo two; echo x >> runs"), ("hook.json", "{"), ("hook.json", TOOL)]
    for number, (name, content) in enumerate(edits, 1):
        await until(lambda number=number: console.text.count("Waiting") >= number)
        write(folder / name, content)
    await until(lambda: "\ntool\n" in console.text)
    watching.cancel()
    assert "\ntwo\n" in console.text and "invalid JSON" in console.text
    assert (folder / "runs").read_text() == "x\nx\n"
