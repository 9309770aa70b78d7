"""Past a limit, a refusal that names it. Each runs in a process with little memory and CPU time."""

import json
import os
import re
import resource
import sys
from functools import partial
from importlib import import_module

import pytest

from superagent.core.errors import SuperagentError
from superagent.core.tool import ToolError
from superagent.system.storage import write_json
from superagent.tools.memory import MEMORY_WRITE
from tests.support.files import REPOSITORY, write
from tests.support.program import superagent
from tests.support.tools import tool_context

MANIFEST, CECLI, SKILL = "internal-hooks/big/hook.json", ".cecli.conf.yml", ".agents/skills/big/SKILL.md"
MIB = 2**20


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    if sys.platform == "linux":  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))


def capped(project, *words):
    result = superagent(project, *words, preexec_fn=cap)
    assert result.returncode >= 0 and "Traceback" not in result.stderr, result.stderr[-2000:]
    return result.stdout + result.stderr


def alias_bomb():
    return "hooks: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


def gate(**matches):
    return {"hooks": [{"event": "user_prompt", "command": "true", "matches": matches}]}


OUTSIZED = {
    "size": (MANIFEST, lambda: " " * 50 * MIB, "limit of 5 MiB"),
    "nesting": (MANIFEST, lambda: "[" * 10_000 + "]" * 10_000, "limit of 64 levels"),
    "nesting in JSON5": (MANIFEST, lambda: "{a:" * 1_000_000, "limit of 64 levels"),
    "values": (MANIFEST, lambda: "[" + "[]," * 1_500_000 + "0]", "limit of 200,000 values"),
    "values in JSON5": (MANIFEST, lambda: "{a:[" + "0," * 2_500_000 + "]}", "limit of 200,000 values"),
    "digits": (MANIFEST, lambda: "1" * MIB, "too many digits"),
    "entries": (MANIFEST, lambda: {"hooks": [{}] * 5_001}, "limit of 5,000 entries"),
    "remote schema": (
        MANIFEST,
        lambda: {"parameters": {"$ref": "https://example.invalid/"}},
        "nothing is fetched",
    ),
    "pattern length": (MANIFEST, lambda: gate(prompt_matches="a" * 201), "limit of 200 characters"),
    "pattern groups": (MANIFEST, lambda: gate(prompt_matches="((((a))))"), "limit of 3 levels"),
    "pattern repeats": (MANIFEST, lambda: gate(prompt_matches="(a{9999}){9999}"), "more than 100,000"),
    "aliases": (CECLI, alias_bomb, "limit of 200,000 values"),
    "aliases of a text": (
        CECLI,
        lambda: f"a: &a {'x' * MIB}\nhooks: [{'*a,' * 9_999}]",
        "limit of 200,000 values",
    ),
    "nesting in YAML": (CECLI, lambda: "hooks: " + "[" * MIB, "limit of 64 levels"),
    "front matter": (SKILL, lambda: "---\n" + "a: b: c\n" * 500_000 + "---\n", "limit of 64,000 characters"),
}


@pytest.mark.parametrize("name", OUTSIZED)
def test_an_outsized_hook_is_refused(project, name):
    place, content, limit = OUTSIZED[name]
    write(project.root / place, content())
    assert limit in capped(project, "--activate", "all", "-p", "/context")


AWKWARD = {
    "unknown keys": (MANIFEST, lambda: {f"key{n}": 1 for n in range(150_000)}, "key49: unknown key"),
    "skipped handlers": ("hooks.json", lambda: {"PostToolUse": [{"ran": "x"}] * 4_000}, "[49].run: missing"),
    "a number in base 60": (CECLI, lambda: "hooks: " + "1:" * 2_000_000 + "1", "is not an object"),
    "an open string": (MANIFEST, lambda: '// c\n["' + '\\"' * 2_000_000, "invalid JSON"),
    "open comments": (MANIFEST, lambda: "/* " * 1_500_000, "invalid JSON"),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_hook_within_the_limits_is_answered(project, name):
    place, content, message = AWKWARD[name]
    write(project.root / place, content())
    assert message in capped(project, "--activate", "all", "-p", "/context")


def test_too_many_jobs_and_too_long_a_task_are_refused(project):
    assert "at most 25,000 characters" in capped(project, "cron", "add", "x" * 25_001, "--every", "1h")
    write(project.root / ".agent/cron.json", {"jobs": [{"prompt": "p", "cron": "@daily"}] * 50_000})
    assert "at most 50 jobs" in capped(project, "cron", "list")


def test_a_huge_file_is_not_read(project):
    os.truncate(write(project.root / "huge", ""), 1024 * MIB)  # Sparse, so it takes no room.
    assert "limit of 32 MiB" in capped(project, "ih", "call", "read_file", json.dumps({"file_path": "huge"}))


def test_nothing_is_stored_that_could_not_be_read_again(tmp_path):
    path = write(tmp_path / "state.json", "{}")
    with pytest.raises(SuperagentError, match="limit of 5 MiB"):
        write_json(path, ["x" * 5 * MIB])
    assert path.read_text() == "{}"


async def test_memory_is_bounded_but_can_always_be_fixed(project):
    remember = partial(MEMORY_WRITE.run, context=tool_context(project))
    with pytest.raises(ToolError, match="limit of 25,000 characters"):
        await remember({"name": "long", "content": "x" * 25_001})
    for number in range(1000):
        write(project.root / f".agent/memory/{number}.md", "A note.")
    with pytest.raises(ToolError, match="limit of 1,000 notes"):
        await remember({"name": "more", "content": "x"})
    for name, content in (("1", "Replaced."), ("2", ""), ("more", "x")):
        assert not (await remember({"name": name, "content": content})).is_error


def test_the_page_of_limits_is_true():
    """Each row that names a constant gives its value first."""
    rows = re.findall(
        r"\| ([\d,.]+)( MiB)?[^|]*\|[^|]*\| `([\w.]+)\.(\w+)` \|", (REPOSITORY / "docs/limits.md").read_text()
    )
    assert len(rows) > 25
    for number, unit, module, constant in rows:
        stated = float(number.replace(",", "")) * (MIB if unit else 1)
        assert getattr(import_module(f"superagent.{module}"), constant) == stated, constant
