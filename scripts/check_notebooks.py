"""Fails unless the notebooks are clean and the package is exactly what they export. It changes no file."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = "emotional_resonance"


def contents(root: Path) -> dict[str, bytes]:
    files = [*(root / "nbs").rglob("*.ipynb"), *(root / PACKAGE).rglob("*.py")]
    return {str(file.relative_to(root)): file.read_bytes() for file in files if ".ipynb_checkpoints" not in file.parts}


def out_of_date(root: Path) -> list[str]:
    """The files that differ after cleaning a copy of the notebooks and exporting it into an empty package."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        shutil.copytree(root / "nbs", copy / "nbs")
        shutil.copy(root / "settings.ini", copy)
        for command in ("nbdev_clean", "nbdev_export"):
            subprocess.run([Path(sys.executable).with_name(command)], cwd=copy, check=True, stdin=subprocess.DEVNULL)
        here, fresh = contents(root), contents(copy)
    if not any(name.endswith(".ipynb") for name in here):
        return ["nbs holds no notebook"]  # nbdev_test would pass on nothing
    return sorted(name for name in here.keys() | fresh.keys() if here.get(name) != fresh.get(name))


if __name__ == "__main__":
    if stale := out_of_date(Path.cwd()):
        sys.exit("\n  ".join(["Run `make export`, and delete any module whose notebook is gone. Out of date:", *stale]))
    print("The notebooks are clean and the package is in sync.")
