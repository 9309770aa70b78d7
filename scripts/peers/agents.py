"""How each peer is pointed at a scripted model and given a prompt, with no terminal."""

import json
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from peers.scratch import Launch, Scratch, write
from peers.wire import Call, Json

DUMMY_KEY = "not-a-key"


class Gate(NamedTuple):
    """A command that runs before a tool."""

    command: str
    tool: str  # As the agent's hook matchers name it.


class Task(NamedTuple):
    url: str  # The scripted model's.
    prompt: str = "Do the task."
    gates: Sequence[Gate] = ()  # Written to the user's settings, so the project's files stay as they are.
    flags: Sequence[str] = ()


@dataclass(frozen=True)
class Peer:
    name: str  # Of its program, and of its folder in the cache.
    title: str
    package: str
    launch: Callable[[Path, Scratch, Task], Launch]  # Writes its settings. The path is its program.
    read: Callable[[Path], Call]
    shell: Callable[[str], Call]
    read_matcher: str = ""  # What a gate on `read` matches. Empty where the agent runs no command as a hook.
    version: str = "latest"
    node: tuple[int, int] = (20, 0)  # The oldest Node.js that it runs on.


def _hook_table(event: str, gates: Sequence[Gate]) -> Json:
    groups = [
        {"matcher": tool, "hooks": [{"type": "command", "command": command}]} for command, tool in gates
    ]
    return {"hooks": {event: groups} if groups else {}}


def _claude(program: Path, scratch: Scratch, task: Task) -> Launch:
    write(scratch.home / ".claude/settings.json", _hook_table("PreToolUse", task.gates))
    quiet = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    return Launch(
        [str(program), "-p", task.prompt, "--permission-mode", "default", *task.flags],
        {"ANTHROPIC_BASE_URL": task.url, "ANTHROPIC_API_KEY": DUMMY_KEY} | dict.fromkeys(quiet, "1"),
    )


def _gemini(program: Path, scratch: Scratch, task: Task) -> Launch:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "telemetry": {"enabled": False},
    }
    write(scratch.home / ".gemini/settings.json", settings | _hook_table("BeforeTool", task.gates))
    return Launch(
        [str(program), "--model", "gemini-2.5-pro", "-p", task.prompt, *task.flags],
        {
            "GOOGLE_GEMINI_BASE_URL": task.url,
            "GEMINI_API_KEY": DUMMY_KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
    )


def _codex(program: Path, scratch: Scratch, task: Task) -> Launch:
    settings = {
        "model": "scripted",
        "model_provider": "local",
        "model_providers.local.name": "local",
        "model_providers.local.base_url": f"{task.url}/v1",
        "model_providers.local.env_key": "LOCAL_KEY",
        "model_providers.local.wire_api": "responses",
        "check_for_update_on_startup": False,
        "analytics.enabled": False,
        "feedback.enabled": False,
    }
    toml = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    write(scratch.home / ".codex/config.toml", toml)
    write(scratch.home / ".codex/hooks.json", _hook_table("PreToolUse", task.gates))
    # With no terminal it cannot ask whether to trust a hook; this is its flag for that case.
    trust = ["--dangerously-bypass-hook-trust"] if task.gates else []
    return Launch([str(program), "exec", *trust, *task.flags, task.prompt], {"LOCAL_KEY": DUMMY_KEY})


def _pi(program: Path, scratch: Scratch, task: Task) -> Launch:
    provider = {
        "api": "openai-completions",
        "apiKey": DUMMY_KEY,
        "baseUrl": f"{task.url}/v1",
        "models": [{"id": "scripted"}],
    }
    write(scratch.home / ".pi/agent/models.json", {"providers": {"local": provider}})
    return Launch(
        [str(program), "--provider", "local", "--model", "scripted", *task.flags, "-p", task.prompt],
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
    )


def _copilot(program: Path, scratch: Scratch, task: Task) -> Launch:
    return Launch(
        [str(program), "--no-auto-update", *task.flags, "-p", task.prompt],
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{task.url}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": "scripted",
        },
    )


def _opencode(program: Path, scratch: Scratch, task: Task) -> Launch:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{task.url}/v1", "apiKey": DUMMY_KEY},
        "models": {"scripted": {}},
    }
    settings: Json = {
        "provider": {"local": provider},
        "model": "local/scripted",
        "enabled_providers": ["local"],
    }
    settings["permission"] = {"external_directory": "allow"}  # A question would end the run.
    quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
    return Launch(
        [str(program), "run", *task.flags, task.prompt],
        # It installs packages for plugins as it starts. Offline, that fails at once.
        {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}
        | {f"OPENCODE_DISABLE_{name}": "1" for name in quiet},
    )


CLAUDE = Peer(
    "claude",
    "Claude Code",
    "@anthropic-ai/claude-code",
    _claude,
    read=lambda path: Call("Read", {"file_path": str(path)}),
    shell=lambda line: Call("Bash", {"command": line}),
    read_matcher="Read",
)
GEMINI = Peer(
    "gemini",
    "Gemini CLI",
    "@google/gemini-cli",
    _gemini,
    read=lambda path: Call("read_file", {"file_path": str(path)}),
    shell=lambda line: Call("run_shell_command", {"command": line}),
    read_matcher="read_file",
)
CODEX: Peer = Peer(
    "codex",
    "Codex",
    "@openai/codex",
    _codex,
    read=lambda path: CODEX.shell(f"cat {shlex.quote(str(path))}"),  # It has no tool that reads a file.
    shell=lambda line: Call("exec_command", {"cmd": line, "login": False}),
    read_matcher="Bash",
)
PI = Peer(
    "pi",
    "pi",
    "@earendil-works/pi-coding-agent",
    _pi,
    read=lambda path: Call("read", {"path": str(path)}),
    shell=lambda line: Call("bash", {"command": line}),
    version="1.10.0",
    node=(22, 19),
)
COPILOT = Peer(
    "copilot",
    "Copilot CLI",
    "@github/copilot",
    _copilot,
    read=lambda path: Call("view", {"path": str(path)}),
    shell=lambda line: Call("bash", {"command": line, "description": "Run it."}),
    version="1.0.102",
)
OPENCODE = Peer(
    "opencode",
    "opencode",
    "opencode-ai",
    _opencode,
    read=lambda path: Call("read", {"filePath": str(path)}),
    shell=lambda line: Call("bash", {"command": line, "description": "Run it."}),
    version="1.19.5",
)
PEERS = {peer.name: peer for peer in (CLAUDE, GEMINI, CODEX, PI, COPILOT, OPENCODE)}
