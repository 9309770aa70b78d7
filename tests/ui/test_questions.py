"""Both consoles' questions, in a small program under a real pseudo-terminal."""

import signal
import sys
import textwrap

import pytest

from tests.support.terminal import Terminal

PROGRAM = """
import asyncio, signal
from superagent.core.console import Choice, Note, Output
from superagent.ui.plain import PlainConsole
from superagent.ui.terminal import TerminalConsole

CHOICES = [
    Choice("a", "Apple", "runs node index.js --tool for each and every call"),
    Choice("b", "Pear", checked=True),
]

async def signalled():
    event = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, event.set)
    await event.wait()

async def main():
    console = {console}()
{body}

try:
    print("got", repr(asyncio.run(main())))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture(params=["PlainConsole", "TerminalConsole"])
def kind(request):
    return request.param


def asking(project, body, console="PlainConsole", **options):
    source = PROGRAM.format(console=console, body=textwrap.indent(textwrap.dedent(body), "    "))
    return Terminal(project, "-c", source, program=sys.executable, **options)


def test_a_choice_shows_its_detail_with_nothing_hidden(project, kind):
    with asking(
        project, r"return await console.choose('Which?', CHOICES, Output('touch x\rls'))", kind
    ) as terminal:
        terminal.expect("Pear")
        terminal.press("down", "enter")
        assert terminal.wait_exit() == 0
        assert terminal.text == "│ touch x\\rls\n? Which? Pear\ngot 'b'"
        assert terminal.is_restored


def test_a_checkbox_starts_ticked_and_shows_whole_details_on_a_narrow_screen(project):
    with asking(project, "return await console.choose_many('Which?', CHOICES)", columns=40) as terminal:
        terminal.expect("○ Apple runs node index.js --tool for each and every call ● Pear")
        terminal.press("space", "enter")
        terminal.expect("got ['a', 'b']")


def test_a_secret_never_shows(project):
    with asking(project, "return (await console.ask('Key?', secret=True)).upper()") as terminal:
        terminal.expect("Key?")
        terminal.type("sesame\r")
        terminal.expect("got 'SESAME'")
        assert "sesame" not in terminal.raw


QUESTIONS = ["ask('Which?')", "choose('Which?', CHOICES)", "choose_many('Which?', CHOICES)"]


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(("key", "ending"), [("esc", "got None"), ("ctrl-c", "interrupted")])
def test_esc_cancels_the_question_and_ctrl_c_the_work(project, question, key, ending):
    with asking(project, f"return await console.{question}") as terminal:
        terminal.expect("Which?")
        terminal.press(key)
        terminal.wait_exit()
        assert terminal.text == f"? Which? cancelled\n{ending}"
        assert terminal.is_restored


def test_keys_typed_ahead_answer_nothing(project, kind):
    body = """
        asyncio.get_running_loop().call_soon(print, "busy")
        await signalled()
        return await console.choose('Which?', CHOICES)
    """
    with asking(project, body, kind) as terminal:
        terminal.expect("busy")
        terminal.type("early\r")
        terminal.expect("early")
        terminal.process.kill(signal.SIGUSR1)
        terminal.expect("Pear")
        terminal.press("down", "enter")
        terminal.expect("got 'b'")


def test_a_question_cancelled_from_outside_leaves_a_clean_screen_and_the_notes_it_held(project):
    body = """
        question = asyncio.create_task(console.choose('Which?', CHOICES))
        await signalled()
        console.show(Note("meanwhile"))
        question.cancel()
        await asyncio.wait([question])
    """
    with asking(project, body, "TerminalConsole") as terminal:
        terminal.expect("Pear")
        terminal.process.kill(signal.SIGUSR1)
        terminal.wait_exit()
        assert terminal.text == "? Which? cancelled\nmeanwhile\ngot None"
        assert terminal.is_restored


def test_a_dumb_terminal_gets_numbered_lists(project):
    body = "return await console.choose('One?', CHOICES), await console.choose_many('Many?', CHOICES)"
    with asking(project, body, env={"TERM": "dumb"}) as terminal:
        terminal.expect("A number")
        terminal.type("7\r")
        terminal.expect("A number", times=2)
        terminal.type("2\r")
        terminal.expect("Every number")
        terminal.type("2, 1\r")
        terminal.expect("got ('b', ['a', 'b'])")
        assert "\x1b" not in terminal.raw


@pytest.mark.parametrize(("typed", "answer"), [("", "usual"), ("other", "other")])
def test_typing_replaces_the_default_and_enter_takes_it(project, typed, answer):
    with asking(project, "return await console.ask('Model?', default='usual')") as terminal:
        terminal.expect("usual")
        terminal.type(f"{typed}\r")
        terminal.expect(f"got '{answer}'")


def test_a_line_of_text_neither_moves_nor_makes_a_choice(project, kind):
    with asking(project, "return await console.choose('Which?', CHOICES)", kind) as terminal:
        terminal.expect("Pear")
        terminal.type("just go\r\r")
        terminal.press("down", "enter")
        terminal.expect("got 'b'")


def test_a_typed_no_declines(project, kind):
    with asking(project, "return await console.choose('Which?', CHOICES)", kind) as terminal:
        terminal.expect("Pear")
        terminal.type("no\r")
        terminal.expect("got None")
