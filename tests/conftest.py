import functools
import io
import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import soundfile as sf

import emotional_resonance as er
from emotional_resonance.cli.main import main
from emotional_resonance.core.messages import notice_once

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser_page" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="module")
def browser_page():
    """Opens a page of the one Chromium that a file of tests starts."""
    from browsing import chromium_pages

    with chromium_pages() as open_page:
        yield open_page


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESONANCE_CACHE", str(cache := tmp_path_factory.mktemp("cache")))
        if shared := os.environ.get("RESONANCE_TEST_RESULTS"):  # as the Makefile says
            Path(shared, "controls").mkdir(exist_ok=True)
            (cache / "controls").symlink_to(Path(shared, "controls"))
        yield


def spawn_resonance(cwd, *args, status=0, env=None):
    """Runs the command as a process of its own, which costs seconds. It is for what a fresh interpreter alone shows."""
    done = subprocess.run(
        [BIN / "resonance", *map(str, args)], cwd=cwd, capture_output=True, text=True, env=os.environ | (env or {})
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_resonance(cwd, *args, status=0, env=None):
    """Runs the command in this process."""
    notice_once.cache_clear()
    with (
        chdir(cwd),
        mock.patch.dict(os.environ, env or {}),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        try:
            returned = main(list(map(str, args)))
        except SystemExit as stop:
            returned = stop.code
    assert returned == status, err.getvalue()
    return subprocess.CompletedProcess(args, returned, out.getvalue(), err.getvalue())


@pytest.fixture
def resonance(tmp_path):
    """Runs the command in the test's own folder."""
    return functools.partial(run_resonance, tmp_path)


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


@pytest.fixture
def free_port():
    return unused_port()


def wait_for(url):
    for _ in range(480):
        try:
            return urllib.request.urlopen(url).close()
        except OSError:
            time.sleep(0.25)
    raise AssertionError(f"{url} never answered.")


def data_folder(name):
    folder = Path(os.environ.get("RESONANCE_DATA", ""), name)
    if not folder.is_dir():
        pytest.skip(f"RESONANCE_DATA holds no {name}.")
    return folder


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """WAV files of one actor, neutral and angry, with little silence between the sentences."""
    clips, folder = er.corpus("ravdess", data_folder("ravdess")).select(speaker="02"), tmp_path_factory.mktemp("speech")
    for label, intensity in [("neutral", "normal"), ("angry", "strong")]:
        takes = map(clips.audio, clips.select(label=label, intensity=intensity, sentence="kids").table["clip_id"])
        sf.write(folder / f"{label}.wav", np.concatenate([take[13_000:-11_000] for take in takes]), 16_000)
    return {label: folder / f"{label}.wav" for label in ("neutral", "angry")}


def strict_json(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=refuse)
