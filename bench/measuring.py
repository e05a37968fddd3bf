"""What the benchmarks share."""

import re
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import emotional_resonance as er


def peak_gigabytes() -> float:
    if sys.platform == "linux":  # getrusage would include the peak of the process that started this one
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1_024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    done = work()
    return time.perf_counter() - start, done


def noise_clips(count: int, seed: int = 0) -> er.ClipSet:
    """Different clips of 3 s, which cost nothing to make."""
    table = pd.DataFrame({"clip_id": range(count)})
    return er.ClipSet(table, lambda name: np.random.default_rng([seed, int(name)]).normal(0, 0.05, 48_000))
