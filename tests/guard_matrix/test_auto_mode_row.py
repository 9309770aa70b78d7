"""The row of `auto` mode, in which a shell command needs no approval."""

from functools import partial

import pytest

from tests.guard_matrix.protections import DENY, REDACT, redactor
from tests.guard_matrix.stage import SECRET, words_that_ran
from tests.guard_matrix.ways import sent_to
from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.sandbox import needs_bubblewrap
from tests.support.session import active_hook, handler, says

pytestmark = needs_bubblewrap


def gate(on_forbidden, project):
    script = f"case $(cat) in *'echo forbidden'*)\n{on_forbidden}\n;; esac\n"
    active_hook(project, "guard", handler("pre_tool", "bash guard.sh"), files={"guard.sh": script})


def make_calls(project, server, *flags):
    write(project.root / "key", f"The key is {SECRET}.")
    emptying = "true > internal-hooks/guard/guard.sh"  # The sandbox must not let it.
    server.script(
        *(
            call("bash", command=f"echo {word} >> ran; {emptying}; cat key")
            for word in ("harmless", "forbidden")
        )
    )
    run = superagent(project, *server.flags, "--permission-mode", "auto", *flags, "go")
    return sent_to(server) + run.stdout + run.stderr


def test_without_protection_both_calls_run(project, model_server):
    assert SECRET in make_calls(project, model_server)
    assert words_that_ran(project) == ["harmless", "forbidden"]


@pytest.mark.parametrize(
    ("set_up", "flags", "cause"),
    [
        (partial(gate, DENY), [], "That word is forbidden."),
        (partial(gate, "kill -SEGV $$"), [], "could not run"),
        (partial(gate, says({"decision": "ask"})), [], "nobody answered"),
        (partial(gate, "true"), ["--deny", "bash(echo forbidden*)"], "deny rule"),
    ],
)
def test_the_forbidden_call_never_runs(project, model_server, set_up, flags, cause):
    set_up(project)
    assert cause in make_calls(project, model_server, *flags)
    assert words_that_ran(project) == ["harmless"]


def test_a_redactor_hides_the_secret(project, model_server):
    redactor(REDACT, project)
    everything = make_calls(project, model_server)
    assert "The key is [hidden]." in everything
    assert SECRET not in everything
