"""One layer at a time against accelerate's disk offload: `python bench/streaming.py FOLDER [ask|gemma CLIPS]`.

The model has Qwen2-Audio's real size and random weights, which take 17 GB in FOLDER and are kept for the next time. Our
side is the whole of `listen` on the 145 clips of `tempo` at every layer, with loading and the repeat check. The other
side is plain transformers on one batch of those clips. Both compute in float32, each in a process of its own.
With `ask`, both weigh two options for the first CLIPS of them. With `gemma`, we alone ask a Gemma 3n of the real size,
through the generic adapter. Give that a FOLDER of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from accelerate import init_empty_weights
from matrices import matrix_peak
from measuring import peak_gigabytes, timed
from safetensors.torch import save_file

import emotional_resonance as er
from emotional_resonance.models.anatomy import without_vision_tower
from emotional_resonance.testing.miniatures import tiny_copy

PROMPT, OPTIONS, BATCH = "Listen.", ["A", "B"], 8
TEXT = {"model_type": "qwen2", "vocab_size": 156_032, "intermediate_size": 11_008}
# Our stand-in tokenizer spends a token on each letter. This keeps a prompt near the real one's 110 tokens.
TEMPLATE = (
    "<|im_start|>system: you are listening<|audio_bos|><|AUDIO|><|audio_eos|>"
    "{{ messages[0].content[-1].text }}<|im_end|>"
)


def empty_qwen(folder: Path) -> transformers.PreTrainedModel:
    tiny = tiny_copy("qwen2_audio")
    processor = transformers.AutoProcessor.from_pretrained(tiny)
    processor.chat_template = TEMPLATE
    processor.save_pretrained(folder)
    shutil.rmtree(tiny.parent)
    config = transformers.Qwen2AudioConfig(text_config=TEXT, audio_token_index=processor.audio_token_id)
    with init_empty_weights():
        return transformers.Qwen2AudioForConditionalGeneration(config)


def empty_gemma(folder: Path) -> transformers.PreTrainedModel:
    tiny = tiny_copy("gemma3n")
    config = transformers.Gemma3nConfig(audio_token_id=transformers.AutoConfig.from_pretrained(tiny).audio_token_id)
    shutil.copytree(tiny, folder, ignore=shutil.ignore_patterns("*.safetensors", "config.json"))
    shutil.rmtree(tiny.parent)
    with init_empty_weights(), without_vision_tower():
        return transformers.Gemma3nForConditionalGeneration(config)


def write_checkpoint(folder: Path, model: transformers.PreTrainedModel) -> None:
    empty, config = model.state_dict(), model.config
    config.architectures = [type(model).__name__]
    torch.manual_seed(0)
    copies = 2 + max(each.numel() for each in empty.values()) // 70_000_000
    noise = (0.02 * torch.randn(70_000_000)).bfloat16().repeat(copies)  # each tensor is a stretch of this
    names, files = list(empty), {}
    for start in range(0, len(names), 60):
        shard = {}
        for at, name in enumerate(names[start : start + 60], start):
            values = noise[1_009 * at :][: empty[name].numel()].view(empty[name].shape)
            shard[name] = values + 1 if "norm.weight" in name else values.clone()
        save_file(shard, folder / f"model-{start}.safetensors", {"format": "pt"})
        files |= dict.fromkeys(shard, f"model-{start}.safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}))
    config.save_pretrained(folder)


def operations(tokens: int) -> float:
    """Those of one clip's own positions: 150 in the tower, and its `tokens` in the language layers."""
    tower = 32 * 150 * 4 * 1_280 * (2 * 1_280 + 5_120 + 150)
    return tower + 32 * tokens * 2 * 4_096 * (4 * 4_096 + 3 * 11_008 + 2 * 100)


def ours(folder: str) -> dict:
    clips, model = er.make_clips("tempo"), er.load_model(folder, prompt=PROMPT, dtype="fp32", device="cpu")
    seconds, readings = timed(lambda: er.listen(clips, model, memory="6GB"))
    assert readings.manifest["repeat_check_identical"] and len(readings.layers) == 66
    return {"clips": len(clips), "seconds": seconds, "last": readings["lm_31"][:BATCH].tolist()}


def offloaded(folder: str, asks: bool = False) -> dict:
    clips, processor = er.make_clips("tempo"), transformers.AutoProcessor.from_pretrained(folder)
    audios = [clips.audio(clip_id) for clip_id in clips.table["clip_id"][:BATCH]]
    text = processor.apply_chat_template([{"content": [{}, {"text": PROMPT}]}], tokenize=False)
    inputs = processor(text=[text] * BATCH, audio=audios, sampling_rate=16_000, return_tensors="pt")
    with tempfile.TemporaryDirectory(dir=Path(folder).parent) as offload, torch.inference_mode():
        model = transformers.Qwen2AudioForConditionalGeneration.from_pretrained(
            folder, dtype=torch.float32, device_map="auto", max_memory={"cpu": "4GB"}, offload_folder=offload
        )
        if asks:
            seconds, output = timed(lambda: model(**inputs, use_cache=False))
            first, second = output.logits[:, -1, processor.tokenizer.convert_tokens_to_ids(OPTIONS)].T
            return {"clips": BATCH, "seconds": seconds, "last": (first - second).tolist()}
        model, last = model.model, []
        model.language_model.layers[-1].register_forward_hook(lambda _, __, output: last.append(output))
        seconds, _ = timed(lambda: model(**inputs, use_cache=False))  # with no logits, and its loading left out
    is_audio = inputs.input_ids[0] == processor.audio_token_id
    return {"clips": BATCH, "seconds": seconds, "last": last[0][:, is_audio].mean(dim=1).tolist()}


def ours_asking(folder: str, count: str) -> dict:
    clips = er.make_clips("tempo")
    clips = clips.with_table(clips.table[: int(count)])
    asked = {"question": PROMPT, "options": OPTIONS, "arms": ["audio"], "device": "cpu"}
    seconds, result = timed(lambda: er.ask(clips, folder, memory="6GB", **asked))
    odds = [np.subtract(*clip["logprobs"].values()) for clip in result.data["clips"]]
    return {"clips": len(odds), "seconds": seconds, "last": odds[:BATCH]}


def offloaded_asking(folder: str, count: str) -> dict:
    return offloaded(folder, asks=True)


def apart(side: str, folder: str, *given: str) -> dict:
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, __file__, "-", side, folder, *given], os.environ | {"RESONANCE_CACHE": cache}
        found = json.loads(subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout)
    found["each"] = found["seconds"] / found["clips"]
    print("{}: {clips} clips in {seconds:.0f} s, {each:.2f} s each, {memory:.2f} GB".format(side, **found), flush=True)
    return found


def main(folder: str, work: str = "listen", count: str = "145") -> None:
    if not Path(folder, "config.json").exists():
        write_checkpoint(Path(folder), (empty_gemma if work == "gemma" else empty_qwen)(Path(folder)))
    if work == "gemma":
        apart("ours_asking", folder, count)
        return
    peak = matrix_peak()
    if work == "ask":
        plain, streamed = apart("offloaded_asking", folder, count), apart("ours_asking", folder, count)
    else:
        plain, streamed = apart("offloaded", folder), apart("ours", folder)
    tokens = 75 + (len(PROMPT) + 2) * (work == "ask")  # the sound's, and then the question's
    peak = max(peak, matrix_peak())
    gap = np.abs(np.subtract(streamed["last"], plain["last"])).max() / np.abs(plain["last"]).max()
    print(f"{operations(tokens) / streamed['each'] / peak:.0%} of a peak of {peak / 1e9:.0f} GFLOP/s")
    print(f"ratio {plain['each'] / streamed['each']:.2f}; the outputs agree within {gap:.0e}")


if __name__ == "__main__":
    if sys.argv[1] == "-":
        sides = {side.__name__: side for side in (ours, offloaded, ours_asking, offloaded_asking)}
        found = sides[sys.argv[2]](*sys.argv[3:])
        print(json.dumps(found | {"memory": peak_gigabytes()}))
    else:
        main(*sys.argv[1:])
