import functools
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESONANCE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def run_resonance(cwd, *args, status=0, env=None):
    done = subprocess.run(
        [BIN / "resonance", *map(str, args)], cwd=cwd, capture_output=True, text=True, env=os.environ | (env or {})
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture
def resonance(tmp_path):
    """Runs the real command in the test's own folder."""
    return functools.partial(run_resonance, tmp_path)


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


def strict_json(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=refuse)
