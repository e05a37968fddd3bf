"""The evidence cards: `python runs/episode_4.py my-runs`. It needs RAVDESS and EMOPIA in RESONANCE_DATA."""

import sys
from pathlib import Path

import emotional_resonance as er

WRITTEN = " (a model-written prediction)."


def speech() -> er.ClipSet:
    clips = er.corpus("ravdess", part="speech")
    return clips.select(label=["fearful", "calm"], sentence="dogs", intensity="strong", repetition="01").level_matched()


def music() -> er.ClipSet:
    """24 excerpts of each arousal, from 48 different songs."""
    clips = er.corpus("emopia", first=10)
    table = clips.table.sample(frac=1, random_state=0).drop_duplicates("song").groupby("arousal").head(24)
    return er.ClipSet(table.assign(label=table["arousal"]), clips.audio, name="emopia-arousal").level_matched()


def roughness() -> er.ClipSet:
    clips = er.make_clips("roughness")
    return clips.select(variant=clips.table["variant"].unique()[1])


SPEECH = {"positive": "fearful", "negative": "calm", "group_by": "speaker"}
SPEECH |= {"options": ["Dogs are sitting by the door!", "Dogs are sitting by the door."]}
SEEN = "The same analysis of the same clips, untrimmed, for which this prediction was written."
RUNS = [
    (
        "whisper-tiny/fearful-speech",
        speech,
        "evidence",
        SPEECH,
        "Is fear in a voice decodable, used and causal?",
        "Yes, all three",
        SEEN,
    ),
    (
        "whisper-tiny/fearful-speech",
        speech,
        "perturb",
        SPEECH | {"changes": ["pitch=4", "level=12", "tilt=9", "speed=1.25", "noise=15"]},
        "Which changes to the voice flip a prediction?",
        "Raising the pitch flips the most, toward fearful",
        SEEN,
    ),
    (
        "whisper-tiny/roughness-card",
        roughness,
        "evidence",
        {"options": ["(buzzing)", "(humming)"]},
        "Is roughness decodable, used and causal?",
        "It is decodable, and not shown to be used or causal",
        None,
    ),
    (
        "whisper-base/musical-arousal",
        music,
        "evidence",
        {"positive": "high", "negative": "low", "options": ["(upbeat music)", "(gentle music)"]},
        "Is musical arousal decodable, used and causal?",
        "Yes, all three",
        SEEN,
    ),
]


def main(out: str, only_register: str = "") -> None:
    for name, clips, analysis, plan, question, prediction, replicates in RUNS:
        run, model = Path(out, name), "openai/" + name.split("/")[0]
        if only_register:
            words = {"question": question, "prediction": prediction + WRITTEN, "replicates": replicates}
            er.register(clips(), model, out=run, analysis=analysis, **words, **plan)
        else:
            print(getattr(er, analysis)(clips(), model, out=run, **plan), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
