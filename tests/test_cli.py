"""The commands, as a user types them."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile as sf
from conftest import BIN, run_resonance, spawn_resonance, strict_json
from original_study import write_result, write_run
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import NearestCentroid

import emotional_resonance as er

QUICK = ["--model", "openai/whisper-tiny", "--window", "clip"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder with the roughness clips and a registered run whose name has a dot in it."""
    folder = tmp_path_factory.mktemp("finished")
    clips = ["--clips", "clips/roughness/clips.csv", "--out", "runs/r.v1"]
    spawn_resonance(folder, "make-clips", "--set", "roughness", "--out", "clips/roughness")
    run_resonance(folder, "register", *clips, *QUICK, "--question", "Is it heard?", "--prediction", "Yes.")
    options = ["--dtype", "fp32", "--seed", "0", "--device", "cpu", "--layers", "encoder"]
    extracted = run_resonance(folder, "extract", *clips, *QUICK, *options, env={"RESONANCE_CACHE": str(folder / "c")})
    assert "on cpu" in extracted.stderr and "Listening" in extracted.stderr and "Listening" not in extracted.stdout
    return folder


def test_from_clips_to_a_registered_result(finished):
    marks = ["--positive", "fear", "--negative", "calm", "--fail-below", "0.75", "--pass-above", "0.90"]
    shown = run_resonance(finished, "hearing-test", "runs/r.v1", *marks, "--json", "out.json").stdout
    result = strict_json(finished / "out.json")
    layer = result["layers"][result["primary"]]
    assert {"n", "correct", "accuracy", "auc", "verdict", "registers", "p_value", "p_corrected"} <= layer.keys()
    assert result["status"] == "registered" and layer["n"] == 144 and layer["accuracy"] > 0.85
    assert f"{layer['correct']}/144" in shown and "clip window" in shown

    split = ["--test-fraction", "0.3", "--cross-sources", "A,B", "--seed", "0"]
    run_resonance(finished, "probe", "runs/r.v1", *marks[:4], *split, "--json", "probe.json")
    assert strict_json(finished / "probe.json")["layers"]["encoder"]["cross"]["n"] == 24
    assert len(list(finished.glob("runs/r.v1.*.result.json"))) == 2


def test_a_run_holds_no_pickle_and_no_absolute_path(finished):
    manifest = strict_json(finished / "runs/r.v1.manifest.json")
    assert manifest["format_version"] == 1 and manifest["repeat_check_identical"] is True
    assert len(manifest["listener"]["revision"]) == 40 and len({c["audio_sha256"] for c in manifest["clips"]}) == 145
    with np.load(finished / "runs/r.v1.npz", allow_pickle=False) as archive:
        assert archive["encoder"].shape == (145, 384) and all(archive[name].size for name in archive.files)
    for file in (finished / "runs").iterdir():
        assert str(finished).encode() not in file.read_bytes()


def test_rendering_is_the_same_in_another_process(finished):
    clips = er.make_clips("roughness")
    for clip_id in ("B_oct4_rate2_fear", "C_oct3_rate0_calm"):
        saved = sf.read(finished / f"clips/roughness/{clip_id}.wav", dtype="float32")[0]
        assert np.array_equal(saved, clips.audio(clip_id))


@pytest.mark.slow
def test_study_without_fluidsynth_says_so_everywhere(tmp_path):
    (tmp_path / "fluidsynth.py").write_text("raise ImportError('no native library')")
    env = {"PYTHONPATH": str(tmp_path)}
    done = spawn_resonance(tmp_path, "study", *QUICK, "--out", "my-runs", "--sets", "chords", env=env)
    assert "not the published instruments" in done.stderr and "built-in synthesiser" in " ".join(done.stdout.split())
    assert "56/144" in done.stdout and "(published)" in done.stdout
    (manifest,) = tmp_path.glob("my-runs/*/chords.manifest.json")
    assert strict_json(manifest)["recipe"]["published_instruments"] is False
    assert "may not stand in" in spawn_resonance(tmp_path, "study", "--replicate", env=env, status=2).stderr


def test_an_original_run_is_rescored_without_torch(resonance, tmp_path):
    clips, encoder = write_run(tmp_path)
    write_result(tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for heavy in ("torch", "transformers", "nbdev", "fastcore"):
        (tmp_path / f"{heavy}.py").write_text("raise SystemExit('a heavy library was imported')")
    spawn_resonance(tmp_path, "hearing-test", "old", "--json", "out.json", env={"PYTHONPATH": str(tmp_path)})

    labels, keys = (np.array([clip[column] for clip in clips[1:]]) for column in ("label", "source"))
    theirs = cross_val_predict(NearestCentroid(), encoder[1:], labels, groups=keys, cv=LeaveOneGroupOut())
    layers = strict_json(tmp_path / "out.json")["layers"]
    assert layers["encoder"]["correct"] == (theirs == labels).sum() and layers["encoder"]["registers"]
    assert [layers[name]["verdict"] for name in ("lm_0", "lm_1")] == ["fail", "pass"]
    assert layers["lm_1"]["p_shuffle"] < 0.01  # the pairs were recovered from the ids

    assert "not replaced" in resonance("hearing-test", "old", "--json", "old.result.json", status=2).stderr
    assert all(file.read_bytes() == content for file, content in before.items())


def test_simulate_clips_through_python_m(tmp_path):
    flags = "--accuracies 0.75 0.9 --base-rate 0.5 --effect 0.2 --power 0.8 --sims 2000 --seed 0 --json out.json"
    command = [sys.executable, "-m", "emotional_resonance", "simulate-clips", *flags.split()]
    subprocess.run(command, cwd=tmp_path, check=True)
    needed = strict_json(tmp_path / "out.json")["clips_per_condition"]
    assert needed == pytest.approx({"0.75": 388, "0.9": 149}, rel=0.03)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("make-clips --set jazz --out x", ["'jazz'", "roughness"]),
        ("study --model ./no/such/model --sets tempo", ["no/such/model", "Check its name"]),
        ("extract --clips absent.csv --out x", ["absent.csv", "does not exist"]),
        ("extract --clips twice.csv --out x", ["Duplicate clip id 'a'"]),
        ("extract --clips bad.csv --out x", ["3 of 5", "gone.wav", "text.wav", "too short"]),
        ("extract --clips good.csv --out runs/r.v1", ["exists", "--overwrite"]),
        ("extract --clips good.csv --out x --device cuda:9", ["no device 'cuda:9'"]),
        ("hearing-test runs/r.v1 --positive joy", ["'joy'", "'calm', 'fear'"]),
        ("hearing-test runs/r.v1 --group-by label", ["one class"]),
        ("hearing-test runs/absent", ["no run"]),
        ("hearing-test", ["RUN", "--help"]),
    ],
)
def test_bad_input_gets_one_paragraph_before_any_model_loads(finished, resonance, tmp_path, command, words):
    shutil.copytree(finished / "runs", tmp_path / "runs")
    for name, seconds in [("good", 1), ("short", 0.01), ("long", 30.1)]:
        sf.write(tmp_path / f"{name}.wav", 0.1 * np.sin(np.arange(round(seconds * 16_000))), 16_000)
    (tmp_path / "text.wav").write_text("not sound")
    (tmp_path / "good.csv").write_text("path\ngood.wav\n")
    (tmp_path / "bad.csv").write_text("path\ngood.wav\ngone.wav\ntext.wav\nshort.wav\nlong.wav\n")
    (tmp_path / "twice.csv").write_text("clip_id,path\na,good.wav\na,short.wav\n")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    done = resonance(*command.split(), status=2, env={"TQDM_DISABLE": "1"})
    assert len(done.stderr.splitlines()) == 1 and all(word in done.stderr for word in words), done.stderr
    assert not done.stdout and before == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


@pytest.mark.slow
def test_the_controls_need_no_audio_and_other_analyses_run(resonance, tmp_path):
    resonance("make-clips", "--set", "tempo", "--out", "clips")
    assert "differ in level +3.9" in resonance("audit", "--clips", "clips").stdout
    for name, clips in [("tempo", "clips"), ("matched", "tempo-matched")]:
        resonance("extract", "--clips", clips, "--model", "log-mel", "--out", name)
    shutil.rmtree(tmp_path / "clips")

    said = resonance(
        "hearing-test", "tempo", "--detector", "ridge", "--permutations", 99, "--json", "ridge.json"
    ).stdout
    ridge = strict_json(tmp_path / "ridge.json")
    assert "loudness alone (100%)" in " ".join(said.split()) and "original study's probe" in said
    assert ridge["baselines"]["loudness"]["accuracy"] == 1 and ridge["ideal"]["the tempo"]["verdict"] == "pass"

    resonance("transfer", "tempo", "matched", "--json", "transfer.json")
    cells = strict_json(tmp_path / "transfer.json")["cells"]
    assert [cell["test"] for cell in cells] == ["tempo", "tempo-matched"] * 2
    assert [cell["baselines"]["loudness"]["auc"] for cell in cells[:2]] == [1, 0.5]
    assert "'major' and 'minor'" in resonance("mode-test", "tempo", status=2).stderr


@pytest.mark.slow
def test_thresholds_from_a_model_or_a_run(resonance, tmp_path):
    resonance("thresholds", "--model", "modulation", "--sets", "flutter-depth", "--json", "all.json")
    (made,) = strict_json(tmp_path / "all.json")["results"]
    resonance("thresholds", "my-runs/modulation/flutter-depth", "--json", "one.json")
    assert strict_json(tmp_path / "one.json")["layers"] == made["layers"]
    assert made["layers"]["encoder"]["accuracies"][-1] == 1 and made["baselines"]["loudness"]["outside"] == "coarser"
    assert "--window goes without" in resonance("thresholds", "a-run", "--window", "clip", status=2).stderr


def test_a_closed_pipe_loses_no_file(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        command = [BIN / "resonance", "cache", "--json", "out.json"]
        done = subprocess.run(command, cwd=tmp_path, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (0, "") and "entries" in strict_json(tmp_path / "out.json")
