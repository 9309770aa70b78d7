"""A sample of every format that people write, each with a guard in it, and what the product makes of it."""

from collections.abc import Callable
from typing import NamedTuple

from superagent.authoring.cases import read_cases
from superagent.documents import read_json
from superagent.hooks import activation
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.lock_file import read_lock
from superagent.permissions.modes import Mode
from superagent.permissions.policy import Permissions
from superagent.schedule.clock import SystemClock
from superagent.schedule.cron_file import CronFile
from superagent.settings import Settings
from tests.support.files import write

WORDS = "Guards the café"


class Format(NamedTuple):
    place: str  # From the project, or from the home folder.
    sample: dict
    read: Callable  # Gives what was understood and the warnings, or raises ConfigError.
    vital: str  # The key without which a guard is gone.

    def path(self, project):
        return project.resolve(self.place)

    @property
    def syntax(self):
        return {"yml": "yaml", "yaml": "yaml", "md": "markdown"}.get(self.place.rpartition(".")[2], "json")


def _handler(handler):
    labels = [predicate.label for predicate in handler.matches]
    action = handler.action
    return handler.event, handler.name, str(action), action.timeout, labels, handler.fails_closed


def _hook(name):
    def read(project, path):
        write(project.resolve("~/.agents/hooks/guard.sh"), "exit 2")
        activation.change(settings := Settings.of(project), project.root, add=[name])
        catalog = Catalog(project, settings)
        catalog.rescan()
        hook = catalog.load(name)
        understood = [
            *map(_handler, hook.handlers),
            *map(str, hook.deny_rules),
            *((tool.name, tool.description, tool.parameters, tool.confirm) for tool in hook.tools),
            *((skill.name, skill.description, skill.user_only) for skill in hook.skills),
            *((*agent[:5], [*map(_handler, agent.handlers)]) for agent in hook.agents),
        ]
        return understood, list(hook.warnings)

    return read


def _settings(project, path):
    settings = Settings.of(project)
    rules = Permissions(project, settings, Mode.DEFAULT, (), ()).deny
    names = activation.global_names(settings)
    return (rules, names, settings.get("permissionMode", str), settings.get("contextWindow", int)), []


def _jobs(project, path):
    return [job.to_json() for job in CronFile(project, SystemClock()).read().values()], []


FORMATS = {
    "manifest": Format(
        "internal-hooks/sentry/hook.json",
        {
            "name": "look",
            "description": WORDS,
            "parameters": {"type": "object", "properties": {"word": {"type": "string"}}},
            "command": "sh look.sh",
            "confirm": True,
            "event_hooks": [
                {"event": "pre_tool", "command": "exit 2", "timeout": 30, "matches": {"tool_name": ["bash"]}}
            ],
        },
        _hook("sentry"),
        "event_hooks",
    ),
    "payload": Format(
        "internal-hooks/sentry/test-payload.json",
        {"word": WORDS, "limit": 3, "paths": ["src"]},
        lambda project, path: (read_json(path), []),
        "",
    ),
    "case": Format(
        "internal-hooks/sentry/tests/denies.json",
        {
            "version": 1,
            "description": WORDS,
            "event": "pre_tool",
            "payload": {"toolName": "bash", "args": {"command": "ls"}},
            "expect": {"decision": "deny", "exit": 2},
        },
        lambda project, path: (read_cases(path, project), []),
        "expect",
    ),
    "settings": Format(
        "~/.superagent-r/model-config.json",
        {
            "activeHooks": {"*": ["~/.agents/agents.yaml"]},
            "superagent": {
                "version": 1,
                "permissionMode": "plan",
                "contextWindow": 32768,
                "deny": ["read_file(café/**)"],
            },
        },
        _settings,
        "deny",
    ),
    "hooks.json": Format(
        "hooks.json",
        {"hooks": {"PreToolUse": [{"matcher": "bash", "run": "grep -v café", "timeout": 30}]}},
        _hook("hooks.json"),
        "PreToolUse",
    ),
    "cecli": Format(
        ".cecli.conf.yml",
        {
            "hooks": {
                "pre_tool": [{"name": "guard", "command": "grep -v café", "enabled": True, "timeout": 30}]
            }
        },
        _hook(".cecli.conf.yml"),
        "pre_tool",
    ),
    "agents.yaml": Format(
        "~/.agents/agents.yaml",
        {
            "hooks": {
                "café": {
                    "script": "guard.sh",
                    "events": ["PreToolUse"],
                    "timeout": 30,
                    "matches": {"tool_name": "Bash"},
                }
            }
        },
        _hook("~/.agents/agents.yaml"),
        "events",
    ),
    "claude": Format(
        ".claude/settings.json",
        {
            "permissions": {"deny": ["Read(café/**)"]},
            "hooks": {
                "PreToolUse": [
                    {"matcher": "Bash", "hooks": [{"type": "command", "command": "exit 2", "timeout": 30}]}
                ]
            },
        },
        _hook(".claude/settings.json"),
        "deny",
    ),
    "skill": Format(
        ".agents/skills/folder/SKILL.md",
        {"name": "ship", "description": WORDS, "disable-model-invocation": True},
        _hook(".agents/skills"),
        "disable-model-invocation",
    ),
    "sub-agent": Format(
        ".agent/agents/file.md",
        {
            "name": "reader",
            "description": WORDS,
            "tools": ["read_file", "grep"],
            "hooks": {"pre_tool": [{"name": "guard", "command": "exit 2"}]},
        },
        _hook(".agent/agents"),
        "tools",
    ),
    "lock": Format(
        "internal-hooks/hooks.lock",
        {"version": 1, "hooks": {"sentry": {"source": "../café", "commit": "a1" * 20, "required": True}}},
        lambda project, path: (read_lock(project), []),
        "required",
    ),
    "jobs": Format(
        ".agent/cron.json",
        {
            "version": 1,
            "jobs": [{"id": "nightly1", "prompt": WORDS, "every_seconds": 300, "if": "test -e go"}],
        },
        _jobs,
        "if",
    ),
}
