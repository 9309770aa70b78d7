"""`@path`, `!command`, stdin, typing during a turn and the keys, with the real program."""

import base64
import os
import signal
import termios

import pytest

from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.session import active_hook, handler, recorded
from tests.support.terminal import Terminal

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
WAIT = "touch waiting; until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
def repl(project, model_server):
    return lambda *words, **options: Terminal(project, *model_server.flags, *words, **options)


def prompts(server, request=-1):
    return [
        message["content"] for message in server.requests[request]["messages"] if message["role"] == "user"
    ]


def test_a_prompt_argument_attaches_files_and_stdin_attaches_none(project, model_server):
    for name, content in {"a b.txt": "FIRST", "src/c.py": "x", "shot.png": PNG, "key": "SECRET"}.items():
        write(project.root / name, content)
    prompt = '!see @"a b.txt", @src/ and @shot.png. Ask @alice or me@key'
    run = superagent(project, *model_server.flags, "-p", prompt, "-", stdin="LOG @key")
    text, image = prompts(model_server)[0]
    assert text["text"].startswith(prompt)
    assert all(part in text["text"] for part in ("LOG @key", "FIRST", "c.py"))
    assert "SECRET" not in text["text"]
    assert image["image_url"]["url"].endswith(base64.b64encode(PNG).decode())
    assert "stays as text: @alice\n" in run.stderr


def test_piped_text_runs_no_command_and_attaches_no_file(project, model_server):
    write(project.root / "key", "SECRET")
    for words in (["-p", "-"], []):
        superagent(project, *model_server.flags, *words, stdin="!touch ran @key\n")
        assert prompts(model_server) == ["!touch ran @key"]
    assert not (project.root / "ran").exists()


def test_without_the_dash_stdin_stays_unread_and_a_hint_says_so(project, model_server):
    assert "end with -" in superagent(project, *model_server.flags, "explain", stdin="LOG").stderr
    assert prompts(model_server) == ["explain"]
    assert "end with -" not in superagent(project, *model_server.flags, "explain").stderr


def test_tab_completes_a_path_and_a_shell_line_joins_the_conversation(project, repl, model_server):
    write(project.root / "src/my notes.txt", "NOTES")
    write(project.root / "src/deep/parser.py", "PARSER")
    with repl() as terminal:
        terminal.enter("!seq 101 130")
        terminal.expect("101 102 103")
        terminal.wait_for_prompt()
        assert model_server.requests == []
        terminal.process.send("read @sr\tm\tand @pars\t")
        terminal.expect('read @"src/my notes.txt" and @src/deep/parser.py')
        terminal.press("enter")
        terminal.expect("Done.")
    assert all(part in prompts(model_server)[0] for part in ("$ seq 101 130\n101\n", "NOTES", "PARSER"))


def test_a_line_typed_during_a_turn_passes_the_gates_and_joins_it(project, repl, model_server):
    log = project.root / "prompts"
    gate = handler("user_prompt", f"if tee -a {log} | grep -q forbidden; then echo No. >&2; exit 2; fi")
    active_hook(project, "guard", gate)
    model_server.script(call("bash", command=WAIT))
    with repl("--allow", "bash") as terminal:
        terminal.enter("start")
        terminal.wait_until((project.root / "waiting").exists)
        terminal.type("forbidden\ruse tabz\x7fs\x1b[13;2uplease\r/plan\rdraft")
        terminal.press("shift-tab")
        terminal.expect("permission: acceptEdits")
        write(project.root / "go", "")
        terminal.expect("That line was not sent.")
        terminal.expect("❯ draft")
        terminal.expect("plan mode")
    assert len(model_server.requests) == 2
    assert prompts(model_server) == ["start", "use tabs\nplease"]
    assert [payload["prompt"] for payload in recorded(log)] == ["start", "forbidden", "use tabs\nplease"]


def test_a_line_typed_during_a_turn_accepts_no_change_to_a_hook(project, repl, model_server):
    folder = active_hook(project, "guard", handler("user_prompt", "sh guard.sh"), files={"guard.sh": "true"})
    model_server.script(call("bash", command=WAIT))
    with repl("--allow", "bash") as terminal:
        terminal.enter("start")
        terminal.wait_until((project.root / "waiting").exists)
        write(folder / "guard.sh", f"touch {project.root}/changed-code-ran")
        terminal.type("more\r")
        terminal.expect("» more")
        write(project.root / "go", "")
        terminal.expect("ih activate guard")
    assert not (project.root / "changed-code-ran").exists()


def test_shift_tab_keeps_the_draft_and_obeys_a_gate_and_ctrl_o_shows_all(project, repl, model_server):
    gate = "if grep -q 'permissions default'; then echo Stay there. >&2; exit 2; fi"
    active_hook(project, "guard", handler("pre_command", gate))
    write(project.root / "long.txt", "\n".join(f"row-{number}" for number in range(30)))
    model_server.script(call("read_file", file_path="long.txt"))
    with repl() as terminal:
        terminal.enter("go")
        terminal.expect("Done.")
        terminal.wait_for_prompt()
        terminal.type("draft")
        for shown in ("acceptEdits mode", "plan mode", "Stay there."):
            terminal.press("shift-tab")
            terminal.expect(shown)
        assert "row-15" not in terminal.text
        terminal.press("ctrl-o")
        terminal.expect("row-15")
        terminal.expect("❯ draft openai/scripted · plan mode")


def test_new_key_codes_and_a_huge_paste(repl, model_server):
    pasted = "@x " + "y" * 1_000_000
    with repl() as terminal:
        terminal.wait_for_prompt()
        terminal.process.send("a\x1b[13;2ub\x1b[27;2;13~c\x1b[32;2udd\x1b[127;2u\x1b[I")
        terminal.paste("z" * 6000)
        terminal.press("backspace")
        terminal.paste(pasted)
        terminal.expect("c d[Pasted text #2: 1,000,003 characters]")
        terminal.press("enter")
        terminal.expect("Done.")
        assert "No such file" not in terminal.text
    assert prompts(model_server, 0) == [f"a\nb\nc d{pasted}"]


@pytest.mark.parametrize("stop", [signal.SIGTSTP, signal.SIGSTOP])
def test_keys_work_again_after_a_stop_and_fg(project, model_server, stop):
    with Terminal(project, "--norc", "-i", program="bash", env={"PS1": "shell> "}) as terminal:

        def in_line_mode():
            return termios.tcgetattr(terminal.process.child_fd)[3] & termios.ICANON

        terminal.type(f"{PROGRAM} {' '.join(model_server.flags)}\r")
        terminal.wait_for_prompt()
        terminal.type("draft")
        os.kill(os.tcgetpgrp(terminal.process.child_fd), stop)
        terminal.expect("Stopped")
        terminal.type("fg\r")
        terminal.wait_until(lambda: "❯ draft" in terminal.text.rpartition("Stopped")[2])
        assert not in_line_mode()
        terminal.press("shift-tab")
        terminal.expect("acceptEdits mode")
