"""The instructions that one agent has been given in its conversation.

What is known at the start goes into the system prompt. What comes later joins a tool's result,
so that every request still begins with the one before it.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path

from superagent.agent.conversation import Conversation
from superagent.agent.instructions.files import InstructionFile, InstructionReader
from superagent.agent.instructions.situation import describe_situation
from superagent.core.errors import ConfigError
from superagent.core.text import JsonObject, join_paragraphs
from superagent.core.tool import Tool
from superagent.permissions.rules import named_path
from superagent.pipeline import Pipeline
from superagent.runtime import Runtime

_LINE_NUMBER = re.compile(r"^\d+\t", re.MULTILINE)


class Instructions:
    """`make_pipeline` returns a new pipeline with the agent's handlers. Imports are read through it."""

    def __init__(
        self, runtime: Runtime, conversation: Conversation, make_pipeline: Callable[[], Pipeline]
    ) -> None:
        self._runtime = runtime
        self._project = runtime.project
        self._conversation = conversation
        self._make_pipeline = make_pipeline
        self._reader = InstructionReader(runtime, self._read_through_hooks)
        self._in_prompt: list[InstructionFile] = []
        self._added: list[InstructionFile] = []
        self._visited: set[Path] = set()
        self._situation = ""  # The latest that the model was told, or that waits in `_news`.
        self._news = ""

    @property
    def names(self) -> list[str]:
        return [file.name for file in (*self._in_prompt, *self._added)]

    @property
    def sections(self) -> list[str]:
        """The system prompt's part, as of the last `start_turn`."""
        sections = [f"When this conversation began:\n{self._conversation.situation}"]
        added_folders = self._runtime.permissions.added_folders
        if added_folders:
            sections.append(f"You may also work in these folders: {', '.join(added_folders)}")
        return sections + [file.section for file in self._in_prompt]

    async def start_turn(self) -> None:
        await self.read_files()
        situation = await describe_situation(self._project)
        self._conversation.keep_first_situation(situation)
        if situation != (self._situation or self._conversation.situation):
            self._news = f"Things have changed since this conversation began. Now:\n{situation}"
        self._situation = situation

    async def read_files(self) -> None:
        """Read the system prompt's files again, so that an edit counts from the next prompt."""
        known: set[Path] = set()
        files = await self._reader.user_files(known)
        start = self._project.resolve(self._project.start)
        for folder in self._folders_down_to(start) or [self._project.root]:
            self._visited.add(folder)
            files += await self._reader.folder_files(folder, known)
        self._in_prompt = files

    async def for_call(self, tool: Tool, args: JsonObject) -> str:
        """Return what the model should learn along with this call's result."""
        found = ""
        if tool.path_argument:
            found = await self._for_path(self._project.resolve(named_path(tool, args)))
        news = self._news
        self._news = ""
        return join_paragraphs(news, found)

    def forget_added(self) -> None:
        """After a compaction, a deeper folder's files are added again."""
        self._added = []
        self._visited = set()
        self._situation = ""

    async def _for_path(self, path: Path) -> str:
        folder = path if os.path.isdir(path) else path.parent
        if folder in self._visited:
            return ""
        sections = []
        known = {file.path for file in (*self._in_prompt, *self._added)}
        files = []
        new_folders = [each for each in self._folders_down_to(folder) if each not in self._visited]
        for new_folder in new_folders:
            files += await self._reader.folder_files(new_folder, known)
        self._visited.update(new_folders)
        self._added += files
        for file in files:
            section = file.section
            # A resumed conversation may hold it already.
            if not any(section in message.text for message in self._conversation.messages):
                sections.append(section)
        if not sections:
            return ""
        return join_paragraphs(
            "These instructions apply to work in their own folder and below it.", *sections
        )

    def _folders_down_to(self, folder: Path) -> list[Path]:
        root = self._project.root
        return [each for each in (*reversed(folder.parents), folder) if each.is_relative_to(root)]

    async def _read_through_hooks(self, path: Path) -> str:
        from superagent.tools.reading import READ_FILE

        pipeline = self._make_pipeline()
        pipeline.offer([READ_FILE])
        name = self._project.display(path)
        call_id = f"import-{os.urandom(6).hex()}"
        result = await pipeline.call(READ_FILE.name, {"file_path": name}, call_id, quiet=True)
        if result.is_error:
            raise ConfigError(f"{name}. {result.text}")
        return _LINE_NUMBER.sub("", result.text)
