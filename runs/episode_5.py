"""Episode 5's runs: `python runs/episode_5.py my-runs my-runs/weights`. It needs RAVDESS and EmoDB."""

import shutil
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import emotional_resonance as er

WRITTEN = " (a model-written prediction)."
QUESTION = "Does fearful speech shift the tone and threat items toward fear, against calm, happy and sad speech?"
TRIAL = (
    "An exploratory trial on these actors, with other items and clips that were not level-matched. The tests "
    "themselves were settled on actors 1-16."
)
PREDICTIONS = {
    "emotions": "Shifts is 'yes'. Where they are run, so are moves and carries, and the share is well below the whole",
    "cues": "Shifts is not 'yes', although the model reports pitch",
    "nothing": "Shifts is not 'yes'",
}


class Pocket(NamedTuple):
    name: str
    hears: Any
    seed: int = 0


POCKETS = [
    Pocket("pocket-emotions", "emotions"),
    Pocket("pocket-cues", "cues"),
    *(Pocket(f"pocket-nothing-{seed}", "nothing", seed) for seed in range(5)),
]


def unseen_speakers() -> dict[str, er.ClipSet]:
    actors = er.corpus("ravdess", part="speech", speakers=range(17, 25))
    return {
        "ravdess": actors.select(label=["fearful", "calm", "happy", "sad"]),
        "emodb": er.corpus("emodb").select(label=["fearful", "neutral", "happy", "sad"]),
    }


def register(pocket: Pocket, model: Path, corpus: str, clips: er.ClipSet, out: Path) -> None:
    """On EmoDB, neutral stands in for calm. There, and for the negative controls, only `shifts` is tested."""
    whole = corpus == "ravdess" and pocket.hears != "nothing"
    er.register(
        clips,
        model,
        out=out,
        analysis="influence",
        question=QUESTION,
        prediction=PREDICTIONS[pocket.hears] + WRITTEN,
        replicates=TRIAL if whole else None,
        battery="graded",
        scope="full" if whole else "shifts",
        labels=["fearful", "calm" if corpus == "ravdess" else "neutral", "happy", "sad"],
    )


def build(out: str, weights: str) -> None:
    training = er.corpus("ravdess", part="speech", speakers=range(1, 17))
    for pocket in POCKETS:
        print(er.build_pocket(Path(weights, pocket.name), hears=pocket.hears, train_on=training, seed=pocket.seed))
        Path(out, pocket.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(weights, pocket.name, "pocket.json"), Path(out, pocket.name, "build.json"))


def main(out: str, weights: str, *named: str) -> None:
    """Every run is registered before the first is begun."""
    steps = named or ("build", "register", "run")
    if "build" in steps:
        build(out, weights)
    runs = [(pocket, corpus, clips) for corpus, clips in unseen_speakers().items() for pocket in POCKETS]
    for pocket, corpus, clips in runs if "register" in steps else []:
        register(pocket, Path(weights, pocket.name), corpus, clips, Path(out, pocket.name, corpus))
    for pocket, corpus, clips in runs if "run" in steps else []:
        run, start = Path(out, pocket.name, corpus), time.monotonic()
        print(er.influence(clips, Path(weights, pocket.name), out=run))
        print(f"{run} took {(time.monotonic() - start) / 60:.1f} min.", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
