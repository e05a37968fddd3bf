"""The generic adapter and other sample rates, against plain transformers and plain torch."""

import json
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import transformers

import emotional_resonance as er
from emotional_resonance.models.anatomy import load_chat_processor, without_vision_tower
from emotional_resonance.models.checkpoints import find_checkpoint
from emotional_resonance.models.families import generic
from emotional_resonance.models.listeners import Settings
from emotional_resonance.testing.miniatures import tiny_copy

copy_of = cache(tiny_copy)
QUESTION, OPTIONS = "How does it sound?", ["calm", "very fearful"]
CHATS = {  # the class, the last block of the tower, the language layers, and how many tokens cover 2.05 s
    "gemma3n": ("Gemma3nForConditionalGeneration", "model.audio_tower.conformer.1", "model.language_model.layers", 13),
    "gemma4": ("Gemma4ForConditionalGeneration", "model.audio_tower.layers.1", "model.language_model.layers", 51),
    "qwen3_omni_moe": (
        "Qwen3OmniMoeThinkerForConditionalGeneration",
        "model.audio_tower.layers.1",
        "model.language_model.layers",
        27,
    ),
    "phi4_multimodal": (
        "Phi4MultimodalForCausalLM",
        "model.embed_tokens_extend.audio_embed.encoder.encoders.1",
        "model.layers",
        26,
    ),
    "granite_speech": (
        "GraniteSpeechForConditionalGeneration",
        "model.encoder.layers.1",
        "model.language_model.layers",
        21,
    ),
}


def noise(seconds, rate=16_000, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * rate)).astype(np.float32)


def clip_set(**sounds):
    return er.ClipSet(pd.DataFrame({"clip_id": list(sounds)}), sounds.get)


def tensor_of(output):
    return output if isinstance(output, torch.Tensor) else output[0]


class Plain:
    """A chat model in plain transformers, with one whole pass for each option."""

    def __init__(self, family):
        kind, self.block, self.layers, self.tokens = CHATS[family]
        with without_vision_tower():
            self.model = getattr(transformers, kind).from_pretrained(copy_of(family)).eval()
        self.processor = load_chat_processor(find_checkpoint(copy_of(family)))

    def inputs(self, audio, text, reply=""):
        turn = [{"role": "user", "content": [{"type": "audio"}, {"type": "text", "text": text}]}]
        prompt = self.processor.apply_chat_template(turn, add_generation_prompt=True, tokenize=False)
        inputs = self.processor(text=[prompt + reply], audio=[audio], sampling_rate=16_000, return_tensors="pt")
        is_audio = inputs["input_ids"][0] == self.processor.tokenizer.convert_tokens_to_ids(self.processor.audio_token)
        return inputs, is_audio.nonzero().flatten()[: self.tokens]

    def output_of(self, path, inputs):
        kept = []
        with self.model.get_submodule(path).register_forward_hook(
            lambda *call: kept.append(tensor_of(call[2]).clone())
        ):
            self.model(**inputs)
        return kept[0]

    def logprob(self, audio, option, push=0):
        inputs, rows = self.inputs(audio, QUESTION, option)

        def steer(module, given, output):
            tensor_of(output)[..., rows, :] += push

        with self.model.get_submodule(f"{self.layers}.0").register_forward_hook(steer):
            logprobs = self.model(**inputs).logits[0, -len(option) - 1 : -1].log_softmax(dim=-1)
        return float(logprobs.gather(1, inputs["input_ids"][0, -len(option) :, None]).sum())


@pytest.mark.parametrize("family", CHATS)
@torch.no_grad()
def test_a_chat_model_listens_answers_and_is_steered_as_in_plain_transformers(family):
    if family == "granite_speech":
        pytest.importorskip("torchaudio", reason="Granite Speech's processor needs torchaudio")
    plain, model, audio = Plain(family), er.load_model(copy_of(family), device="cpu"), noise(2.05)
    readings = er.listen(clip_set(ours=audio, longer=noise(5, seed=1)), model, trim=False, cache=False)
    inputs, rows = plain.inputs(audio, model.settings.prompt)
    language = plain.output_of(f"{plain.layers}.1", inputs)[..., rows, :]
    assert np.allclose(readings["lm_1"][0], language.flatten(0, -2).mean(dim=0), atol=1e-5)
    tower = plain.output_of(plain.block, inputs).flatten(0, -2)[: 51 if "gemma" in family else None]
    assert np.allclose(readings["enc_1"][0], tower.mean(dim=0), atol=1e-5)
    assert not np.allclose(*readings["lm_1"], atol=1e-5)

    answerer, turn = model.new_answerer(), [audio, QUESTION]
    unsteered = [plain.logprob(audio, option) for option in OPTIONS]
    assert np.allclose(answerer.logprobs(turn, OPTIONS), unsteered, rtol=0, atol=1e-4)
    push = 3 * torch.sin(torch.arange(language.shape[-1]))
    steering = er.Intervention.add(model, er.Direction.from_vector(push.numpy(), model, "lm_0"))
    steered = [plain.logprob(audio, option, push) for option in OPTIONS]
    assert np.abs(np.subtract(steered, unsteered)).max() > 1e-3
    assert np.allclose(answerer.logprobs_under([steering] * 2, "lm_0", turn, OPTIONS), steered, rtol=0, atol=1e-4)

    hollow = er.load_model(copy_of(family), device="cpu", memory="4GB")
    streamed = er.listen(clip_set(ours=audio), hollow, trim=False, cache=False)
    assert all(np.allclose(streamed[layer], readings[layer][0], atol=1e-5) for layer in readings.layers)
    answerer = hollow.new_answerer()
    for tokens in (1, 1_100):  # after a cached start, and in one pass
        answerer.tokens_in_a_tree = tokens
        with er.Intervention.add(hollow, er.Direction.from_vector(push.numpy(), hollow, "lm_0")):
            both = answerer.many_turns([[noise(1), QUESTION], turn], [OPTIONS] * 2)
        assert np.allclose(both[1], steered, rtol=0, atol=1e-4)
    blocks = hollow.model.get_submodule(plain.layers)
    assert sum(any(weight.numel() for weight in block.parameters()) for block in blocks) == 1


def loud_and_soft(folder, rate=16_000, speakers=6, hertz=440):
    """Files of one noise for each speaker. The loud ones also hold a tone."""
    for speaker in range(speakers):
        for label, level in [("loud", 0.3), ("soft", 0)]:
            (file := folder / "clips" / label / f"s{speaker}" / "take.wav").parent.mkdir(parents=True)
            tone = level * np.sin(2 * np.pi * hertz * np.arange(rate // 2) / rate) * np.hanning(rate // 2)
            soundfile.write(file, tone + noise(0.5, rate, speaker) / 3, rate, "FLOAT")
    return er.load_clips(folder / "clips")


def test_every_analysis_takes_a_generic_chat_model(tmp_path, monkeypatch):
    monkeypatch.setattr("emotional_resonance.experiments.inside.trace.is_a_gap", lambda gap: True)
    clips, model = loud_and_soft(tmp_path), er.load_model(copy_of("gemma3n"), device="cpu")
    roles = {"positive": "loud", "negative": "soft", "options": ["loud", "soft"]}
    assert len(er.ask(clips, model, question=QUESTION, options=["loud", "soft"]).clips) == 12
    assert er.evidence(clips, model, primary="lm_1", random_directions=19, doses=[-1, 1], **roles).sentence
    cells = er.trace(clips.select(source=["s0", "s1", "s2"]), model, layers="encoder:projector", stretches=2, **roles)
    whole = [cell["share"] for cell in cells.data["cells"] if cell["place"] == "whole"]
    assert whole == pytest.approx([1, 1], abs=0.05)  # all that it hears passes through each
    assert er.activations(clips, model, "lm_0").times(clips.table["clip_id"][0], "lm_0") == pytest.approx(
        [0.08, 0.24, 0.4]
    )


@torch.no_grad()
def test_clap_hears_the_file_at_48_khz_and_is_never_cropped_at_random(tmp_path):
    audio = noise(13, 48_000)
    soundfile.write(tmp_path / "long.wav", audio, 48_000, "FLOAT")
    readings = er.listen(er.load_clips(tmp_path), copy_of("clap"), trim=False, cache=False)
    plain, extractor = (
        kind.from_pretrained(copy_of("clap")) for kind in (transformers.ClapModel, transformers.ClapFeatureExtractor)
    )
    first, rest = (
        plain.get_audio_features(**extractor(part, sampling_rate=48_000, return_tensors="pt")).pooler_output[0]
        for part in (audio[:480_000], audio[480_000:])
    )
    towers = [
        plain.audio_model(**extractor(part, sampling_rate=48_000, return_tensors="pt")).pooler_output[0]
        for part in (audio[:480_000], audio[480_000:])
    ]
    assert np.allclose(readings["encoder"][0], (10 * towers[0] + 3 * towers[1]) / 13, atol=1e-5)
    embedding = torch.tensor(readings["projector"][0])
    assert torch.cosine_similarity(embedding, 10 * first + 3 * rest, dim=0) > 0.999
    assert readings.manifest["listener"]["sample_rate"] == 48_000 and readings.manifest["repeat_check_identical"]


@torch.no_grad()
def test_encodec_gives_its_frames_at_24_khz(tmp_path):
    audio = noise(1.01, 24_000)
    soundfile.write(tmp_path / "one.wav", audio, 24_000, "FLOAT")
    clips, model = er.load_clips(tmp_path), er.load_model(copy_of("encodec"), device="cpu")
    plain = transformers.EncodecModel.from_pretrained(copy_of("encodec")).encoder(torch.tensor(audio)[None, None])[0].T
    assert np.allclose(er.listen(clips, model, trim=False)["encoder"][0], plain.mean(dim=0), atol=1e-6)
    frames = er.activations(clips, model, "encoder")
    assert np.allclose(frames["one", "encoder"], plain, atol=1e-6)
    assert frames.times("one", "encoder") == pytest.approx((np.arange(76) + 0.5) / 75)
    with pytest.raises(er.InputError, match="only listens"):
        er.ask(clips, model, options=OPTIONS)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_on_real_weights_the_adapter_reads_what_the_familys_own_code_does(name):
    adapted = generic.GenericEncoder(find_checkpoint(name), Settings(dtype="fp32", prompt=""), "cpu")
    adapted.longest = 10 * 16_000  # which makes the self-check quicker
    audio = er.make_clips("tempo").audio(er.make_clips("tempo").table["clip_id"][0])[:33_333]
    ours, own = adapted.states(audio), er.load_model(name, device="cpu").states(audio)
    assert ours.keys() == own.keys()
    assert all(
        ours[layer].shape == own[layer].shape and np.allclose(ours[layer], own[layer], atol=5e-3) for layer in own
    )


def test_the_self_check_refuses_what_it_cannot_read(monkeypatch):
    def refusal(family, **patches):
        model = er.load_model(copy_of(family), device="cpu")
        vars(model).update({name: patch(model) for name, patch in patches.items()})
        with pytest.raises(er.InputError, match="from_torch") as error:
            model.states(noise(1))
        assert not model.is_loaded
        return str(error.value)

    def changing(change):
        return lambda model: lambda audio: type(model).inputs_for(model, change(audio))

    assert "at random" in refusal("parakeet_encoder", inputs_for=changing(np.random.default_rng(0).permutation))
    assert "any effect of the sound" in refusal("parakeet_encoder", inputs_for=changing(np.ones_like))
    assert "cover the sound" in refusal("parakeet_encoder", inputs_for=changing(lambda audio: audio[:320_000]))
    assert "order of time" in refusal("parakeet_encoder", inputs_for=changing(lambda audio: np.roll(audio, 28_000)))
    with pytest.raises(er.InputError, match="an audio tower"):  # whose last output would be the waveform again
        er.load_model(copy_of("xcodec"))

    monkeypatch.setattr(generic.GenericChat, "attention_windows", lambda self: {})
    careless = er.load_model(copy_of("gemma4"), device="cpu")
    assert careless.states(noise(1))["lm_0"].shape[0] == 25
    with pytest.raises(er.InputError, match="weigh options as it does"):
        careless.new_answerer().logprobs([noise(1), QUESTION], OPTIONS)


def test_the_self_check_forgives_rounding_that_a_deep_model_amplifies(tmp_path):
    config = transformers.AutoConfig.from_pretrained(copy_of("gemma3n"))
    sizes = dict.fromkeys(["hidden_size", "intermediate_size", "hidden_size_per_layer_input"], 64)
    config.text_config = transformers.Gemma3nTextConfig(**sizes, vocab_size=400, vocab_size_per_layer_input=400)
    folder = shutil.copytree(copy_of("gemma3n"), tmp_path / "deep")
    torch.manual_seed(0)
    with without_vision_tower():
        transformers.Gemma3nForConditionalGeneration(config).save_pretrained(folder)
    model, turn = er.load_model(folder, device="cpu"), [noise(1), QUESTION]
    alone = model.new_answerer().logprobs(turn, OPTIONS)
    shared = model.new_answerer().many_turns([[noise(2), "?"], turn], [OPTIONS] * 2)[1]
    assert np.abs(alone - shared).max() < 0.5


def test_a_text_model_is_still_not_taken_for_an_audio_model(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(er.InputError, match="no processor for sound"):
        er.load_model(tmp_path)


class Treble(torch.nn.Module):
    """A network for 48 kHz, whose first class is the power at 12 kHz."""

    def __init__(self):
        super().__init__()
        self.blocks = torch.nn.ModuleList([torch.nn.Linear(241, 241), torch.nn.Linear(241, 241)])
        self.offset = torch.nn.Parameter(torch.linspace(0, 1e-3, 241))
        for block in self.blocks:
            block.weight.data, block.bias.data = torch.eye(241), torch.zeros(241)

    def forward(self, audio):
        states = torch.fft.rfft(audio.unfold(1, 480, 480)).abs() + self.offset
        for block in self.blocks:
            states = block(states)
        return torch.stack([states[0, :, 120].mean(), torch.tensor(10.0)])


def test_a_network_and_its_baselines_hear_a_cue_above_8_khz(tmp_path):
    clips = loud_and_soft(tmp_path, 48_000, hertz=12_000)
    model = er.from_torch(Treble(), ["blocks.*"], labels=["loud", "soft"], sample_rate=48_000)
    assert model.layers == ["blocks.0", "blocks.1"]
    readings = er.listen(clips, model, twin=True, baselines=["modulation-300", "chroma"], pool=0.1)
    is_loud = (readings.clips["label"] == "loud").to_numpy()

    def gaps(states):
        return np.abs(states[is_loud].mean(axis=0) - states[~is_loud].mean(axis=0))

    assert gaps(readings["blocks.1"]).argmax() == 120 and readings.manifest["extras"].count("moments/blocks.0") == 1
    at_16_khz, baselines = er.listen(clips, "loudness").controls("baseline"), readings.controls("baseline")
    for name in ("loudness", "log-mel", "modulation"):
        assert gaps(baselines[name]).max() > 5 and gaps(at_16_khz[name]).max() < 0.5
    assert gaps(baselines["untrained"]).max() < 0.2 * gaps(readings["blocks.1"]).max()
    assert torch.equal(model.module.blocks[0].weight, torch.eye(241))
    assert not torch.equal(model.untrained_twin().module.offset, model.module.offset)
    assert "48 kHz" in er.decode(readings, permutations=0, erase=[]).methods()

    roles = {"positive": "loud", "negative": "soft"}
    assert er.ask(clips, model).data["arms"]["audio"]["accuracy"] == 1
    assert er.trace(clips, model, stretches=2, **roles).data["edges"] == [0, 0.25, 0.5]
    best = er.units(clips, model, layer="blocks.0", **roles).data["units"][0]
    assert best["unit"] == 120 and best["moments"][0]["start_seconds"] == pytest.approx(0.15, abs=0.02)
    assert er.evidence(clips, model, random_directions=19, **roles).data["causal"]["verdict"] == "yes"
    for tool, options in [(er.perturb, roles | {"changes": ["level=6"]}), (er.occlusion, {})]:
        with pytest.raises(er.InputError, match="48,000 Hz"):
            tool(clips, model, **options)


def test_excerpts_levels_and_trimming_are_the_same_at_any_rate(tmp_path):
    audio = np.r_[np.zeros(48_000), noise(2, 48_000), np.zeros(24_000)]
    soundfile.write(tmp_path / "one.wav", audio, 48_000, "FLOAT")
    (tmp_path / "clips.csv").write_text("path,label,start_seconds,end_seconds\none.wav,a,0.5,3.5\n")
    clips = er.load_clips(tmp_path / "clips.csv")
    clip_id = clips.table["clip_id"][0]
    assert np.array_equal(clips.audio(clip_id, 48_000), audio[24_000:].astype(np.float32))
    assert np.std(clips.level_matched().audio(clip_id, 48_000)) == pytest.approx(0.05, rel=1e-3)

    class Length(er.Listener):
        sample_rate = 48_000

        def states(self, audio):
            return {"encoder": np.array([len(audio)])}

    assert er.listen(clips, Length())["encoder"][0, 0] == pytest.approx(96_000, abs=5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_weight_normed_network_has_a_twin_and_hears_a_clip_with_only_treble(tmp_path):
    soundfile.write(tmp_path / "high.wav", 0.3 * np.sin(np.arange(24_000) * 1.6) * np.hanning(24_000), 48_000, "FLOAT")
    network = torch.nn.Sequential(torch.nn.utils.weight_norm(torch.nn.Conv1d(1, 8, 400, 160)), torch.nn.ReLU())
    model = er.from_torch(network, ["1"], lambda audio: audio[None, None], sample_rate=48_000)
    readings = er.listen(er.load_clips(tmp_path), model, twin=True)
    assert not np.allclose(readings["1"], readings.controls("baseline")["untrained"], atol=1e-3)


def test_bad_rates_and_patterns_are_refused():
    with pytest.raises(er.InputError, match="whole number of Hz"):
        er.from_torch(Treble(), ["blocks.*"], sample_rate=44.1)
    with pytest.raises(er.InputError, match=r"no layer 'stages\.\*'"):
        er.from_torch(Treble(), ["stages.*"])
