"""The pocket model's runs: `python runs/pocket_model.py my-runs my-runs/weights/pocket`."""

import shutil
import sys
from pathlib import Path

import emotional_resonance as er

WRITTEN = " (a model-written prediction)."
ASKED, OPTIONS = "Is the sound smooth or rough?", ["rough", "smooth"]


def clarinet() -> er.ClipSet:
    """An instrument that the projector never met."""
    keys = ["C", "Db", "Eb", "F", "G", "Ab", "A", "B"]
    return er.make_clips("roughness-instruments").select(instrument="clarinet", variant="rate1", key=keys)


def register(runs: Path, pocket: str) -> None:
    words = {
        "question": "Is roughness decodable, used and causal on an unseen instrument?",
        "prediction": f"Yes, all three{WRITTEN}",
    }
    words["replicates"] = "The same card on an earlier build, whose outcome was known."
    er.register(clarinet(), pocket, out=runs / "clarinet", analysis="evidence", asked=ASKED, options=OPTIONS, **words)


def main(out: str, pocket: str, *steps: str) -> None:
    runs, built = Path(out, "pocket"), er.build_pocket(pocket)
    work = {
        "register": lambda: register(runs, pocket),
        "card": lambda: er.evidence(clarinet(), pocket, question=ASKED, options=OPTIONS, out=runs / "clarinet"),
    }
    print(built)
    for step in steps or ("card",):
        print(work[step](), flush=True)
    shutil.copy(Path(pocket, "pocket.json"), runs / "build.json")


if __name__ == "__main__":
    main(*sys.argv[1:])
