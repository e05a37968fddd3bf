"""A chat model that is read one layer at a time: its commands, its records and its real weights."""

import json
import os
import shutil
import signal
import subprocess
import time
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from conftest import BIN

import emotional_resonance as er
from emotional_resonance.analysis import registration
from emotional_resonance.models import loader
from emotional_resonance.models.weights import StoredWeights
from emotional_resonance.testing.miniatures import tiny_copy
from emotional_resonance.testing.refusals import refused

WORDS = {"question": "Does it hear them?", "prediction": "No."}


@pytest.fixture(scope="module")
def qwen():
    return tiny_copy("qwen2_audio")


@pytest.fixture
def large(qwen):
    """The tiny copy counts as a large model, whose usual type is bfloat16."""

    def settled(checkpoint, settings):
        dtype = "bf16" if settings.dtype == "auto" else settings.dtype
        return type(settings)(**vars(settings) | {"dtype": dtype, "attn": "sdpa"})

    with (
        mock.patch.object(loader, "resolve_settings", settled),
        mock.patch.object(registration, "resolve_settings", settled),
    ):
        yield qwen


def noises(count, seed):
    table = pd.DataFrame({"clip_id": range(count), "label": ["calm", "fear"] * (count // 2)})
    table["source"] = table.index // 2
    return er.ClipSet(table, lambda name: np.random.default_rng([seed, int(name)]).normal(0, 0.05, 8_000 + int(name)))


def assert_close(ours, theirs):
    assert ours.layers == theirs.layers
    for layer in theirs.layers:
        assert np.abs(ours[layer] - theirs[layer]).max() <= 1e-4 * np.abs(theirs[layer]).max(), layer


def test_the_budget_and_the_kernel_are_recorded_but_are_no_part_of_the_identity(qwen, monkeypatch):
    whole = er.listen(noises(6, 0), qwen, cache=False)
    monkeypatch.setenv("RESONANCE_KERNEL", "onednn")
    streamed = er.listen(noises(6, 0), qwen, cache=False, memory="3GB", batch_size=4, twin=True)
    assert streamed.manifest["identity"] == whole.manifest["identity"] and streamed.manifest["repeat_check_identical"]
    assert streamed.manifest["computed_with"] == {"kernel": {"library": "onednn", "widens": False}, "memory": 3e9}
    assert "memory" not in whole.manifest["computed_with"]
    assert_close(streamed, whole)


def test_each_weight_is_read_once_for_a_block_of_clips(qwen):
    with mock.patch.object(StoredWeights, "read_into", autospec=True, side_effect=StoredWeights.read_into) as read:
        er.listen(noises(12, 1), qwen, memory="3GB", repeat_check=False)
    names = [call.args[2] for call in read.call_args_list]
    assert len(names) == len(set(names)) > 50 and not any("lm_head" in name for name in names)


def test_a_model_that_does_not_fit_is_announced_and_read_in_float32(large, capsys):
    with mock.patch("emotional_resonance.models.pretrained.LazyModel.memory_needed", return_value=(5e9, 19e9)):
        readings = er.listen(noises(4, 2), large, device="cpu")
    said = capsys.readouterr().err
    assert "needs 19.0 GB" in said and "one layer at a time, on cpu in fp32, within 4." in said
    assert readings.manifest["listener"]["dtype"] == "fp32"
    assert er.listen(noises(4, 2), large, device="cpu").manifest["listener"]["dtype"] == "bf16"


def test_a_type_that_is_given_registered_or_saved_is_kept(large, tmp_path):
    def dtype(**options):
        return er.listen(noises(8, 3), large, device="cpu", memory="3GB", **options).manifest["listener"]["dtype"]

    er.register(noises(8, 3), large, out=tmp_path / "registered", **WORDS)
    assert dtype(out=tmp_path / "registered") == "bf16"
    assert er.hearing_test(tmp_path / "registered").status == "registered"
    er.listen(noises(8, 3), large, device="cpu", out=tmp_path / "saved")
    assert (dtype(), dtype(dtype="bf16"), dtype(out=tmp_path / "saved")) == ("fp32", "bf16", "bf16")
    assert dtype(out=tmp_path / "saved", overwrite=True) == "fp32"
    assert er.listen(noises(8, 3), large, device="cpu", out=tmp_path / "saved").manifest["listener"]["dtype"] == "fp32"


@pytest.mark.slow
def test_a_study_takes_a_budget(large, tmp_path):
    (result,) = er.study(large, sets=["volume"], memory="3GB", device="cpu", out=tmp_path)
    manifest = er.load_readings(tmp_path / large.name / "volume").manifest
    assert "lm_2" in result.data["layers"]
    assert (manifest["listener"]["dtype"], manifest["computed_with"]["memory"]) == ("fp32", 3e9)


def test_what_cannot_be_read_in_this_way_is_refused(qwen, tmp_path):
    with refused("such as 6GB"):
        er.listen(noises(2, 4), qwen, memory=6)
    with refused("raise --memory"):
        er.listen(noises(2, 4), qwen, memory="1GB")
    weights = shutil.copytree(qwen, tmp_path / "cut") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-999])
    with refused("cut short"):
        er.listen(noises(2, 4), weights.parent, memory="3GB")


@pytest.mark.slow
def test_a_killed_run_goes_on_from_its_last_block(qwen, tmp_path, resonance):
    noises(60, 5).save(tmp_path / "clips")
    command = ["extract", "--clips", "clips", "--model", str(qwen), "--memory", "3GB", "--batch-size", "3"]
    env = os.environ | {"RESONANCE_CACHE": str(tmp_path / "cache")}
    with subprocess.Popen([BIN / "resonance", *command, "--out", "r"], cwd=tmp_path, env=env) as process:
        while len(list(tmp_path.glob("cache/readings/*/*.npz"))) < 6 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    done = len(list(tmp_path.glob("cache/readings/*/*.npz")))
    assert 6 <= done < 60
    assert f"took {done} from the cache" in resonance(*command, "--out", "r", env=env).stderr
    assert_close(er.load_readings(tmp_path / "r"), er.listen(tmp_path / "clips", qwen, cache=False, shortcuts=False))


@pytest.mark.slow
def test_real_weights_give_the_plain_readings(tmp_path):
    """whisper-tiny and SmolLM2-135M, joined as a pocket model by a random map."""
    from safetensors.numpy import save_file

    folder = shutil.copytree(tiny_copy("pocket"), tmp_path / "pocket")
    config = json.loads((folder / "config.json").read_text())
    config["ears"]["model"], config["language"]["model"] = "openai/whisper-tiny", "HuggingFaceTB/SmolLM2-135M-Instruct"
    (folder / "config.json").write_text(json.dumps(config))
    join = np.random.default_rng(0).normal(0, 0.1, (5, 384)).astype(np.float32)
    save_file({"weight": join, "bias": np.ones(5, np.float32)}, folder / "model.safetensors")
    for pool in ("clip", "after"):
        streamed = er.listen(noises(4, 6), folder, pool=pool, memory="3GB", repeat_check=False)
        assert_close(streamed, er.listen(noises(4, 6), folder, pool=pool, shortcuts=False, repeat_check=False))
        assert streamed.layers[-1] == "lm_29"
