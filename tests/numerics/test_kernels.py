"""A linear kernel gives the same bits as plain Python and compiled."""

import pytest

import praxigram
from benchmarks import inputs
from praxigram.numerics import kernels
from tests.shapes.flocks import flock
from tests.tasks.helpers import study_of


@pytest.mark.parametrize(
    ("analyse", "tables"),
    [
        (praxigram.compute_metrics, inputs.events(2000, 100, "random")),
        (praxigram.fit_shape, {"tracks": flock(frames=80, animals=4, lead=3)}),
        (praxigram.analyze_gaze, inputs.signals(1500, 2)),
        (
            praxigram.learn_task,
            {"steps": study_of(["abcde", "acbdbe", "badce", "abde"] * 3).table("steps")},
        ),
    ],
)
def test_results_do_not_depend_on_when_numba_takes_over(analyse, tables, monkeypatch):
    found = []
    for budget in (10**9, 0):
        monkeypatch.setattr(kernels._LinearKernel, "elements_left", budget)
        found.append(analyse(praxigram.Study(**tables)).tables())
        assert budget == 0 or 0 < kernels._LinearKernel.elements_left < budget
    plain, compiled = found
    assert all(table.equals(compiled[name]) for name, table in plain.items())
