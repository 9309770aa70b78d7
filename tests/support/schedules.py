import json
import re
import subprocess
from contextlib import contextmanager

from tests.support.files import write_hook
from tests.support.program import PROGRAM, superagent

TICK = """\
echo "$1 $WHO" >> "$SUPERAGENT_CWD/ticks"
while [ -e "$SUPERAGENT_CWD/hold-$1" ]; do sleep 0.05; done
echo "ticked $1"
"""


def write_tick_hook(project):
    """`/tick NAME` notes its name and $WHO, then waits while hold-NAME exists. This gives their reader."""
    command = {"name": "tick", "description": "Note a run.", "command": "sh tick.sh"}
    write_hook(project, "tick", {"slash_commands": [command]}, {"tick.sh": TICK})
    path = project.root / "ticks"
    return lambda: [tuple(line.split()) for line in path.read_text().splitlines()] if path.exists() else []


def cron(project, *words):
    result = superagent(project, "cron", *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def add(project, *words, flags=()):
    result = superagent(project, *flags, "cron", "add", *words)
    assert result.returncode == 0, result.stderr
    return re.match(r"Cron job created: (\w{8})\b", result.stdout)[1]


def listed(project, *words):
    return json.loads(cron(project, "list", "--json", *words))


def logged(project):
    return json.loads(cron(project, "log", "--json"))


@contextmanager
def running(argv, **options):
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def daemon(project, *words, **options):
    return running([PROGRAM, "--activate", "tick", "cron", "run", *words], cwd=project.root, **options)
