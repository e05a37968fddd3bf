"""A seeded slice of the calibration, and the record of the whole. `scripts/calibrate.py` makes that record."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT, strict_json

from emotional_resonance.analysis.catalogue import BUILT_IN_ANALYSES
from emotional_resonance.calibration import routines
from emotional_resonance.calibration.claims import PRINTED
from emotional_resonance.calibration.designs import SIMULATED_DESIGNS
from emotional_resonance.calibration.rates import RUNS, Rates, calibration_cases, failed_bounds, measure_rates
from emotional_resonance.core.files import SCORING_VERSION
from emotional_resonance.stats import permutation

SLICE = [case for case in calibration_cases() if case[1] in ("base", "11:1, own", "between", "5 classes", "position")]


@pytest.mark.parametrize(("routine", "design"), SLICE)
def test_a_slice_meets_the_bounds(routine, design):
    measured = measure_rates(routine, design, runs=32)
    assert not [miss for rates in measured for miss in failed_bounds(rates)]
    assert all(failed_bounds(replace(rates, found_strong=0)) for rates in measured if rates.found_strong is not None)


# Where clips are least like independent draws, the permutation tests get enough runs to show one false alarm in seven.
PERMUTED = [("hearing", "between"), ("hearing", "own effects"), ("classes", "between"), ("ratings", "between")]


def missed(routine, design, runs=200):
    routines._shared_nulls.cache_clear()
    found = " ".join(miss for rates in measure_rates(routine, design, runs) for miss in failed_bounds(rates))
    routines._shared_nulls.cache_clear()
    return found


@pytest.mark.parametrize(("routine", "design"), PERMUTED)
def test_a_permutation_test_holds_its_level_on_clips_that_are_alike(routine, design):
    assert not missed(routine, design)


@pytest.mark.parametrize(("routine", "design"), PERMUTED)
def test_that_goes_red_if_the_null_is_shuffled_over_clips(routine, design, monkeypatch):
    def over_clips(truth, groups, *rest):
        return permutation.permutation_null(truth, np.arange(len(groups)), *rest)

    monkeypatch.setattr(routines, "permutation_null", over_clips)
    assert "false alarms" in missed(routine, design)


@pytest.mark.parametrize("design", ["base", "between", "11:1, own"])
def test_the_slice_goes_red_if_the_effect_is_never_found(design, monkeypatch):
    monkeypatch.setattr(permutation, "two_sided_p_values", lambda accuracies: np.ones((2, len(accuracies))))
    assert f"hearing, p, {design}: 0% of strong effects found" in missed("hearing", design, runs=32)


def test_the_slice_catches_a_null_that_is_too_easy(monkeypatch):
    def even_steps(states, count, seed, *_):
        steps = np.random.default_rng(seed).normal(size=(count, states.shape[1]))
        return steps / np.linalg.norm(steps, axis=1, keepdims=True)

    monkeypatch.setattr(routines, "random_unit_directions", even_steps)
    assert any(
        "false alarms" in miss for rates in measure_rates("steering", "base", runs=100) for miss in failed_bounds(rates)
    )


def test_every_analysis_has_a_row():
    assert set(BUILT_IN_ANALYSES) <= {each.analysis for each in PRINTED}, "List its claims in calibration/claims."
    assert {name for each in PRINTED for name in each.routines} == {routine for routine, _ in SLICE}


def test_the_record_is_whole_and_meets_the_bounds():
    record = strict_json(ROOT / "runs/calibration.json")
    rates, draw = [Rates(**row) for row in record["rates"]], np.random.default_rng(0)
    due = {
        (name, statement, design)
        for name, design in calibration_cases()
        for statement in routines.ROUTINES[name].run(SIMULATED_DESIGNS[design], draw, 1)
    }
    assert {(each.routine, each.statement, each.design) for each in rates} == due, "Run scripts/calibrate.py."
    assert record["scoring_version"] == SCORING_VERSION and all(
        RUNS in (each.runs, each.planted_runs) for each in rates
    )
    assert not [miss for each in rates for miss in failed_bounds(each)]
