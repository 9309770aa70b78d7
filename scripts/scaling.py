"""CPU time at a usual size and at ten times that: python -m scripts.scaling

A ratio near 10 is linear, and one near 100 is quadratic.
"""

import asyncio
import json
import math
import os
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import yaml

from superagent.agent.conversation import Conversation
from superagent.app import App, Config
from superagent.core.environment import Environment
from superagent.core.messages import text_message
from superagent.core.project import Project
from superagent.core.text import compact_json
from superagent.core.tool import ToolContext
from superagent.documents import parse_json
from superagent.documents.schemas import argument_problem
from superagent.hooks.engine.journal import Journal
from superagent.hooks.loading.catalog import Catalog
from superagent.model.protocols.chat_stream import ResponseBuilder
from superagent.schedule.scheduler import Scheduler
from superagent.settings import Settings
from superagent.shell.parse import simple_commands
from superagent.shell.words import split_words
from superagent.tools.builtin import builtin_tools
from superagent.tools.memory import recall_memory
from superagent.ui.plain import PlainConsole

ROUNDS = 7
ROUND_SECONDS = 0.05
WORST_RATIO = 25

Work = Callable[[], object]


class Case(NamedTuple):
    name: str
    usual_size: int
    prepare: Callable[[Project, int], Work]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def loading(project: Project, name: str) -> Work:
    catalog = Catalog(project, Settings.of(project))
    catalog.rescan()
    return lambda: catalog.load(name)


def manifest(project: Project, size: int) -> Work:
    handlers = [{"event": "pre_tool", "command": f"sh {number}.sh"} for number in range(size)]
    write(project.hooks_folder / "many/hook.json", json.dumps({"event_hooks": handlers}, indent=2))
    return loading(project, "many")


def cecli_config(project: Project, size: int) -> Work:
    handlers = [{"name": f"h{number}", "command": "echo {tool_name}"} for number in range(size)]
    write(project.root / ".cecli.conf.yml", yaml.safe_dump({"hooks": {"pre_tool": handlers}}))
    return loading(project, ".cecli.conf.yml")


def claude_settings(project: Project, size: int) -> Work:
    groups = [{"matcher": "Bash", "hooks": [{"command": f"sh {number}.sh"}]} for number in range(size)]
    write(project.root / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": groups}}))
    return loading(project, ".claude/settings.json")


def commented_json(project: Project, size: int) -> Work:
    text = "{\n" + "".join(f'  "key{number}": [1, "two",], // why\n' for number in range(size)) + "}"
    return lambda: parse_json(text, "sample")


def settings(project: Project, size: int) -> Work:
    table = {f"/projects/{number}": ["guard"] for number in range(size)}
    write(Settings.of(project).path, json.dumps({"activeHooks": table}))
    return lambda: Settings.of(project).keys_for(Settings.of(project).read()["activeHooks"], project.root)


def jobs(project: Project, size: int) -> Work:
    entries = [{"prompt": f"task {number}", "cron": "0 9 * * 1"} for number in range(size)]
    write(project.root / ".agent/cron.json", json.dumps({"jobs": entries}))
    return lambda: Scheduler(project, PlainConsole(), lambda task: "").entries()


def resuming(project: Project, size: int) -> Work:
    conversation = Conversation.new(project)
    for _ in range(size // 2):
        conversation.append(text_message("user", "word " * 200))
        conversation.append(text_message("assistant", "word " * 200))
    conversation.close()
    return lambda: Conversation.open(project, conversation.id).close()


def journal(project: Project, size: int) -> Work:
    log = Journal(project, PlainConsole())
    line = compact_json({"journal": 1, "kind": "event", "stdout": "word " * 60})
    write(log.path, f"{line}\n" * size)
    return lambda: list(log.entries())


def memory(project: Project, size: int) -> Work:
    for number in range(size):
        write(project.root / f".agent/memory/{number}.md", "word " * 50)
    return lambda: recall_memory(project)


def calling(project: Project, name: str, *calls: dict[str, object]) -> Work:
    app = App(Config(project), PlainConsole(ask=False))
    context = ToolContext(project, app.agent, "", print, is_hidden=lambda path: False)
    tools = {tool.name: tool for tool in builtin_tools()}

    async def call() -> None:
        for args in calls:
            await tools[name].run(args, context)

    return lambda: asyncio.run(call())


def searching(project: Project, size: int) -> Work:
    for number in range(size):
        write(project.root / f"{number // 20}/{number}.py", "value = 1\n" * 100)
    return calling(project, "grep", {"pattern": "abs.nt"})


def edit(name: str, old: str, new: str, *, replace_all: bool = False) -> dict[str, object]:
    return {"file_path": name, "old_string": old, "new_string": new, "replace_all": replace_all}


def editing(project: Project, size: int) -> Work:
    write(project.root / "code.py", "".join(f"value = {number}\n" for number in range(size)) + "end\n")
    return calling(project, "file_edit", edit("code.py", "end\n", "end\n\n"))


def replacing_all(project: Project, size: int) -> Work:
    write(project.root / "pods.yaml", "- name: web\n  image: app\n  replicas: 1\n" * (size // 3))
    return calling(
        project,
        "file_edit",
        edit("pods.yaml", "1", "2", replace_all=True),
        edit("pods.yaml", "2", "1", replace_all=True),
    )


def editing_a_long_line(project: Project, size: int) -> Work:
    write(project.root / "app.min.js", "a=1;" * (size // 4) + "end")
    return calling(project, "file_edit", edit("app.min.js", "end", "end;"))


def validating(project: Project, size: int) -> Work:
    schema = {"properties": {"words": {"items": {"type": "string", "pattern": "^w"}}}}
    return lambda: argument_problem(schema, {"words": ["word"] * size})


def shell_line(project: Project, size: int) -> Work:
    return lambda: simple_commands('git log "$(date)" | head; ' * size)


def typed_line(project: Project, size: int) -> Work:
    return lambda: split_words('it\'s "a b" word ' * (size // 3))


def streaming(project: Project, size: int) -> Work:
    def build() -> None:
        builder = ResponseBuilder("endpoint")
        for piece in ('{"content": "', *["word "] * size, '"}'):
            call = {"index": 0, "function": {"name": "file_write", "arguments": piece}}
            builder.add({"choices": [{"delta": {"tool_calls": [call]}}]})
        builder.finish()

    return build


CASES = (
    Case("Load hook.json: handlers", 50, manifest),
    Case("Load .cecli.conf.yml: handlers", 50, cecli_config),
    Case("Load Claude settings: handlers", 50, claude_settings),
    Case("Parse JSON with comments: lines", 500, commented_json),
    Case("Read the settings: projects", 100, settings),
    Case("List jobs", 5, jobs),
    Case("Resume a conversation: messages", 500, resuming),
    Case("Read the journal: entries", 1000, journal),
    Case("Recall memory: notes", 50, memory),
    Case("`grep`: files", 100, searching),
    Case("`file_edit`: lines", 5000, editing),
    Case("`replace_all` there and back: repetitive lines", 3000, replacing_all),
    Case("`file_edit`: characters in one line", 1_000_000, editing_a_long_line),
    Case("Validate arguments: items", 200, validating),
    Case("Split a shell line: pipelines", 50, shell_line),
    Case("Split a typed line: words", 300, typed_line),
    Case("Assemble a streamed call: chunks", 1000, streaming),
)


def cpu_seconds(work: Work, repeats: int) -> float:
    started = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - started) / repeats


def measure(case: Case, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        env = Environment({**os.environ, "HOME": str(home)})
        root = home / "project"
        root.mkdir()
        work = case.prepare(Project(root, root, home / "settings", env), size)
        work()  # Imports happen here.
        repeats = math.ceil(ROUND_SECONDS / max(cpu_seconds(work, 1), 1e-4))
        return min(cpu_seconds(work, repeats) for _ in range(ROUNDS))


def main() -> None:
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}\n")
    print("| Work | Usual size | ms | ms at 10× | Ratio |\n|---|--:|--:|--:|--:|")
    steep = []
    for case in CASES:
        small = measure(case, case.usual_size)
        large = measure(case, 10 * case.usual_size)
        ratio = large / small
        print(f"| {case.name} | {case.usual_size:,} | {small * 1e3:.2f} | {large * 1e3:.1f} | {ratio:.1f} |")
        if ratio > WORST_RATIO:
            steep.append(case.name)
    if steep:
        raise SystemExit(f"Not linear: {'; '.join(steep)}")


if __name__ == "__main__":
    main()
