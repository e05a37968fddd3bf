"""Every kind of analysis stores the numbers, verdicts, hashes and file names that `frozen/` holds."""

import re

import pytest
from conftest import strict_json
from frozen_cases import CASES, FROZEN, recorded

from emotional_resonance.analysis.catalogue import BUILT_IN_ANALYSES

# Their sounds and weights come of floating-point sums, so the digests of those, and last digits, vary by machine.
COMPUTED = {"evidence", "influence", "influence-graded"}
DIGEST = re.compile(r"[0-9a-f]{12,}")


def differences(old, new, exact, where=""):
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return [each for key in old for each in differences(old[key], new[key], exact, f"{where}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for at in range(len(old)) for each in differences(old[at], new[at], exact, f"{where}/{at}")]
    if isinstance(old, float) and isinstance(new, float):
        same = new == pytest.approx(old, rel=2e-3, abs=1e-4 if exact else 2e-3)
    elif isinstance(old, str) and isinstance(new, str) and not exact:
        same = DIGEST.sub("", old) == DIGEST.sub("", new)
    else:
        same = old == new and type(old) is type(new)
    return [] if same else [f"{where}: {str(old)[:200]} became {str(new)[:200]}"]


@pytest.mark.parametrize("case", CASES)
def test_nothing_has_moved(case):
    old, new = strict_json(FROZEN / f"{case}.json"), recorded(case)
    if case in COMPUTED:
        old, new = ({key: each[key] for key in ("registration", "result")} for each in (old, new))
    assert not differences(old, new, exact=case not in COMPUTED)


def test_every_kind_is_frozen():
    kinds = {strict_json(FROZEN / f"{case}.json")["result"]["analysis"] for case in CASES}
    assert kinds == set(BUILT_IN_ANALYSES), "Add a case to frozen_cases.py, and run that file with its name."


def test_a_moved_number_or_key_is_noticed():
    assert differences({"a": [0.5]}, {"a": [0.51]}, True) and differences({"a": 1}, {"a": 1.0}, True)
    assert differences({"a": 1}, {"a": 1, "b": 2}, True) and not differences({"a": [0.5]}, {"a": [0.5000001]}, True)
