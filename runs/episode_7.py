"""The hearing benchmark. `python runs/episode_7.py run my-runs POCKET` asks the pocket model, and `… page FILE.html`
writes the page that browses it."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import emotional_resonance as er

UNHEARD_KEYS = ["Db", "F", "A"]  # the pocket model was trained on the other nine
PLAN: dict[str, Any] = {"arms": ["text", "letter", "no-audio"], "changes": ["noise=15", "pitch=4"]}
PREDICTION = (
    "With the audio it beats chance on tempo and roughness, and not on chords or tunes. Without the audio, and by "
    "letter, it is at chance (a model-written prediction)."
)


def main(step: str, out: str, pocket: str = "") -> None:
    sets = [
        er.make_clips(name).select(key=UNHEARD_KEYS) for name in ("chords", "tunes", "roughness", "volume", "tempo")
    ]
    with tempfile.TemporaryDirectory() as folder:
        benchmark, run = er.export_benchmark(*sets, out=folder, group_by="pair"), Path(out, "pocket", "benchmark")
        if step == "page":
            er.write_explorer(benchmark, out=out, include_audio=True, title="The hearing benchmark")
        elif step == "register":
            words = {"question": "Does the pocket model need the sound to answer?", "prediction": PREDICTION}
            known = "The same benchmark on an earlier build of the pocket model, whose outcome was known."
            er.register_benchmark(benchmark, pocket, out=run, replicates=known, **words, **PLAN)
        else:
            print(er.run_benchmark(benchmark, pocket, out=run, **PLAN))


if __name__ == "__main__":
    main(*sys.argv[1:])
