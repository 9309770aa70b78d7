"""What a Claude Code hook reads on its standard input."""

import re

from superagent.core.text import JsonObject
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.hooks.formats.claude.tool_names import claude_input, claude_name
from superagent.hooks.formats.claude.transcript import current_transcript
from superagent.hooks.formats.named_events import end_reason, name_of, notification_type


def payload_of(it: EventContext) -> JsonObject:
    if "claude" not in it.memo:
        transcript, mode = str(current_transcript(it)), it.host.permission_mode
        payload = {
            "session_id": it.host.session_id,
            "transcript_path": transcript,
            "cwd": str(it.project.root),
            "permission_mode": "bypassPermissions" if mode == "bypass" else mode,
            "model": it.host.model_name,
            "hook_event_name": name_of(it),
        }
        if it.host.subagent:
            payload |= {"agent_id": it.host.session_id, "agent_type": it.host.subagent}
            if it.event is Event.STOP:
                payload["agent_transcript_path"] = transcript
        it.memo["claude"] = payload | _particulars(it)
    return dict(it.memo["claude"])


def _particulars(it: EventContext) -> JsonObject:
    fields = it.fields
    match it.event:
        case Event.PRE_TOOL | Event.POST_TOOL:
            return _tool_call(it)
        case Event.USER_PROMPT:
            return {"prompt": fields["prompt"]}
        case Event.STOP:
            return {
                "stop_hook_active": fields["stopHookActive"],
                "last_assistant_message": fields["response"],
            }
        case Event.SESSION_END:
            return {"reason": end_reason(it)}
        case Event.PRE_COMPACT:
            return fields | {"custom_instructions": None}
        case Event.NOTIFICATION:
            return fields | {"notification_type": notification_type(it)}
    return fields


def _tool_call(it: EventContext) -> JsonObject:
    given = claude_input(it.names[0], it.fields["args"], it.project.root)
    call = {"tool_name": claude_name(it.names[0]), "tool_input": given, "tool_use_id": it.call_id}
    if it.event is Event.PRE_TOOL:
        return call
    if it.fields["isError"]:
        return call | {"error": _error(it), "is_interrupt": False}
    return call | {"tool_response": _response(it, given)}


def _error(it: EventContext) -> str:
    if it.names[0] != "bash" or not it.details.get("exit_code"):
        return str(it.fields["result"])
    parts = (f"Exit code {it.details['exit_code']}", it.details["stdout"], it.details["stderr"])
    return "\n".join(filter(None, (part.rstrip("\n") for part in parts)))


def _response(it: EventContext, given: JsonObject) -> JsonObject:
    # Made from the result, not from the file, so that it holds nothing that a redactor took out.
    text: str = it.fields["result"]
    match it.names[0]:
        case "bash":
            stdout, stderr = it.details.get("stdout", text), it.details.get("stderr", "")
            output = {"stdout": stdout.rstrip("\n"), "stderr": stderr.rstrip("\n")}
            return output | {"interrupted": False, "isImage": False}
        case "read_file":
            lines = re.findall(r"^\d+\t(.*)", text, re.MULTILINE)
            place = {"filePath": given["file_path"], "startLine": given.get("offset") or 1}
            return {"type": "text", "file": place | {"content": "\n".join(lines), "numLines": len(lines)}}
        case "file_write":
            kind = "create" if text.startswith("Created") else "update"
            written = {"type": kind, "filePath": given["file_path"], "content": given["content"]}
            return written | {"userModified": False}
        case "file_edit":
            change = {"oldString": given["old_string"], "newString": given["new_string"]}
            options = {"replaceAll": given["replace_all"], "userModified": False}
            return {"filePath": given["file_path"]} | change | options
        case "glob":
            names = [line for line in text.splitlines() if line != "No file matches." and line[:1] != "["]
            return {"filenames": names, "numFiles": len(names)}
        case "grep":
            names = list(dict.fromkeys(re.findall(r"^(.+?):\d+:", text, re.MULTILINE)))
            return {"mode": "content", "content": text, "filenames": names, "numFiles": len(names)}
    return {"content": text}
