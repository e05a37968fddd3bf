"""Small studies of every kind, whose results `test_frozen.py` holds still.

After a deliberate change of method, raise `SCORING_VERSION` and run this file to record them again.
"""

import json
import os
import sys
import tempfile
from datetime import datetime
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from filelock import FileLock
from sklearn.naive_bayes import GaussianNB

import emotional_resonance as er
from emotional_resonance.testing.constructed import (
    MATCHED_WHISTLES,
    WHISTLES,
    constructed,
    marked_passages,
    planted,
    with_emotions,
)

FROZEN = Path(__file__).parent / "frozen"
# Prose may be reworded, library versions are this machine's own, and a picture's pixels may round either way.
NOT_FROZEN = {"sentence", "notes", "untestable", "scored_with", "examples"}
_SCRATCH = tempfile.TemporaryDirectory()
WORDS = {"question": "Does it?", "prediction": "Yes."}
LABELS = ["calm", "fearful", "happy"]


def sound(seed, level, period, samples=4_000):
    """A sawtooth in noise. It is made of whole numbers, so that its digest is the same on every machine."""
    noise = np.random.default_rng(seed).integers(-2_000, 2_000, samples)
    return ((noise + level * (np.arange(samples) % period - period // 2) // period) / 32_768).astype(np.float32)


def clip_set(rows, name, samples=4_000):
    table = pd.DataFrame(rows).assign(clip_id=[f"{name}-{at:03}" for at in range(len(rows))]).set_index("clip_id")
    sounds = {
        clip_id: sound([at, len(name)], row["level"], row["period"], samples)
        for at, (clip_id, row) in enumerate(table.iterrows())
    }
    return er.ClipSet(table.drop(columns=["level", "period"]).astype(str).reset_index(), sounds.get, name=name)


def speakers(count=30, name="uneven"):
    """Speakers who have more calm clips than others, in different numbers."""
    draw, rows = np.random.default_rng(count), []
    for speaker in range(count):
        for at, label in enumerate([*LABELS, *["calm"] * (speaker % 3)]):
            row = {"label": label, "speaker": f"s{speaker:02}", "variant": "ab"[(at + speaker) % 2]}
            row |= {"valence": LABELS.index(label) + int(draw.integers(3))}
            rows.append(row | {"level": int(draw.integers(4_000)) + 900 * (label == "fearful"), "period": 80 - at * 9})
    return clip_set(rows, name)


def triads():
    rows = [
        {"label": label, "key": key, "instrument": instrument, "level": 3_000 + 900 * side, "period": 40 + 5 * at}
        for at, key in enumerate("CDEFGAB")
        for instrument in ("piano", "organ")
        for side, label in enumerate(["major", "minor"])
    ]
    return clip_set(rows, "triads")


def ladder():
    rows = [
        {"label": label, "source": source, "gap": gap, "level": 2_000 + 90 * source + side * gap, "period": 50}
        for source in range(8)
        for gap in (100, 400, 1_600)
        for side, label in enumerate(["low", "high"])
    ]
    return clip_set(rows, "ladder")


class Sizes(er.Listener):
    name, revision = "sizes", "1"

    def states(self, audio):
        frames = audio.reshape(20, -1).astype(float)
        steps = [np.abs(frames[:, lag:] - frames[:, :-lag]).mean(axis=1) for lag in (1, 9, 35)]
        return {"enc_0": frames[:, :4], "encoder": np.stack([np.abs(frames).mean(axis=1), *steps], axis=1)}


class Loud(er.Answerer):
    name, revision = "loud", "1"

    def logprobs(self, parts, options):
        level = sum(float(np.abs(part).mean()) for part in parts if not isinstance(part, str))
        return [at * 100 * (level - 0.036) for at in range(len(options))]


def scored(analysis, clips, pool="clip", **plan):
    def run(out):
        er.register(clips(), Sizes(), out=out, analysis=analysis, pool=pool, **WORDS, **plan)
        again = {"detector": plan["detector"]} if not isinstance(plan.get("detector", ""), str) else {}
        return getattr(er, analysis.replace("-", "_"))(er.listen(clips(), Sizes(), out=out, pool=pool), **again)

    return run


def rated_by_three(out):
    clips = speakers()
    votes = pd.concat([clips.table.assign(heard=np.arange(len(clips)) * at % 3) for at in (1, 2, 4)])
    votes = votes[["clip_id"]].assign(tension=votes["valence"].astype(int) + votes["heard"])
    er.register(clips, Sizes(), out=out, analysis="agreement", votes=votes, beyond=["variant"], **WORDS)
    return er.agreement(er.listen(clips, Sizes(), out=out), votes)


def with_references():
    clips = speakers(8)
    labels = clips.table["label"].replace("calm", "neutral")
    labels[:2] = ["silence", "flat_tone"]
    return er.ClipSet(clips.table.assign(label=labels), clips.audio, name="rated")


def between_sets(out):
    er.register(speakers(), Sizes(), out=out, analysis="transfer", others=["few"], **WORDS, **TWO)
    first = er.listen(speakers(), Sizes(), out=out)
    return er.transfer(first, er.listen(speakers(8, "few"), Sizes(), out=out.with_name("other")))


def asked(analysis, clips, model, **plan):
    def run(out):
        sounds, opened = clips(), model()
        er.register(sounds, opened, out=out, analysis=analysis, **WORDS, **plan)
        return getattr(er, analysis)(sounds, opened, out=out)

    return run


def whistle_pairs():
    return er.make_clips(MATCHED_WHISTLES).select(take="0")


def pinned(route):
    model = planted(route)
    model.revision = "1"
    return model


def whistled_emotions():
    sounds = er.make_clips(WHISTLES).select(take=["0", "1"])
    others = np.where(sounds.table["take"] == "0", "calm", "happy")
    labels = np.where(sounds.table["label"] == "whistle", "fearful", others)
    return er.ClipSet(sounds.table.assign(label=labels)[:-1], sounds.audio, name="whistles")


def graded_influence(out):
    clips = whistled_emotions()
    rungs = [("tone", "x", "z"), ("neutral", "m", "n")]
    items = [(kind, "Well" + "." * dots, "So", toward, away) for kind, toward, away in rungs for dots in range(4)]
    table = pd.DataFrame(items, columns=["kind", "question", "reply_start", "toward", "away"])
    table.to_csv(out.with_name("battery.csv"), index=False)
    files = {"battery": out.with_name("battery.csv"), "passages": marked_passages()}
    plan = {"primary": "lm_0", "per_condition": 6, "random_directions": 39}
    model = with_emotions(pathway=True, hears_hiss=True)
    er.register(clips, model, out=out, analysis="influence", **WORDS, **plan, **files)
    return er.influence(clips, model, out=out, **files)


def influence_of_choices(out):
    clips = whistled_emotions()
    items = [{"kind": "risk", "question": "Well" + "." * count, "toward": "x", "away": "z"} for count in range(5)]
    pd.DataFrame(items).to_csv(out.with_name("battery.csv"), index=False)
    files = {"battery": out.with_name("battery.csv"), "passages": marked_passages()}
    plan, model = {"primary": "lm_0", "per_condition": 4, "random_directions": 39}, with_emotions(pathway=True)
    er.register(clips, model, out=out, analysis="influence", **WORDS, **plan, **files)
    return er.influence(clips, model, out=out, **files)


def voice(out):
    rows = [
        {"label": label, "speaker": speaker, "level": 20_000 + 2_000 * at, "period": 120 - 9 * speaker - 7 * at}
        for speaker in range(4)
        for at, label in enumerate(["calm", "sad", "sad", "angry", "angry"])
    ]
    clips, plan = clip_set(rows, "voices", 16_000), {"labels": ["angry", "sad"]}
    er.register_voice(clips, "classifier", out=out, **WORDS, **plan)
    return er.evaluate_voice(clips, "classifier", out=out, **plan)


def benchmark(out):
    questions = er.export_benchmark(speakers(8), out=out.with_name("questions"), question="Mood?", focus="speech")
    plan = {"arms": ["text", "no-audio"], "changes": ["level=6"], "limit": 20, "seed": 2}
    er.register_benchmark(questions, Loud(), out=out, **WORDS, **plan)
    return er.run_benchmark(questions, Loud(), out=out, **plan)


TWO = {"positive": "fearful", "negative": "calm"}
CASES = {
    "hearing-test": scored("hearing-test", speakers, permutations=199, pass_above=1, **TWO),
    "hearing-test-ridge": scored("hearing-test", speakers, permutations=59, detector="ridge", **TWO),
    "hearing-test-sklearn": scored("hearing-test", triads, group_by="key", permutations=3, detector=GaussianNB()),
    "probe": scored("probe", speakers, test_fraction=0.4, seed=1, **TWO),
    "decode": scored("decode", speakers, pool=0.1, also_hold_out="variant", reference="calm", permutations=39),
    "decode-means": scored("decode", speakers, labels=LABELS[:2], detector="difference-of-means", erase=["all"]),
    "decode-ratings": scored("decode", speakers, target="valence", detector="kernel", permutations=39),
    "mode-test": scored("mode-test", triads, permutations=63),
    "thresholds": scored("thresholds", ladder, positive="high", detector="ridge"),
    "transfer": between_sets,
    "transfer-layers": scored("transfer", lambda: speakers(8), between="layer", detector="ridge", **TWO),
    "ask": asked(
        "ask", speakers, Loud, asked="Mood?", options=LABELS[:2], labels=LABELS[:2], arms=["audio", "no-audio"]
    ),
    "perturb": asked("perturb", speakers, Sizes, changes=["level=6", "tilt=9"], **TWO),
    "evidence": asked(
        "evidence",
        lambda: er.make_clips(WHISTLES).select(take="0", room=list("01234567")),
        lambda: constructed(hears=True, reads=True),
        options=["y", "n"],
        doses=[1],
        random_directions=19,
    ),
    "occlusion": asked(
        "occlusion", lambda: speakers(4), Loud, asked="Mood?", options=LABELS[:2], bands=2, stretches=2, maps=1
    ),
    "trace": asked("trace", whistle_pairs, lambda: pinned("open"), stretches=3),
    "units": asked("units", whistle_pairs, lambda: pinned("open"), layer="early", top=3, random_sets=19),
    "repair": asked("repair", whistle_pairs, lambda: pinned("blocked"), random_directions=19),
    "agreement": rated_by_three,
    "explain": scored("explain", speakers, target="valence", cues=["measured:level", "variant"], permutations=99),
    "transfer-rating": scored("transfer", speakers, between="variant", target="valence"),
    "cka": scored("cka", lambda: speakers(8)),
    "reference-test": scored("reference-test", with_references, pool=0.05, permutations=99),
    "decode-split": scored(
        "decode",
        speakers,
        folds="variant",
        speaker_dependent=True,
        primary="all",
        mapping=["happy=calm"],
        permutations=39,
    ),
    "transfer-classes": scored("transfer", lambda: speakers(8), between="layer", labels=LABELS),
    "influence": influence_of_choices,
    "influence-graded": graded_influence,
    "voice-evaluation": voice,
    "benchmark": benchmark,
}


class Stopped(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime(2026, 1, 1, tzinfo=tz)


@cache
def result_file(case):
    """A case's result, made with the clock stopped and a cache of its own. Processes may share the folder."""
    folder = Path(os.environ.get("RESONANCE_TEST_RESULTS") or _SCRATCH.name, case)
    folder.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(folder / "lock"),
        mock.patch("emotional_resonance.core.files.datetime", Stopped),
        mock.patch.dict(os.environ, RESONANCE_CACHE=str(folder / "cache")),
    ):
        return next(folder.glob("*.result.json"), None) or CASES[case](folder / "run").path


def without_prose(stored):
    if isinstance(stored, dict):
        return {key: without_prose(value) for key, value in stored.items() if key not in NOT_FROZEN}
    return [without_prose(each) for each in stored] if isinstance(stored, list) else stored


def recorded(case):
    """The numbers, verdicts, hashes and file name that a case stores."""
    path = result_file(case)
    registration = next(path.parent.glob("run.*.registration.json"))
    stored = [without_prose(json.loads(file.read_text(encoding="utf-8"))) for file in (registration, path)]
    return {"file": path.name, "registration": stored[0], "result": stored[1]}


if __name__ == "__main__":
    FROZEN.mkdir(exist_ok=True)
    for case in sys.argv[1:] or CASES:
        found = json.dumps(recorded(case), ensure_ascii=False, separators=(",", ":"))
        (FROZEN / f"{case}.json").write_text(found + "\n", encoding="utf-8")
