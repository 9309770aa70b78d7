"""The differences that docs/formats.md explains, as patterns for what `trial.observe` reports."""

from fnmatch import fnmatchcase

PAYLOAD_KEYS = (
    # Only Claude Code sends these.
    *("*.prompt_id", "*.effort.*", "*.context_window.*", "*.duration_ms", "*.scratchpad_dir"),
    *("*Stop.background_tasks", "*Stop.session_crons"),
    *("*SessionStart.seconds_since_last_response", "*SessionStart.context_tokens", "*SessionStart.*cache*"),
    *("*.noOutputExpected", "*.originalFile", "*.structuredPatch", "*.file.totalLines", "*.durationMs"),
    *("*.truncated", "*.totalMatches", "*.countIsComplete", "*.totalFiles", "*.permission_suggestions"),
    # Superagent sends these on every event.
    *("*Session*.permission_mode", "*PreCompact.permission_mode", "*Notification.permission_mode"),
    *("*Session*.model", "*PreCompact.model", "*Notification.model", "*UserPromptSubmit.model"),
    *("*PostCompact.permission_mode", "*PostCompact.model", "*SubagentStart.permission_mode"),
    "*SubagentStart.model",
)
BY_SCENARIO = {
    "payloads of Bash": ("3 *.stdout", "3 *.stderr"),
    "payloads of file tools": ("*.filePath", "*.file.content", "*.file.numLines"),
    "payloads of searches": ("3 *.mode", "3 *.content"),
    # Claude Code offers its tools when it asks for the summary, so the scripted server gives it another.
    "payloads of compaction": ("requests", "*.compact_summary"),
    "gate: decision at the top": ("files",),
    "gate: deny among other output": ("files", "model saw"),
    "gate: deny with no event name": ("files",),
    "gate: continue false": ("files",),
    "gate: defer": ("requests", "model saw"),
    "shell": ("files",),
    "plugin config: defaults": ("*_OPTION_DEPTH", "*_OPTION_STRICT"),
    "plugin config: default in an argument": ("0 config.*",),
    "plugin config: nothing set": ("0 config.*",),
}


def is_known(scenario: str, key: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in (*PAYLOAD_KEYS, *BY_SCENARIO.get(scenario, ())))
