"""Counts how many of the hooks, commands, skills and agents in a folder load. None of their code runs.

Usage: .venv/bin/python scripts/count_parts.py FOLDER...
"""

import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.core.project import Project, project_at
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.formats.claude import plugins

KINDS = ("handlers", "commands", "skills", "agents")


def handler_count(path: Path) -> int:
    """Count a file's handlers without our reader, so that one which it drops is noticed."""
    try:
        events = json.loads(path.read_text())["hooks"]
        return sum(len(group["hooks"]) for groups in events.values() for group in groups)
    except (ValueError, LookupError, TypeError, AttributeError):
        return 0


def parts(folder: Path) -> Iterator[tuple[str, Path, str, int]]:
    """Yield each part's kind, its file, its place in a plugin, and how many items it holds."""
    for path in sorted(folder.rglob("*")):
        above = path.relative_to(folder).parts[:-1]
        if not path.is_file() or any(name.startswith(".") and name != ".claude" for name in above):
            continue
        if path.name == "SKILL.md":
            yield "skills", path, "skills/one/SKILL.md", 1
        elif path.suffix == ".json" and handler_count(path):
            yield "handlers", path, "hooks/hooks.json", handler_count(path)
        elif path.suffix == ".md" and path.name.lower() != "readme.md" and "skills" not in above:
            for kind in ("commands", "agents"):
                if kind in above:
                    yield kind, path, f"{kind}/one.md", 1
                    break


def load_alone(path: Path, place: str, project: Project) -> Hook:
    """Load the file as the only part of a plugin."""
    plugin = project.hooks_folder / "plugin"
    shutil.rmtree(plugin, ignore_errors=True)
    (plugin / place).parent.mkdir(parents=True)
    shutil.copy(path, plugin / place)
    try:
        return plugins.load(Source("plugin", plugin, plugins), project)
    except ConfigError as error:
        return Hook("plugin", warnings=(str(error),))


def report(folder: Path, project: Project) -> None:
    found: Counter[str] = Counter()
    loaded: Counter[str] = Counter()
    for kind, path, place, expected in parts(folder):
        hook = load_alone(path, place, project)
        count = min(len(getattr(hook, kind)), expected)
        found[kind] += expected
        loaded[kind] += count
        if count < expected:
            print(f"  {path.relative_to(folder)}: {' '.join(hook.warnings)[:200]}")
    counts = ", ".join(f"{loaded[kind]}/{found[kind]} {kind}" for kind in KINDS)
    print(f"{folder.name}: {counts}; {loaded.total() / max(found.total(), 1):.1%}")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        project = project_at(Path(scratch), Environment({"HOME": scratch, "PATH": os.defpath}))
        for name in sys.argv[1:]:
            report(Path(name), project)


if __name__ == "__main__":
    main()
