"""Reads the instruction files of a folder, and the files that they import with `@path`."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from superagent.core.console import Note
from superagent.core.errors import ConfigError
from superagent.core.text import clean, cut_middle
from superagent.documents import read_text
from superagent.runtime import Runtime

# Repositories keep copies for several agents, so a folder gives only the first of these that holds text.
ALTERNATIVE_NAMES = ("AGENT.md", "AGENTS.md", "CLAUDE.md")
ADDITIONAL_NAMES = (".claude/CLAUDE.md", "CLAUDE.local.md")
USER_FILE = "AGENTS.md"
MAX_INSTRUCTION_CHARACTERS = 100_000
MAX_IMPORTS = 30

_OWN_NAMES = {*ALTERNATIVE_NAMES, "CLAUDE.local.md"}


class InstructionFile(NamedTuple):
    path: Path  # A real path.
    name: str  # As the user sees it.
    kind: str  # The heading's first words.
    text: str

    @property
    def section(self) -> str:
        return clean(f"# {self.kind} ({self.name})\n\n{self.text}")


class InstructionReader:
    """`read_guarded` returns a file's text as the hooks let the model see it, or raises ConfigError."""

    def __init__(self, runtime: Runtime, read_guarded: Callable[[Path], Awaitable[str]]) -> None:
        self._runtime = runtime
        self._project = runtime.project
        self._read_guarded = read_guarded
        self._guarded_texts: dict[tuple[Path, str], str] = {}  # By path and raw text, so hooks see each once.
        self._warned: set[str] = set()

    async def user_files(self, known: set[Path]) -> list[InstructionFile]:
        """Return the user's own file and its imports. `known` holds the paths to skip, and gains these."""
        path = self._project.settings_folder / USER_FILE
        if not os.path.lexists(path):
            return []
        try:
            text = self._read(path)
        except ConfigError as error:
            self._warn(error)
            return []
        # The file may be a link into the user's dotfiles, with its imports beside it.
        allowed = [self._project.settings_folder.resolve(), path.resolve().parent, self._project.root]
        return await self._with_imports(path, "The user's instructions", text, known, allowed)

    async def folder_files(self, folder: Path, known: set[Path]) -> list[InstructionFile]:
        """Do as `user_files`, for a folder of the project."""
        found = []
        for name in ALTERNATIVE_NAMES:
            text = self._read_own(folder / name)
            if text:
                found.append((folder / name, text))
                break
        for name in ADDITIONAL_NAMES:
            found.append((folder / name, self._read_own(folder / name)))

        files = []
        for path, text in found:
            files += await self._with_imports(path, "Project instructions", text, known, [self._project.root])
        return files

    def _read_own(self, path: Path) -> str:
        """Return the text of a file that is found by its name, or "" if there is none to use."""
        if not os.path.lexists(path):
            return ""
        real = self._project.resolve(path)
        try:
            if not real.is_relative_to(self._project.root):
                name = self._project.display(path)
                raise ConfigError(f"{name} leads outside the project. Replace the link with a file.")
            # A rule against reading files is no reason to drop the project's main instructions.
            if real.parent != self._project.root or real.name not in ALTERNATIVE_NAMES:
                self._refuse_denied(real)
            return self._read(path)
        except ConfigError as error:
            self._warn(error)
            return ""

    async def _with_imports(
        self, path: Path, kind: str, text: str, known: set[Path], allowed: list[Path]
    ) -> list[InstructionFile]:
        real = self._project.resolve(path)
        if not text or real in known:
            return []
        known.add(real)
        files = [InstructionFile(real, self._project.display(path), kind, text)]
        for file in files:  # The list grows as imports are found.
            for imported in self._imports_of(file):
                if imported in known:
                    continue
                if len(files) > MAX_IMPORTS:
                    self._warn(
                        ConfigError(f"{files[0].name} imports over {MAX_IMPORTS} files. Import fewer.")
                    )
                    return files
                try:
                    content = await self._read_import(imported, file, allowed)
                except ConfigError as error:
                    self._warn(error)
                    continue
                known.add(imported)
                if content:
                    name = self._project.display(imported)
                    files.append(InstructionFile(imported, name, f"Imported by {file.name}", content))
        return files

    def _imports_of(self, file: InstructionFile) -> list[Path]:
        """A name that is no file, such as @alice, is only text."""
        if "@" not in file.text:
            return []
        from superagent.core.mentions import find_mentioned, mentions

        paths = []
        for name in mentions(file.text):
            path = find_mentioned(name, [file.path.parent, self._project.root], self._project.env)
            if path and os.path.isfile(path):
                paths.append(self._project.resolve(path))
        return paths

    async def _read_import(self, path: Path, importer: InstructionFile, allowed: list[Path]) -> str:
        if not any(path.is_relative_to(folder) for folder in allowed):
            name = self._project.display(path)
            raise ConfigError(f"{importer.name} imports {name}, which is outside the project.")
        self._refuse_denied(path)
        text = self._read(path)
        if not text or path.name in _OWN_NAMES or not path.is_relative_to(self._project.root):
            return text
        # The model can write an import, which must not get it a file that a hook guards.
        key = (path, text)
        if key not in self._guarded_texts:
            self._guarded_texts[key] = ""  # After a refusal, the hooks are not asked at every turn.
            self._guarded_texts[key] = await self._read_guarded(path)
        return self._guarded_texts[key]

    def _refuse_denied(self, path: Path) -> None:
        if self._runtime.permissions.hides_file(path):
            raise ConfigError(f"the permission rules forbid reading {self._project.display(path)}.")

    def _read(self, path: Path) -> str:
        return cut_middle(read_text(path).strip(), MAX_INSTRUCTION_CHARACTERS)

    def _warn(self, error: ConfigError) -> None:
        warning = f"Left out of the prompt: {error}"
        if warning not in self._warned:
            self._warned.add(warning)
            self._runtime.console.show(Note(warning, "warning"))
