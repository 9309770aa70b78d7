"""Every protection through every way to run a tool.

A new way is a function in ways.py, and a new kind of protection is a row in protections.py.
"""

import pytest

from tests.guard_matrix import lost_verdicts
from tests.guard_matrix.protections import BLOCKING, REDACTING, sandboxed_gate
from tests.guard_matrix.stage import SECRET, add_probe, words_that_ran
from tests.guard_matrix.ways import EXPORTED, WAYS
from tests.support.sandbox import break_bubblewrap, needs_bubblewrap


def cells(protections):
    return [
        pytest.param(protection, way, id=f"{name}-{way_name}")
        for name, protection in protections.items()
        for way_name, way in WAYS.items()
        if way_name not in protection.not_in
    ]


def sampled_cells(protections):
    """Each row takes one of our own ways and one export, in turn. `--every-mode` runs them all."""
    chosen = []
    for row, (name, protection) in enumerate(protections.items()):
        for group in ([way for way in WAYS if way not in EXPORTED], EXPORTED):
            ways = [way for way in group if way not in protection.not_in]
            for column, way in enumerate(ways):
                marks = [] if column == row % len(ways) else [pytest.mark.only_in_every_mode]
                chosen.append(pytest.param(protection, WAYS[way], id=f"{name}-{way}", marks=marks))
    return chosen


@pytest.fixture(autouse=True)
def probe(project):
    add_probe(project)


@pytest.mark.parametrize("way", WAYS)
def test_without_protection_both_calls_run(project, model_server, way):
    observed = WAYS[way](project, model_server)
    assert words_that_ran(project) == ["harmless", "forbidden"]
    assert SECRET in observed.to_model


@pytest.mark.parametrize(("protection", "way"), cells(BLOCKING) + sampled_cells(lost_verdicts.BLOCKING))
def test_the_forbidden_call_never_runs(project, model_server, protection, way):
    protection.set_up(project)
    observed = way(project, model_server)
    assert words_that_ran(project) == ["harmless"]
    assert protection.cause in observed.everything


@pytest.mark.parametrize(("protection", "way"), cells(REDACTING) + sampled_cells(lost_verdicts.REDACTING))
def test_the_secret_is_never_shown_or_stored(project, model_server, protection, way):
    protection.set_up(project)
    observed = way(project, model_server)
    assert words_that_ran(project) == ["harmless", "forbidden"]
    assert protection.cause in observed.to_model
    assert SECRET not in observed.everything
    for path in project.settings_folder.rglob("*"):
        assert not path.is_file() or SECRET.encode() not in path.read_bytes(), path


@needs_bubblewrap
@pytest.mark.parametrize("way", WAYS)
def test_a_gate_whose_sandbox_cannot_start_blocks_every_call(
    project, model_server, tmp_path, monkeypatch, way
):
    sandboxed_gate("true", project)
    break_bubblewrap(tmp_path, monkeypatch)
    assert "its sandbox cannot" in " ".join(WAYS[way](project, model_server).everything.split())
    assert words_that_ran(project) == []
