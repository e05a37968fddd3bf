"""Episode 11's runs: `python runs/episode_11.py my-runs`. It needs RAVDESS, and a quarter of an hour on one core."""

import sys
from pathlib import Path

from episode_4 import SPEECH, WRITTEN, roughness, speech

import emotional_resonance as er

MODEL = "openai/whisper-tiny"
CAPTIONS = {"options": ["(screaming)", "(talking)"]}
RUNS = [
    (
        "fearful-inside",
        "trace",
        SPEECH,
        "Where does fear in a voice travel on its way to the exclamation mark?",
        "The whole sound recovers over 70% of the gap at every encoder layer. No stretch recovers half, and the most "
        "is in the second half of the speech. The decoder's text holds over half of it by dec_2",
    ),
    (
        "fearful-inside",
        "units",
        SPEECH | {"layer": "encoder"},
        "Which of the encoder's units carry fear, and does the exclamation mark need them?",
        "At least eight of the best ten are confirmed, and silencing them removes under a fifth of the gap",
    ),
    (
        "fearful-inside",
        "repair",
        SPEECH,
        "Whisper ends most fearful sentences with a full stop. Can it be repaired?",
        "No repair is selective, since moving the threshold alone gives over 85%",
    ),
    (
        "fearful-captions",
        "repair",
        SPEECH | CAPTIONS,
        "Can Whisper be made to caption fearful voices as screaming?",
        "It gives one answer to over 90% of the clips, and no repair is selective",
    ),
    (
        "roughness-inside",
        "repair",
        {"options": ["(buzzing)", "(humming)"]},
        "Whisper gives rough and smooth sounds one caption, as its evidence card showed. Can it be repaired?",
        "A repair raises its accuracy above chance, but so does moving the threshold, and none is selective",
    ),
]


def main(out: str, *names: str) -> None:
    model = er.load_model(MODEL)
    for name, analysis, plan, question, prediction in RUNS:
        if name in names or not names:
            clips, run = roughness() if name.startswith("roughness") else speech(), Path(out, "whisper-tiny", name)
            words = {"question": question, "prediction": prediction + WRITTEN}
            er.register(clips, model, out=run, analysis=analysis, **words, **plan)
    for name, analysis, *_ in RUNS:
        if name in names or not names:
            clips = roughness() if name.startswith("roughness") else speech()
            print(getattr(er, analysis)(clips, model, out=Path(out, "whisper-tiny", name)))


if __name__ == "__main__":
    main(*sys.argv[1:])
