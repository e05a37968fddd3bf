"""A trace against a plain loop of hooks, and against nnsight if it is installed: `python bench/tracing.py [KEYS]`.

Each side patches whisper-tiny's encoder in both windows: five layers, in eight stretches and whole. The plain
sides make each clip's spectrogram once, and score both options from one pass of the encoder.
"""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import torch
import transformers
from measuring import timed

import emotional_resonance as er

MODEL, OPTIONS, STRETCHES = "openai/whisper-tiny", ["(fast beeping)", "(slow beeping)"], 8
plain = transformers.WhisperForConditionalGeneration.from_pretrained(MODEL).eval()
processor = transformers.WhisperProcessor.from_pretrained(MODEL, language="en", task="transcribe")
tokens = processor.tokenizer([f" {option}" for option in OPTIONS], return_tensors="pt").input_ids[:, :-1]
START = 4  # tokens before an option


def layers_of(encoder) -> list:
    return [*encoder.layers, encoder.layer_norm]


def log_odds(encoded: torch.Tensor) -> float:
    logits = plain(
        encoder_outputs=(encoded.expand(2, -1, -1),), decoder_input_ids=tokens[:, :-1], use_cache=False
    ).logits
    first, second = logits.log_softmax(dim=-1).gather(2, tokens[:, 1:, None])[:, START - 1 :].sum(dim=(1, 2))
    return float(first - second)


def cells(frames: int) -> Iterator[tuple[int, slice]]:
    edges = [round(frames * at / STRETCHES - 1e-9) for at in range(STRETCHES + 1)]
    return product(range(5), [*map(slice, edges, edges[1:]), slice(frames)])


def by_hooks(donor: torch.Tensor, own: torch.Tensor, frames: int) -> tuple[float, float, list[float]]:
    encoder, kept, patched = plain.model.encoder, [], []
    hooks = [layer.register_forward_hook(lambda _, __, out: kept.append(out)) for layer in layers_of(encoder)]
    positive = log_odds(encoder(donor)[0])
    for hook in hooks:
        hook.remove()
    for layer, span in cells(frames):

        def patch(module, given, output, layer=layer, span=span):
            output[:, span] = kept[layer][:, span]

        with layers_of(encoder)[layer].register_forward_hook(patch):
            patched.append(log_odds(encoder(own)[0]))
    return positive, log_odds(encoder(own)[0]), patched


def by_nnsight(donor: torch.Tensor, own: torch.Tensor, frames: int) -> tuple[float, float, list[float]]:
    import nnsight

    encoder, kept, patched = nnsight.NNsight(plain.model.encoder), [], []
    with encoder.trace(donor):
        for layer in layers_of(encoder):
            kept.append(layer.output.save())
    for layer, span in cells(frames):
        with encoder.trace(own):
            layers_of(encoder)[layer].output[:, span] = kept[layer][:, span]
            encoded = encoder.layer_norm.output.save()
        patched.append(log_odds(encoded))
    return log_odds(kept[-1]), log_odds(plain.model.encoder(own)[0]), patched


def shares(clips: er.ClipSet, pairs: np.ndarray, patch_pair: Callable) -> np.ndarray:
    outcomes = []
    for pair in pairs:
        sounds = [clips.audio(clip_id) for clip_id in pair]
        samples = 320 * plain.config.max_source_positions
        options = {"sampling_rate": 16_000, "max_length": samples, "return_tensors": "pt"}
        mels = [processor(each, **options).input_features for each in sounds]
        with torch.no_grad():
            outcomes.append(patch_pair(*mels, -(-len(sounds[1]) // 320)))
    positive, negative, patched = map(np.array, zip(*outcomes, strict=True))
    return (patched.mean(axis=0) - negative.mean()) / (positive - negative).mean()


def compare(count: str, window: str) -> None:
    clips = er.make_clips("tempo")
    keys, variant = list(dict.fromkeys(clips.table["key"]))[: int(count)], clips.table["variant"].iloc[0]
    clips = clips.select(key=keys, variant=variant, label=["calm", "fear"])
    model = er.load_model(MODEL, device="cpu", window=window)
    er.ask(clips, model, options=OPTIONS, cache=False)  # loads the weights
    ours, result = timed(lambda: er.trace(clips, model, options=OPTIONS, layers="enc_0:encoder", cache=False))
    pairs = np.reshape([clip["clip_id"] for clip in result.data["clips"]], (-1, 2))
    print(f"{window} window, {len(pairs)} pairs, {torch.get_num_threads()} threads: {ours:.1f} s")
    sides = {"a plain loop of hooks": by_hooks} | (
        {"nnsight": by_nnsight} if importlib.util.find_spec("nnsight") else {}
    )
    for name, patch_pair in sides.items():
        seconds, theirs = timed(lambda patch_pair=patch_pair: shares(clips, pairs, patch_pair))
        apart = np.abs(theirs - [cell["share"] for cell in result.data["cells"]]).max()
        print(f"{name}: {seconds:.1f} s, ratio {seconds / ours:.1f}; the shares agree within {apart:.0e}")


def main(count: str = "1") -> None:
    compare(count, "full")
    encoder = plain.model.encoder  # every clip lasts 3 s, which is 150 positions
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:150])
    plain.config.max_source_positions = 150
    compare(count, "clip")


if __name__ == "__main__":
    main(*sys.argv[1:])
