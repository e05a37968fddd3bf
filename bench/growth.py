"""How each analysis of readings grows from 2,000 to 20,000 clips: `python bench/growth.py [GROUPS] [ANALYSIS …]`.

The readings are one random layer, 1,280 wide, in 5 groups unless you give another number. Each analysis has its default
number of permutations. Each figure comes from a process of its own, and the memory is that whole process's.
"""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
from measuring import peak_gigabytes, timed

import emotional_resonance as er

WIDTH, FEW, MANY = 1_280, 2_000, 20_000
TWO = {"positive": "fear", "negative": "calm"}
ANALYSES = {
    "probe": lambda run: er.probe(run, **TWO),
    "hearing-test": lambda run: er.hearing_test(run, **TWO),
    "hearing-test-ridge": lambda run: er.hearing_test(run, **TWO, detector="ridge"),
    "thresholds-ridge": lambda run: er.thresholds(run, **TWO, detector="ridge"),
    "decode": lambda run: er.decode(run, target="emotion"),
    "decode-rating": lambda run: er.decode(run, target="valence"),
    "transfer": lambda run: er.transfer(run, between="room", **TWO),
    "transfer-classes": lambda run: er.transfer(run, between="room", labels=["calm", "fear", "joy"]),
    "reference-test": er.reference_test,
    "cka": er.cka,
    "direction": lambda run: er.direction(run, **TWO),
}


def readings(count: int, groups: int, labels: list[str]) -> er.Readings:
    draw = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "label": draw.choice(labels, count),
            "emotion": draw.choice(list("abcdefgh"), count),
            "valence": draw.normal(size=count),
            "gap": draw.choice([1, 2, 4], count),
            "room": draw.choice(["dry", "hall"], count),
            "source": np.arange(count) % groups,
        }
    )
    table.loc[0, "label"] = "silence"
    return er.Readings.from_arrays({"encoder": draw.standard_normal((count, WIDTH), dtype=np.float32)}, table)


def measure(name: str, count: int, groups: int) -> list[float]:
    labels = ["calm", "fear", "joy"] if name in ("transfer-classes", "reference-test") else ["calm", "fear"]
    ANALYSES[name](readings(300, 5, labels))  # so that no import is timed
    run = readings(count, groups, labels)
    return [timed(lambda: ANALYSES[name](run))[0], peak_gigabytes()]


def apart(name: str, count: int, groups: str) -> list[float]:
    command = [sys.executable, __file__, "one", name, str(count), groups]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main(groups: str = "5", *names: str) -> None:
    for name in names or ANALYSES:
        (few, _), (many, memory) = apart(name, FEW, groups), apart(name, MANY, groups)
        print(f"{name}: {few:.2f} s, then {many:.1f} s (× {many / few:.1f}) in {memory:.2f} GB", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["one"]:
        print(json.dumps(measure(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))))
    else:
        main(*sys.argv[1:])
