"""The package as a stranger gets it: from a wheel or a git address, outside the checkout, with no extra."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from conftest import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import emotional_resonance as er

pytestmark = pytest.mark.slow


def run(*command, cwd, status=0):
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "RESONANCE_DATA")}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr[-3_000:]
    return done


def required(name, extras, found):
    """The names of what an installed package requires, and of all that those require."""
    for need in map(Requirement, distribution(name).requires or []):
        applies = not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in ["", *extras])
        if applies and (key := (canonicalize_name(need.name), *sorted(need.extras))) not in found:
            found.add(key)
            required(need.name, need.extras, found)
    return {key[0] for key in found}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the files as they are now, without those that no install needs."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / er.__name__, folder / er.__name__, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.iterdir():
        if file.is_file() and file.name != ".git":
            shutil.copy(file, folder)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "All"],
    ):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture
def environment(tmp_path):
    """A new environment that holds the core requirements alone. They are linked from this one, to save a download."""
    venv.create(folder := tmp_path / "venv", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for each in map(distribution, required(er.__name__, [], set())):
        for top in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(each.locate_file(top))
    return folder / "bin"


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_a_study_runs_from_an_install(route, repository, environment, tmp_path):
    source = f"git+{repository.as_uri()}"
    if route == "wheel":  # built from the source archive, so that both are tested
        run(
            sys.executable,
            "-m",
            "build",
            "--outdir",
            tmp_path / "dist",
            shutil.copytree(repository, tmp_path / "copy"),
            cwd=tmp_path,
        )
        (source,) = tmp_path.glob("dist/*.whl")
    said = run(sys.executable, "-m", "pip", "--python", environment / "python", "install", source, cwd=tmp_path).stdout
    assert said.split("Successfully installed ")[1].split()[0].lower().startswith("emotional")
    (work := tmp_path / "work").mkdir()

    where = "import emotional_resonance as er, importlib.util as u; print(er.__file__, u.find_spec('nbdev'))"
    path, nbdev = run(environment / "python", "-c", where, cwd=work).stdout.split()
    assert Path(path).is_relative_to(tmp_path) and nbdev == "None"
    resonance = environment / "resonance"
    run(resonance, "study", "--sets", "tempo", "--window", "clip", cwd=work)
    assert er.compare(work / "my-runs")[0].layers.loc["encoder", "verdict"] == "pass"
    run(resonance, "viewer", "my-runs", "--out", "page.html", cwd=work)

    clip = next((ROOT / "tests/promises/format-1/clips").glob("*.wav"))
    assert "emotional_resonance[voice]" in run(resonance, "voice", "measure", clip, cwd=work, status=2).stderr
