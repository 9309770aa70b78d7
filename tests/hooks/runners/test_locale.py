"""A hook gets the same text in every locale."""

import json
import os
import shutil
import subprocess

import pytest

from tests.hooks.runners.rig import EVENT, PYTHON, start_worker_line
from tests.support.program import PROGRAM
from tests.support.session import active_hook, handler

TEXT = "touch x # 秘密 é😀"
REQUEST = EVENT._replace(input={"text": TEXT})
COUNT = "import json, sys; text = json.load(sys.stdin)['text']; print(len(text), text)"


@pytest.fixture(scope="session")
def big5(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    command = ["localedef", "-f", "BIG5", "-i", "zh_TW", folder / "zh_TW.BIG5"]
    if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("localedef cannot build zh_TW.BIG5 here")
    return {"LOCPATH": str(folder), "LANG": "zh_TW.BIG5"}


@pytest.fixture(params=["LANG=zh_TW.BIG5", "LC_ALL=zh_TW.BIG5", "LC_ALL=C", "PYTHONIOENCODING=latin-1"])
def locale(request, monkeypatch):
    if "BIG5" in request.param:
        monkeypatch.setenv("LOCPATH", request.getfixturevalue("big5")["LOCPATH"])
    monkeypatch.setenv(*request.param.split("="))


async def test_python_reads_and_writes_utf8_in_every_mode(locale, rig):
    expected = f"{len(TEXT)} {TEXT}\n"
    done = await rig.same_both_ways(rig.program(f"{PYTHON} main.py", {"main.py": COUNT}), REQUEST)
    assert done.stdout == expected
    assert (await rig.cold(rig.program(f"{PYTHON} -I main.py"), REQUEST)).stdout == expected
    worker = rig.program(
        start_worker_line(rig.folder, "answer(stdout=request['input']['text'])"), mode="worker"
    )
    assert (await rig.run(worker, REQUEST)).stdout == TEXT


async def test_a_shell_counts_characters(locale, rig):
    program = rig.program(("bash", "-c", "read -r line; echo ${#line}"))
    assert (await rig.cold(program, EVENT._replace(input="秘密"))).stdout == "4\n"


async def test_a_hook_may_choose_its_own_encoding(rig):
    program = rig.program(
        'echo "$LC_ALL $PYTHONIOENCODING"', env={"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    )
    assert (await rig.cold(program)).stdout == "C ascii\n"


async def test_a_utf8_locale_is_left_alone(rig, monkeypatch):
    monkeypatch.setenv("LANG", "de_DE.utf8")
    assert (await rig.cold(rig.program('echo "$LANG"'))).stdout == "de_DE.utf8\n"


def run_in_big5(project, big5, *words, stdin=b""):
    command = [PROGRAM, *(word.encode("big5") for word in words)]
    return subprocess.run(command, input=stdin, cwd=project.root, env=os.environ | big5, capture_output=True)


@pytest.mark.parametrize(
    "gate", ["grep -q 秘密 && exit 2", ["sh", "-c", "grep -q 秘密 && exit 2"], 'grep -q "$WORD" && exit 2']
)
def test_text_in_a_manifest_matches_the_payload(project, big5, gate):
    active_hook(project, "gate", handler("pre_tool", gate, env={"WORD": "秘密"}))
    payload = {"hook_event_name": "PreToolUse", "tool_name": "bash", "tool_input": {"command": TEXT}}
    done = run_in_big5(project, big5, "ih", "fire", "--agent", "claude", stdin=json.dumps(payload).encode())
    assert b"denied this" in done.stdout + done.stderr


def test_typed_words_arrive_as_utf8(project, big5):
    folder = active_hook(
        project, "note", slash_commands=[{"name": "note", "command": 'printf %s "$1" > said'}]
    )
    run_in_big5(project, big5, "/note", "秘密")
    assert (folder / "said").read_bytes() == "秘密".encode()
