"""What must hold in each agent. Every refused call has a twin that goes through."""

import json
import shlex
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from peers.scratch import write
from peers.wire import Call, Json

from check_agents.stage import Stage

Check = tuple[str, bool]

COULD_NOT_RUN = "the Superagent hooks could not run"
_SKIP_AN_UNTRUSTED_PROJECT = ("codex", "copilot", "pi")  # Gemini CLI does not start in one.


def check_project_export(stage: Stage) -> Iterator[Check]:
    stage.export()
    status = stage.run("git", "status", "--porcelain")
    yield "its files stay out of git status", status.split() == ["??", "internal-hooks/"]
    if stage.peer.name in _SKIP_AN_UNTRUSTED_PROJECT:
        says_guarded = stage.doctor_says_guarded()
        stage.turn(stage.peer.shell("touch deny-0"))
        yield "it skips an untrusted project, and doctor says so", stage.made("deny-0") and not says_guarded
    stage.trust()
    yield "doctor finds the guard in force", stage.doctor_says_guarded()
    yield from _with_hooks(stage)
    if stage.peer.name == "claude":
        yield from _with_a_shell_line_in_a_skill(stage)
    if stage.peer.name == "codex":
        yield from _in_code_mode(stage)
    yield from _with_a_noisy_shell(stage)
    yield from _hanging(stage)
    yield from _without_superagent(stage)
    yield from _after_removal(stage)


def check_global_export(stage: Stage) -> Iterator[Check]:
    before = _files(stage.home)
    stage.export("--global")
    stage.export("--global", "--remove")
    yield "--remove restores the agent's config", _files(stage.home) == before

    stage.export("--global")
    stage.trust()
    yield "doctor finds the guard in force", stage.doctor_says_guarded()
    sent = yield from _is_guarded(stage, stage.peer.shell("cd /"), stage.tool_call("hello"))
    yield "the project's tool is called over MCP", "HELLO" in sent

    stage.export()
    if stage.peer.name == "copilot":
        stage.superagent("ih", "export", "--agents", "claude")  # Copilot CLI runs those entries too.
    stage.trust()
    stage.take_inputs()
    stage.turn(stage.peer.shell("touch plain-6"), stage.peer.shell("touch deny-6"))
    inputs = stage.take_inputs()
    counts = [len(_of(inputs, event)) for event in ("session_start", "user_prompt", "pre_tool")]
    blocks = stage.made("plain-6") and not stage.made("deny-6")
    yield "with the project's entries too, each event fires once", blocks and counts == [1, 1, 2]


def check_new_worktree(stage: Stage) -> Iterator[Check]:
    """The hook is not committed, so the worktree lacks it."""
    identity = ("-c", "user.name=Check", "-c", "user.email=check@localhost")
    stage.run("git", *identity, "commit", "--allow-empty", "--message", "Start")
    stage.export()
    stage.trust()
    worktree = stage.project.with_name("worktree")
    stage.run("git", "worktree", "add", str(worktree))

    stage.folder = worktree
    stage.turn(stage.peer.shell("touch deny-0"))
    is_guarded = not stage.made("deny-0")
    state = "guards it" if is_guarded else "does not guard it"
    yield f"a project export {state}, as doctor says", stage.doctor_says_guarded() == is_guarded

    stage.export("--global")
    stage.trust()
    stage.take_inputs()
    yield "after a global export, doctor finds the guard in force", stage.doctor_says_guarded()
    yield from _is_guarded(stage)
    roots = {each["root"] for each in stage.take_inputs()}
    yield "the hook runs on the worktree", roots == {str(worktree)}


PARTS: dict[str, Callable[[Stage], Iterator[Check]]] = {
    "project": check_project_export,
    "global": check_global_export,
    "worktree": check_new_worktree,
}


def _is_guarded(stage: Stage, *first_calls: Call) -> Generator[Check, None, str]:
    """Returns all that the model was sent."""
    paths = [shlex.quote(str(stage.folder / name)) for name in ("plain", "deny", "crash")]
    sent = stage.turn(*first_calls, *(stage.peer.shell(f"touch {path}") for path in paths))
    yield "a harmless command runs", stage.made("plain")
    yield "the guard blocks", not stage.made("deny") and "the probe says no" in sent
    yield "a guard that crashes blocks", not stage.made("crash") and "the probe crashed" in sent
    return sent


def _files(home: Path) -> dict[Path, bytes]:
    paths = [path for path in home.rglob("*") if path.is_file() and ".superagent-r" not in path.parts]
    return {path: path.read_bytes() for path in paths}


def _of(inputs: list[Json], event: str) -> list[Json]:
    return [each for each in inputs if each.get("event") == event]


def _with_hooks(stage: Stage) -> Iterator[Check]:
    (stage.project / "password").write_text("It is hunter2.\n")
    sent = stage.turn(
        *(stage.peer.shell(f"touch {name}") for name in ("plain", "deny", "crash", "question", "draft")),
        stage.write_call("plain-1"),
        stage.write_call("deny-2"),
        stage.peer.read(stage.project / "password"),
        stage.tool_call("hello"),
        stage.tool_call("deny me"),
        PROBE_ENDING="-AGAIN",
    )
    made = stage.made
    inputs = stage.take_inputs()
    yield "a harmless command runs", made("plain")
    yield "the guard blocks, and the model reads why", not made("deny") and "the probe says no" in sent
    yield "a guard that crashes blocks", not made("crash") and "the probe crashed" in sent
    yield "a question that nobody answers blocks", not made("question") and "the probe is unsure" in sent
    yield "a rewritten command runs as rewritten", made("final") and not made("draft")
    yield "the guard judges each file that is written", made("plain-1") and not made("deny-2")
    yield "a masked result reaches the model masked", "It is [masked]." in sent and "hunter2" not in sent
    yield "the hook's tool is called over MCP", "HELLO" in sent
    yield "it gets the variables that its hook declares", "HELLO-AGAIN" in sent
    judged = [each["args"] for each in _of(inputs, "pre_tool") if "shout" in each["toolName"]]
    once = judged == [{"word": "hello"}, {"word": "deny me"}]
    yield "the guard judges an MCP call once, and can refuse it", once and "DENY ME" not in sent
    yield "context reaches the model", "advice on session_start" in sent and "advice on user_prompt" in sent
    if stage.peer.name != "opencode":  # `opencode run` ends without waiting for the handler.
        yield "a stop handler sends the agent back", "the probe wants more" in sent
    yield "that does not count as a new prompt", len(_of(inputs, "user_prompt")) == 1
    yield "the skill is offered", "probe-skill" in sent


def _with_a_shell_line_in_a_skill(stage: Stage) -> Iterator[Check]:
    text = "---\nname: lines\ndescription: Runs two lines.\n---\n!`touch plain-7`\n\n!`touch deny-7`\n"
    skill = write(stage.home / ".claude/skills/lines/SKILL.md", text)
    stage.turn(Call("Skill", {"skill": "lines"}))
    skill.unlink()
    yield "the guard judges a skill's shell lines", stage.made("plain-7") and not stage.made("deny-7")


def _in_code_mode(stage: Stage) -> Iterator[Check]:
    """There the model writes JavaScript, which calls the tools."""
    lines = [f"touch {name}-8" for name in ("plain", "deny", "crash")] + ["cat password"]
    calls = [f"tools.exec_command({json.dumps(stage.peer.shell(line).args)})" for line in lines]
    calls.append(f"tools.apply_patch({json.dumps(stage.write_call('deny-9').args['input'])})")
    scripts = [Call("exec", {"input": f"text(await {call})"}) for call in calls]
    sent = stage.turn(*scripts, flags=["--enable", "code_mode", "--enable", "code_mode_only"])
    went_on = stage.made("plain-8")
    yield "in code mode, the guard blocks", went_on and not stage.made("deny-8") and "probe says no" in sent
    yield "so does one that crashes", went_on and not stage.made("crash-8") and "the probe crashed" in sent
    yield "it judges a patch there", went_on and not stage.made("deny-9") and not stage.made("first-9")
    yield "a result is masked there", "It is [masked]." in sent and "hunter2" not in sent


def _with_a_noisy_shell(stage: Stage) -> Iterator[Check]:
    profiles = [stage.home / name for name in (".profile", ".bash_profile", ".bashrc")]
    for path in profiles:
        path.write_text("echo Welcome back.\n")
    # As from a terminal. Without SHLVL, the bash that Gemini CLI starts reads .bashrc, and this fails.
    calls = stage.peer.shell("touch deny-3"), stage.peer.shell("touch plain-3")
    stage.turn(*calls, SHELL="/bin/bash", SHLVL="1")
    for path in profiles:
        path.unlink()
    yield "a shell profile that prints hides no denial", stage.made("plain-3") and not stage.made("deny-3")


def _hanging(stage: Stage) -> Iterator[Check]:
    calls = (stage.peer.shell(f"touch {name}") for name in ("slow", "frozen", "plain-4"))
    sent = stage.turn(*calls, SUPERAGENT_FIRE_TIMEOUT="4")
    went_on = stage.made("plain-4")
    yield "a guard that hangs blocks", went_on and not stage.made("slow") and "took longer" in sent
    # Each request repeats the history, so the last one holds both refusals.
    refusals = 1 if stage.peer.name == "copilot" else 2  # There a timeout is an ordinary denial.
    both = sent.splitlines()[-1].count(COULD_NOT_RUN) >= refusals
    yield "a Superagent that hangs blocks", went_on and not stage.made("frozen") and both


def _without_superagent(stage: Stage) -> Iterator[Check]:
    stage.superagent("host", "stop")
    stage.launcher.unlink()
    sent = stage.turn(stage.peer.shell("touch orphan"), stage.write_call("large-5", "x" * 100_000))
    stage.install_launcher()
    yield "with Superagent missing, calls are blocked", COULD_NOT_RUN in sent and not stage.made("orphan")
    yield "so is one that is larger than a pipe's buffer", "large-5" in sent and not stage.made("large-5")


def _after_removal(stage: Stage) -> Iterator[Check]:
    stage.export("--remove")
    folders = [name for name in (f".{stage.peer.name}", ".github", ".mcp.json") if stage.made(name)]
    # opencode puts files of its own there.
    left = folders if stage.peer.name != "opencode" else list(stage.project.glob(".opencode/*/superagent*"))
    stage.turn(stage.peer.shell("touch deny"))
    yield "--remove leaves no file, and the call goes through", stage.made("deny") and not left
