"""Files in the original study's formats, written from their description with none of the package's code."""

import json

import numpy as np

KEYS = ["C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B"]
TEMPI = [("bpm60", "calm"), ("bpm70", "calm"), ("bpm80", "calm")]
TEMPI += [("bpm160", "fear"), ("bpm180", "fear"), ("bpm200", "fear")]
MODEL = "Qwen/Qwen2-Audio-7B-Instruct"


def write_run(folder, name="old"):
    """A tempo run with a weak signal in the encoder, none in lm_0 and a strong one in lm_1."""
    clips = [{"clip_id": "silence", "label": "silence", "source": "silence", "recording": "silence"}]
    for key in KEYS:
        for octave in ("oct3", "oct4"):
            for variant, label in TEMPI:
                clip_id = f"{key}_{octave}_{variant}_{label}"
                clips.append({"clip_id": clip_id, "label": label, "source": key, "recording": clip_id})
    clips = [clip | {"path": f"clips/tempo/{clip['clip_id']}.wav"} for clip in clips]
    fear = np.array([clip["label"] == "fear" for clip in clips])
    draw = np.random.default_rng(0)
    encoder, lm = draw.normal(size=(145, 20)), draw.normal(size=(145, 2, 30))
    encoder[fear] += 0.4
    lm[fear, 1] += 2
    encoder[0] = 50
    np.savez(folder / f"{name}.npz", encoder=encoder.astype("float32"), lm=lm.astype("float32"))
    manifest = {
        "model": MODEL,
        "prompt": "Listen to this audio clip.",
        "dtype": "bf16",
        "attn_implementation": "eager",
        "seed": 0,
        "transformers_version": "5.6.0",
        "torch_version": "2.8.0",
        "n_lm_layers": 2,
        "layers": ["encoder", "lm_0", "lm_1"],
        "repeat_check_identical": True,
        "clips": clips,
    }
    (folder / f"{name}.manifest.json").write_text(json.dumps(manifest))
    return clips, encoder.astype("float32")


EMOTIONS = ["anger", "fear", "happy", "sad", "tender"]


def write_second_episode(folder, name="ep02"):
    """Five emotions that only lm_1 knows. The first sad clip has a happy wave in its fifth window."""
    labels = [*np.repeat(EMOTIONS, 8), *["neutral"] * 6, "flat_tone", "silence"]
    clips = [
        {"clip_id": label if at > 45 else f"{at:03}", "label": label, "source": f"album {at % 8}", "recording": str(at)}
        | {"path": f"clips/{at}.wav", "pick": "clear" if at % 8 < 6 else "random"}
        for at, label in enumerate(labels)
    ]
    draw, counts = np.random.default_rng(0), 8 + np.arange(48) % 3
    owners, known = np.arange(48).repeat(counts), (np.array(labels)[:, None] == np.array(EMOTIONS * 6)) * 0.5
    encoder, lm = draw.normal(size=(len(owners), 20)), draw.normal(size=(len(owners), 2, 30))
    lm[:, 1] += known[owners] + 3 * (owners < 46)[:, None]
    lm[np.flatnonzero(owners == 24)[3:6], 1] += np.outer([8, 16, 8], known[16])
    tails = np.arange(48).repeat(3)
    tail = draw.normal(size=(len(tails), 2, 30)) + 10 * known[tails, None]
    np.savez(
        folder / f"{name}.moments.npz",
        enc_windows=encoder.astype("float16"),
        lm_windows=lm.astype("float16"),
        window_clip=owners,
        lm_tail=tail.astype("float16"),
        tail_clip=tails,
        tail_ids=tails % 3,
        lm_head=tail.astype("float16"),
        head_clip=tails,
        head_ids=tails % 3,
        n_audio_tokens=12 * counts,
        seconds=0.48 * counts,
    )
    means = [np.array([each[owners == at].mean(axis=0) for at in range(48)], "float32") for each in (encoder, lm)]
    np.savez(folder / f"{name}.npz", encoder=means[0], lm=means[1])
    manifest = {"model": MODEL, "clips": clips, "moments_window_tokens": 12, "audio_tokens_per_second": 25}
    (folder / f"{name}.manifest.json").write_text(json.dumps(manifest))
    return np.array(labels), means[1], lm[owners == 24]


def write_score(folder, name="ep02"):
    counts = {"all_five": (48, 100), "all_five_clear": (40, 75), "happy_vs_sad": (34, 40)}
    checks = {check: {"right": n, "total": of, "fraction": n / of} for check, (n, of) in counts.items()}
    shuffle = {"runs": 1000, "typical": 0.25, "top_5_percent": 0.33, "share_at_or_above_observed": 0.0}
    marked = {
        check: each | {"pass_mark": 0.55, "at_or_above_mark": each["fraction"] >= 0.55, "label_shuffle": shuffle}
        for check, each in checks.items()
    }
    wave = {"emotion": "fear", "peak_window": 7, "rise": 2.5}
    score = {
        "model": MODEL,
        "layers": ["encoder", "lm_0"],
        "pass_marks": dict.fromkeys(checks, 0.55),
        "by_reference": {reference: {"encoder": checks, "lm_0": checks} for reference in ("silence", "neutral")},
        "primary": {"reference": "silence", "layer": "lm_0", "checks": marked},
        "opposites_at_primary_layer": {"happy_vs_sad": -0.4},
        "blur": {"waves": 5},
        "clips": [
            {"clip_id": label, "label": label, "pick": "clear", "gap": 1.5, "clear": True, "waves": [wave]}
            for label in EMOTIONS
        ],
    }
    path = folder / f"{name}.score.json"
    path.write_text(json.dumps(score))
    return path


def write_result(folder, name="old"):
    layers = {
        layer: {
            "sound": {"registers": True},
            "major_minor": {"n": 144, "correct": right, "accuracy": right / 144, "ranking": 0.9, "verdict": verdict},
        }
        for layer, right, verdict in [("encoder", 137, "pass"), ("lm_0", 101, "fail")]
    }
    path = folder / f"{name}.result.json"
    path.write_text(json.dumps({"model": MODEL, "prompt": "Listen.", "primary": "encoder", "layers": layers}))
    return path
