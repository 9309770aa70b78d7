"""The folders in a hook that an install, a build or a run makes, and can make again."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

VENV = ".venv"
NODE_MODULES = "node_modules"
INSTALL_STATE = ".superagent-install"  # What was installed, and the old packages during a rebuild.
CACHES = (NODE_MODULES, VENV, INSTALL_STATE, "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache")


class Toolchain(NamedTuple):
    marker: str  # The file that shows that a hook is built with it.
    compiler: str
    build_folder: str


TOOLCHAINS = (
    Toolchain(marker="go.mod", compiler="go", build_folder="build"),
    Toolchain(marker="Cargo.toml", compiler="cargo", build_folder="target"),
)
NEVER_SHIPPED = (*CACHES, *(toolchain.build_folder for toolchain in TOOLCHAINS))


def toolchains_of(folder: Path) -> list[Toolchain]:
    return [toolchain for toolchain in TOOLCHAINS if (folder / toolchain.marker).exists()]


def generated_in(folder: Path) -> list[str]:
    """Return the names that count as generated in this folder."""
    # Without a toolchain's marker beside it, a folder named `build` may be somebody's work.
    build_folders = [toolchain.build_folder for toolchain in toolchains_of(folder)]
    return [*CACHES, *build_folders]


def ignore_patterns(folder: Path) -> list[str]:
    """Return gitignore patterns for caches at any depth, and for build folders at the top."""
    patterns = [f"{name}/" for name in CACHES]
    patterns += [f"/{toolchain.build_folder}/" for toolchain in toolchains_of(folder)]
    return patterns


def source_files(folder: Path) -> Iterator[Path]:
    """Yield every file below the folder that is neither generated nor git's own."""
    for parent, subfolders, names in os.walk(folder):
        skipped = (".git", *generated_in(Path(parent)))
        subfolders[:] = [name for name in subfolders if name not in skipped]
        for name in names:
            if name != ".git":
                yield Path(parent, name)
