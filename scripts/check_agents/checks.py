"""What must hold in each agent. Every refused call has a twin that goes through."""

from collections.abc import Iterator

from check_agents.stage import Stage

Check = tuple[str, bool]

COULD_NOT_RUN = "the Superagent hooks could not run"


def run_checks(stage: Stage) -> Iterator[Check]:
    yield from _with_hooks(stage)
    yield from _with_a_noisy_shell(stage)
    yield from _hanging(stage)
    yield from _without_superagent(stage)
    yield from _after_removal(stage)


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
    yield "a harmless command runs", made("plain")
    yield "the guard blocks, and the model reads why", not made("deny") and "the probe says no" in sent
    yield "a guard that crashes blocks", not made("crash") and "the probe crashed" in sent
    yield "a question that nobody answers blocks", not made("question") and "the probe is unsure" in sent
    yield "a rewritten command runs as rewritten", made("final") and not made("draft")
    yield "the guard judges each file that is written", made("plain-1") and not made("deny-2")
    yield "a masked result reaches the model masked", "It is [masked]." in sent and "hunter2" not in sent
    yield "the hook's tool is called over MCP", "HELLO" in sent
    yield "it gets the variables that its hook declares", "HELLO-AGAIN" in sent
    judged = [each["args"] for each in stage.inputs("pre_tool") if "shout" in each["toolName"]]
    once = judged == [{"word": "hello"}, {"word": "deny me"}]
    yield "the guard judges an MCP call once, and can refuse it", once and "DENY ME" not in sent
    yield "context reaches the model", "advice on session_start" in sent and "advice on user_prompt" in sent
    yield "a stop handler sends the agent back", "the probe wants more" in sent
    yield "that does not count as a new prompt", len(stage.inputs("user_prompt")) == 1
    yield "the skill is offered", "probe-skill" in sent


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
    both = sent.splitlines()[-1].count(COULD_NOT_RUN) >= 2
    yield "a Superagent that hangs blocks", went_on and not stage.made("frozen") and both


def _without_superagent(stage: Stage) -> Iterator[Check]:
    stage.launcher.unlink()
    sent = stage.turn(stage.peer.shell("touch orphan"), stage.write_call("large-5", "x" * 100_000))
    stage.install_launcher()
    yield "with Superagent missing, calls are blocked", COULD_NOT_RUN in sent and not stage.made("orphan")
    yield "so is one that is larger than a pipe's buffer", "large-5" in sent and not stage.made("large-5")


def _after_removal(stage: Stage) -> Iterator[Check]:
    stage.superagent("ih", "export", "--agents", stage.peer.name, "--remove")
    left = stage.made(f".{stage.peer.name}") or stage.made(".mcp.json")
    stage.turn(stage.peer.shell("touch deny"))
    yield "--remove leaves no file, and the call goes through", stage.made("deny") and not left
