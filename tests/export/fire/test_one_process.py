import asyncio
import json
import os
import signal

from superagent.core.environment import Environment
from superagent.core.project import project_at
from superagent.export.agents.registry import find_agent
from superagent.export.fire.firing import Firing
from tests.support.files import wait_until
from tests.support.session import active_hook, handler, recorded

PAYLOAD = b'{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}'


def make_project(tmp_path, name, other_name):
    root = tmp_path / name
    root.mkdir()
    variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / f"{name}-home"), "WHO": name}
    project = project_at(root, Environment(variables))
    # Each gate waits until the other has started, so they can only end if they run at the same time.
    gate = (
        f"touch {tmp_path}/{name}.started; until [ -e {tmp_path}/{other_name}.started ]; do sleep 0.02; done; "
        """printf '{"context": "%s in %s"}' "$WHO" "$HOME" """
    )
    late = handler("pre_tool", """printf '"%s"\\n' "$WHO" > late""", **{"async": True})
    active_hook(project, "who", handler("pre_tool", gate), late, env={"WHO": "${WHO}"})
    return project


async def answer(project):
    firing = Firing(project, find_agent("claude"), PAYLOAD)
    try:
        reply = await firing.reply()
    finally:
        await firing.close()
    await firing.start_async_handlers()
    return reply


def process_state():
    return dict(os.environ), os.getcwd(), signal.getsignal(signal.SIGALRM)


async def test_one_process_answers_two_projects_with_their_own_environments_at_once(tmp_path):
    projects = {"a": make_project(tmp_path, "a", "b"), "b": make_project(tmp_path, "b", "a")}
    before = process_state()

    replies = await asyncio.gather(*map(answer, projects.values()))

    assert process_state() == before
    for (name, project), reply in zip(projects.items(), replies, strict=True):
        assert f"{name} in {tmp_path}/{name}-home" in json.dumps(reply)
        journal = project.state_folder / "journal.jsonl"
        assert journal.is_relative_to(tmp_path / f"{name}-home")
        wait_until(lambda journal=journal: journal.read_text().count("\n") == 2, seconds=120)
        assert recorded(project.hooks_folder / "who/late") == [name]
