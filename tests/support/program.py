import subprocess
import sys
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("superagent"))


def superagent(project, *words, stdin="", **options):
    """Run the installed program in the project, with no terminal."""
    options.setdefault("cwd", project.root)
    return subprocess.run(
        [PROGRAM, *words], input=stdin, capture_output=True, text=True, timeout=120, **options
    )
