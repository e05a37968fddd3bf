"""`listen` against a plain transformers loop: `python bench/extraction.py whisper` or `… qwen`.

Both sides read the same 3 s clips and take turns. Our side is the whole of `listen`, baselines and cache included.
Loading the weights is left out of both times. Qwen2-Audio's tower has its real size and random weights.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import torch
import transformers
from matrices import matrix_peak
from measuring import noise_clips, peak_gigabytes, timed

import emotional_resonance as er
from emotional_resonance.models.listeners import Settings
from emotional_resonance.models.loader import open_model
from emotional_resonance.testing.miniatures import tiny_copy

ROUNDS = 3


def operations(tower: torch.nn.Module, queries: list[int], keys: int, convolved: int) -> float:
    """Those of one clip, where each block updates its own number of positions."""
    width, inner = tower.layers[0].fc1.in_features, tower.layers[0].fc1.out_features
    blocks = sum(4 * width * (count * (width + inner + keys) + keys * width) for count in queries)
    return blocks + 6 * width * convolved * (2 * tower.conv1.in_channels + width)


def plain_loop(tower: torch.nn.Module, forward, clips: er.ClipSet) -> np.ndarray:
    pooled = []
    with torch.inference_mode():
        for clip_id in clips.table["clip_id"]:
            hooks = [
                block.register_forward_hook(lambda _, __, out: pooled.append(out[0, :150].mean(dim=0)))
                for block in tower.layers
            ]
            forward(clips.audio(clip_id))
            for hook in hooks:
                hook.remove()
    return torch.stack(pooled)[len(tower.layers) - 1 :: len(tower.layers)].numpy()


def whisper():
    name = "openai/whisper-tiny"
    tower, extract = (
        transformers.WhisperModel.from_pretrained(name).encoder,
        transformers.AutoFeatureExtractor.from_pretrained(name),
    )

    def forward(audio):
        tower(extract(audio, sampling_rate=16_000, return_tensors="pt").input_features)

    return (
        open_model(name, Settings(), device="cpu"),
        tower,
        forward,
        (72, 72),
        operations(tower, [1_500] * 3 + [150], 1_500, 154),
    )


def qwen(folder: str):
    model = transformers.Qwen2AudioForConditionalGeneration.from_pretrained(folder, dtype=torch.float32).model
    processor, tower = transformers.AutoProcessor.from_pretrained(folder), model.audio_tower

    def forward(audio):  # its language model is a toy, and takes no time
        model(
            **processor(
                text="<|audio_bos|><|AUDIO|><|audio_eos|>", audio=[audio], sampling_rate=16_000, return_tensors="pt"
            )
        )

    ours = open_model(folder, Settings(layers="encoder", dtype="fp32"), device="cpu")
    return ours, tower, forward, (24, 1), operations(tower, [150] * 32, 150, 151)


def compare(listener, tower, forward, counts: tuple[int, int], work: float) -> None:
    listener.states(noise_clips(1).audio("0"))
    ours_took, plain_took, gap, peak = [], [], 0.0, 0.0
    for seed in range(ROUNDS):
        peak = max(peak, matrix_peak())
        # The repeat check reads one clip twice more, whatever the size of the set, so a small set leaves it out.
        seconds, readings = timed(
            partial(er.listen, noise_clips(counts[0], seed), listener, repeat_check=counts[0] > 50)
        )
        ours_took.append(seconds / counts[0])
        seconds, expected = timed(partial(plain_loop, tower, forward, noise_clips(counts[1], seed)))
        plain_took.append(seconds / counts[1])
        gap = max(gap, np.abs(readings[listener.layers[-2]][: counts[1]] - expected).max() / np.abs(expected).max())
    ours, plain = np.median(ours_took), np.median(plain_took)
    plain_work = operations(tower, [1_500] * len(tower.layers), 1_500, 1_500)
    print(f"matrix peak {peak / 1e9:.0f} GFLOP/s; readings agree within {gap:.0e}")
    print(f"plain {plain:.3f} s a clip ({plain_work / plain / peak:.0%} of peak)")
    print(f"listen {ours:.3f} s a clip ({work / ours / peak:.0%} of peak)")
    print(f"ratio {plain / ours:.2f}; by round {np.round(np.divide(plain_took, ours_took), 2)}")


def main(which: str, folder: str = "") -> None:
    if which == "whisper":
        compare(*whisper())
    elif which == "memory":  # in a process of its own, which holds nothing of the plain side's
        start = time.perf_counter()
        er.listen(noise_clips(8), folder, layers="encoder", dtype="fp32", device="cpu", repeat_check=False)
        print(f"peak memory {peak_gigabytes():.2f} GB, loading included ({time.perf_counter() - start:.0f} s)")
    else:
        made = tiny_copy("qwen2_audio", real_tower=True)
        subprocess.run([sys.executable, __file__, "memory", made], check=True)
        compare(*qwen(str(made)))
        shutil.rmtree(made)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["RESONANCE_CACHE"]:
        main(*sys.argv[1:])
