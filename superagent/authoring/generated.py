"""The folders in a hook that an install, a build or a run makes, and can make again."""

import os
from collections.abc import Iterator
from pathlib import Path

VENV = ".venv"
CACHES = ("node_modules", VENV, "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache")
# By the file that marks a compiled hook: its compiler, and where its build goes.
TOOLCHAINS = {"go.mod": ("go", "build"), "Cargo.toml": ("cargo", "target")}
NEVER_SHIPPED = (*CACHES, *(built for _, built in TOOLCHAINS.values()))


def generated_in(folder: Path) -> list[str]:
    """In any other place than beside its marker, a folder named `build` may be somebody's work."""
    return [*CACHES, *(built for marker, (_, built) in TOOLCHAINS.items() if (folder / marker).exists())]


def ignore_patterns(folder: Path) -> list[str]:
    """As git reads them."""
    return [f"{name}/" if name in CACHES else f"/{name}/" for name in generated_in(folder)]


def own_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        left_out = (".git", *generated_in(Path(parent)))
        folders[:] = [name for name in folders if name not in left_out]
        yield from (Path(parent, name) for name in names if name != ".git")
