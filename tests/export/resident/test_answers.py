"""What comes through the host is what a cold `ih fire` gives."""

import asyncio
import json
import os
import subprocess

import pytest

from superagent.export.entries import through_host
from superagent.export.fire.limits import MAX_PAYLOAD_BYTES
from superagent.export.resident import sessions, slots
from superagent.export.resident.plugins import plugin_client, plugin_settings
from tests.export.resident.rig import call, context_of, from_host, is_alive, start_client
from tests.support.files import children_of, wait_until, write
from tests.support.python_hooks import python_source
from tests.support.resident import cold_command, host_in_this_process, run_client
from tests.support.session import active_hook, handler, recorded, says
from tests.support.toolchains import require_program

PROMPT = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Go on."}
WORKER = """\
import json, os, sys
for line in sys.stdin:
    reply = json.dumps({"context": f"%s {os.getpid()}"})
    print(json.dumps({"id": json.loads(line)["id"], "exit": 0, "stdout": reply}), flush=True)
"""


@pytest.fixture(autouse=True)
async def host(project, request, monkeypatch):
    if getattr(request, "param", "") == "without /proc":
        monkeypatch.setattr(slots, "_HAS_PROC", False)
    async with host_in_this_process(project) as host:
        yield host


async def ask(project, payload=None, **variables):
    return await asyncio.to_thread(from_host, project, payload, **variables)


async def both_ways(project, host, payload, **variables):
    """Return the run through the host, which must equal the cold one."""
    served = host.requests
    hosted = await asyncio.to_thread(run_client, project, payload, **variables)
    cold = await asyncio.to_thread(run_client, project, payload, SUPERAGENT_HOST="off", **variables)
    assert host.requests == served + 1
    assert (hosted.returncode, hosted.stdout, hosted.stderr) == (cold.returncode, cold.stdout, cold.stderr)
    return hosted


def worker_hook(project, word="first"):
    entry = handler("pre_tool", "python3 worker.py", mode="worker")
    return active_hook(project, "worker", entry, files={"worker.py": WORKER % word})


@pytest.mark.parametrize("host", ["as it is here", "without /proc"], indirect=True)
async def test_a_hook_gets_the_clients_variables_exactly(project, host):
    script = "import json, os\nenv = {k: v for k, v in os.environ.items() if k != 'SUPERAGENT_HOST'}\n"
    script += "print(json.dumps({'context': json.dumps(env, sort_keys=True)}))"
    active_hook(project, "env", handler("pre_tool", "python3 env.py"), files={"env.py": script})
    odd = "two\nlines, 'quotes' \"and\" $HOME \\ é \udcff ="

    done = await both_ways(
        project, host, call(), ODD=odd, EMPTY="", slot="mine", SUPERAGENT_HOOK_MODE="process"
    )

    seen = json.loads(context_of(json.loads(done.stdout)))
    assert (seen["ODD"], seen["EMPTY"], seen["slot"]) == (odd, "", "mine")


async def test_payloads_and_replies_that_no_pipe_holds_arrive_whole(project, host):
    script = "import json, sys\nprint(json.dumps({'args': {'command': json.load(sys.stdin)['args']['command'] + '!'}}))"
    entry = handler("pre_tool", "python3 echo.py", rewrites=True)
    active_hook(project, "echo", entry, files={"echo.py": script})
    line = "\\n %s é\n." + "x" * 300_000

    done = await both_ways(project, host, call(line))

    assert json.loads(done.stdout)["hookSpecificOutput"]["updatedInput"]["command"] == f"{line}!"


@pytest.mark.parametrize(
    ("payload", "said"),
    [("", "not JSON"), ("[]", "hook_event_name"), (" " * (MAX_PAYLOAD_BYTES + 70_000), "over the limit")],
    ids=["empty", "list", "large"],
)
async def test_a_bad_payload_gets_the_same_error(project, host, payload, said):
    done = await both_ways(project, host, payload)
    assert done.returncode == 2
    assert said in done.stderr


async def test_an_endless_payload_is_refused(project):
    line = ["sh", "-c", 'yes | "$@"', "sh", *through_host(cold_command(project, program="false"))]

    done = await asyncio.to_thread(subprocess.run, line, capture_output=True, text=True, timeout=60)

    assert (done.returncode, done.stdout) == (2, "")
    assert "over the limit of 32 MiB" in done.stderr


async def test_a_broken_hook_gets_the_same_error_without_control_codes(project, host):
    folder = active_hook(project, "guard", handler("pre_tool", "true"))
    assert await ask(project) == {}
    write(folder / "hook.json", {"event_hooks": [handler("pre\x1b[2Jtool", "true")]})

    done = await both_ways(project, host, call())

    assert done.returncode == 2
    assert "cannot be loaded" in done.stderr


async def test_no_verdict_is_cached(project):
    active_hook(project, "guard", handler("pre_tool", f"test ! -e {project.root}/closed || exit 2"))
    assert await ask(project) == {}
    write(project.root / "closed", "")
    assert (await ask(project))["hookSpecificOutput"]["permissionDecision"] == "deny"


async def test_a_worker_belongs_to_one_session_and_environment(project):
    worker_hook(project)
    first = await ask(project)
    others = [await ask(project, call(session="s2")), await ask(project, KEY="other")]

    assert await ask(project) == first
    assert len({context_of(reply) for reply in [first, *others]}) == 3


async def test_an_accepted_edit_replaces_the_worker(project):
    folder = worker_hook(project)
    old_pid = context_of(await ask(project)).split()[1]
    write(folder / "worker.py", WORKER % "second")

    assert "changed" in (await ask(project, PROMPT))["systemMessage"]

    assert context_of(await ask(project)).startswith("second")
    await asyncio.to_thread(wait_until, lambda: not is_alive(old_pid))


async def test_the_least_recently_used_session_makes_room(project, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)
    worker_hook(project)
    pids = [context_of(await ask(project, call(session=name))).split()[1] for name in "abac"]

    await asyncio.to_thread(wait_until, lambda: not is_alive(pids[1]))
    assert is_alive(pids[0])


async def test_the_end_of_a_session_ends_its_workers(project):
    worker_hook(project)
    pid = context_of(await ask(project)).split()[1]

    await ask(project, {"hook_event_name": "SessionEnd", "session_id": "s1"}, ONLY_AT_THE_END="1")

    await asyncio.to_thread(wait_until, lambda: not is_alive(pid))


async def test_a_standby_starts_after_a_reply_and_serves_the_next_call(project):
    script = "console.log(JSON.stringify({context: String(process.pid)}))"
    active_hook(project, "gate", handler("pre_tool", "node gate.js"), files={"gate.js": script})

    def standbys():
        return [pid for pid, words in children_of(os.getpid()).items() if "gate.js" in words]

    await ask(project, PROMPT)
    await asyncio.to_thread(wait_until, standbys)
    [waiting] = standbys()

    assert context_of(await ask(project)) == str(waiting)


async def test_a_python_class_runs_in_a_process_of_its_own_and_its_change_is_told(project):
    def source(word):
        return python_source("pre_tool", f"import os; open('ran', 'a').write(f'{word} {{os.getpid()}}')")

    entry = {"event": "pre_tool", "file": "check.py", "name": "Check"}
    folder = active_hook(
        project, "gate", entry, entry | {"event": "user_prompt"}, files={"check.py": source("a")}
    )
    await ask(project, {"hook_event_name": "Stop", "session_id": "s1"})
    write(folder / "check.py", source("b"))

    prompt = await asyncio.to_thread(run_client, project, PROMPT)
    (project.root / "ran").unlink(missing_ok=True)
    await asyncio.to_thread(run_client, project, call())

    assert json.loads(prompt.stdout)["systemMessage"].count("changed") == 1
    word, pid = (project.root / "ran").read_text().split()
    assert word == "b"
    assert int(pid) != os.getpid()


async def test_an_async_handler_runs_once(project):
    folder = active_hook(project, "late", handler("pre_tool", "cat >> seen", **{"async": True}))
    assert await ask(project) == {}
    journal = project.state_folder / "journal.jsonl"
    await asyncio.to_thread(wait_until, journal.exists)
    assert len(recorded(folder / "seen")) == 1


async def test_a_stuck_hook_delays_no_other_session_and_ends_with_its_client(project):
    gate = 'if [ "$SUPERAGENT_SESSION_ID" = stuck ]; then echo $$ > pid.tmp; mv pid.tmp pid; sleep 300; fi'
    folder = active_hook(project, "gate", handler("pre_tool", gate))
    with start_client(project, call(session="stuck")) as stuck:
        await asyncio.to_thread(wait_until, (folder / "pid").exists)
        assert await ask(project) == {}
        stuck.terminate()
    await asyncio.to_thread(wait_until, lambda: not is_alive((folder / "pid").read_text().strip()))


@pytest.mark.parametrize("prefix", ["umask 0007;", "SUPERAGENT_FIRE_TIMEOUT=soon", "SUPERAGENT_HOST=off"])
async def test_a_client_that_the_host_cannot_stand_in_for_runs_cold(project, host, prefix):
    words = through_host(cold_command(project, program="echo"))
    line = ["sh", "-c", f'{prefix} "$@"', "sh", *words]

    done = await asyncio.to_thread(subprocess.run, line, input="{}", capture_output=True, text=True)

    assert done.stdout.endswith("ih fire --agent claude\n")
    assert host.requests == 0


@pytest.mark.parametrize(
    "shell", [["bash", "--posix"], ["dash"], ["busybox", "sh"]], ids=lambda words: words[0]
)
async def test_the_client_works_in_each_shell_that_sh_may_be(project, shell):
    require_program(shell[0])
    active_hook(project, "gate", handler("pre_tool", says({"context": "long " * 300 + "end"})))
    _, *words = through_host(cold_command(project, program="false"))

    done = await asyncio.to_thread(
        subprocess.run, [*shell, *words], input=json.dumps(call()), capture_output=True, text=True
    )

    assert (done.returncode, done.stderr) == (0, "")
    assert context_of(json.loads(done.stdout)).endswith("long end")


@pytest.mark.parametrize("way", ["socket", "shell client"])
async def test_a_plugin_gets_the_answer(project, tmp_path, host, monkeypatch, way):
    active_hook(project, "gate", handler("pre_tool", """printf '{"context": "%s é"}' "$WHO" """))
    settings = plugin_settings(project.settings_folder, cold_command(project, program="false"))
    settings.pop("socket", None)
    prelude = ""
    if way == "socket":
        # By a short path, as that of a test's home may be too long. Any fall-back to the shell would fail.
        monkeypatch.chdir(project.settings_folder / "host")
        settings["socket"] = "socket"
        prelude = "process.umask(0o007);"
    ending = f"{prelude} console.log(JSON.stringify(await fireHooks({json.dumps(settings)}, {json.dumps(call())})));"
    plugin = write(tmp_path / "plugin.mjs", plugin_client() + ending)

    printed = await asyncio.to_thread(
        subprocess.check_output, ["node", plugin], env=os.environ | {"WHO": "me"}
    )

    answer = json.loads(printed)
    assert (answer["code"], answer["stderr"]) == (0, "")
    assert context_of(json.loads(answer["stdout"])) == "me é"
