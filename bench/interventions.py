"""An evidence card against the same card at an earlier commit: `python bench/interventions.py [COMMIT] [KEYS]`.

Each side is a process of its own, with an empty cache. It reads the clips first, so that what is timed is the card's
interventions and statistics. The clips are those of `tempo` in some keys, on whisper-tiny at `encoder`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import timed

import emotional_resonance as er

ROOT = Path(__file__).resolve().parents[1]
OPTIONS = ["(fast beeping)", "(slow beeping)"]


def one_side(keys: int) -> dict:
    clips = er.make_clips("tempo")
    clips = clips.select(key=list(dict.fromkeys(clips.table["key"]))[:keys], label=["calm", "fear"])
    model = er.load_model("openai/whisper-tiny", device="cpu")
    reading, _ = timed(lambda: er.listen(clips, model))
    seconds, card = timed(lambda: er.evidence(clips, model, options=OPTIONS))
    outcomes = {"log-odds": card.data["log_odds"], "shift": card.data["causal"]["shift"]}
    outcomes |= {f"gap with {name}": change["mean"] for name, change in card.data["changes"].items()}
    return {"reading": reading, "seconds": seconds, "outcomes": outcomes}


def apart(package: Path, keys: str) -> dict:
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"PYTHONPATH": str(package), "RESONANCE_CACHE": cache}
        done = subprocess.run([sys.executable, __file__, "one", keys], env=env, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def main(commit: str = "139b075", keys: str = "2") -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        before = apart(Path(folder), keys)
    now = apart(ROOT, keys)
    print(
        f"{len(now['outcomes']['log-odds'])} clips: {before['seconds']:.1f} s at {commit}, {now['seconds']:.1f} s now"
    )
    whole = (before["seconds"] + before["reading"]) / (now["seconds"] + now["reading"])
    print(f"ratio {before['seconds'] / now['seconds']:.2f}; with the reading of the clips, {whole:.2f}")
    for name, ours in now["outcomes"].items():
        print(f"{name}: the same within {np.abs(np.subtract(ours, before['outcomes'][name])).max():.0e}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["one"]:
        print(json.dumps(one_side(int(sys.argv[2]))))
    else:
        main(*sys.argv[1:])
