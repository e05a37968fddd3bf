"""Episode 5's runs: `python runs/episode_5.py my-runs my-runs/weights`. It needs RAVDESS, EmoDB and Emotify."""

import shutil
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import emotional_resonance as er

WRITTEN = " (a model-written prediction)."
QUESTION = "Does fearful speech shift the tone and threat items toward fear, against calm, happy and sad speech?"
TRIAL = (
    "An exploratory trial on these actors, with other items and clips that were not level-matched. The tests "
    "themselves were settled on actors 1-16."
)
FIRST_TRY = (
    "A first run on these clips, in which the positive control was 'unclear'. Trimming the training clips was chosen "
    "after that, and after seeing that it helps a probe to name these clips."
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


MUSIC = ["tense", "calm", "joyful", "sad"]
MUSIC_POCKETS = [Pocket("pocket-music", "emotions"), Pocket("pocket-music-nothing", "nothing")]
TASK_QUESTION = "Does fearful sound change accuracy on the tasks, and does it shift the items as steering fear does?"
EARLIER_RUNS = (
    "The graded items had been given after these actors' clips, and their pattern was known to correlate about as well "
    "with written sadness as with written fear. No task had been given after a sound, and no matched steering run."
)
TASK_PREDICTIONS = {
    ("pocket-emotions", "ravdess-tasks"): "Shifts is 'yes'. Neither accuracy nor same is 'yes'",
    ("pocket-music", "emotify"): "Shifts is 'unclear', since tense music is not told from sad. Accuracy is not 'yes'",
    ("pocket-cues", "ravdess-tasks"): "Neither shifts nor accuracy is 'yes'",
    ("pocket-emotions", "emotify"): "Neither shifts nor accuracy is 'yes', since it has heard no music",
    ("pocket-nothing-0", "ravdess-tasks"): "Neither shifts nor accuracy is 'yes'",
    ("pocket-music-nothing", "emotify"): "Neither shifts nor accuracy is 'yes'",
}


def unseen_speakers() -> dict[str, er.ClipSet]:
    actors = er.corpus("ravdess", part="speech", speakers=range(17, 25))
    return {
        "ravdess": actors.select(label=["fearful", "calm", "happy", "sad"]),
        "emodb": er.corpus("emodb").select(label=["fearful", "neutral", "happy", "sad"]),
    }


def register(pocket: Pocket, model: Path, corpus: str, clips: er.ClipSet, out: Path, seen: str | None = None) -> None:
    """On EmoDB, neutral stands in for calm. There, and for the negative controls, only `shifts` is tested."""
    whole = corpus == "ravdess" and pocket.hears != "nothing"
    er.register(
        clips,
        model,
        out=out,
        analysis="influence",
        question=QUESTION,
        prediction=PREDICTIONS[pocket.hears] + WRITTEN,
        replicates=TRIAL if whole else seen,
        scope="full" if whole else "shifts",
        labels=["fearful", "calm" if corpus == "ravdess" else "neutral", "happy", "sad"],
    )


def build(out: str, weights: str) -> None:
    training = er.corpus("ravdess", part="speech", speakers=range(1, 17))
    for pocket in POCKETS:
        print(er.build_pocket(Path(weights, pocket.name), hears=pocket.hears, train_on=training, seed=pocket.seed))
        Path(out, pocket.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(weights, pocket.name, "pocket.json"), Path(out, pocket.name, "build.json"))


def trimmed(clips: er.ClipSet) -> er.ClipSet:
    """Cut as our copy of EmoDB is: with no silence at either end, and at most 2 s long."""

    def speech_alone(clip_id: str) -> np.ndarray:
        audio = clips.audio(clip_id)
        loud = np.flatnonzero(np.abs(audio) > 0.05 * np.abs(audio).max())
        return audio[loud[0] : loud[-1]][: 2 * 16_000]

    return er.ClipSet(clips.table.drop(columns="path"), speech_alone, name="ravdess-trimmed")


def explain(out: str) -> None:
    """Post hoc: do the states that the join reads carry to EmoDB, or to its own actors when cut as EmoDB's are?"""
    labels = ["fearful", "neutral", "happy", "sad"]
    training = er.corpus("ravdess", part="speech", speakers=range(1, 17)).select(label=labels)
    first, *others = (
        er.listen(clips.level_matched(), "openai/whisper-base", window="clip", layers="enc_3", trim=False)
        for clips in (training, trimmed(training), unseen_speakers()["emodb"])
    )
    found = er.transfer(first, *others, labels=labels, detector="ridge")
    found.save(Path(out, "pocket-emotions", "ears.json"))
    print(found)


def second_try(out: str, weights: str) -> None:
    """Chosen after looking: the same two models, taught on trimmed clips, and tested on EmoDB again."""
    training = trimmed(er.corpus("ravdess", part="speech", speakers=range(1, 17)))
    clips, pockets = unseen_speakers()["emodb"], [Pocket(f"{each.name}-trimmed", each.hears) for each in POCKETS[:2]]
    for pocket in pockets:
        model, folder = Path(weights, pocket.name), Path(out, pocket.name)
        print(er.build_pocket(model, hears=pocket.hears, train_on=training))
        register(pocket, model, "emodb", clips, folder / "emodb", FIRST_TRY)
        shutil.copy(model / "pocket.json", folder / "build.json")
    for pocket in pockets:
        print(er.influence(clips, Path(weights, pocket.name), out=Path(out, pocket.name, "emodb")), flush=True)


def music() -> tuple[er.ClipSet, er.ClipSet]:
    """Emotify's tracks to train on and to test on. The artists are dealt in turn, those of the rarest label first."""
    tracks = er.corpus("emotify", margin=0.1, first=15).select(label=MUSIC)
    rarity = tracks.table["label"].map(tracks.table["label"].value_counts())
    artists = rarity.groupby(tracks.table["source"]).min().sort_values(kind="stable").index.tolist()
    return tracks.select(source=artists[::2]), tracks.select(source=artists[1::2])


def tasks(out: str, weights: str) -> None:
    """The tasks, and outside against inside. Only the two positive controls are looked into."""
    training_tracks, tracks = music()
    voices, training_voices = unseen_speakers()["ravdess"], er.corpus("ravdess", part="speech", speakers=range(1, 17))
    for pocket in [*POCKETS[:3], *MUSIC_POCKETS]:
        model, training = Path(weights, pocket.name), training_tracks if pocket in MUSIC_POCKETS else training_voices
        print(er.build_pocket(model, hears=pocket.hears, train_on=training), flush=True)
        Path(out, pocket.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(model / "pocket.json", Path(out, pocket.name, "build.json"))
    runs = [(name, run, tracks if run == "emotify" else voices) for name, run in TASK_PREDICTIONS]
    for name, run, clips in runs:
        is_control = (name, run) in list(TASK_PREDICTIONS)[:2]
        sizes = (
            {"labels": MUSIC, "per_condition": 16, "per_group": 1} if clips is tracks else {"per_group": 1 + is_control}
        )
        er.register(
            clips,
            Path(weights, name),
            out=Path(out, name, run),
            analysis="influence",
            question=TASK_QUESTION,
            prediction=TASK_PREDICTIONS[name, run] + WRITTEN,
            replicates=None if clips is tracks else EARLIER_RUNS,
            battery="tasks",
            scope="full" if is_control else "shifts",
            **sizes,
        )
    for name, run, clips in runs:
        start = time.monotonic()
        print(er.influence(clips, Path(weights, name), out=Path(out, name, run)))
        print(f"{name}/{run} took {(time.monotonic() - start) / 60:.1f} min.", flush=True)


def main(out: str, weights: str, *named: str) -> None:
    """Every run is registered before the first is begun."""
    steps = named or ("build", "register", "run", "explain", "second-try", "tasks")
    if "build" in steps:
        build(out, weights)
    runs = [(pocket, corpus, clips) for corpus, clips in unseen_speakers().items() for pocket in POCKETS]
    for pocket, corpus, clips in runs if "register" in steps else []:
        register(pocket, Path(weights, pocket.name), corpus, clips, Path(out, pocket.name, corpus))
    for pocket, corpus, clips in runs if "run" in steps else []:
        run, start = Path(out, pocket.name, corpus), time.monotonic()
        print(er.influence(clips, Path(weights, pocket.name), out=run))
        print(f"{run} took {(time.monotonic() - start) / 60:.1f} min.", flush=True)
    if "explain" in steps:
        explain(out)
    if "second-try" in steps:
        second_try(out, weights)
    if "tasks" in steps:
        tasks(out, weights)


if __name__ == "__main__":
    main(*sys.argv[1:])
