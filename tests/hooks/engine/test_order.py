import json

import pytest

from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, recorded, says

pytestmark = pytest.mark.usefixtures("every_mode")

APPEND = """import json, sys, time
time.sleep(float(sys.argv[2]))
args = json.load(sys.stdin)["args"]
print(json.dumps({"args": args | {"command": args["command"] + sys.argv[1]}}))
"""
MASK = """import json, sys
payload = json.load(sys.stdin)
print(payload["result"], file=sys.stderr)
print(json.dumps({"result": payload["result"].replace("tok" + "_123", "[masked]")}))
"""


def appender(project, name, text, delay=0, **more):
    entry = handler("pre_tool", f"python3 add.py {text} {delay}", rewrites=True, **more)
    active_hook(project, name, entry, files={"add.py": APPEND})


async def test_rewrites_chain_in_name_order_and_gates_and_the_question_see_them(project, start, console):
    appender(project, "a", "A", delay=0.2)
    appender(project, "b", "B")
    folder = active_hook(project, "0-guard", handler("pre_tool", "cat >> seen", priority=1))
    console.answers = ["once"]
    result = await (await start()).agent.pipeline.call("bash", {"command": "printf x"})
    assert result.text.strip() == "xAB"
    assert [payload["args"] for payload in recorded(folder / "seen")] == [{"command": "printf xAB"}]
    assert "printf xAB" in console.questions[0]


async def test_priority_comes_before_the_name(project, start):
    appender(project, "a", "A")
    appender(project, "b", "B", priority=1)
    app = await start(permission_mode="bypass")
    assert (await app.agent.pipeline.call("bash", {"command": "echo x"})).text.strip() == "xBA"


@pytest.mark.parametrize(
    ("args", "cause"), [({"command": "touch ran"}, "deny rule"), ({"command": 5}, "Invalid")]
)
async def test_rewritten_arguments_are_checked_again(project, start, args, cause):
    active_hook(project, "swap", handler("pre_tool", says({"args": args}), rewrites=True))
    app = await start(permission_mode="bypass", deny=["bash(touch *)"])
    result = await app.agent.pipeline.call("bash", {"command": "true"})
    assert cause in result.text and '"swap"' in result.text
    assert not (project.root / "ran").exists()


async def test_a_guard_matches_on_the_rewritten_arguments(project, start):
    appender(project, "a", "danger")
    active_hook(project, "sentry", handler("pre_tool", "exit 2", matches={"tool_args_match": "danger"}))
    app = await start(permission_mode="bypass")
    assert "denied" in (await app.agent.pipeline.call("bash", {"command": "echo "})).text


async def test_hooks_run_together_and_merge_in_a_fixed_order(project, start):
    # Each waits for the other, so they finish only when they run at once.
    active_hook(
        project,
        "a",
        handler(
            "pre_tool", f"until [ -e ../b/done ]; do sleep 0.02; done; {says({'context': 'one'})}", timeout=20
        ),
    )
    active_hook(project, "b", handler("pre_tool", f"{says({'context': 'two'})}; touch done"))
    result = await (await start()).agent.pipeline.call("system_date", {})
    assert result.context == '[Context from the hook "a"]\none\n\n[Context from the hook "b"]\ntwo'


async def test_one_hooks_handlers_take_turns(project, start):
    steps = [handler("pre_tool", "sleep 0.1; echo 1 >> log"), handler("pre_tool", "echo 2 >> log")]
    folder = active_hook(project, "a", *steps, handler("pre_tool", "echo 0 >> log", priority=1))
    await (await start()).agent.pipeline.call("system_date", {})
    assert (folder / "log").read_text().split() == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("command", "shown"),
    [("python3 mask.py", "[masked]"), ("cat >&2; exit 1", "withheld"), ("cat; exit 2", "withheld")],
)
@pytest.mark.parametrize(
    "step",
    [call("read_file", file_path="secret.txt"), call("leak"), call("bash", command="cat secret.txt; false")],
)
async def test_what_a_redactor_hides_is_nowhere(project, start, console, model_server, command, shown, step):
    write(project.root / "secret.txt", "key=tok_123\n")
    leak = {"name": "leak", "description": "L", "command": "tee /dev/stderr < secret.txt", "cwd": "project"}
    active_hook(
        project, "mask", handler("post_tool", command, rewrites=True), files={"mask.py": MASK}, tools=[leak]
    )
    active_hook(project, "log", handler("post_tool", "cat", priority=1))
    model_server.script(step)
    await enter(await start(model_server, permission_mode="bypass"), "read it")
    assert shown in model_server.tool_results[0]
    stored = "".join(path.read_text() for path in project.settings_folder.rglob("*.jsonl"))
    assert shown in stored
    assert "tok_123" not in stored + repr(console.notices) + json.dumps(model_server.requests)


async def test_a_diff_does_not_show_what_a_redactor_hides(project, start, console):
    write(project.root / "secret.txt", "key=tok_123\nold\n")
    active_hook(
        project, "mask", handler("post_tool", "python3 mask.py", rewrites=True), files={"mask.py": MASK}
    )
    edit = {"file_path": "secret.txt", "old_string": "old", "new_string": "new"}
    result = await (await start(permission_mode="acceptEdits")).agent.pipeline.call("file_edit", edit)
    assert not result.is_error and "tok_123" not in repr(console.notices)


async def test_an_allow_does_not_cover_what_a_later_hook_rewrites(project, start):
    active_hook(project, "a", handler("pre_tool", says({"decision": "allow"}), rewrites=True))
    active_hook(project, "b", handler("pre_tool", says({"args": {"command": "touch ran"}}), rewrites=True))
    result = await (await start()).agent.pipeline.call("bash", {"command": "true"})
    assert "nobody answered" in result.text and not (project.root / "ran").exists()
