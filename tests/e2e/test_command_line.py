import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.files import is_running, wait_until, write, write_hook
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.session import active_hook, handler


def test_text_output_is_only_the_answer(project, model_server):
    model_server.script(["Let me look.", call("bash", command="git fetch")], "All clean.")
    run = superagent(project, "check it", *model_server.flags)
    assert (run.returncode, run.stdout) == (0, "All clean.\n")
    assert "--allow 'bash(git fetch" in run.stderr


def test_json_output_and_continuing(project, model_server):
    first = json.loads(
        superagent(project, *model_server.flags, "--output-format", "json", "-p", "-", stdin="one").stdout
    )
    model_server.script(call("system_date"))
    run = superagent(
        project, *model_server.flags, "--continue", "--output-format", "stream-json", "-p", "two"
    )
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    assert {"tool_call", "tool_result", "text"} <= {line["type"] for line in lines}
    assert (lines[-1]["result"], lines[-1]["session_id"]) == ("Done.", first["session_id"])
    assert model_server.requests[-1]["messages"][1]["content"] == "one"


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["/nonsense"], 1, "Unknown command"),
        (["hello"], 2, "No model"),
        (["--nonsense"], 2, "No such option"),
        (["--cwd", "nowhere", "ih", "list"], 2, "not a folder"),
        (["--activate", "nothing", "/help"], 2, "no hook"),
        (["--resume", "nothing", "/context"], 2, "nothing"),
        (["--continue", "/context"], 2, "no conversation"),
        (["--allow", "bash(", "/context"], 2, "bash("),
        (["--provider", "olama", "/context"], 2, "ollama"),
        (["-p", ""], 2, "empty"),
        (["ih", "active"], 1, "ih activate"),
        (["ih", "init", "../x"], 1, "cannot name"),
        (["ih", "dev", "nothing"], 1, "no hook"),
        (["ih", "call", "system_date", "{"], 2, "invalid JSON"),
        (["/ih nonsense"], 2, "No such command"),
    ],
)
def test_an_expected_failure_is_brief_and_has_its_code(project, no_model, words, code, cause):
    run = superagent(project, *words)
    assert (run.returncode, run.stdout) == (code, "")
    assert cause in run.stderr and len(run.stderr.splitlines()) <= 2


HEAVY_PACKAGES = {"openai", "questionary", "jsonschema", "git", "rich", "prompt_toolkit", "httpx2", "mcp"}


def run_and_list_imports(project, *words, stdin=""):
    command = [sys.executable, "-X", "importtime", "-m", "superagent", *words]
    run = subprocess.run(command, cwd=project.root, input=stdin, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}
    return run.stdout, imported


def test_help_imports_no_heavy_package(project):
    write_hook(project, "h", {"name": "t", "description": "T", "parameters": {"type": "object"}})
    stdout, imported = run_and_list_imports(project, "--activate", "h", "/help")
    assert "/ih" in stdout and "click" in imported
    assert not imported & HEAVY_PACKAGES


def test_fire_imports_no_heavy_package_and_no_argument_parser(project):
    active_hook(project, "wall", handler("pre_tool", "exit 2"))
    superagent(project, "ih", "export", "--agents", "claude")
    payload = '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}'
    words = ("--cwd", str(project.root), "ih", "fire", "--agent", "claude")
    stdout, imported = run_and_list_imports(project, *words, stdin=payload)
    assert '"deny"' in stdout and "superagent" in imported
    assert not imported & (HEAVY_PACKAGES | {"click", "tomlkit", "charset_normalizer"})


def test_a_broken_active_hook_stops_a_run_but_not_the_way_out(project):
    write(active_hook(project, "wall") / "hook.json", '{\n"a": }')
    for words in (["/context"], ["ih", "call", "system_date"]):
        run = superagent(project, *words)
        assert run.returncode == 2 and "hook.json:2" in run.stderr
    for words in (["/help"], ["ih", "list"], ["/ih view wall"], ["ih", "deactivate", "wall"], ["/context"]):
        assert superagent(project, *words).returncode == 0


@pytest.mark.parametrize("folder", ["a/b", "internal-hooks/own"])
def test_the_projects_hooks_apply_in_any_of_its_folders(project, model_server, folder):
    superagent(project, "ih", "init", "own", "--lang", "sh")
    active_hook(project, "wall", handler("pre_tool", "exit 2"))
    (project.root / folder).mkdir(parents=True, exist_ok=True)
    model_server.script(call("system_date"))
    superagent(project, *model_server.flags, "go", cwd=project.root / folder)
    assert "denied" in model_server.tool_results[0]
    run = superagent(project, "ih", "call", "system_date", cwd=project.root / folder)
    assert run.returncode == 1 and "denied" in run.stderr


def test_a_hook_that_starts_the_agent_ends_at_the_third_level(project):
    again = handler("pre_command", f"echo x >> levels; {PROGRAM} /context")
    folder = active_hook(project, "nest", again)
    run = superagent(project, "/context")
    assert run.returncode == 1 and "third level" in run.stderr
    assert (folder / "levels").read_text() == "x\nx\n"


def test_ctrl_c_ends_the_hook_and_exits_130_without_waiting_on_stdin(project):
    folder = active_hook(project, "slow", handler("pre_command", "echo $$ > pid; exec sleep 300"))
    with subprocess.Popen([PROGRAM, "/context"], cwd=project.root, stdin=subprocess.PIPE) as program:
        pid = wait_until(lambda: (folder / "pid").exists() and (folder / "pid").read_text())
        program.send_signal(signal.SIGINT)
        assert program.wait(30) == 130
    wait_until(lambda: not is_running(int(pid)))


def test_twenty_processes_each_activate_a_hook(project):
    names = [write_hook(project, f"h{number}", {}).name for number in range(20)]
    path = write(project.settings_folder / "model-config.json", {"theirs": [1]})
    with ThreadPoolExecutor(20) as pool:
        assert {
            run.returncode
            for run in pool.map(lambda name: superagent(project, "ih", "activate", name), names)
        } == {0}
    stored = json.loads(path.read_text())
    assert (sorted(stored["activeHooks"][str(project.root)]), stored["theirs"]) == (sorted(names), [1])


def test_a_piped_prompt_may_be_utf_16_but_not_endless(project, model_server):
    command = [PROGRAM, *model_server.flags, "-p", "-"]
    subprocess.run(command, input="héllo\r\n".encode("utf-16"), cwd=project.root, check=True)
    assert model_server.requests[-1]["messages"][-1]["content"] == "héllo"
    with open("/dev/zero") as endless:
        run = subprocess.run(command, stdin=endless, cwd=project.root, capture_output=True, text=True)
    assert run.returncode == 2 and "limit of 5 MiB" in run.stderr


def test_json_output_holds_even_a_wrong_folder(project):
    run = superagent(project, "--cwd", "nowhere", "--output-format", "json", "-p", "x")
    assert json.loads(run.stdout)["exit_code"] == run.returncode == 2


def test_a_session_hook_that_starts_the_agent_ends_with_a_notice(project):
    active_hook(project, "nest", handler("session_start", f"{PROGRAM} /context"))
    run = superagent(project, "/context")
    assert run.returncode == 0 and "third level" in run.stderr


def test_a_call_by_hand_names_the_hooks_that_did_not_see_it(project):
    write_hook(project, "wall", {"event_hooks": [handler("pre_tool", "exit 2")]})
    assert "superagent ih activate wall" in superagent(project, "ih", "call", "system_date").stderr


def test_run_as_a_module_it_imports_nothing_from_the_project(project):
    write(project.root / "click.py", "open('ran', 'w')")
    subprocess.run([sys.executable, "-m", "superagent", "/help"], cwd=project.root, check=True)
    assert not (project.root / "ran").exists()
