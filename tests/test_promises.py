"""A program that follows a release's user docs keeps working, and what a release stored still opens.

`promises/format-1/` holds one small file of every stored format. Never change one: a new format gets a new folder.
Its larger results are copies from `runs/`, whose README credits the corpora behind them.
"""

import importlib
import pkgutil
import re
import runpy
import shutil
from unittest import mock

import httpx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, strict_json

import emotional_resonance as er
from emotional_resonance.analysis.catalogue import BUILT_IN_ANALYSES
from emotional_resonance.experiments.moved.battery import load_battery
from emotional_resonance.experiments.moved.passages import load_passages

STORED = ROOT / "tests/promises/format-1"
SCRIPT = runpy.run_path(ROOT / "scripts/interface.py")


def test_every_promised_name_argument_and_flag_is_still_there():
    assert not SCRIPT["broken"](strict_json(SCRIPT["SNAPSHOT"]), SCRIPT["interface"]())


def test_nothing_becomes_public_unnoticed():
    assert SCRIPT["interface"]() == strict_json(SCRIPT["SNAPSHOT"]), "Run `python scripts/interface.py`."
    modules = [each.name for each in pkgutil.walk_packages(er.__path__, f"{er.__name__}.")]
    exported = {name for module in modules for name in getattr(importlib.import_module(module), "__all__", [])}
    assert exported == set(er.__all__)


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        (lambda a, b=1, *, c=2, d=3: None, False),
        (lambda a=0, b=1, *, c=2: None, False),
        (lambda a, b=1: None, True),
        (lambda b, a=1, *, c=2: None, True),
        (lambda a, b=5, *, c=2: None, True),
        (lambda a, *, b=1, c=2: None, True),
        (lambda a, b=1, *, c=2, d: None, True),
    ],
)
def test_the_check_tells_an_addition_from_a_break(now, breaks):
    before, after = ({"f": SCRIPT["_arguments"](function)} for function in (lambda a, b=1, *, c=2: None, now))
    assert bool(SCRIPT["broken"](before, after)) == breaks


def test_a_break_needs_both_its_name_and_an_upgrade_step():
    breaks = ["er.decode: erase was keyword, and is gone", "er.decode_all is gone"]
    assert SCRIPT["unexplained"](breaks, ["er.decode"], "| `decode` erases nothing. | Give `cues`. |") == breaks[1:]
    assert SCRIPT["unexplained"](breaks, ["er.decode"], "| `probe` has changed. |") == breaks
    assert SCRIPT["unexplained"](breaks, [], "| `decode` erases nothing. | Give `cues`. |") == breaks


def test_the_user_docs_show_no_internal_module():
    pages = [ROOT / "README.md", *(page for page in (ROOT / "nbs/manual").glob("*.md") if page.stem != "architecture")]
    shown = [page.read_text(encoding="utf-8") for page in pages]
    for notebook in [ROOT / "nbs/tutorial.ipynb", *ROOT.glob("nbs/manual/*.ipynb"), *ROOT.glob("nbs/episodes/*.ipynb")]:
        cells = ["".join(cell["source"]) for cell in strict_json(notebook)["cells"]]
        shown += [cell for cell in cells if not re.match(r"#\| (hide|echo: false)", cell)]
    assert len(shown) > 100 and not re.findall(r"(?:from|import) emotional_resonance\.\w+", "\n".join(shown))


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def test_a_result_of_every_kind_opens_whole_and_shows_itself(stored):
    kinds = set()
    for path in stored.rglob("*.result.json"):
        result, written = er.load_result(path), strict_json(path)
        assert written.items() <= result.data.items() and result.sentence in " ".join(repr(result).split())
        assert (
            '"layout":'
            in er.write_viewer(result, out=stored / "page.html").read_text(encoding="utf-8").split("<body>")[-1]
        )
        kinds.add(written["analysis"])
    assert len(kinds) == 12 and kinds <= set(BUILT_IN_ANALYSES)


def test_a_clip_set_keeps_its_audio_and_its_recipe(stored):
    clips, recipe = er.load_clips(stored / "clips"), strict_json(stored / "clips/clips.recipe.json")
    assert clips.recipe == recipe["recipe"]  # which it only keeps if every clip has its digest
    assert clips.table["clip_id"].tolist() == pd.read_csv(stored / "clips/clips.csv")["clip_id"].tolist()


@pytest.mark.parametrize("packed", [False, True], ids=["files", "pack"])
def test_a_run_is_scored_again_under_its_registration(stored, packed):
    run = er.unpack(stored / "run.zip", stored / "unpacked") if packed else stored / "run"
    readings, before = er.load_readings(run), er.load_result(run)
    with np.load(stored / "run.npz") as arrays:
        assert readings.layers and all(np.array_equal(readings[layer], arrays[layer]) for layer in readings.layers)
    again = er.hearing_test(run, save=False)
    assert again.status == before.status == "registered"
    assert np.allclose(again.scores, before.scores, rtol=1e-3) and again.layers["correct"].equals(
        before.layers["correct"]
    )


def test_a_direction_keeps_its_vectors(stored):
    er.load_direction(stored / "direction.json").save(stored / "again.json")
    before, after = (strict_json(stored / name) for name in ("direction.json", "again.json"))
    assert (before | {"format_version": after["format_version"]}).items() <= after.items()


@pytest.mark.parametrize("kind", ["classifier", "probe"])
def test_a_decider_answers_as_it_did(stored, kind):
    now = er.ask(stored / "clips", er.load_decider(stored / f"{kind}.json"), options=["low", "high"]).clips["logprobs"]
    assert np.allclose(pd.DataFrame(list(now)), pd.DataFrame(strict_json(stored / "answers.json")[kind]), atol=0.01)


class Silent(er.Answerer):
    name, revision = "a writer", "1"

    def logprobs(self, parts, options):
        raise AssertionError("It was asked again.")

    generate = logprobs


def test_a_benchmark_and_its_sidecars_need_no_new_work(stored):
    made = er.normalize_benchmark(stored / "rulebook.json", stored / "raw.json").table
    assert made[list(saved := er.load_benchmark(stored / "questions.csv").table)].equals(saved)
    enhanced = er.load_benchmark(stored / "questions_enhanced.csv").table
    (stored / "questions_enhanced.csv").unlink()
    again = er.enhance_benchmark(stored / "questions.csv", Silent(), transcriber=Silent(), audio=stored / "clips")
    assert again.table[list(enhanced)].equals(enhanced) and enhanced["question_oeq"].all()


def test_a_reply_that_was_paid_for_is_still_in_the_cache(stored, monkeypatch):
    monkeypatch.setenv("RESONANCE_CACHE", str(stored / "cache"))
    monkeypatch.setattr("httpx.post", mock.Mock(side_effect=httpx.ConnectError("The server is gone.")))
    monkeypatch.setattr("emotional_resonance.models.services.client.sleep", lambda seconds: None)
    assert er.Endpoint("m", "http://127.0.0.1:8000/v1").generate(["Hello"]) == "A stored reply."


def test_a_finished_pocket_build_is_not_trained_again(stored, monkeypatch):
    built = strict_json(stored / "pocket/pocket.json")
    monkeypatch.setattr("emotional_resonance.experiments.moved.pocket._train_projector", Silent().logprobs)
    assert built.items() <= er.build_pocket(stored / "pocket").data.items()


def test_tables_of_texts_still_open(stored):
    for read, name in [(lambda path: load_battery(path).items, "battery.csv"), (load_passages, "passages.csv")]:
        assert len(read(stored / name)) == len(pd.read_csv(stored / name))
