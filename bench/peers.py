"""`listen` beside two inference engines, in float32: `python bench/peers.py [MODEL …]`.

Install them first: `pip install ctranslate2 onnx onnxruntime`. They give the encoder's last layer alone, from a
spectrogram that is made in their time. Our side is the whole of `listen` at every layer, baselines and cache included.
The sides take turns on the same 3 s clips, at Whisper's full window.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctranslate2
import numpy as np
import onnxruntime
import torch
import transformers
from measuring import noise_clips, timed

import emotional_resonance as er

ROUNDS, CLIPS = 3, 16
Encoder = Callable[[np.ndarray], np.ndarray]


def by_ctranslate2(name: str, folder: Path) -> Encoder:
    converted = ctranslate2.converters.TransformersConverter(name).convert(str(folder / "ctranslate2"))
    model = ctranslate2.models.Whisper(converted, compute_type="float32", intra_threads=torch.get_num_threads())
    return lambda mel: np.array(model.encode(ctranslate2.StorageView.from_array(mel)))


def by_onnx_runtime(name: str, folder: Path) -> Encoder:
    encoder, file = transformers.WhisperModel.from_pretrained(name).encoder, str(folder / "encoder.onnx")
    torch.onnx.export(encoder, (torch.zeros(1, 80, 3_000),), file, input_names=["mel"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(file, options)
    return lambda mel: session.run(None, {"mel": mel})[0]


def pooled(encoder: Encoder, extract: Callable, clips: er.ClipSet) -> np.ndarray:
    mels = (extract(clips.audio(each), sampling_rate=16_000).input_features for each in clips.table["clip_id"])
    return np.array([encoder(np.ascontiguousarray(mel))[0, :150].mean(axis=0) for mel in mels])


def compare(name: str, folder: Path) -> None:
    model, extract = er.load_model(name, device="cpu"), transformers.AutoFeatureExtractor.from_pretrained(name)
    sides = {
        "listen": lambda clips: er.listen(clips, model, repeat_check=False)["encoder"],
        "CTranslate2": partial(pooled, by_ctranslate2(name, folder), extract),
        "ONNX Runtime": partial(pooled, by_onnx_runtime(name, folder), extract),
    }
    for side in sides.values():
        side(noise_clips(2, seed=ROUNDS))
    rounds = [
        {title: timed(partial(side, noise_clips(CLIPS, seed))) for title, side in sides.items()}
        for seed in range(ROUNDS)
    ]
    seconds = {title: np.median([each[title][0] for each in rounds]) / CLIPS for title in sides}
    for title, each in seconds.items():
        gap = np.abs(rounds[0][title][1] - rounds[0]["listen"][1]).max()
        print(f"{name}, {title}: {each:.3f} s a clip, {each / seconds['listen']:.2f} of ours, within {gap:.0e}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["openai/whisper-tiny", "openai/whisper-base"]:
        with tempfile.TemporaryDirectory() as os.environ["RESONANCE_CACHE"]:
            compare(name, Path(os.environ["RESONANCE_CACHE"]))
