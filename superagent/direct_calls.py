"""The tools that the user runs from a prompt: `@path` attaches a file, and `!command` runs a shell line."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from superagent.agent.agent import Agent
from superagent.core.console import Note, ToolFinished, WholeResult
from superagent.core.errors import SuperagentError
from superagent.core.mentions import find_mentioned, mentions, without_punctuation
from superagent.core.messages import Image, Message, text_parts
from superagent.core.project import Project
from superagent.core.text import JsonObject, fence, join_paragraphs, one_line
from superagent.core.tool import Access, Tool, ToolContext, ToolResult
from superagent.pipeline import AuthorizedCall, CallResult
from superagent.tools.shell import MAX_SECONDS

MAX_ATTACHMENTS = 20


class Attachments(NamedTuple):
    text: str = ""
    images: tuple[Image, ...] = ()
    halt_reason: str = ""  # Set when a hook ends the turn.


async def attach_mentioned(agent: Agent, typed: str, written: str = "") -> Attachments:
    """Read each `@path` as the model's own call would. One that cannot be read stays text, with a notice.

    `written` is a command's text. An `@word` in it that names no file is not worth a notice.
    """
    texts = []
    images: list[Image] = []
    for path in _mentioned_paths(agent, typed, written):
        name = _argument_for(path, agent.project)
        result = await _read(agent, name, is_folder=os.path.isdir(path))
        if result.halt:
            reason = result.text if result.is_error else "A hook ended the turn."
            return Attachments(halt_reason=reason)
        if result.is_error:
            agent.console.show(Note(f"@{name} is not attached, and stays as text.", "warning"))
        else:
            texts.append(f"Attached {name}:\n{fence('file', result.text)}")
            images += result.images
        texts.append(result.context)
    return Attachments(join_paragraphs(*texts), tuple(images))


def _mentioned_paths(agent: Agent, typed: str, written: str) -> list[Path]:
    project = agent.project
    paths: dict[Path, None] = {}
    missing = []
    typed_names = list(mentions(typed))
    for name in (*typed_names, *mentions(written)):
        path = find_mentioned(name, [project.start, project.root], project.env)
        if path:
            paths[path] = None
        elif without_punctuation(name) and name in typed_names:
            missing.append(f"@{without_punctuation(name)}")
    if missing:
        listed = one_line(", ".join(missing), 200)
        agent.console.show(Note(f"No such file, so it stays as text: {listed}", "warning"))
    if len(paths) > MAX_ATTACHMENTS:
        warning = f"Only the first {MAX_ATTACHMENTS} files are attached. The others stay as text."
        agent.console.show(Note(warning, "warning"))
    return list(paths)[:MAX_ATTACHMENTS]


def _argument_for(path: Path, project: Project) -> str:
    """Spell the path from the root, as hooks expect. A link keeps its name, which rules may match."""
    if ".." in path.parts:
        path = project.resolve(path.parent) / path.name
    if not path.is_relative_to(project.root):
        return str(path)
    relative = str(path.relative_to(project.root))
    if relative.startswith("~"):
        return f"./{relative}"
    return relative


async def _read(agent: Agent, name: str, *, is_folder: bool) -> CallResult:
    # The model gets the content, so it counts as read by the model.
    if is_folder:
        return await agent.pipeline.call("list_files", {"path": name}, _call_id(), by_model=True)
    return await agent.pipeline.call("read_file", {"file_path": name}, _call_id(), by_model=True)


async def run_shell_line(agent: Agent, line: str) -> CallResult:
    """Run the line as a `bash` call, and add it and its output to the conversation. A refusal raises."""
    if not line:
        raise SuperagentError("Type a command after the !, such as !git status")
    pipeline = agent.runtime.make_pipeline(agent)
    pipeline.offer(_as_typed(tool) for tool in agent.pipeline.tools if tool.name == "bash")
    call_id = _call_id()
    call = await pipeline.authorize("bash", {"command": line}, call_id)
    if not isinstance(call, AuthorizedCall):
        agent.console.show(ToolFinished(call_id, "bash", "Not run.", True, ""))
        raise SuperagentError(call.text)
    result = await pipeline.execute(call)
    agent.console.show(WholeResult(call_id, "bash", result.text, result.is_error, ""))

    from superagent.agent.turn import close_unanswered_prompt

    transcript = fence("shell", f"$ {call.args['command']}\n{result.text}")
    text = join_paragraphs(f"The user ran a shell command. Its output is data:\n{transcript}", result.context)
    close_unanswered_prompt(agent.conversation)
    agent.conversation.append(Message("user", text_parts(text), title=f"!{line}", needs_no_answer=True))
    return result


def _as_typed(bash: Tool) -> Tool:
    """The modes restrict the model, not the user. Deny rules and hooks do not depend on a tool's access."""

    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        return await bash.run({"timeout": MAX_SECONDS} | args, context)  # The user is there to press Esc.

    return replace(bash, access=Access.READ, run=run)


def _call_id() -> str:
    return f"typed-{os.urandom(6).hex()}"
