"""What bfloat16 does to readings and verdicts: `python bench/precision.py [MODEL]`.

The five published sets are read in both types, at the clip window, and each layer gets a hearing test.
"""

import sys

import numpy as np

import emotional_resonance as er
from emotional_resonance.stimuli import PUBLISHED_SETS


def main(name: str = "openai/whisper-base") -> None:
    models = [er.load_model(name, window="clip", dtype=dtype, device="cpu") for dtype in ("fp32", "bf16")]
    errors, moves, changed = [], [], []
    for design in PUBLISHED_SETS:
        clips = er.make_clips(design)
        exact, rounded = (er.listen(clips, model) for model in models)
        before, after = (er.hearing_test(readings).data["layers"] for readings in (exact, rounded))
        for layer in exact.layers:
            errors.append(np.linalg.norm(rounded[layer] - exact[layer], axis=1) / np.linalg.norm(exact[layer], axis=1))
            moves.append(abs(after[layer]["accuracy"] - before[layer]["accuracy"]))
            if after[layer]["verdict"] != before[layer]["verdict"]:
                changed.append(f"{design} at {layer}: {before[layer]['verdict']} to {after[layer]['verdict']}")
    print(f"a reading moves by {np.median(errors):.1%} of its length (at most {np.max(errors):.1%})")
    print(f"an accuracy moves by {100 * np.mean(moves):.1f} points on average (at most {100 * max(moves):.1f})")
    print(f"{len(changed)} of {len(moves)} verdicts change", *changed, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
