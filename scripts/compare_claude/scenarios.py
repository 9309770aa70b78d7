"""The hooks and turns that both agents are given. `MARK_…` words show what reaches the model."""

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from peers.wire import Answer, Call

from compare_claude.server import JUDGE

Json = dict[str, Any]

PLUGIN = "internal-hooks/kit"


class Scenario(NamedTuple):
    hooks: Mapping[str, list[Json]]
    steps: Sequence[Answer] = ()
    prompts: Sequence[str] = ("Go.",)  # Each after the first continues the conversation.
    settings: Mapping[str, Any] = {}
    files: Mapping[str, str] = {}
    allowed: bool = True  # Whether tools run without a question.
    on_terminal: bool = False  # The agent is then ended as soon as a hook has logged a payload.
    plugin_values: Mapping[str, Any] = {}  # What the user has set for the plugin's `userConfig`.


def run(command: str, matcher: str = "", **options: Any) -> list[Json]:
    command = command.replace("MARK_", "MARK''_")  # Claude Code shows the model a failing command's text.
    return [{"matcher": matcher, "hooks": [{"type": "command", "command": command, **options}]}]


def say(reply: Json, then: str = "") -> list[Json]:
    return run(f"echo {shlex.quote(json.dumps(reply))}; {then}")


def specific(event: str, **fields: Any) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def once(command: str) -> list[Json]:
    return run(f"test -e .again && exit; touch .again; {command}")


def post(status: int, reply: Json | str) -> list[Json]:
    url = "$SERVER/hook?" + urlencode(
        {"status": status, "body": reply if isinstance(reply, str) else json.dumps(reply)}
    )
    headers = {"X-Token": "$LISTED/${UNLISTED}"}
    return [{"hooks": [{"type": "http", "url": url, "headers": headers, "allowedEnvVars": ["LISTED"]}]}]


def bash(command: str) -> Call:
    return Call("Bash", {"command": command})


def gate(groups: list[Json], *, allowed: bool = True) -> Scenario:
    return Scenario({"PreToolUse": groups}, [bash("touch ran")], allowed=allowed)


def after(groups: list[Json]) -> Scenario:
    return Scenario({"PostToolUse": groups}, [bash("touch ran; echo MARK'_'output")])


def decide(decision: str, **more: Any) -> Json:
    return specific("PreToolUse", permissionDecision=decision, permissionDecisionReason="MARK_why", **more)


def answered(**decision: Any) -> Scenario:
    reply = say(specific("PermissionRequest", decision=decision))
    return Scenario({"PermissionRequest": reply}, [bash("touch ran")], allowed=False)


def configured(values: Json, **defaults: Any) -> Scenario:
    """A plugin that logs its config, as it gets it in variables and in an argument."""
    types = {"api_url": "string", "depth": "number", "strict": "boolean"}
    options = {key: {"type": kind, "title": key, "description": key} for key, kind in types.items()}
    for key, default in defaults.items():
        options[key] |= {"default": default}
    script = (
        "import json, os, sys\n"
        "found = {name: value for name, value in os.environ.items() if 'PLUGIN_OPTION' in name}\n"
        "entry = {'hook_event_name': 'config', 'variables': found, 'argument': sys.argv[1]}\n"
        "print(json.dumps(entry), file=open('.log', 'a'))\n"
    )
    groups = run("python3", args=["-c", script, "<${user_config.api_url}>"])
    manifest = {"name": "kit", "userConfig": options, "hooks": {"PreToolUse": groups}}
    files = {f"{PLUGIN}/.claude-plugin/plugin.json": json.dumps(manifest)}
    return Scenario({}, [bash("touch ran")], files=files, plugin_values=values)


def with_front_matter(hooks: Mapping[str, list[Json]]) -> str:
    return f"---\nname: helper\ndescription: Helps.\nhooks: {json.dumps(hooks)}\n---\nHelp.\n"


DELEGATE = Call(
    "Agent", {"subagent_type": "helper", "prompt": "Go.", "description": "Go", "run_in_background": False}
)
LOG = run('{ cat; echo; } >> "$CLAUDE_PROJECT_DIR/.log"')
EXIT_2 = "echo MARK_out; echo MARK_err >&2; exit 2"
ASYNC: Json = {"async": True}
BLOCK = {"decision": "block", "reason": "MARK_why"}
HALT = {"continue": False, "stopReason": "MARK_stop"}
JUDGED = [{"hooks": [{"type": "prompt", "prompt": f"{JUDGE} $ARGUMENTS"}]}]
TURN_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
NOTES = {"notes.txt": "one\ntwo\n"}
HELPER = "---\nname: helper\ndescription: Helps.\n---\nHelp.\n"
COMMAND = (
    "---\nallowed-tools: Bash(echo:*)\n---\nMARK_all_$ARGUMENTS\nMARK_zero_$0 MARK_one_$1 !`echo MARK'_'ran`"
)
COUNTED = "mktemp -p . .XXXX; touch n$(ls -A | grep -c '^\\.....$')"
SKILL = "---\nallowed-tools: Bash(ls:*)\n---\nFiles: !`ls ${CLAUDE_SKILL_DIR}`"
TRANSCRIPT = (
    'jq -r .transcript_path | xargs grep \'"role":"assistant"\' '
    "| jq -r '.message.content[] | .text // .name' | sed 's/^/MARK_/' >&2; exit 2"
)

SCENARIOS = {
    "payloads of a turn": Scenario(dict.fromkeys(TURN_EVENTS, LOG)),
    "payloads of Bash": Scenario(
        dict.fromkeys(TOOL_EVENTS, LOG), [bash("echo out"), bash("echo err >&2"), bash("echo bad; exit 3")]
    ),
    "payloads of file tools": Scenario(
        dict.fromkeys(TOOL_EVENTS, LOG),
        [
            Call("Read", {"file_path": "notes.txt"}),
            Call("Edit", {"file_path": "notes.txt", "old_string": "two", "new_string": "three"}),
            Call("Write", {"file_path": "new.txt", "content": "new\n"}),
        ],
        files=NOTES,
    ),
    "payloads of searches": Scenario(
        dict.fromkeys(TOOL_EVENTS, LOG),
        [Call("Glob", {"pattern": "*.txt"}), Call("Grep", {"pattern": "^ONE", "-i": True})],
        files=NOTES,
    ),
    "payloads of compaction": Scenario(
        dict.fromkeys(("PreCompact", "SessionStart", "PostCompact"), LOG), [bash("true")], ("Go.", "/compact")
    ),
    "payloads of a sub-agent": Scenario(
        dict.fromkeys(("PreToolUse", "SubagentStart", "SubagentStop", "Stop"), LOG),
        [DELEGATE, bash("true"), "Helped."],
        files={".claude/agents/helper.md": HELPER},
    ),
    "payloads of a question": Scenario(
        {"Notification": LOG}, [bash("touch ran")], allowed=False, on_terminal=True
    ),
    "payloads of a permission request": Scenario(
        {"PermissionRequest": LOG}, [bash("touch ran")], allowed=False
    ),
    "permission: allow": answered(behavior="allow"),
    "permission: deny": answered(behavior="deny", message="MARK_why"),
    "permission: interrupt": answered(behavior="deny", message="MARK_why", interrupt=True),
    "permission: not needed": Scenario({"PermissionRequest": run("touch asked")}, [bash("touch ran")]),
    "sub-agent: context at its start": Scenario(
        {
            "SubagentStart": say(specific("SubagentStart", additionalContext="MARK_c"))
            + run("touch no", "other")
        },
        [DELEGATE, "Helped."],
        files={".claude/agents/helper.md": HELPER},
    ),
    "skill with hooks": Scenario(
        {},
        [bash("touch ran")],
        prompts=["/helper"],
        files={".claude/skills/helper/SKILL.md": with_front_matter({"PreToolUse": run(EXIT_2)})},
    ),
    "command with a file": Scenario(
        {}, prompts=["/look"], files={".claude/commands/look.md": "See @notes.txt", "notes.txt": "MARK_in"}
    ),
    "gate: exit 2": gate(run(EXIT_2)),
    "gate: exit 1": gate(run("echo MARK_err >&2; exit 1")),
    "gate: missing script": gate(run("python3 gone.py")),
    "gate: timeout": gate(run("sleep 30", timeout=1)),
    "gate: onFailure": gate(run("exit 1", onFailure="block")),
    "gate: plain output": gate(run("echo MARK_out")),
    "gate: deny": gate(say(decide("deny"))),
    "gate: deny, then exit 1": gate(say(decide("deny"), "exit 1")),
    "gate: deny, then exit 2": gate(say(decide("deny"), "echo MARK_err >&2; exit 2")),
    "gate: allow, then exit 2": gate(say(decide("allow"), "echo MARK_err >&2; exit 2")),
    "gate: deny among other output": gate(say(decide("deny"), "echo bye")),
    "gate: deny with no event name": gate(say({"hookSpecificOutput": {"permissionDecision": "deny"}})),
    "gate: misspelt decision": gate(say(decide("denny"))),
    "gate: decision at the top": gate(say({"permissionDecision": "deny"})),
    "gate: enabled false": gate(run(EXIT_2, enabled=False)),
    "gate: event outside hooks": gate(run("true"))._replace(settings={"PreToolUse": run(EXIT_2)}),
    "gate: ask": gate(say(decide("ask"))),
    "gate: ask, then exit 1": gate(say(decide("ask"), "exit 1")),
    "gate: context, then exit 1": gate(say(specific("PreToolUse", additionalContext="MARK_c"), "exit 1")),
    "gate: defer": gate(say(decide("defer"))),
    "gate: allow with no event name": gate(
        say({"hookSpecificOutput": {"permissionDecision": "allow"}}), allowed=False
    ),
    "gate: allow at the top": gate(say({"decision": "allow"}), allowed=False),
    "gate: allow": gate(say(decide("allow")), allowed=False),
    "gate: approve": gate(say({"decision": "approve"}), allowed=False),
    "gate: block": gate(say(BLOCK)),
    "gate: updatedInput": gate(say(decide("allow", updatedInput={"command": "touch other"}))),
    "gate: updatedInput alone": gate(say(specific("PreToolUse", updatedInput={"command": "touch other"}))),
    "gate: context": gate(say(specific("PreToolUse", additionalContext="MARK_context"))),
    "gate: systemMessage": gate(say({"systemMessage": "MARK_message"})),
    "gate: continue false": gate(say(HALT)),
    "gate: async": gate(run("exit 2", **ASYNC)),
    "gate: args": gate(run("touch", args=["${CLAUDE_PROJECT_DIR}/a $b"])),
    "gate: http deny": gate(post(200, decide("deny"))),
    "gate: http 500": gate(post(500, decide("deny"))),
    "gate: prompt": gate(JUDGED),
    "matchers": gate(
        [
            group
            for number, matcher in enumerate(("*", "Ba", "Ba.", "^B", "Edit|Bash", "Edit, Bash", "Bash(x:*)"))
            for group in run(f"touch matched{number}", matcher)
        ]
    ),
    "if": Scenario(
        {"PreToolUse": run("exit 2", **{"if": "Bash(touch b*)"}) + run("exit 2", **{"if": "Write(.env*)"})},
        [
            *map(bash, ("touch a", "touch b", "touch c && touch b2", "X=1 touch b3")),
            *(Call("Write", {"file_path": name, "content": "x"}) for name in (".env.x", "plain")),
        ],
    ),
    "if: substitution": Scenario(
        {"PreToolUse": run("exit 2", **{"if": "Bash(git push *)"}) + run("exit 2", **{"if": "Bash(rm *)"})},
        [*map(bash, ("touch a; echo $(date)", "touch b; echo $NAME", "touch c; echo '$NAME'"))],
    ),
    "if: Edit": Scenario(
        {"PreToolUse": run("exit 2", **{"if": "Edit(*.txt)"})},
        [Call("Write", {"file_path": "a.txt", "content": ""})],
    ),
    "if: on Stop": Scenario({"Stop": run("touch ran", **{"if": "Bash"})}),
    "once": Scenario(
        {"PreToolUse": run("test -e one && touch two; touch one", once=True)}, [bash("true")] * 2
    ),
    "the same command twice": gate(run(COUNTED) + run(COUNTED, "Bash")),
    "the same command in two files": gate(run(COUNTED))._replace(
        files={".claude/settings.local.json": json.dumps({"hooks": {"PreToolUse": run(COUNTED, "Bash")}})}
    ),
    "shell": gate(run("[[ a == a ]] && touch bash")),
    "after: exit 2": after(run(EXIT_2)),
    "after: block": after(say(BLOCK)),
    "after: context": after(say(specific("PostToolUse", additionalContext="MARK_context"))),
    "after: continue false": after(say(HALT)),
    "after: updatedToolOutput": after(
        say(
            specific(
                "PostToolUse", updatedToolOutput={"stdout": "MARK_new", "stderr": "", "interrupted": False}
            )
        )
    ),
    "after: async context": Scenario(
        {
            "PreToolUse": run(
                f"echo '{json.dumps(specific('PreToolUse', additionalContext='MARK_late'))}'",
                **ASYNC,
            )
        },
        [bash("sleep 1"), bash("true")],
    ),
    "after: prompt": after(JUDGED),
    "failure: prompt": Scenario({"PostToolUseFailure": JUDGED}, [bash("exit 3")]),
    "failure: exit 2": Scenario({"PostToolUseFailure": run(EXIT_2)}, [bash("exit 3")]),
    "prompt: plain output": Scenario({"UserPromptSubmit": run("echo MARK_out")}),
    "prompt: http plain text": Scenario({"UserPromptSubmit": post(200, "MARK_out")}),
    "prompt: exit 2": Scenario({"UserPromptSubmit": run(EXIT_2)}),
    "prompt: block": Scenario({"UserPromptSubmit": say(BLOCK)}),
    "prompt: continue false": Scenario({"UserPromptSubmit": say(HALT)}),
    "start: plain output": Scenario({"SessionStart": run("echo MARK_out") + run("echo MARK_no", "resume")}),
    "start: other JSON": Scenario({"SessionStart": say({"note": "MARK_out"})}),
    "start: exit 2": Scenario({"SessionStart": run(EXIT_2)}),
    "start: CLAUDE_ENV_FILE": Scenario(
        {"SessionStart": run('echo export NAME=kept >> "$CLAUDE_ENV_FILE"')},
        [bash("printenv NAME && touch kept")],
    ),
    "stop: exit 2": Scenario({"Stop": LOG + once(EXIT_2)}),
    "stop: block": Scenario({"Stop": once(f"echo '{json.dumps(BLOCK)}'")}),
    "stop: context": Scenario(
        {"Stop": once(f"echo '{json.dumps(specific('Stop', additionalContext='MARK_c'))}'")}
    ),
    "stop: continue false": Scenario({"Stop": say(BLOCK | HALT)}),
    "stop: always blocks": Scenario({"Stop": say(BLOCK)}),
    "stop: always blocks, with work between": Scenario({"Stop": say(BLOCK)}, [bash("true"), "Done."] * 12),
    "stop: prompt": Scenario({"Stop": JUDGED}),
    "stop: transcript": Scenario({"Stop": once(TRANSCRIPT)}, [bash("true"), "finished"]),
    "compact: exit 2": Scenario(
        {"PreCompact": run(EXIT_2), "SessionStart": run("touch compacted", "compact")},
        [bash("true")],
        ("Go.", "/compact"),
    ),
    "settings: env": Scenario({"Stop": run('touch "$NAME"')}, settings={"env": {"NAME": "a${LISTED}"}}),
    "settings: disableAllHooks": gate(run("exit 2"))._replace(settings={"disableAllHooks": True}),
    "settings: deny": Scenario(
        {},
        [bash("touch a"), bash("touch b"), Call("Read", {"file_path": "secret/x"})],
        settings={"permissions": {"deny": ["Bash(touch b:*)", "Read(./secret/**)"]}},
        files={"secret/x": "MARK_secret"},
    ),
    "settings: deny Edit": Scenario(
        {},
        [Call("Write", {"file_path": "a.txt", "content": ""})],
        settings={"permissions": {"deny": ["Edit"]}},
    ),
    "settings: layers": Scenario(
        {"Stop": run('touch "$NAME"')}, files={".claude/settings.local.json": '{"env": {"NAME": "local"}}'}
    ),
    "settings: disabled by another layer": gate(run("exit 2"))._replace(
        files={".claude/settings.local.json": '{"disableAllHooks": true}'}
    ),
    "command": Scenario({}, prompts=["/greet x y"], files={".claude/commands/greet.md": COMMAND}),
    "command with no place": Scenario(
        {}, prompts=["/greet MARK_typed"], files={".claude/commands/greet.md": "It costs $100."}
    ),
    "skill with a shell line": Scenario(
        {},
        prompts=["/card"],
        files={".claude/skills/card/SKILL.md": SKILL, ".claude/skills/card/MARK_file": ""},
    ),
    "plugin": Scenario(
        {},
        [bash("touch ran")],
        files={
            f"{PLUGIN}/hooks/hooks.json": json.dumps(
                {
                    "hooks": {
                        "PreToolUse": run('test -d "$CLAUDE_PLUGIN_DATA" && sh "${CLAUDE_PLUGIN_ROOT}/no.sh"')
                    }
                }
            ),
            f"{PLUGIN}/no.sh": EXIT_2,
        },
    ),
    "plugin config: values": configured({"api_url": "it's $(echo a) b", "depth": 3, "strict": True}),
    "plugin config: defaults": configured({"api_url": "a"}, depth=3, strict=False),
    "plugin config: default in an argument": configured({}, api_url="https://example.com"),
    "plugin config: nothing set": configured({}),
}
