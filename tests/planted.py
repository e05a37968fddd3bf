"""Small studies whose truth is known, because it was planted."""

import numpy as np
import pandas as pd
import soundfile as sf

import emotional_resonance as er

RATE = 16_000
SPEAKER = np.repeat(np.arange(20), 8)
TURN = np.tile(np.arange(8), 20)
MOODS = np.array(["calm", "tense"])
ALTERNATING, DIAGNOSIS = MOODS[TURN % 2], MOODS[SPEAKER % 2]  # every speaker has both labels, or one alone


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def voiceprints():
    """States that tell who speaks and nothing else: 100% for a known speaker's diagnosis, chance for a new one's."""
    return noise(20, 48, seed=3)[SPEAKER] + 0.2 * noise(160, 48, seed=4)


def with_cue(labels, seed=0):
    """States in which each label has a unit of its own, which works alike for every speaker."""
    return 6 * np.eye(12)[pd.factorize(labels, sort=True)[0]] + noise(len(labels), 12, seed=seed)


def readings(states, name="study", baselines=None, **columns):
    return er.Readings.from_arrays({"encoder": states}, pd.DataFrame(columns), name=name, baselines=baselines)


def accuracy(result):
    if result.data["analysis"] == "decode":
        return result.data["nested"]["balanced_accuracy"]
    layer = result.data["layers"][result.primary]
    return layer.get("test", layer)["balanced_accuracy"]


def hum(hertz, seconds=0.3, rolloff=1.0, seed=0):
    times = np.arange(int(seconds * RATE)) / RATE
    partials = sum(np.cos(2 * np.pi * hertz * number * times) / number**rolloff for number in range(1, 20))
    return (0.05 * partials + 0.002 * noise(len(times), seed=seed)).astype(np.float32)


def clips(sounds, name="clips", **columns):
    table = pd.DataFrame(columns).assign(clip_id=[f"{at:03}" for at in range(len(sounds))])
    return er.ClipSet(table, lambda clip_id: sounds[int(clip_id)], name=name)


def save_hums(folder, names):
    for at, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        sf.write(folder / name, hum(100 + 7 * at, seed=at), RATE)
    return folder
