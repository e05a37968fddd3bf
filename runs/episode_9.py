"""Episode 9's runs: `python runs/episode_9.py my-runs`. It needs RAVDESS and EmoDB."""

import sys
from pathlib import Path

import numpy as np

import emotional_resonance as er

MODEL, WRITTEN = "openai/whisper-base", " (a model-written prediction)."
SHARED_LABELS = ["angry", "fearful", "happy", "neutral", "sad"]
SCALINGS = {"all-layers": None, "all-layers-normalised": "speaker"}

DECODED = "How well are the emotions decoded from all layers side by side, for unseen speakers?"
CARRIED = "Do five emotions that are learnt on RAVDESS carry to EmoDB?"
SEEN = "The same analysis of the same clips, untrimmed, for which this prediction was written."
PREDICTIONS = {
    ("ravdess", "decode", None): "Within three points of 77%",
    ("ravdess", "decode", "speaker"): "Within three points of 83%, and clearly better than without normalising",
    ("emodb", "decode", None): "Above 85%, and clearly better than every baseline",
    ("emodb", "decode", "speaker"): "Above 85%, and no worse than without normalising",
    ("ravdess", "transfer", None): "They carry, but under half of the clips are named rightly",
    ("ravdess", "transfer", "speaker"): "They carry, and at least ten points better than without normalising",
}


def corpora() -> dict[str, er.ClipSet]:
    """RAVDESS gets two columns that come nearer to published protocols. Which actors go where is our own choice."""
    ravdess = er.corpus("ravdess", part="speech")
    actors = ravdess.table["speaker"].astype(int)
    parts = np.select([actors <= 20, actors <= 22], ["train", "dev"], "test")
    table = ravdess.table.drop(columns="path").assign(six_folds=(actors - 1) // 4, split=parts)
    return {"ravdess": er.ClipSet(table, ravdess.audio, name="ravdess"), "emodb": er.corpus("emodb")}


def register(folder: Path, clips: dict[str, er.ClipSet]) -> None:
    for (corpus, analysis, column), prediction in PREDICTIONS.items():
        name = next(name for name, each in SCALINGS.items() if each == column)
        if analysis == "decode":
            plan = {"question": DECODED, "permutations": 39, "group_by": "speaker"}
        else:
            plan = {"question": CARRIED, "others": ["emodb"], "labels": SHARED_LABELS, "detector": "ridge"}
        er.register(
            clips[corpus],
            MODEL,
            out=folder / f"{corpus}-{name}",
            analysis=analysis,
            prediction=prediction + WRITTEN,
            replicates=SEEN,
            window="clip",
            primary="all",
            normalize_by=column,
            **plan,
        )


def without_trimming(folder: Path, clips: dict[str, er.ClipSet]) -> None:
    """What trimming the silence from each clip's ends costs within a corpus, and gains between the two."""
    ravdess, emodb = (
        er.listen(each, MODEL, window="clip", trim=False, out=folder / f"{corpus}-untrimmed")
        for corpus, each in clips.items()
    )
    for readings in (ravdess, emodb):
        print(er.decode(readings, primary="all", group_by="speaker", permutations=0), flush=True)
    print(er.transfer(ravdess, emodb, primary="all", labels=SHARED_LABELS, detector="ridge"))


def main(out: str) -> None:
    folder, clips = Path(out, "whisper-base-clip-window"), corpora()
    register(folder, clips)
    for name in SCALINGS:
        ravdess, emodb = (
            er.listen(each, MODEL, window="clip", baselines=["prosody"], out=folder / f"{corpus}-{name}")
            for corpus, each in clips.items()
        )
        print(er.decode(ravdess), er.decode(emodb), er.transfer(ravdess, emodb), sep="\n\n", flush=True)
        # These two depart from the registration, and so are exploratory.
        print(er.decode(ravdess, folds="six_folds", permutations=0))
        print(er.decode(ravdess, folds="split", mapping={"calm": "neutral"}, labels=[], permutations=0), flush=True)
    without_trimming(folder, clips)


if __name__ == "__main__":
    main(*sys.argv[1:])
