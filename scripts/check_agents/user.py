"""What the user of each agent has agreed to, stored where the agent itself stores it."""

import json
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from peers.scratch import write
from peers.wire import Json

# The agent itself allows everything that the checks try, so only the hook can refuse it.
PERMISSIVE_FLAGS = {
    "claude": ["--allowedTools", "Bash,Read,Write,Skill,mcp__superagent"],
    "gemini": ["--approval-mode", "yolo"],
    "codex": [
        *("--sandbox", "workspace-write"),
        *("--config", "sandbox_workspace_write.exclude_slash_tmp=true"),  # Else it makes /tmp/.git.
        *("--config", "mcp_optional_startup_grace_ms=30000"),  # The scripted model is quicker than a start.
        *("--model", "gpt-5.5"),  # It offers apply_patch only to a model that it knows.
    ],
    "copilot": ["--allow-all-tools", "--allow-all-paths"],
    "opencode": [],
    "pi": [],
}


def trust_folder(agent: str, home: Path, folder: Path) -> None:
    if agent == "gemini":
        write(home / ".gemini/trustedFolders.json", {str(folder): "TRUST_PARENT"})
    elif agent == "copilot":
        write(home / ".copilot/config.json", {"trustedFolders": [str(folder)]})
    elif agent == "pi":
        write(home / ".pi/agent/trust.json", {str(folder): True})
    elif agent == "codex":
        _add_codex_table(home, f"projects.{_key(folder)}", "trust_level", "trusted")


def trust_codex_entries(program: Path, folder: Path, env: dict[str, str]) -> None:
    """Do what /hooks does. The keys and hashes come from Codex itself."""
    home = Path(env["HOME"])
    for hook in _list_codex_hooks(program, folder, env):
        if hook["trustStatus"] == "untrusted":
            _add_codex_table(home, f"hooks.state.{_key(hook['key'])}", "trusted_hash", hook["currentHash"])


def _list_codex_hooks(program: Path, folder: Path, env: dict[str, str]) -> list[Json]:
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "check", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    ]
    command = [str(program), "app-server"]
    with Popen(command, cwd=folder, env=env, text=True, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as server:
        assert server.stdin and server.stdout
        server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests))
        server.stdin.flush()
        for line in server.stdout:
            reply = json.loads(line)
            if reply.get("id") == 2:
                return list(reply["result"]["data"][0]["hooks"])
    return []


def _key(name: object) -> str:
    return json.dumps(str(name), ensure_ascii=False)


def _add_codex_table(home: Path, table: str, key: str, value: str) -> None:
    path = home / ".codex/config.toml"
    text = path.read_text()
    if f"[{table}]" not in text:
        path.write_text(f'{text}\n[{table}]\n{key} = "{value}"\n')
