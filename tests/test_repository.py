"""What is committed: the runs, and the check that keeps the package in step with its notebooks."""

import runpy
import shutil

import pytest
from conftest import ROOT, strict_json

import emotional_resonance as er


@pytest.mark.parametrize("model", ["whisper-tiny", "whisper-base", "wav2vec2-base-960h"])
@pytest.mark.parametrize("test", ["chords", "tunes", "roughness", "volume", "tempo"])
def test_each_committed_test_is_a_registered_replication(model, test):
    run = ROOT / "runs" / model / test
    result, manifest = er.load_result(run), strict_json(f"{run}.manifest.json")
    registration = er.Registration(strict_json(f"{run}.hearing-test.registration.json"))
    assert result.status == "registered" and registration.data["replicates"]
    assert registration.hash == manifest["registrations"]["hearing-test"] == result.data["registration"]["hash"]
    assert registration.data["created"] < manifest["earliest_reading"]
    assert result.data["identity"] == manifest["identity"] and manifest["repeat_check_identical"]

    right = result.scores.gt(0).eq((result.clips["label"] == result.data["plan"]["positive"]).to_numpy(), axis=0)
    assert right.sum().tolist() == result.layers["correct"].tolist()


def test_every_committed_result_is_current():
    results = [er.load_result(path) for path in (ROOT / "runs").rglob("*.result.json")]
    assert len(results) > 50 and not [each.path.name for each in results if "outdated" in each.sentence]


def test_the_notebook_check_notices_what_is_out_of_date(tmp_path):
    for folder in ("nbs", "emotional_resonance"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "settings.ini", tmp_path)
    (tmp_path / "emotional_resonance/orphan.py").touch()
    with (tmp_path / "emotional_resonance/stimuli.py").open("a") as module:
        module.write("EDITED = True\n")
    notebook = tmp_path / "nbs/02_probe.ipynb"
    notebook.write_text(notebook.read_text().replace('"execution_count": null', '"execution_count": 7', 1))

    stale = runpy.run_path(ROOT / "scripts/check_notebooks.py")["out_of_date"](tmp_path)
    assert stale == ["emotional_resonance/orphan.py", "emotional_resonance/stimuli.py", "nbs/02_probe.ipynb"]
