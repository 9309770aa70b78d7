"""Entry point: `event` answers a pre_tool payload on stdin, and `command` is /guard."""

from __future__ import annotations

import json
import os
import sys

from verdict import strictest


def answer_event(project: str) -> None:
    try:
        payload = json.loads(sys.stdin.buffer.read())
        tool = payload["toolName"]
        args = dict(payload["args"])
    except (ValueError, KeyError, TypeError):
        sys.exit("guard: stdin must be a JSON object with toolName and args, like test-payload.json.")
    project = os.path.realpath(payload.get("cwd") or project)
    # Each branch imports its own rules, because this runs before every tool call.
    if tool == "bash":
        from judge import judge_line

        verdict = judge_line(str(args.get("command", "")), project)
    else:
        from secret_files import judge_file_tool

        verdict = strictest(judge_file_tool(tool, args, project))
    if verdict:
        print(json.dumps({"decision": verdict.decision, "reason": verdict.reason}))


def explain(words: list[str], project: str) -> str:
    from judge import judge_line
    from shell_syntax import line_from_words

    verdict = judge_line(line_from_words(words), project)
    if verdict is None:
        return "pass: no rule objects to this."
    return f"{verdict.decision}: {verdict.reason}"


def list_secrets(project: str) -> str:
    from secret_files import find_secrets

    found = [f"  {path}  ({kind})" for path, kind in find_secrets(project)]
    if not found:
        return "No secret-looking files in this project."
    return "\n".join([f"Secret-looking files, kept from the model ({len(found)}):", *found])


def main(arguments: list[str]) -> None:
    project = os.path.realpath(os.environ.get("SUPERAGENT_CWD", "."))
    if arguments == ["event"]:
        answer_event(project)
    elif arguments[:1] == ["command"]:
        words = arguments[1:]
        text = explain(words, project) if words else list_secrets(project)
        print(text.encode(errors="replace").decode())
    else:
        sys.exit("usage: main.py event < payload.json | main.py command [WORD...]")


if __name__ == "__main__":
    main(sys.argv[1:])
