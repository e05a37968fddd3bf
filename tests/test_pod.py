"""The set-up script and the watchdog, against fake programs. No real `runpodctl` is ever on their PATH."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from conftest import ROOT

LOCK = ".resonance-watchdog.lock"


class Pod:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        self.bin.mkdir()
        self.env = {"PATH": str(self.bin), "HOME": str(folder), "RUNPOD_POD_ID": "abc123", "TMPDIR": str(folder)}
        self.fake("nvidia-smi", "echo 0")
        self.fake("runpodctl", "echo stopped")

    def fake(self, name, body, folder=None):
        draft = self.folder / "draft"
        draft.write_text(f'#!/bin/sh\necho "$@" >>"{self.folder}/{name}.calls"\n{body}\n')
        draft.chmod(0o755)
        draft.replace((folder or self.bin) / name)

    def calls(self, name):
        file = self.folder / f"{name}.calls"
        return file.read_text().splitlines() if file.exists() else []

    @contextmanager
    def watched(self, grace=0):
        times = ["--idle-minutes", "0.002", "--grace-minutes", str(grace), "--poll-seconds", "0.02"]
        command = [sys.executable, ROOT / "pod/watchdog.py", *times, "--hold", self.folder / "HOLD"]
        with (self.folder / "log").open("w") as log, subprocess.Popen(command, env=self.env, stderr=log) as process:
            try:
                yield process
            finally:
                process.kill()

    @property
    def log(self):
        return (self.folder / "log").read_text()


@pytest.fixture
def pod(tmp_path):
    return Pod(tmp_path)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_an_idle_pod_is_stopped(pod):
    with pod.watched() as process:
        assert process.wait(60) == 0
    assert pod.calls("runpodctl") == ["stop pod abc123"]


@pytest.mark.parametrize(
    "gpu, words",
    [
        ("echo 0; echo 93", "busy"),
        ("exit 9", "cannot be read"),
        ("echo '[N/A]'", "cannot be read"),
        ("true", "cannot be read"),
    ],
)
def test_a_busy_or_unreadable_gpu_keeps_the_pod(pod, gpu, words):
    pod.fake("nvidia-smi", gpu)
    with pod.watched() as process:
        wait_for(lambda: len(pod.calls("nvidia-smi")) > 20)
        assert not pod.calls("runpodctl") and words in pod.log
        pod.fake("nvidia-smi", "echo 0")
        assert process.wait(60) == 0


@pytest.mark.parametrize(
    "name, words",
    [
        ("HOLD", "exists"),
        (".cache/emotional_resonance/heartbeat", "progress"),
        (".cache/huggingface/hub/models--a--b/blobs/1.incomplete", "downloading"),
    ],
)
def test_a_hold_or_work_in_progress_keeps_the_pod(pod, name, words):
    (file := pod.folder / name).parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    os.utime(file, (time.time() + 600,) * 2)
    with pod.watched() as process:
        wait_for(lambda: words in pod.log)
        time.sleep(0.5)
        assert not pod.calls("runpodctl")
        file.unlink() if name == "HOLD" else os.utime(file, (0, 0))  # a run that hangs does not hold the pod
        assert process.wait(60) == 0


def test_nothing_is_stopped_in_the_grace_period(pod):
    with pod.watched(grace=10):
        wait_for(lambda: len(pod.calls("nvidia-smi")) > 20)
    assert not pod.calls("runpodctl")


@pytest.mark.parametrize("failure", ["exit 1", "echo 'Error: Unauthorized'"])
def test_a_failed_stop_is_loud_and_is_tried_again(pod, failure):
    pod.fake("runpodctl", failure)
    pod.fake("wall", "true")
    with pod.watched() as process:
        wait_for(lambda: len(pod.calls("wall")) > 1)
        assert "STILL BEING BILLED" in pod.log and (pod.folder / "POD_NOT_STOPPED.txt").exists()
        pod.fake("runpodctl", '[ "$1" = pod ]')
        assert process.wait(60) == 0
    assert pod.calls("runpodctl")[-1] == "pod stop abc123" and not (pod.folder / "POD_NOT_STOPPED.txt").exists()


@pytest.fixture
def set_up(pod):
    """Runs the script in a copy of the project, with the real watchdog on a busy GPU."""
    if sys.platform != "linux":
        pytest.skip("A pod runs Linux.")
    project, started = pod.folder / "my volume/project", pod.folder / "watchdogs"
    shutil.copytree(ROOT / "pod", project / "pod")
    (project / ".venv/bin").mkdir(parents=True)
    pod.fake("resonance", 'echo "$HF_HOME"', project / ".venv/bin")
    pod.fake("python3", f'echo $$ >>"{started}"; exec "{sys.executable}" "$@"')
    for name, body in [("make", "true"), ("runpodctl", "exit 1"), ("nvidia-smi", "echo 99")]:
        pod.fake(name, body)
    for name in ("dirname", "mkdir", "nohup", "flock", "sleep", "tail", "true"):
        (pod.bin / name).symlink_to(shutil.which(name))

    def run(**env):
        command = ["/bin/sh", project / "pod/setup.sh", "lab/model", "--layers", "encoder"]
        env = pod.env | {"VOLUME": str(project.parent)} | env
        return subprocess.run(command, env=env, capture_output=True, text=True)

    yield run
    for number in started.read_text().split() if started.exists() else []:
        with suppress(ProcessLookupError):
            os.kill(int(number), signal.SIGKILL)


def test_the_set_up_keeps_everything_on_the_volume_and_starts_one_watchdog(pod, set_up):
    elsewhere = set_up(VOLUME=str(pod.bin))
    assert elsewhere.returncode == 2 and "deletes your runs" in elsewhere.stderr and not pod.calls("make")
    done = set_up()
    assert done.returncode == 0 and "my volume/huggingface" in done.stdout and "MAY NOT" in done.stderr
    assert pod.calls("resonance") == ["preflight --model lab/model --layers encoder"]

    again = set_up(IDLE_MINUTES="600", TMPDIR=str(pod.folder / "my volume/tmp"))
    assert again.returncode == 0 and "running already" in again.stdout and len(pod.calls("python3")) == 1


def test_the_set_up_is_not_ready_without_its_watchdog(pod, set_up):
    pod.fake("sleep", f'until [ -s "$VOLUME/watchdog.log" ]; do :; done; flock "$HOME/{LOCK}" true')
    done = set_up(IDLE_MINUTES="30m")
    assert done.returncode == 2 and "NOT RUNNING" in done.stderr and "'30m'" in done.stderr
    assert "Ready" not in done.stdout and not pod.calls("make")


def test_the_set_up_finds_the_pods_variables_over_plain_ssh(pod, set_up):
    (pod.folder / "variables").write_text('export RUNPOD_POD_ID="from-the-file"\nexport HF_HOME="/root/wiped"\n')
    done = set_up(RUNPOD_POD_ID="", POD_VARIABLES=str(pod.folder / "variables"))
    assert done.returncode == 0 and "my volume/huggingface" in done.stdout
    assert pod.calls("runpodctl")[0] == "get pod from-the-file"


@pytest.mark.parametrize("minutes, beats", [("120", True), ("0", False)])
def test_installing_counts_as_work_up_to_a_limit(pod, set_up, minutes, beats):
    pod.fake("make", "sleep 1")
    assert set_up(INSTALL_MINUTES=minutes).returncode == 0
    assert (pod.folder / "my volume/resonance-cache/heartbeat").exists() == beats


@pytest.mark.parametrize(
    "card, build",
    [
        ("exit 9", "cpu"),
        ("echo 570.195.03", "cu126"),
        ("echo 580.65.06; echo 580.65.06", None),
        ('case "$1" in *cap) echo 12.0 ;; *) echo 570.195.03 ;; esac', "cu129"),
        ('case "$1" in *cap) echo 7.0 ;; *) echo 580.65.06 ;; esac', "cu126"),
        ('case "$1" in *cap) echo 12.0 ;; *) echo 580.65.06 ;; esac', None),
    ],
)
def test_torch_is_chosen_by_the_card_and_the_driver_and_its_index_may_be_down(pod, card, build):
    pod.fake("nvidia-smi", card), pod.fake("uname", "echo Linux"), pod.fake("python", "exit 1")
    for name in ("sed", "dirname"):
        (pod.bin / name).symlink_to(shutil.which(name))
    command = ["/bin/sh", ROOT / "scripts/install_torch.sh", "python"]
    done = subprocess.run(command, env=pod.env, capture_output=True, text=True)
    installs = [call for call in pod.calls("python") if " install " in call]
    assert done.returncode == 0 and len(installs) == bool(build) == ("from PyPI" in done.stderr)
    assert all(call.endswith(f"+{build}") and f"/whl/{build} torch==" in call for call in installs)
