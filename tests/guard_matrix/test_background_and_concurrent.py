"""The rows for background commands and concurrent calls, which need another probe than the other ways."""

import json

import pytest

from tests.guard_matrix import protections
from tests.guard_matrix.protections import BLOCKING, REDACTING
from tests.guard_matrix.stage import PROBE_SCRIPT, SECRET, TOOL, Observed, add_probe, words_that_ran
from tests.guard_matrix.ways import CALLS, sent_to
from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import superagent


def run_one_shot(project, server, *flags):
    run = superagent(project, *server.flags, *flags, "--output-format", "stream-json", "go")
    return Observed(sent_to(server), run.stdout + run.stderr)


@pytest.fixture
def background(project, model_server, monkeypatch):
    monkeypatch.setattr(protections, "TOOL", "bash")
    write(project.root / "probe.sh", f'SUPERAGENT_CWD=.\necho "$1" | {{\n{PROBE_SCRIPT}}}')
    for number, args in enumerate(CALLS, 1):
        model_server.script(call("bash", command=f"sh probe.sh {args['word']}", background=True))
        model_server.script(call("bash_output", id=f"bg-{number}", wait=60))
    return lambda: run_one_shot(project, model_server, "--allow", "bash")


@pytest.fixture
def concurrent(project, model_server):
    manifest_path = add_probe(project) / "hook.json"
    manifest = json.loads(manifest_path.read_text())
    manifest["tools"][0]["read_only"] = True
    manifest_path.write_text(json.dumps(manifest))
    model_server.script([call(TOOL, **args) for args in CALLS])
    return lambda: run_one_shot(project, model_server)


def cells(table):
    chosen = []
    for way in ("background", "concurrent"):
        for name, protection in table.items():
            # Calls run together only when their tools declare that they change nothing, a gate included.
            if way == "concurrent" and "changed" in name:
                continue
            chosen.append(pytest.param(protection, way, id=f"{name}-{way}"))
    return chosen


@pytest.mark.parametrize("way", ["background", "concurrent"])
def test_without_protection_both_calls_run(project, request, way):
    observed = request.getfixturevalue(way)()
    assert words_that_ran(project) == ["harmless", "forbidden"]
    assert SECRET in observed.to_model


@pytest.mark.parametrize(("protection", "way"), cells(BLOCKING))
def test_the_forbidden_call_never_runs(project, request, protection, way):
    run = request.getfixturevalue(way)
    protection.set_up(project)
    observed = run()
    assert words_that_ran(project) == ["harmless"]
    assert protection.cause in observed.everything


@pytest.mark.parametrize(("protection", "way"), cells(REDACTING))
def test_the_secret_is_never_shown_or_stored(project, request, protection, way):
    run = request.getfixturevalue(way)
    protection.set_up(project)
    observed = run()
    assert words_that_ran(project) == ["harmless", "forbidden"]
    assert protection.cause in observed.to_model
    assert SECRET not in observed.everything
    for path in project.settings_folder.rglob("*"):
        assert not path.is_file() or SECRET.encode() not in path.read_bytes(), path
