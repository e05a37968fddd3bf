"""Try a tiny random copy of every audio family in transformers: `python scripts/sweep_families.py`.

It writes nbs/manual/families.md, and takes about two minutes. Granite Speech's processor needs torchaudio.
"""

import re
import resource
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import transformers

import emotional_resonance as er
from emotional_resonance.models.checkpoints import FAMILIES
from emotional_resonance.testing.miniatures import tiny_copy
from emotional_resonance.testing.shrunken import audio_families

PAGE = Path(__file__).parent.parent / "nbs/manual/families.md"
HEAD = """---
title: Which families work
---

Every audio family in transformers {version}, as a tiny random copy with a stand-in tokenizer and chat template.
**None of these copies has real weights.** [Models](models.md) says which families have run with them, and which are
compared with plain transformers. `python scripts/sweep_families.py` writes this page.

A family *listens* if it passed [the self-check](models.md#any-other-family), and read two clips of different lengths.
It *answers* if it weighed two options, and steering its projector changed their odds. A refusal may be the fault of the
shrunken copy, and a family of which no copy could be made may well work. Only chat models are asked here, though
Whisper and fine-tuned classifiers can be too.

| Family | Code | Hears | Outcome |
|---|---|---|---|
"""


def noises() -> er.ClipSet:
    draw = np.random.default_rng(0)
    sounds = {name: draw.normal(0, 0.1, samples) for name, samples in [("short", 4_000), ("long", 33_333)]}
    return er.ClipSet(pd.DataFrame({"clip_id": list(sounds)}), sounds.__getitem__)


def abilities(model: er.Listener) -> str:
    readings = er.listen(noises(), model, cache=False, trim=False)
    if not model.has_language_layers():
        return "listens"
    answerer, turn = model.new_answerer(), [noises().audio("long", model.sample_rate), "What is it?"]
    push = er.Direction.from_vector(np.sin(np.arange(readings["projector"].shape[1])), model, "projector")
    before = answerer.logprobs(turn, ["rain", "wind"])
    with er.Intervention.add(model, push):
        is_steered = not np.allclose(before, answerer.logprobs(turn, ["rain", "wind"]), rtol=0, atol=1e-5)
    return "listens and answers" if is_steered else "listens, but steering did nothing"


def row(family: str) -> list[str]:
    cells = [f"`{family}`", "its own" if family in FAMILIES else "generic"]
    try:
        folder = tiny_copy(family)
    except Exception:  # its default configuration does not shrink, or it needs another package
        return [*cells, "", "not tried: no copy could be made"]
    try:
        model = er.load_model(folder, device="cpu")
        return [*cells, f"{model.sample_rate / 1_000:g} kHz", abilities(model)]
    except er.InputError as error:
        missing = re.search(r"we could not find (.*?)( \(|\. Load)", str(error))
        return [*cells, "", f"refused: did not find {missing[1]}" if missing else "refused"]
    finally:
        shutil.rmtree(folder.parent)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (14 * 10**9, 14 * 10**9))  # some copies stay huge
    transformers.logging.set_verbosity_error()
    rows = sorted(map(row, sorted({*audio_families(), *FAMILIES} - {"pocket"})), key=lambda cells: not cells[2])
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    PAGE.write_text(HEAD.format(version=transformers.__version__) + table, encoding="utf-8")
