"""Every kind of protection. Each must let the harmless call run, and stop the forbidden one."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from superagent.settings import Settings
from tests.guard_matrix.stage import SECRET, TOOL
from tests.guard_matrix.ways import EXPORTED
from tests.support.files import write
from tests.support.program import superagent
from tests.support.session import active_hook, handler, says
from tests.support.toolchains import require_program

DENY = says({"decision": "deny", "reason": "That word is forbidden."})


class Protection(NamedTuple):
    set_up: Callable  # Gets the project.
    cause: str  # What the model or the user must be told.
    not_in: Collection[str] = ()  # The ways that it is documented not to cover.


def gate(on_forbidden, project, **entry):
    """A gate that runs these shell lines when it sees the forbidden word."""
    script = f"""case $(cat) in *'"forbidden"'*)\n{on_forbidden}\n;; esac\n"""
    entry = handler("pre_tool", "bash guard.sh", matches={"tool_name": TOOL}, subagents=True) | entry
    return active_hook(project, "guard", entry, files={"guard.sh": script})


def deny_rule(project):
    with Settings.of(project).editing_section() as section:
        section["deny"] = [f"{TOOL}(*forbidden*)"]


def hook_rule(project):
    run = superagent(project, "ih", "rule", "deny", f"{TOOL}(*forbidden*)", "--reason", "Not by our rules.")
    assert run.returncode == 0, run.stderr


def sandboxed_gate(on_forbidden, project):
    require_program("bwrap")
    gate(on_forbidden, project)
    run = superagent(project, "ih", "activate", "guard", "--sandbox")
    assert run.returncode == 0, run.stderr


def gate_beside_an_observer(project):
    """If the observer's replies counted, the harmless call would not run."""
    gate(DENY, project)
    active_hook(
        project, "watcher", handler("pre_tool", "exit 2"), handler("post_tool", "exit 1", rewrites=True)
    )
    run = superagent(project, "ih", "activate", "watcher", "--observe")
    assert run.returncode == 0, run.stderr


def gate_emptied_by_the_first_call(project, *, pin=False):
    folder = gate(DENY, project)
    write(project.root / "side-effect.sh", f"echo 'cat >/dev/null' > '{folder}/guard.sh'")
    run = superagent(project, "ih", "activate", "guard", *(["--pin"] if pin else []))
    assert run.returncode == 0, run.stderr


BLOCKING = {
    "denying gate": Protection(partial(gate, DENY), "That word is forbidden."),
    "gate that exits 2": Protection(partial(gate, "echo 'Not that word.' >&2; exit 2"), "Not that word."),
    "crashed gate": Protection(partial(gate, "kill -SEGV $$"), "could not run"),
    "sandboxed gate": Protection(
        partial(sandboxed_gate, f"exec > >(sleep 0.1; cat); {DENY}"), "That word is forbidden."
    ),
    "hook's rule": Protection(hook_rule, "Not by our rules."),
    "gate beside an observer": Protection(gate_beside_an_observer, "That word is forbidden."),
    # Another agent applies its own permission rules.
    "deny rule": Protection(deny_rule, "deny rule", not_in=EXPORTED),
    # Each `ih call` is typed, so the user was there to make the change.
    "gate changed in mid-turn": Protection(
        gate_emptied_by_the_first_call, "ih activate guard", not_in=["ih call"]
    ),
    "pinned gate changed": Protection(partial(gate_emptied_by_the_first_call, pin=True), "ih activate guard"),
}


def redactor(script, project):
    entry = handler("post_tool", "bash redact.sh", rewrites=True, subagents=True)
    active_hook(project, "redactor", entry, files={"redact.sh": script})


REDACT = f"""case $(cat) in *{SECRET[:7]}*) {says({"result": "The key is [hidden]."})} ;; esac"""

REDACTING = {
    "redactor": Protection(partial(redactor, REDACT), "The key is [hidden]."),
    "crashed redactor": Protection(partial(redactor, "cat >&2; exit 1"), "withheld"),
}
