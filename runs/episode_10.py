"""Episode 10's runs: `python runs/episode_10.py my-runs`. It needs Emotify and RAVDESS, and two hours on one core."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import zscore

import emotional_resonance as er

WRITTEN = " (a model-written prediction)."
MODELS: dict[str, dict[str, Any]] = {
    "whisper-base": {"model": "openai/whisper-base"},
    # Its first four layers of twelve, which halves the cost.
    "wav2vec2-base-960h": {"model": "facebook/wav2vec2-base-960h", "layers": "enc_0:enc_3"},
}
PRIMARY = "enc_3"
CUES = ["level", "brightness", "onsets", "pitch", "roughness", "tempo", "mode", "genre"]
TRIAL = "An exploratory trial with whisper-base on each track's first 30 s, in which enc_3 was chosen after looking."


def fearful_and_calm() -> er.ClipSet:
    return er.corpus("ravdess", part="speech").select(label=["fearful", "calm"]).level_matched()


def register(folder: Path, music: er.ClipSet, voices: er.ClipSet) -> None:
    reading = MODELS[folder.name] | {"replicates": TRIAL}
    er.register(
        music,
        out=folder / "emotify",
        analysis="agreement",
        question="How near does the model come to Emotify's listeners, and does it add to genre and simple acoustics?",
        prediction="It follows them on at least eight emotions, and reaches 50% to 85% of the ceiling for tension. It "
        f"adds to genre and simple acoustics for at least three{WRITTEN}",
        votes=music.votes,
        beyond=["genre"],
        **reading,
    )
    er.register(
        music,
        out=folder / "emotify",
        analysis="explain",
        question="What is the probe of tension made of?",
        prediction=f"The cues account for 30% to 70% of its guesses, and most of that is held in common{WRITTEN}",
        target="tension",
        cues=CUES,
        primary=PRIMARY,
        **reading,
    )
    er.register(
        voices,
        out=folder / "fearful-calm",
        analysis="transfer",
        question="Does the direction from calm to fearful voices rank the music's tension?",
        prediction=f"It is not shown to do better than shuffled directions{WRITTEN}",
        others=[music.name],
        positive="fearful",
        negative="calm",
        target="tension",
        primary=PRIMARY,
        **reading,
    )


def listen(folder: Path, music: er.ClipSet, voices: er.ClipSet) -> tuple[er.Readings, er.Readings]:
    reading = MODELS[folder.name]
    return er.listen(music, out=folder / "emotify", **reading), er.listen(
        voices, out=folder / "fearful-calm", **reading
    )


def score(folder: Path, music: er.ClipSet, voices: er.ClipSet) -> None:
    heard_music, heard_voices = listen(folder, music, voices)
    print(er.agreement(heard_music, music.votes, beyond=["genre"]))
    print(er.explain(heard_music, target="tension", cues=CUES, primary=PRIMARY))
    print(
        er.transfer(heard_voices, heard_music, positive="fearful", negative="calm", target="tension", primary=PRIMARY)
    )


def controls(folder: Path, music: er.ClipSet) -> None:
    """Post hoc: two made-up models. One is a noisy copy of the real baselines, and one also holds the votes."""
    heard, draw = er.load_readings(folder / "emotify"), np.random.default_rng(0)
    simple = heard.controls("baseline") | {name: np.nan_to_num(cue) for name, cue in heard.controls("measured").items()}
    means = music.votes.groupby("clip_id").mean().loc[heard.clips["clip_id"]]
    copied = zscore(np.hstack([*simple.values(), pd.get_dummies(heard.clips["genre"])]))
    copied = copied @ draw.normal(size=(copied.shape[1], 512)) / copied.shape[1] ** 0.5 + draw.normal(size=(400, 512))
    blurred = zscore(means.to_numpy()) + draw.normal(size=means.shape)
    for name, states in {"copy": copied, "planted": copied + blurred @ draw.normal(size=(9, 512)) / 3}.items():
        readings = er.Readings.from_arrays({"encoder": states}, heard.clips, baselines=simple, name="emotify")
        print(er.agreement(readings.save(folder.parent / "made-up" / name), music.votes, beyond=["genre"]))


def main(out: str, step: str = "score", *models: str) -> None:
    music, voices = er.corpus("emotify"), fearful_and_calm()
    if step == "controls":
        return controls(Path(out, "whisper-base"), music)
    for name in models or MODELS:
        {"register": register, "listen": listen, "score": score}[step](Path(out, name), music, voices)


if __name__ == "__main__":
    main(*sys.argv[1:])
