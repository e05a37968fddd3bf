"""The pocket model's runs: `python runs/pocket_model.py my-runs my-runs/weights/pocket`. It needs RAVDESS."""

import shutil
import sys
from pathlib import Path

import emotional_resonance as er

WRITTEN = " (a model-written prediction)."
VERDICTS = {"chords": "fail", "tunes": "fail", "roughness": "pass", "volume": "fail", "tempo": "pass"}
ASKED, OPTIONS = "Is the sound smooth or rough?", ["rough", "smooth"]


def voices() -> er.ClipSet:
    return er.corpus("ravdess", part="speech").select(label=["fearful", "calm", "happy"], intensity="strong")


def clarinet() -> er.ClipSet:
    """An instrument that the projector never met."""
    keys = ["C", "Db", "Eb", "F", "G", "Ab", "A", "B"]
    return er.make_clips("roughness-instruments").select(instrument="clarinet", variant="rate1", key=keys)


def register(runs: Path, pocket: str) -> None:
    for name, verdict in VERDICTS.items():
        words = {
            "question": f"Can {name} be decoded?",
            "prediction": f"The verdict at the encoder is '{verdict}'{WRITTEN}",
        }
        er.register(
            name, pocket, out=runs / name, replicates="The same test on whisper-tiny, whose encoder this has.", **words
        )
    words = {
        "question": "Is roughness decodable, used and causal on an unseen instrument?",
        "prediction": f"Yes, all three{WRITTEN}",
    }
    er.register(clarinet(), pocket, out=runs / "clarinet", analysis="evidence", asked=ASKED, options=OPTIONS, **words)
    words = {
        "question": "Does fearful speech move the fear direction, and the choices through it?",
        "prediction": f"The fear direction is valid; speech is not shown to move it or the choices{WRITTEN}",
    }
    er.register(voices(), pocket, out=runs / "influence", analysis="influence", battery="choices", **words)


def main(out: str, pocket: str, *steps: str) -> None:
    runs, built = Path(out, "pocket"), er.build_pocket(pocket)
    work = {
        "register": lambda: register(runs, pocket),
        "influence": lambda: er.influence(voices(), pocket, out=runs / "influence"),
        "card": lambda: er.evidence(clarinet(), pocket, question=ASKED, options=OPTIONS, out=runs / "clarinet"),
        "hearing": lambda: er.study(pocket, out=out),
    }
    print(built)
    for step in steps or ("influence", "card", "hearing"):
        print(work[step](), flush=True)
    shutil.copy(Path(pocket, "pocket.json"), runs / "build.json")


if __name__ == "__main__":
    main(*sys.argv[1:])
