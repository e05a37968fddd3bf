"""Results of every kind: today's, and those of the first release."""

from conftest import ROOT, strict_json
from frozen_cases import CASES, result_file

import emotional_resonance as er
from emotional_resonance.analysis.result import result_from

RELEASED = sorted((ROOT / "tests/promises/format-1").rglob("*.result.json"))


def frozen(case):
    """A copy of a case's result, which a test may alter."""
    return result_from(strict_json(result_file(case)))


def every_result():
    return {case: frozen(case) for case in CASES} | {path.name: er.load_result(path) for path in RELEASED}
