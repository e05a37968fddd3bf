"""Extractions that are interrupted or shared, as real processes."""

import functools
import os
import re
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import BIN, run_resonance, strict_json

import emotional_resonance as er

CLIPS = 49


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A folder with some clips, and their run as one undisturbed process makes it."""
    folder = tmp_path_factory.mktemp("alone")
    er.make_clips("volume").select(key=["C", "D", "E", "F"]).save(folder / "clips")
    run_resonance(folder, *extract(folder), env=own(folder))
    return folder


def extract(alone):
    return ["extract", "--clips", alone / "clips", "--out", "r", "--model", "openai/whisper-tiny", "--window", "clip"]


def own(folder, **more):
    return os.environ | {"RESONANCE_CACHE": str(folder / "cache"), "OMP_NUM_THREADS": "1", **more}


def start(alone, folder, **more):
    command = [BIN / "resonance", *extract(alone)]
    heed_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    return subprocess.Popen(
        command, cwd=folder, env=own(folder, **more), stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    )


def entries(folder, process=None, at_least=0):
    while len(found := list(folder.glob("cache/readings/*/*.npz"))) < at_least and process.poll() is None:
        time.sleep(0.01)
    return {file: file.stat().st_mtime_ns for file in found}


def assert_same_run(alone, folder):
    ours, theirs = er.load_readings(folder / "r"), er.load_readings(alone / "r")
    assert ours.manifest["identity"] == theirs.manifest["identity"] and ours.manifest["repeat_check_identical"]
    assert ours.clips["clip_id"].equals(theirs.clips["clip_id"])
    assert all(np.array_equal(ours[name], theirs[name]) for name in theirs.layers)
    assert len(list(folder.glob("r.*"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_a_stopped_extraction_goes_on_and_redoes_only_what_is_damaged(alone, tmp_path, resonance, stop):
    with start(alone, tmp_path) as process:
        entries(tmp_path, process, at_least=8)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode
    done = entries(tmp_path)
    assert 8 <= len(done) < CLIPS and not (tmp_path / "r.npz").exists()
    done.popitem()[0].write_bytes(b"damaged")

    said = resonance(*extract(alone), env=own(tmp_path)).stderr
    assert f"Read {CLIPS - len(done)} clips" in said and done.items() <= entries(tmp_path).items()
    assert_same_run(alone, tmp_path)
    assert (tmp_path / "cache/heartbeat").exists()


@pytest.mark.slow
def test_a_full_disk_loses_nothing(alone, tmp_path, resonance):
    def no_file_over_300_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    options = {"cwd": tmp_path, "env": own(tmp_path), "capture_output": True, "text": True}
    full = subprocess.run([BIN / "resonance", *extract(alone)], preexec_fn=no_file_over_300_kb, **options)
    assert full.returncode == 2 and "no room" in full.stderr and "Traceback" not in full.stderr
    done = entries(tmp_path)
    assert done and not list(tmp_path.glob("r.*"))
    resonance(*extract(alone), env=own(tmp_path))
    assert done.items() <= entries(tmp_path).items()
    assert_same_run(alone, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "launcher",
    [
        "torchrun --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}",
        "accelerate launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}",
    ],
    ids=["torchrun", "accelerate"],
)
def test_two_processes_share_the_clips_and_make_one_run(alone, tmp_path, launcher, free_port):
    program, *options = launcher.format(port=free_port).split()
    command = [BIN / program, *options, "-m", "emotional_resonance", *extract(alone)]
    done = subprocess.run(command, cwd=tmp_path, env=own(tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shares = [int(count) for count in re.findall(r"Read (\d+) clips", done.stderr)]
    assert len(shares) == 2 and min(shares) > 0 and sum(shares) == CLIPS
    assert_same_run(alone, tmp_path)


@pytest.mark.slow
def test_the_survivor_finishes_the_work_of_a_killed_process(alone, tmp_path):
    with (
        start(alone, tmp_path, RANK="0", WORLD_SIZE="2") as first,
        start(alone, tmp_path, RANK="1", WORLD_SIZE="2") as second,
    ):
        entries(tmp_path, first, at_least=12)
        first.kill()
        second.communicate()
    assert (first.returncode, second.returncode) == (-signal.SIGKILL, 0)
    assert_same_run(alone, tmp_path)


def test_a_run_travels_and_the_cache_is_cleared(alone, tmp_path, resonance):
    resonance("pack", alone / "r", "--out", "r.zip")
    resonance("unpack", "r.zip", "--out", "home")
    assert f"{CLIPS}/{CLIPS}" in resonance("diff", alone / "r", "home/r", "--json", "diff.json").stdout
    assert strict_json(tmp_path / "diff.json")["layers"]["encoder"]["largest"] == 0

    assert f"{CLIPS} readings are in" in resonance("cache", env=own(alone)).stdout
    resonance("cache", "--clear", "--model", "openai/whisper-tiny", env=own(alone))
    assert not entries(alone) and er.load_readings(alone / "r")["encoder"].shape == (CLIPS, 384)


def test_the_preflight_fails_without_a_driver(resonance, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\nexit 9\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    done = resonance("preflight", status=2, env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"})
    assert "nvidia-smi does not answer" in done.stdout and "not ready" in done.stdout


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, emotional_resonance; assert not {'torch', 'transformers', 'pandas'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
