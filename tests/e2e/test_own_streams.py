"""A Python hook runs in our process, yet its children get neither our stdin nor our stdout."""

import json

import pytest

from tests.support.program import superagent
from tests.support.python_hooks import python_hook

NOISY = "import subprocess\nsubprocess.run('echo noise; cat > stolen', shell=True)"


@pytest.mark.parametrize("output_format", ["json", "stream-json"])
def test_a_one_shot_run_prints_only_its_json(project, model_server, output_format):
    python_hook(project, "start", NOISY)

    model_server.script("Hello.")
    flags = "--base-url", model_server.url, "--model", "scripted", "--output-format", output_format

    done = superagent(project, *flags, "-p", "Hi", stdin="for the next program")

    assert [json.loads(line) for line in done.stdout.splitlines()][-1]["status"] == "done"
    assert "noise" in done.stderr
    assert (project.root / "stolen").read_text() == ""


def test_a_subcommand_prints_only_its_result(project):
    python_hook(project, "pre_tool", NOISY)

    done = superagent(project, "ih", "call", "echo", '{"text": "hello"}', stdin="for the next program")

    assert done.stdout == "hello\n"
    assert (project.root / "stolen").read_text() == ""
