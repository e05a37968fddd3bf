"""A whole hearing test against scikit-learn's `permutation_test_score`: `python bench/scoring.py`.

The readings are random, at the size of a 7B model's. scikit-learn is timed on a part of the work and scaled up.
"""

import time

import numpy as np
from measuring import peak_gigabytes
from sklearn.model_selection import LeaveOneGroupOut, permutation_test_score
from sklearn.neighbors import NearestCentroid

import emotional_resonance as er

LAYERS, WIDTH, PERMUTATIONS = 33, 4_096, 1_000
PART, ROUNDS = 19, 3  # scikit-learn does this many permutations of one layer, in each round


def main() -> None:
    real = er.listen("tempo", "loudness", cache=False)  # for its clips, baselines and ideal observer
    fast, draw = (real.clips["label"] == "fear").to_numpy(), np.random.default_rng(0)
    names = ["encoder", *(f"lm_{index}" for index in range(LAYERS - 1))]
    layers = {
        name: (draw.normal(size=(145, WIDTH)) + 0.004 * index * fast[:, None]).astype(np.float32)
        for index, name in enumerate(names)
    }
    readings = er.Readings(
        real.manifest | {"layers": names}, lambda name: layers[name] if name in layers else real.stored_array(name)
    )

    def theirs(layer: str, permutations: int) -> float:
        options = {"groups": real.clips["key"][:144], "cv": LeaveOneGroupOut(), "n_permutations": permutations}
        return float(permutation_test_score(NearestCentroid(), layers[layer][:144], fast[:144], **options)[0])

    ours_took, theirs_took = [], []
    for _ in range(ROUNDS):  # the two sides take turns, so that both meet the same load
        start = time.perf_counter()
        result = er.hearing_test(readings, permutations=PERMUTATIONS)
        middle = time.perf_counter()
        theirs("encoder", PART)
        ours_took.append(middle - start)
        theirs_took.append((time.perf_counter() - middle) / (PART + 1) * (PERMUTATIONS + 1) * LAYERS)

    same = sum(np.isclose(theirs(name, 1), result.data["layers"][name]["accuracy"]) for name in names)
    ours, scaled = np.median(ours_took), np.median(theirs_took)
    print(f"hearing_test, with both nulls and every control: {ours:.2f} s")
    print(f"permutation_test_score, scaled from {PART} permutations of one layer: {scaled:,.0f} s")
    print(f"ratio: {scaled / ours:,.0f}; same accuracy at {same} of {LAYERS} layers; peak {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
