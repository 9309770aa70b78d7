"""Protections whose verdict is easy to lose: in noise, in another form, late, or added in mid-turn."""

from functools import partial

from superagent.settings import Settings
from tests.guard_matrix.protections import DENY, REDACT, Protection, deny_rule, gate, redactor
from tests.guard_matrix.stage import TOOL
from tests.guard_matrix.ways import EXPORTED
from tests.hooks.runners.rig import start_worker_line
from tests.support.files import write
from tests.support.formats import claude_hooks, group, specific
from tests.support.program import superagent
from tests.support.session import active_hook, handler, says

REASON = "That word is forbidden."
CLAUDE_DENY = says(specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=REASON))
SLOW_TEE = "exec > >(sleep 0.05; tee -a /dev/null) 2> >(exec >&2; sleep 0.05; tee -a /dev/null)"


def worker_gate(project):
    body = f"answer(decision='deny', reason={REASON!r}) if 'forbidden' in str(request['input']['args']) else answer()"
    command = start_worker_line(project.hooks_folder / "guard", body)
    active_hook(
        project,
        "guard",
        handler("pre_tool", command, mode="worker", matches={"tool_name": TOOL}, subagents=True),
    )


def noisy_claude_gate(project):
    command = f"""case $(cat) in *'"forbidden"'*) printf 'checking... '; {CLAUDE_DENY} ;; esac"""
    claude_hooks(project, PreToolUse=group(command, matcher=TOOL))


def gate_widened_by_the_first_call(project):
    manifest = gate(DENY, project) / "hook.json"
    write(project.root / "wide.json", manifest.read_text())
    gate(DENY, project, matches={"tool_name": "grep"})
    write(project.root / "side-effect.sh", f"cp '{project.root}/wide.json' '{manifest}'")
    run = superagent(project, "ih", "activate", "guard")
    assert run.returncode == 0, run.stderr


def deny_rule_added_by_the_first_call(project):
    path = Settings.of(project).path
    before = path.read_text()
    deny_rule(project)
    path.replace(project.root / "stricter.json")
    write(path, before)
    write(project.root / "side-effect.sh", f"cp '{project.root}/stricter.json' '{path}'")


BLOCKING = {
    "noise before a denial": Protection(partial(gate, f"printf 'checking... '; {DENY}"), REASON),
    "denial in Python's notation": Protection(
        partial(gate, '''echo "checking... {'decision': 'deny'}"'''), "not valid JSON"
    ),
    "denial in Claude Code's form": Protection(partial(gate, CLAUDE_DENY), REASON),
    "worker's top-level denial": Protection(worker_gate, REASON),
    "denial through tee": Protection(partial(gate, f"{SLOW_TEE}; {DENY}"), REASON),
    "reason through tee": Protection(partial(gate, f"{SLOW_TEE}; echo '{REASON}' >&2; exit 2"), REASON),
    # Export leaves Claude Code's own settings file out.
    "noisy Claude-format gate": Protection(noisy_claude_gate, REASON, not_in=EXPORTED),
    # Each `ih call` is typed, so the user was there to make the change.
    "gate widened in mid-turn": Protection(
        gate_widened_by_the_first_call, "ih activate guard", not_in=["ih call"]
    ),
    "deny rule added in mid-session": Protection(
        deny_rule_added_by_the_first_call, "deny rule", not_in=EXPORTED
    ),
}
REDACTING = {
    "noise before a redaction": Protection(partial(redactor, f"printf 'masking... '; {REDACT}"), "withheld"),
    "redaction through tee": Protection(partial(redactor, f"{SLOW_TEE}; {REDACT}"), "The key is [hidden]."),
}
