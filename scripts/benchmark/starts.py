"""How long a program takes to start."""

import json
import sys

from peers.agents import Gate, Peer, Task
from peers.scratch import Finished, Launch, Running, write
from peers.server import ScriptedModel

from benchmark.gates import make_gate
from benchmark.lab import Lab, Readings, Trial, require, run_ours, succeeded, write_gate

SKILLS_PER_HOOK = 5


def _whole(run: Finished) -> Readings:
    return {"ms": [(run.ended - run.started) * 1000]}


def _warmed(trial: Trial) -> Trial:
    """A first run fills caches that every later one finds."""
    trial()
    return trial


def first_request(lab: Lab, agent: Peer, flags: tuple[str, ...] = ()) -> Trial:
    scratch = lab.scratch()

    def trial() -> Readings:
        with ScriptedModel([]) as model:
            run = succeeded(lab.start(agent, scratch, Task(model.url, flags=flags)).wait())
        require(model.exchanges, "No request reached the model.")
        return {"ms": [(model.exchanges[0].asked - run.started) * 1000]}

    return _warmed(trial)


def import_openai(lab: Lab, agent: Peer) -> Trial:
    """From launch to the end of the import, without the time to exit."""
    scratch = lab.scratch()
    launch = Launch([sys.executable, "-c", "import openai, time; print(time.monotonic())"], {})

    def trial() -> Readings:
        run = succeeded(Running(launch, scratch).wait())
        return {"ms": [(float(run.output) - run.started) * 1000]}

    return _warmed(trial)


def local_command(words: tuple[str, ...], shown: str, lab: Lab, agent: Peer) -> Trial:
    scratch = lab.scratch()
    write_gate(scratch, "sentry", Gate("true", "bash"))
    run_ours(scratch, "ih", "activate", "sentry")

    def trial() -> Readings:
        run = run_ours(scratch, *words)
        require(shown in run.output, f'Its output lacks "{shown}".')
        return _whole(run)

    return _warmed(trial)


def fire(lab: Lab, agent: Peer) -> Trial:
    """The figure includes one `sh` gate, which shows that the call was judged."""
    scratch = lab.scratch()
    hook = make_gate(scratch, "sh")
    write_gate(scratch, "sentry", Gate(hook.command, "bash"))
    run_ours(scratch, "ih", "activate", "sentry")
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "true"}}
    payload = json.dumps(call | {"cwd": str(scratch.project), "session_id": "bench"})

    def trial() -> Readings:
        run = run_ours(scratch, "ih", "fire", "--agent", "claude", stdin=payload)
        hook.expect(1)
        return _whole(run)

    return _warmed(trial)


def crowded(hooks: int, lab: Lab, agent: Peer) -> Trial:
    """`/help` among active hooks that each have a tool, a gate and some skills."""
    scratch = lab.scratch()
    names = [f"hook{number}" for number in range(hooks)]
    for name in names:
        folder = scratch.project / "internal-hooks" / name
        schema = {"type": "object", "properties": {"word": {"type": "string"}}}
        gate = {"event": "pre_tool", "command": "sh main.sh", "matches": {"tool_name": name}}
        tool = {"name": name, "description": "Find a word.", "parameters": schema, "command": "sh main.sh"}
        write(folder / "hook.json", tool | {"event_hooks": [gate]})
        write(folder / "main.sh", "cat\n")
        for skill in (f"{name}-skill{number}" for number in range(SKILLS_PER_HOOK)):
            text = f"---\nname: {skill}\ndescription: Use it to find a word.\n---\nCall the tool.\n"
            write(folder / "skills" / skill / "SKILL.md", text)
    if names:
        run_ours(scratch, "ih", "activate", *names)
        listed = run_ours(scratch, "/skills").output.count("-skill")
        require(listed >= hooks * SKILLS_PER_HOOK, f"Only {listed} skills were loaded.")
    return _warmed(lambda: _whole(run_ours(scratch, "/help")))
