import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bundled.running import BUNDLED, manifest_of, reply_of, run, run_command, run_event, run_tool
from tests.support.files import REPOSITORY
from tests.support.toolchains import require_program

TEMPLATES = REPOSITORY / "templates"
COMPILERS = {"go": "go", "rust": "cargo"}
SOURCES = {"node": "index.js", "python": "main.py", "sh": "hook.sh", "go": "main.go", "rust": "src/main.rs"}
EVENTS = [
    ("pre_tool", {"toolName": "bash", "args": {"name": "x", "toolName": "y"}}, "saw pre_tool bash"),
    ("post_tool", {"toolName": "grep", "args": {}, "result": "", "isError": False}, "saw post_tool grep"),
    ("pre_command", {"command": "/td x", "name": "todos", "args": "x"}, "saw pre_command todos"),
    ("post_command", {"command": "/td x", "name": "todos", "args": "x"}, "saw post_command todos"),
]

pytestmark = pytest.mark.usefixtures("toolchains")


def lay_out(root, language, *overlays):
    if language in COMPILERS:
        require_program(COMPILERS[language])
    folder = root / "internal-hooks" / "9-Lives_"
    for layer in ("common", language, *overlays):
        shutil.copytree(TEMPLATES / layer, folder, dirs_exist_ok=True)
    for file in (folder / "hook.json", folder / SOURCES[language]):
        file.write_text(file.read_text().replace("{{name}}", folder.name))
    return folder


def run_dev(folder, root):
    command = (
        manifest_of(folder).get("dev") or json.loads((folder / "package.json").read_text())["scripts"]["dev"]
    )
    return run(folder, command, root, stdin=(folder / "test-payload.json").read_text())


def uncomment_denial(source):
    lines = source.read_text().splitlines()
    at = next(index for index, line in enumerate(lines) if "To block a call" in line)
    marker = lines[at].split()[0] + " "
    del lines[at]
    while lines[at].lstrip().startswith(marker):
        lines[at] = lines[at].replace(marker, "", 1)
        at += 1
    source.write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize("language", SOURCES)
def test_a_template_greets_watches_and_denies_once_told_to(root, language):
    folder = lay_out(root, language)
    assert run_dev(folder, root).stdout == "Hello, Ada!\n"
    assert run_tool(folder, root, {}).stdout == "Hello, world!\n"
    assert run_tool(folder, root, {"name": 'é "a:b" \\n'}).stdout == 'Hello, é "a:b" \\n!\n'
    assert run_command(folder, root).stdout == "Hello, world!\n"
    assert run_command(folder, root, "it's", "$(x)", "--tool").stdout == "Hello, it's $(x) --tool!\n"
    for event, fields, line in EVENTS:
        result = run_event(folder, root, event, fields)
        assert (result.returncode, result.stdout) == (0, line + "\n")
    uncomment_denial(folder / SOURCES[language])
    assert json.loads(run_event(folder, root, *EVENTS[0][:2]).stdout)["decision"] == "deny"


@pytest.mark.parametrize(("language", "binary"), [("go", "build/hook-*"), ("rust", "target/hook-*")])
def test_first_calls_may_arrive_together_and_only_another_source_builds_again(root, language, binary):
    folder = lay_out(root, language)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda name: run_command(folder, root, name), "ab"))
    assert [(each.stdout, each.stderr) for each in results] == [("Hello, a!\n", ""), ("Hello, b!\n", "")]
    (built,), source = [path.stat().st_mtime_ns for path in folder.glob(binary)], folder / SOURCES[language]
    os.utime(source, ns=(2 * built, 2 * built))
    assert run_command(folder, root).returncode == 0
    assert [path.stat().st_mtime_ns for path in folder.glob(binary)] == [built]
    source.write_text(source.read_text().replace("Hello", "Howdy"))
    os.utime(source, (0, 0))
    assert run_command(folder, root).stdout == "Howdy, world!\n"
    assert len(list(folder.glob(binary))) == 1


@pytest.mark.parametrize("language", ["node", "python"])
def test_a_worker_answers_each_request_and_outlives_a_bad_one(root, language):
    folder = lay_out(root, language, f"{language}-worker")
    inputs = [
        ("tool", {"name": "Ada"}),
        ("tool", None),
        ("command", ["a", "b"]),
        ("event", {"event": "pre_tool", "toolName": "bash", "args": {}}),
    ]
    requests = [
        {"id": n, "kind": kind, "name": "x", "input": given} for n, (kind, given) in enumerate(inputs)
    ]
    stdin = "".join(json.dumps(request) + "\n" for request in requests)
    result = run(folder, manifest_of(folder)["command"], root, stdin=stdin)
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["id"], each["exit"], each["stdout"]) for each in answers] == [
        (0, 0, "Hello, Ada!"),
        (1, 1, ""),
        (2, 0, "Hello, a b!"),
        (3, 0, "saw pre_tool bash"),
    ]
    assert run_dev(folder, root).stdout == "Hello, Ada!\n"


@pytest.mark.parametrize(
    "file",
    sorted([*BUNDLED.glob("*/tests/*.json"), *TEMPLATES.glob("common/tests/*.json")]),
    ids=lambda file: f"{file.parents[1].name}/{file.stem}",
)
def test_every_shipped_case_holds(root, file):
    folder = file.parents[1] if file.is_relative_to(BUNDLED) else lay_out(root, "node")
    case = json.loads(file.read_text())
    if "tool" in case:
        result = run_tool(folder, root, case["args"])
    elif "command" in case:
        result = run_command(folder, root, *case["command"].split()[1:])
    else:
        result = run_event(folder, root, case["event"], case["payload"])
    expected = case["expect"]
    reply = reply_of(result) if "event" in case else {}
    assert result.returncode == expected.get("exit", 0)
    assert expected.get("output", "") in result.stdout
    assert reply.get("decision", "none") == expected.get("decision", "none")
    assert expected.get("reason", "") in reply.get("reason", "")
