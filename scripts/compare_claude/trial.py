"""Plays one scenario in one agent, with a throw-away home and a dummy key, and says what happened."""

import json
import os
import re
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from peers.scratch import write
from peers.wire import Answer, Call

from compare_claude.scenarios import PLUGIN, Scenario
from compare_claude.server import Server
from superagent.core.text import as_text
from superagent.hooks.formats.claude.tool_names import native_args, native_name

TOOLS = ("Bash", "Read", "Write", "Edit", "Glob", "Grep", "Agent")
# Their values differ from run to run, so only their types are compared.
_VARYING = (
    "message",
    "session_id",
    "transcript_path",
    "agent_id",
    "agent_transcript_path",
    "model",
    "tool_use_id",
    "durationMs",
)


class Agent(NamedTuple):
    words: Callable[[str, bool], list[str]]  # From the server's address, and whether tools are allowed.
    translate: Callable[[Answer], Answer]
    set_plugin_values: Callable[[Mapping[str, Any], Path, dict[str, str]], None]  # In a project.
    before_first_prompt: tuple[str, ...] = ()  # On a terminal.


def claude(program: str) -> Agent:
    def words(url: str, allowed: bool) -> list[str]:
        allowing = ["--allowedTools", ",".join(TOOLS)] * allowed
        tools = ["--tools", ",".join(TOOLS), *allowing]
        return [program, *tools, "--plugin-dir", PLUGIN, "--permission-mode", "default"]

    def set_plugin_values(values: Mapping[str, Any], project: Path, env: dict[str, str]) -> None:
        write(
            Path(env["HOME"], ".claude/settings.json"), {"pluginConfigs": {"kit@inline": {"options": values}}}
        )

    return Agent(words, lambda step: step, set_plugin_values)


def superagent() -> Agent:
    def words(url: str, allowed: bool) -> list[str]:
        model = ["--base-url", f"{url}/v1", "--model", "scripted"]
        allowing = [f"--allow={native_name(tool)}" for tool in TOOLS] * allowed
        return [sys.executable, "-m", "superagent", "--activate", "all", *model, *allowing]

    def translate(step: Answer) -> Answer:
        if isinstance(step, str):
            return step
        return Call(native_name(step.name), native_args(native_name(step.name), step.args))

    def set_plugin_values(values: Mapping[str, Any], project: Path, env: dict[str, str]) -> None:
        for key, value in values.items():
            command = [sys.executable, "-m", "superagent", "ih", "config", "kit", key, as_text(value)]
            subprocess.run(command, cwd=project, env=env, input=b"", capture_output=True, check=True)

    return Agent(words, translate, set_plugin_values, ("-p",))


def observe(agent: Agent, scenario: Scenario) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, Server() as server:
        home, project = Path(scratch).resolve() / "home", Path(scratch).resolve() / "project"
        settings = json.dumps({"hooks": scenario.hooks, **scenario.settings}).replace("$SERVER", server.url)
        home.mkdir()
        files = {".claude/settings.json": settings, f"{PLUGIN}/.claude-plugin/plugin.json": '{"name": "kit"}'}
        for name, text in {**files, **scenario.files}.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        server.steps = [*map(agent.translate, scenario.steps)]
        env = _environment(home, server.url)
        if scenario.plugin_values:
            agent.set_plugin_values(scenario.plugin_values, project, env)
        for number, prompt in enumerate(scenario.prompts):
            words = [*agent.words(server.url, scenario.allowed), *["--continue"] * bool(number)]
            if scenario.on_terminal:
                _run_until_logged([*words, *agent.before_first_prompt, prompt], project, env)
            else:
                words += ["-p", prompt]
                subprocess.run(words, cwd=project, env=env, input=b"", capture_output=True, timeout=180)
        server.shutdown()
        return {
            "requests": len(server.requests),
            "model saw": sorted(set(re.findall(r"MARK_\w+", "".join(server.requests)))),
            "files": sorted(name for name in os.listdir(project) if name[0] != "." or name[:4] == ".env"),
            **dict(_payloads(project, server)),
        }


def _run_until_logged(words: list[str], project: Path, env: dict[str, str]) -> None:
    welcomed = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [env["ANTHROPIC_API_KEY"]]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    Path(env["HOME"], ".claude.json").write_text(json.dumps(welcomed))
    screen, terminal = os.openpty()
    log, deadline = project / ".log", time.monotonic() + 60
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(words, cwd=project, env=env, start_new_session=True, **streams) as child:
        while time.monotonic() < deadline and not (log.exists() and "\n" in log.read_text()):
            if select.select([screen], [], [], 0.1)[0]:
                os.read(screen, 2**16)
        child.kill()
    os.close(screen)
    os.close(terminal)


def _environment(home: Path, url: str) -> dict[str, str]:
    quiet = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TERM": "xterm",
        "ANTHROPIC_BASE_URL": url,
        **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "LISTED", "UNLISTED"), "dummy"),
        **dict.fromkeys(quiet, "1"),
    }


def _payloads(project: Path, server: Server) -> Iterator[tuple[str, Any]]:
    log = project / ".log"
    lines = filter(None, log.read_text().splitlines()) if log.exists() else ()
    for number, payload in enumerate([*map(json.loads, lines), *server.posted]):
        portable = json.loads(json.dumps(payload).replace(str(project), "PROJECT"))
        yield from _flatten(f"{number} {payload['hook_event_name']}", portable)


def _flatten(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten(f"{place}.{key}", type(item).__name__ if key in _VARYING else item)
    else:
        yield place, value
