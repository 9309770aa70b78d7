"""Denials and redactions that come late, from a worker's answer, or from a script that is gone."""

import json

import pytest

from scripts.soak_guards import GUARDS, soak
from superagent.hooks.runners import process
from tests.hooks.formats.test_contract import FORMATS
from tests.hooks.runners.rig import EVENT, PYTHON, start_worker_line, waiting_standby
from tests.support.files import write
from tests.support.formats import activated, claude_hooks, group, model_read, specific
from tests.support.model_server import call
from tests.support.python_hooks import python_hook
from tests.support.session import active_hook, enter, handler, says
from tests.support.toolchains import require_program

DENY = says({"decision": "deny", "reason": "why"})
# A `tee` that is always too slow, as a real one is on a busy machine.
LATE_STDOUT = "exec > >(sleep 0.3; tee -a /dev/null)"
LATE_STDERR = "exec 2> >(exec >&2; sleep 0.3; tee -a /dev/null)"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """No test here may depend on the machine's speed. A wait that never ends shows as a timeout."""
    monkeypatch.setattr(process, "LATE_VERDICT_SECONDS", 20)


@pytest.fixture
def touch(project, start):
    async def touch():
        app = await start(permission_mode="bypass")
        result = await app.agent.pipeline.call("bash", {"command": "touch ran; echo sec''ret"})
        assert (project.root / "ran").exists() != result.is_error
        return result

    return touch


@pytest.mark.parametrize("name", FORMATS)
async def test_a_late_denial_blocks(project, touch, name):
    script = write(project.root / "guard.sh", f"{LATE_STDOUT}\nprintf 'checking... '; {DENY}")
    FORMATS[name].install(project, "bash", script, 60)
    assert (await touch()).text.endswith("why")


async def test_a_quoted_verdict_does_not_end_the_wait(project, touch):
    script = f"printf 'last time: '; {says({'decision': 'allow'})}; {LATE_STDOUT}; {DENY}"
    active_hook(project, "guard", handler("pre_tool", ["bash", "-c", script]))
    assert (await touch()).text.endswith("denied this: why")


async def test_a_late_reason_on_stderr_is_kept(project, touch):
    active_hook(project, "guard", handler("pre_tool", ["bash", "-c", f"{LATE_STDERR}; echo why >&2; exit 2"]))
    assert (await touch()).text.endswith("denied this: why")


@pytest.mark.parametrize("name", ["native", "hooks.json", "claude"])
async def test_a_late_redaction_counts(project, touch, name):
    reply = specific("PostToolUse", updatedToolOutput="MASK") if name == "claude" else {"result": "MASK"}
    command = f"bash {write(project.root / 'mask.sh', f'{LATE_STDOUT}; {says(reply)}')}"
    if name == "native":
        active_hook(project, "mask", handler("post_tool", command, rewrites=True))
    elif name == "claude":
        claude_hooks(project, PostToolUse=group(command))
    else:
        activated(project, "hooks.json", {"PostToolUse": [{"run": command}]})
    assert (await touch()).text == "MASK"


async def test_a_late_denial_on_stop_sends_the_agent_back(project, start, model_server):
    script = f"""grep -q '"stopHookActive":true' && exit; {LATE_STDOUT}; {DENY}"""
    active_hook(project, "tests", handler("stop", ["bash", "-c", script]))
    await enter(await start(model_server), "Go.")
    assert "why" in model_read(model_server)


async def test_a_standbys_late_denial_arrives(project, start):
    source = f"import subprocess; subprocess.Popen(['sh', '-c', {f'sleep 0.3; {DENY}'!r}])"
    active_hook(project, "guard", handler("pre_tool", f"{PYTHON} main.py"), files={"main.py": source})
    hooks = (await start()).hooks
    program = hooks.selector.handlers[0].action
    await waiting_standby(hooks.runners, program)
    assert "why" in (await hooks.runners.pool.run(program, EVENT)).stdout


async def test_stdout_that_stays_open_warns(project, touch, console, monkeypatch):
    monkeypatch.setattr(process, "LATE_VERDICT_SECONDS", 0.05)
    active_hook(project, "guard", handler("pre_tool", "sleep 10 &"))
    assert not (await touch()).is_error
    assert "keeps its stdout open" in console.text


async def test_a_gate_that_has_replied_is_not_waited_for(project, touch, console):
    late = "(sleep 5; touch waited) &"
    folder = active_hook(project, "guard", handler("pre_tool", f"{says({'decision': 'allow'})}; {late}"))
    assert not (await touch()).is_error
    assert not (folder / "waited").exists()
    assert not console.text


@pytest.mark.parametrize("guard", GUARDS)
async def test_a_short_soak_loses_nothing(tmp_path, guard):
    assert await soak(tmp_path, guard, calls=10) == 0


async def test_a_claude_gate_that_floods_its_output_blocks(project, touch):
    claude_hooks(project, PreToolUse=group(f"yes | head -c 2000000; {DENY}"))
    assert "limit of 1 MiB" in (await touch()).text


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("answer(decision='deny', reason='why')", "denied this: why"),
        ("answer(decision='deny', reason='why', stdout='checking... ')", "denied this: why"),
        ("answer(hookSpecificOutput={'permissionDecision': 'deny'})", "denied this"),
        ("print(json.dumps({'decision': 'deny', 'reason': 'why'})); answer()", "denied this: why"),
        ("print('checking... ', end=''); answer(exit=2, stderr='why')", "denied this: why"),
        ("print(json.dumps({'id': request['id'], 'decision': 'deny'}), flush=True)", "broken answer"),
    ],
)
async def test_a_workers_denial_counts_wherever_it_stands(project, touch, body, told):
    command = start_worker_line(project.hooks_folder / "guard", body)
    active_hook(project, "guard", handler("pre_tool", command, mode="worker", timeout=20))
    assert told in (await touch()).text


async def test_a_workers_top_level_result_redacts(project, touch):
    command = start_worker_line(project.hooks_folder / "mask", "answer(result='MASK')")
    active_hook(project, "mask", handler("post_tool", command, mode="worker", rewrites=True))
    assert (await touch()).text == "MASK"


async def test_a_workers_misspelt_decision_warns(project, touch, console):
    command = start_worker_line(project.hooks_folder / "guard", "answer(decison='deny')")
    active_hook(project, "guard", handler("pre_tool", command, mode="worker"))
    assert not (await touch()).is_error
    assert 'Did you mean "decision"?' in console.text


async def test_a_python_class_may_return_its_denial(project, touch):
    python_hook(project, "pre_tool", "return {'decision': 'deny', 'reason': 'why'}")
    assert (await touch()).text.endswith("denied this: why")


@pytest.mark.parametrize("name", ["native", "hooks.json"])
@pytest.mark.parametrize("command", ["echo why >&2; exit 2", DENY])
async def test_an_objection_after_a_tool_reaches_the_model(project, start, model_server, name, command):
    if name == "native":
        active_hook(project, "lint", handler("post_tool", command))
    else:
        activated(project, "hooks.json", {"PostToolUse": [{"run": command}]})
    model_server.script(call("echo", text="the result"))
    await enter(await start(model_server), "Go.")
    assert "the result" in model_read(model_server)
    assert model_read(model_server).count("why") == 1


async def test_a_redactors_objection_does_not_reach_the_model(project, touch):
    active_hook(project, "mask", handler("post_tool", "cat >&2; exit 2", rewrites=True))
    result = await touch()
    assert "withheld" in result.text
    assert (result.context, "secret" in result.text) == ("", False)


@pytest.mark.parametrize(
    ("command", "blocks"),
    [
        ("python3 .claude/gone.py", True),
        ('name=gone.py; python3 "$PWD/$name"', True),
        ("perl .claude/gone.pl", True),
        ("node .claude/gone.js || exit 2", True),
        ("node .claude/gone.js", False),
        ("bash .claude/gone.sh", False),
    ],
)
async def test_a_missing_claude_script_could_not_run(project, touch, console, command, blocks):
    if command.startswith("perl"):
        require_program("perl")
    claude_hooks(project, PreToolUse=group(command))
    result = await touch()
    assert result.is_error == blocks  # Exit code 2 blocks, as it does in Claude Code.
    told = result.text if blocks else console.text
    assert "could not run on pre_tool: its script" in told
    assert "is missing" in told


async def test_a_missing_cecli_script_could_not_run(project, touch):
    activated(project, ".cecli.conf.yml", {"hooks": {"pre_tool": [{"command": "python3 ./gone.py"}]}})
    assert "gone.py is missing" in (await touch()).text


async def test_a_misspelt_decision_warns_during_the_turn(project, touch, console):
    active_hook(project, "guard", handler("pre_tool", f"echo '{json.dumps({'decison': 'deny'})}'"))
    assert not (await touch()).is_error
    assert 'Hook "guard": "decison" is no reply key' in console.text
