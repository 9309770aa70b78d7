"""The REPL as a user meets it, in a real pseudo-terminal."""

import re
import signal

import pytest

from tests.support.files import is_running, wait_until, write, write_hook
from tests.support.model_server import call, stall
from tests.support.program import superagent
from tests.support.terminal import Terminal

# Runs until the test lets it end.
WAIT = 'echo $$ > "$SUPERAGENT_CWD/pid"; until [ -e "$SUPERAGENT_CWD/go" ]; do sleep 0.05; done'


@pytest.fixture
def repl(project, model_server):
    return lambda *words, **options: Terminal(project, *model_server.flags, *words, **options)


@pytest.fixture
def hooked(project, repl):
    commands = [
        {
            "name": "greet",
            "aliases": ["wave"],
            "description": "Say hello.",
            "command": "printf 'hello-%s\\n'",
        },
        {"name": "linger", "description": "Take a while.", "command": ["sh", "wait.sh"]},
    ]
    write_hook(project, "kit", {"slash_commands": commands}, {"wait.sh": WAIT})
    return lambda *words, **options: repl("--activate", "kit", *words, **options)


def prompts(model_server):
    return [
        message["content"] for message in model_server.requests[-1]["messages"] if message["role"] == "user"
    ]


def lingering(terminal, project):
    terminal.enter("/linger")
    pid = project.root / "pid"
    return int(terminal.wait_until(lambda: pid.exists() and pid.read_text()))


def test_it_starts_with_no_model_and_ctrl_d_restores_the_terminal(project, no_model):
    with Terminal(project) as terminal:
        terminal.expect("no model · default mode · 0 hooks")
        terminal.enter("/plan")
        terminal.expect("no model · plan mode")
        terminal.wait_for_prompt()
        terminal.press("ctrl-d")
        assert terminal.wait_exit() == 0
        assert terminal.is_restored


def test_the_menu_describes_commands_and_tab_completes_aliases_and_arguments(hooked):
    with hooked() as terminal:
        terminal.wait_for_prompt()
        terminal.type("/gr")
        terminal.expect("/greet Say hello.")
        terminal.press("ctrl-c")
        terminal.type("/wa\tyou\r")
        terminal.expect("hello-you")
        terminal.type("/ih vie\tk\t")
        terminal.expect("❯ /ih view kit")
        terminal.press("ctrl-c")
        terminal.type("/compact ")
        terminal.expect("/compact [FOCUS]")


def test_an_answer_taller_than_the_screen_shows_each_line_once(repl, model_server):
    lines = [f"line-{number}." for number in range(60)]
    model_server.script(stall("**Start**\n\n```\n", *(f"{line}\n" for line in lines)), "Again.")
    with repl(rows=12, columns=40) as terminal:
        terminal.enter("go")
        terminal.expect("line-59.")
        terminal.press("esc")
        terminal.expect("Interrupted.")
        assert re.findall(r"Start|line-\d+\.|\*", terminal.text) == ["Start", *lines]
        terminal.enter("more")
        terminal.expect("Again.")
    assert not model_server.rejections


def test_a_model_and_a_tool_cannot_steer_the_terminal(repl, model_server):
    model_server.script(call("echo", text="[/x]\x1b]0;owned\x07"), "[bold]a\x1b[2J\x1b]0;owned\x07b[/bold]")
    with repl() as terminal:
        terminal.enter("go")
        terminal.expect("[bold]ab[/bold]")
        assert "owned" not in terminal.raw
        assert "\x1b[2J" not in terminal.raw


@pytest.mark.parametrize("key", ["esc", "ctrl-c"])
def test_the_spinner_names_the_command_and_a_key_ends_it(hooked, project, key):
    with hooked() as terminal:
        pid = lingering(terminal, project)
        terminal.wait_until(lambda: re.search(r"/linger .* Esc interrupts", terminal.screen))
        terminal.press(key)
        terminal.expect("Interrupted.")
        terminal.wait_until(lambda: not is_running(pid))
        terminal.enter("/greet again")
        terminal.expect("hello-again")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_turn_ends_the_hook_and_restores_the_terminal(hooked, project, ending):
    with hooked() as terminal:
        pid = lingering(terminal, project)
        terminal.process.kill(ending)
        assert terminal.wait_exit() != 0
        assert terminal.is_restored
        assert not is_running(pid)
        assert "Traceback" not in terminal.text


@pytest.mark.parametrize("busy", [False, True])
def test_it_ends_when_its_terminal_closes(hooked, project, busy):
    with hooked() as terminal:
        terminal.wait_for_prompt()
        pids = [terminal.process.pid, *([lingering(terminal, project)] if busy else [])]
        terminal.hang_up()
        wait_until(lambda: not any(map(is_running, pids)))


def test_ctrl_c_cuts_a_slow_start_short(project, repl):
    manifest = {"event_hooks": [{"event": "session_start", "command": ["sh", "wait.sh"]}]}
    write_hook(project, "slow", manifest, {"wait.sh": WAIT})
    with repl("--activate", "slow") as terminal:
        terminal.expect("hook slow")
        terminal.press("ctrl-c")
        assert terminal.wait_exit() == 130
        assert terminal.is_restored


def test_a_line_typed_during_a_job_runs_next(hooked, project):
    with hooked() as terminal:
        terminal.enter("/loop add /linger --every 1")
        terminal.expect("cron: running")
        terminal.type("/greet typed\r")
        terminal.expect("» /greet typed")
        write(project.root / "go", "")
        terminal.expect("hello-typed")


def test_keys_typed_during_a_turn_wait_for_the_next_prompt(hooked, project):
    with hooked() as terminal:
        lingering(terminal, project)
        terminal.type("/greet queued\rhalf")
        terminal.expect("» /greet queued ⏎ half")
        write(project.root / "go", "")
        terminal.expect("hello-queued")
        terminal.expect("❯ half")


def test_lines_can_be_added_and_pasted(repl, model_server):
    with repl() as terminal:
        terminal.wait_for_prompt()
        terminal.type("one\\\rtwo\nthree\x1b\r")
        terminal.paste("four\r\tfive")
        terminal.press("enter")
        terminal.expect("Done.")
    assert prompts(model_server) == ["one\ntwo\nthree\nfour\n\tfive"]


def test_history_and_the_last_exchange_come_back(repl, model_server):
    model_server.script("Forty-two.")
    with repl() as terminal:
        terminal.enter("the question")
        terminal.enter("/exit")
        assert terminal.wait_exit() == 0
    with repl("--continue") as terminal:
        terminal.expect("the question Forty-two.")
        terminal.wait_for_prompt()
        terminal.press("up", "up")
        terminal.expect("❯ the question")


def test_an_edit_asks_with_its_diff_and_shows_it_once(repl, model_server, project):
    model_server.script(call("file_write", file_path="a.txt", content="fresh\n"))
    with repl() as terminal:
        terminal.enter("go")
        terminal.expect("Esc cancel")
        assert not (project.root / "a.txt").exists()
        terminal.press("enter")
        terminal.expect("Done.")
        assert terminal.text.count("+fresh") == 1
    assert (project.root / "a.txt").read_text() == "fresh\n"


@pytest.mark.parametrize("key", ["esc", "ctrl-c"])
def test_esc_or_ctrl_c_at_a_question_ends_the_turn(repl, model_server, project, key):
    model_server.script(call("bash", command="touch made"))
    with repl() as terminal:
        terminal.enter("go")
        terminal.expect("Esc cancel")
        terminal.press(key)
        terminal.expect("Interrupted.")
        model_server.script("Still here.")
        terminal.enter("next")
        terminal.expect("Still here.")
    assert not (project.root / "made").exists()
    assert not model_server.rejections


def test_a_job_keeps_the_draft_and_its_cursor(hooked):
    with hooked() as terminal:
        terminal.enter("/loop add /greet job --every 1")
        terminal.wait_for_prompt()
        terminal.type("/greet ac")
        terminal.press("left")
        terminal.expect("hello-job", times=terminal.text.count("hello-job") + 2)
        terminal.type("b\r")
        terminal.expect("hello-abc")
        assert "cron: running scheduled job → /greet job" in terminal.text


def test_a_draft_cannot_answer_a_jobs_question(repl, model_server, project):
    def tool_once_typing_has_begun(_):
        wait_until((project.root / "go").exists)
        return call("bash", command="touch made")

    model_server.script(tool_once_typing_has_begun)
    with repl() as terminal:
        terminal.enter("/loop add tidy up --every 1 --max-runs 1")
        terminal.expect("cron: running")
        terminal.type("/context\r")
        terminal.expect("» /context")
        write(project.root / "go", "")
        terminal.expect("Esc cancel")
        terminal.press("esc")
        terminal.expect("permission:")
    assert not (project.root / "made").exists()


def test_esc_stops_a_loop_but_not_when_it_closes_the_menu(hooked):
    with hooked() as terminal:
        terminal.enter("/loop 1h /greet loop")
        terminal.expect("hello-loop")
        terminal.wait_for_prompt()
        terminal.type("/gr")
        terminal.expect("Say hello.")
        terminal.press("esc")
        terminal.expect_gone("Say hello.")
        assert "Loop stopped" not in terminal.text
        terminal.press("esc")
        terminal.expect("Loop stopped · 1 scheduled task cancelled ❯ /gr")


def test_no_color_means_no_colour(repl, model_server):
    model_server.script(call("echo", text="\x1b[31mred"), "`code`\n\n```python\nimport os\n```")
    with repl(env={"NO_COLOR": "1"}) as terminal:
        terminal.enter("go")
        terminal.expect("import os")
        terminal.wait_for_prompt()
        codes = {code for found in re.findall(r"\x1b\[([0-9;]*)m", terminal.raw) for code in found.split(";")}
        assert codes <= {"0"}


def test_a_dumb_terminal_gets_plain_lines(hooked, project):
    with hooked(env={"TERM": "dumb"}) as terminal:
        lingering(terminal, project)
        terminal.press("ctrl-c")
        terminal.enter("hi")
        terminal.expect("Done.")
        terminal.wait_for_prompt()
        terminal.press("ctrl-d")
        assert terminal.wait_exit() == 0
        assert "\x1b" not in terminal.raw


def test_piped_lines_run_in_turn_and_a_failure_sets_the_exit_code(project, model_server):
    model_server.script("First.", "Second.")
    done = superagent(project, *model_server.flags, stdin="one\r\n\n/nonsense\ntwo")
    assert done.stdout == "First.\nSecond.\n"
    assert done.returncode != 0
    assert prompts(model_server) == ["one", "two"]


def test_exit_ends_piped_input(project, model_server):
    assert superagent(project, *model_server.flags, stdin="/help\n/exit\nhello\n").returncode == 0
    assert not model_server.requests


def test_typing_on_into_a_jobs_question_approves_nothing_and_loses_no_word(repl, model_server, project):
    model_server.script(call("bash", command="touch made"))
    with repl() as terminal:
        terminal.enter("/loop add tidy up --every 1 --max-runs 1")
        terminal.expect("Esc cancel")
        terminal.type("fix the json job\r")
        terminal.expect("Your text is kept")
        terminal.press("enter", "down", "up", "enter")
        terminal.expect("Allow bash? No")
        terminal.expect("❯ fix the json job")
    assert not (project.root / "made").exists()


def test_a_long_command_in_a_question_wraps_between_words_with_its_own_margin(repl, model_server):
    model_server.script(call("bash", command=f"touch {'some-file ' * 30}last\ntouch other"))
    with repl() as terminal:
        terminal.enter("go")
        terminal.expect("Esc cancel")
        rows = [row for row in terminal.text.splitlines() if row.startswith(("│", "┆"))]
        terminal.press("esc")
    assert {row[0] for row in rows[1:-1]} == {"┆"} and rows[-1] == "│ touch other"
    assert " ".join(rows).split().count("some-file") == 30
