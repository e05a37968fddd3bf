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
