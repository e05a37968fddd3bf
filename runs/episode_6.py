"""The voice evaluations: `python runs/episode_6.py my-runs LISTS`. It needs RAVDESS and EmoDB.

LISTS is a folder with the `manifest.csv` and `baselines.csv` of SpectroMood's English set.
"""

import os
import sys
from pathlib import Path
from typing import Any

import emotional_resonance as er

READER, LARGER = (f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "1.7B"))
KNOWN = "The same evaluation on untrimmed clips, whose outcome was known, and Episode 3's decodings."
PREDICTIONS = {
    "rule": "It is above chance and below 60%, and ranks arousal with an AUC above 0.8",
    "reader": "It cannot be told from chance",
    "classifier": "It names between 50% and 75%",
    "probe": "It names at least 80%, and recalls both fear and sadness",
    "hybrid": "It does worse than its own classifier",
    "larger-reader": "It names under 40%, and the guide's gain cannot be told from zero",
    "larger-hybrid": "It is above chance, and no better than its own classifier",
    "classifier-from-ravdess": "It is above chance, and below the classifier that is trained on this corpus",
    "probe-from-ravdess": "It is above chance, and below the probe that is trained on this corpus",
}


def evaluations(lists: str) -> dict[str, dict[str, Any]]:
    ravdess, emodb = er.corpus("ravdess", part="speech"), er.corpus("emodb")
    english = {"clips": lists, "audio": Path(os.environ["RESONANCE_DATA"], "ravdess")}
    richest = {"clips": emodb, "setups": ["plots+features+guide"]}  # a text model is slow on 368 clips
    return {
        "english-rule": english | {"decider": "rule"},
        "emodb-rule": {"clips": emodb, "decider": "rule"},
        "english-probe": english | {"decider": "probe", "train": ravdess},
        "english-classifier": english | {"decider": "classifier", "train": ravdess},
        "emodb-probe": {"clips": emodb, "decider": "probe"},
        "emodb-classifier": {"clips": emodb, "decider": "classifier"},
        "emodb-probe-from-ravdess": {"clips": emodb, "decider": "probe", "train": ravdess},
        "emodb-classifier-from-ravdess": {"clips": emodb, "decider": "classifier", "train": ravdess},
        "english-reader": english | {"decider": READER},
        "english-hybrid": english | {"decider": "hybrid", "model": READER, "train": ravdess},
        "english-larger-reader": english | {"decider": LARGER, "setups": ["features+guide", "features"]},
        "english-larger-hybrid": english
        | {"decider": "hybrid", "model": LARGER, "train": ravdess, "setups": ["features+guide"]},
        "emodb-reader": richest | {"decider": READER},
        "emodb-hybrid": richest | {"decider": "hybrid", "model": READER},
    }


def main(out: str, lists: str, step: str = "evaluate") -> None:
    for name, options in evaluations(lists).items():
        run, kind = Path(out, "voice", name), name.partition("-")[2]
        if step == "register":
            words = {
                "question": "How often is the intended emotion named?",
                "replicates": KNOWN * ("probe" in kind) or None,
            }
            er.register_voice(
                out=run, prediction=f"{PREDICTIONS[kind]} (a model-written prediction).", **words, **options
            )
        else:
            print(er.evaluate_voice(out=run, **options), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
