"""How time and memory grow with the clips: `python bench/scaling.py`. Each figure comes from a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import noise_clips, peak_gigabytes, timed

import emotional_resonance as er

WIDTH = 1_280


def extraction(count: int) -> float:
    """whisper-tiny at the clip window, where all that is not the model weighs most."""
    from emotional_resonance.models.listeners import Settings
    from emotional_resonance.models.loader import open_model

    listener = open_model("openai/whisper-tiny", Settings(window="clip"), device="cpu")
    er.listen(noise_clips(2, seed=1), listener)
    return timed(lambda: er.listen(noise_clips(count), listener, out=Path(os.environ["RESONANCE_CACHE"], "run")))[0]


def scoring(count: int, layers: int) -> float:
    """The default hearing test on random readings in 20 groups, each layer read from disk."""
    clips = [{"clip_id": at, "label": ["calm", "fear"][at % 2], "source": at // 2 % 20} for at in range(count - 1)]
    manifest = er.listen(noise_clips(1), "loudness").manifest | {
        "clips": [*clips, {"clip_id": "silence", "label": "silence"}]
    }
    manifest |= {"layers": [*(f"enc_{at}" for at in range(layers - 1)), "encoder"], "extras": []}
    draw, run = np.random.default_rng(0), Path(os.environ["RESONANCE_CACHE"], "run")
    er.Readings(manifest, lambda _: draw.standard_normal((count, WIDTH), dtype=np.float32)).save(run)
    return timed(lambda: er.hearing_test(run))[0]


def apart(*arguments: object) -> np.ndarray:
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, __file__, *map(str, arguments)], os.environ | {"RESONANCE_CACHE": cache}
        figures = json.loads(subprocess.run(command, env=env, check=True, capture_output=True).stdout)
    print(*arguments, "took {:.1f} s and {:.2f} GB".format(*figures), flush=True)
    return np.array(figures)


def main() -> None:
    for name, few, many, rest in [("extraction", 145, 1_450, []), ("scoring", 2_000, 20_000, [3])]:
        small = apart(name, few, *rest)
        print("ten times the clips: time ×{:.1f}, memory ×{:.2f}".format(*apart(name, many, *rest) / small))
    apart("scoring", 20_000, 6)
    importing = [sys.executable, "-c", "import emotional_resonance"]
    print(f"starting Python and importing: {timed(lambda: subprocess.run(importing, check=True))[0]:.2f} s")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps([globals()[sys.argv[1]](*map(int, sys.argv[2:])), peak_gigabytes()]))
    else:
        main()
