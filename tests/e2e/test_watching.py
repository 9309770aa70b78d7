"""The `/ih` commands that go on until Ctrl+C, in a real pseudo-terminal."""

from tests.support.files import write
from tests.support.program import superagent
from tests.support.terminal import Terminal


def test_ctrl_c_ends_watching_and_following_and_the_repl_goes_on(project):
    superagent(project, "ih", "init", "greet", "--lang", "sh")
    script = project.hooks_folder / "greet/hook.sh"
    with Terminal(project) as terminal:
        terminal.enter("/ih dev greet --watch")
        terminal.expect("Waiting for a change")
        write(script, script.read_text().replace("Hello", "Howdy"))
        terminal.expect("Howdy, Ada!")
        terminal.press("ctrl-c")
        terminal.enter("/greet Bo")
        terminal.expect("Howdy, Bo!")
        terminal.enter("/ih log --follow")
        terminal.expect("saw post_command greet")
        superagent(project, "ih", "call", "system_date")
        terminal.expect("saw pre_tool system_date")
        terminal.press("ctrl-c")
        terminal.enter("/exit")
        assert terminal.wait_exit() == 0 and terminal.is_restored
