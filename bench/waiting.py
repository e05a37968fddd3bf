"""Where users wait, against another checkout in the same run: `python bench/waiting.py OLD_CHECKOUT [WORK …]`.

`extract` reads 500 WAV files with `log-mel`, twice. `decode` scores one layer of a 7B model's size: 1,440 clips of 24
speakers, with RAVDESS's mix of eight classes, and 4,096 units. `floor` does that with no permutations. `first-look`
runs the commands of `make first-look`, with RAVDESS under RESONANCE_DATA. Each side runs in a process of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from measuring import timed

import emotional_resonance as er


def extract() -> dict:
    with tempfile.TemporaryDirectory() as folder:
        for at in range(500):
            soundfile.write(f"{folder}/{at}.wav", np.random.default_rng(at).normal(0, 0.1, 180_000), 48_000)
        er.listen(er.make_clips("tempo").select(key="C"), "log-mel")  # so that no import is timed
        (first, _), (second, again) = (timed(lambda: er.listen(folder, "log-mel")) for _ in range(2))
    return {"first": first, "seconds": second, "answers": again["encoder"][:, 0].tolist()}


def decode(permutations: int = 99) -> dict:
    draw, classes, speakers = np.random.default_rng(0), (np.arange(1_440) % 15 + 1) // 2, np.arange(1_440) // 60
    states = draw.normal(size=(1_440, 4_096)) + 0.05 * draw.normal(size=(8, 4_096))[classes]
    states += 0.5 * draw.normal(size=(24, 4_096))[speakers]
    table = pd.DataFrame({"label": [f"class {each}" for each in classes], "source": speakers})
    er.decode(er.Readings.from_arrays({"encoder": states[:, :2]}, table), permutations=0)  # so that no import is timed
    readings = er.Readings.from_arrays({"encoder": states}, table)
    seconds, result = timed(lambda: er.decode(readings, permutations=permutations))
    score = result.data["layers"]["encoder"]
    return {"seconds": seconds, "answers": [score["accuracy"], score["p_value"] or 1, *(score["flip_band"] or [])]}


def first_look() -> dict:
    commands = [
        "corpus ravdess --part speech --speakers 1-16 --out train.csv",
        "corpus ravdess --part speech --speakers 17-24 --out test.csv",
        "pocket build --hears emotions --train-on train.csv --out pocket",
        "influence --battery graded --scope first-look --clips test.csv --model pocket --page a.html --json a.json",
    ]
    with tempfile.TemporaryDirectory() as folder:
        program = [sys.executable, "-m", "emotional_resonance"]
        steps = [timed(partial(subprocess.check_output, [*program, *each.split()], cwd=folder)) for each in commands]
        trials = json.loads(Path(folder, "a.json").read_text())["trials"]
    print("Each command's seconds:", *(round(seconds) for seconds, _ in steps), file=sys.stderr)
    answers = np.concatenate([np.ravel(trials[role]["log_odds"]) for role in sorted(trials)])
    return {"seconds": sum(seconds for seconds, _ in steps), "answers": answers.tolist()}


WORKS = {"extract": extract, "decode": decode, "floor": partial(decode, permutations=0), "first-look": first_look}


def apart(work: str, checkout: Path) -> dict:
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"RESONANCE_CACHE": cache, "PYTHONPATH": str(checkout)}
        return json.loads(subprocess.check_output([sys.executable, __file__, "-", work], env=env))


def main(old: str, *works: str) -> None:
    for work in works or ("extract", "decode"):
        before, now = apart(work, Path(old)), apart(work, Path(__file__).parent.parent)
        gap = np.abs(np.subtract(before["answers"], now["answers"])).max()
        print(f"{work}: {before['seconds']:.1f} s before, {now['seconds']:.1f} s now", end=", ")
        print(f"ratio {before['seconds'] / now['seconds']:.2f}; the answers differ by {gap:.0e}")
        if "first" in now:
            print(f"  the first took {now['first']:.1f} s, which is {now['first'] / now['seconds']:.1f} times as long")


if __name__ == "__main__":
    if sys.argv[1] == "-":
        print(json.dumps(WORKS[sys.argv[2]]()))
    else:
        main(*sys.argv[1:])
