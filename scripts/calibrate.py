"""The whole calibration: `python scripts/calibrate.py`, on every core. It writes runs/calibration.json.

Name some routines, as in `python scripts/calibrate.py hearing "best layer"`, to measure only those again.
The exit status is 1 if a bound is missed.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the arrays are tiny

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

from emotional_resonance.calibration.rates import Rates, calibration_cases, failed_bounds, measure_rates
from emotional_resonance.calibration.routines import ROUTINES
from emotional_resonance.core.files import FORMAT_VERSION, SCORING_VERSION, read_json, write_json
from emotional_resonance.core.messages import progress

RECORD = Path(__file__).parent.parent / "runs/calibration.json"


def main(names: list[str]) -> None:
    if unknown := set(names) - ROUTINES.keys():
        sys.exit(f"There is no routine {', '.join(unknown)}. Choose from: {', '.join(ROUTINES)}.")
    wanted = [case for case in calibration_cases() if not names or case[0] in names]
    earlier = read_json(RECORD)["rates"] if names and RECORD.exists() else []
    rows = [Rates(**row) for row in earlier if row["routine"] not in names]
    with ProcessPoolExecutor() as pool:
        for rates in progress(pool.map(measure_rates, *zip(*wanted, strict=True)), "Calibrating", "case", len(wanted)):
            rows += rates
    rows.sort(key=lambda row: list(ROUTINES).index(row.routine))
    versions = {"format_version": FORMAT_VERSION, "scoring_version": SCORING_VERSION}
    write_json(RECORD, versions | {"rates": [asdict(row) for row in rows]})
    if missed := [miss for row in rows for miss in failed_bounds(row)]:
        sys.exit("\n  ".join(["These bounds were missed:", *missed]))
    print(f"All {len(rows)} rows meet their bounds.")


if __name__ == "__main__":
    main(sys.argv[1:])
