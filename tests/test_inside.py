"""`activations`, `trace`, `units` and `repair` on every kind of model, against plain torch and transformers."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import emotional_resonance as er
from emotional_resonance.experiments.inside import activations as frames_module
from emotional_resonance.testing.constructed import MATCHED_WHISTLES, constructed, planted
from emotional_resonance.testing.miniatures import tiny_copy

ROLES = {"positive": "loud", "negative": "soft", "group_by": "speaker"}


def noises(speakers=3, seconds=(0.5, 0.4)):
    """A loud and a soft clip from each speaker, of different lengths."""
    draw, rows, sounds = np.random.default_rng(0), [], {}
    for speaker in range(speakers):
        for label, level, length in zip(["loud", "soft"], [0.3, 0.003], seconds, strict=True):
            rows.append({"clip_id": f"{label}-{speaker}", "label": label, "speaker": f"s{speaker}"})
            tone = np.sin(np.arange(round(16_000 * length)) * (0.9 if label == "loud" else 0.1))
            sounds[rows[-1]["clip_id"]] = (level * (tone + draw.normal(0, 0.1, len(tone)))).astype(np.float32)
    return er.ClipSet(pd.DataFrame(rows), sounds.get, name="noises")


@pytest.fixture
def any_gap(monkeypatch):
    """A tiny random model's gap is too small to be traced, but its arithmetic can still be checked."""
    monkeypatch.setattr("emotional_resonance.experiments.inside.trace.is_a_gap", lambda gap: True)


class Spectral(torch.nn.Module):
    """Two convolutions over a spectrogram, with a skip, work in place, and a sigmoid at the end."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second = torch.nn.Conv2d(1, 6, 3, padding=1), torch.nn.Conv2d(6, 6, 3, padding=1)
        self.head = torch.nn.Sequential(torch.nn.Linear(6, 2), torch.nn.Sigmoid())

    def forward(self, audio):
        bands = torch.fft.rfft(audio.unfold(1, 320, 320)).abs()[..., 1:50:5].transpose(1, 2)[:, None]
        low = self.first(torch.log(bands + 0.01)).relu_()
        return self.head((low + self.second(low)).mean(dim=(2, 3)))


def spectral():
    return er.from_torch(Spectral(), ["first", "second", "head"], labels=["loud", "soft"])


def test_a_trace_of_a_network_equals_a_loop_of_hooks():
    clips, model = noises(seconds=(0.8, 0.4)), spectral()
    network, result = model.module, er.trace(clips, model, stretches=4, **ROLES)

    def run(clip_id, layer, hook):
        with torch.no_grad(), getattr(network, layer).register_forward_hook(hook):
            loud, soft = network(torch.tensor(clips.audio(clip_id))[None])[0].log()
        return float(loud - soft)

    for layer in ("first", "second"):
        gaps, effects = [], np.zeros(4)
        for speaker in range(3):
            kept = []
            positive = run(f"loud-{speaker}", layer, lambda _, __, out, kept=kept: kept.append(out.clone()))
            negative = run(f"soft-{speaker}", layer, lambda *_: None)
            gaps.append(positive - negative)
            for at in range(4):

                def patch(module, given, out, span=slice(5 * at, 5 * at + 5), donor=kept[0]):
                    out[..., span] = donor[..., 1::2][..., span]

                effects[at] += run(f"soft-{speaker}", layer, patch) - negative
        assert result.data["recovered"][layer] == pytest.approx(effects / sum(gaps), abs=2e-3)
    assert result.data["recovered"]["head"] == [None] * 4
    assert {cell["layer"]: cell["share"] for cell in result.data["cells"]}["head"] == pytest.approx(1, abs=1e-3)
    assert "0.30–0.40 s" in str(result) and "0.30–0.40 s" in set(result.table()["place"])
    assert any("0.40 s to 0.80 s" in note for note in result.data["notes"])


@pytest.mark.parametrize("family", ["whisper", "qwen2_audio", "voxtral"])
def test_shortcuts_change_no_cell_of_a_trace(family, any_gap, monkeypatch):
    effects = []
    monkeypatch.setattr(
        "emotional_resonance.experiments.inside.trace._cell_shares", lambda each, *_: effects.append(each) or []
    )
    for shortcuts in (True, False):
        model = (
            {"model": "openai/whisper-tiny", "window": "clip"} if family == "whisper" else {"model": tiny_copy(family)}
        )
        er.trace(noises(1), **model, options=["ab", "c"], stretches=2, shortcuts=shortcuts, **ROLES)
    quick, plain = effects
    assert list(quick) == list(plain) and any(name.endswith("text") for name in quick)
    assert np.allclose(quick, plain, atol=0.01 * np.abs(plain).max(axis=None)) and np.abs(plain).max(axis=None) > 1e-5


def test_a_patch_of_a_span_equals_a_hook_in_transformers():
    clips, model = noises(1, seconds=(1.2, 1.5)), er.load_model("openai/whisper-tiny", device="cpu")
    plain = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    extractor = transformers.WhisperFeatureExtractor.from_pretrained("openai/whisper-tiny")
    donor, own = (
        extractor(clips.audio(name), sampling_rate=16_000, return_tensors="pt").input_features
        for name in ("loud-0", "soft-0")
    )
    with torch.no_grad():
        states = plain(donor, output_hidden_states=True).hidden_states[2]
        with plain.layers[1].register_forward_hook(
            lambda _, __, out: torch.cat([out[:, :25], states[:, 25:50], out[:, 50:]], 1)
        ):
            expected = plain(own).last_hidden_state[0, :75]
    with er.Intervention.patch(model, "enc_1", clips.audio("loud-0"), start_seconds=0.5, end_seconds=1.0):
        assert np.allclose(er.activations(clips, model, "encoder")["soft-0", "encoder"], expected, atol=5e-3)


def test_changes_at_different_places_are_cached_apart():
    clips, model = noises(), er.load_model(tiny_copy("whisper"))
    places = [{}, {"end_seconds": 0.2}, {"start_seconds": 0.2}, {"units": [1]}, {"units": [2]}, {"to": 1}]
    readings = []
    for place in places:
        with er.Intervention.silence(model, "enc_0", **place):
            readings.append(er.listen(clips, model)["enc_0"].tobytes())
    assert len(set(readings)) == len(places)


def test_the_decoder_is_listened_to_only_on_request():
    clips, model = noises(), {"model": "openai/whisper-tiny", "window": "clip"}
    assert not any(name.startswith("dec") for name in er.listen(clips, **model).layers)
    readings = er.listen(clips, **model, layers="encoder:dec_0", trim=False)
    frames = er.activations(clips, **model, layers="dec_0")
    assert readings.layers == ["encoder", "dec_0"] and np.isnan(frames.times("loud-0", "dec_0")).all()
    assert np.allclose(readings["dec_0"][0], frames["loud-0", "dec_0"].mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("family", ["wav2vec2", "audio-spectrogram-transformer", "qwen2_audio"])
def test_frames_cover_each_clip_at_its_own_length(family):
    frames = er.activations(noises(1), tiny_copy(family))
    for layer in frames.layers:
        for clip_id, seconds in [("loud-0", 0.5), ("soft-0", 0.4)]:
            times = frames.times(clip_id, layer)
            step = times[1] - times[0]
            assert len(times) == len(frames[clip_id, layer]) and np.isfinite(frames[clip_id, layer]).all()
            assert times[0] == pytest.approx(step / 2) and seconds - 2 * step < times[-1] <= seconds


def test_a_long_clip_is_read_in_windows_and_goes_to_disk(tmp_path, monkeypatch):
    clips, model = noises(1, seconds=(31, 0.5)), er.load_model(tiny_copy("whisper"))
    held = er.activations(clips, model, "enc_0")
    assert np.allclose(held.times("loud-0", "enc_0"), (np.arange(1_550) + 0.5) / 50)
    assert np.allclose(
        held["loud-0", "enc_0"][1_500:], model.states(clips.audio("loud-0")[480_000:])["enc_0"], atol=1e-5
    )
    monkeypatch.setattr(frames_module, "_SHARE_OF_MEMORY", 1e-12)
    size = sum(held[clip_id, "enc_0"].nbytes for clip_id in held.clip_ids)
    with pytest.raises(er.InputError, match=f"{size / 1e9:.3g} GB.*`out`"):
        er.activations(clips, model, "enc_0")
    er.activations(clips, model, "enc_0", out=tmp_path / "frames")
    assert np.array_equal(er.load_activations(tmp_path / "frames")["soft-0", "enc_0"], held["soft-0", "enc_0"])
    with pytest.raises(er.InputError, match="not empty"):
        er.activations(clips, model, out=tmp_path / "frames")


def test_a_units_top_moments_are_where_the_cue_was_planted(tmp_path):
    draw, times, sounds, rows = np.random.default_rng(0), np.arange(16_000) / 16_000, {}, []
    for at in range(32):
        start, has_whistle = 0.1 * (at % 7), at % 2
        whistle = 0.02 * np.sin(2 * np.pi * 4_000 * times) * (times >= start) * (times < start + 0.2)
        sounds[str(at)] = (draw.normal(0, 0.002, len(times)) + has_whistle * whistle).astype(np.float32)
        rows.append({"clip_id": str(at), "label": ["plain", "whistle"][has_whistle], "speaker": at // 2})
    clips = er.ClipSet(pd.DataFrame(rows), sounds.get)
    result = er.units(clips, planted(), layer="early", positive="whistle", negative="plain", top=3)
    best = result.data["units"][0]
    assert best["unit"] == 7 and not set(result.data["ranked_on"]) & set(result.data["tested_on"])
    for moment in best["moments"]:
        assert moment["start_seconds"] == pytest.approx(0.1 * (int(moment["clip_id"]) % 7), abs=0.011)
    result.save(tmp_path / "units.json")
    with pytest.raises(er.InputError, match="holds no sound"):
        er.load_result(tmp_path / "units.json").play()
    assert er.load_result(tmp_path / "units.json").play(clips=clips).html().count("<audio") == 5


@pytest.mark.parametrize(
    ("analysis", "model"), [("trace", spectral), ("units", spectral), ("units", lambda: "log-mel")]
)
def test_a_registered_analysis_of_recordings_stays_registered(analysis, model, tmp_path):
    clips, run = noises(6), tmp_path / "run"
    er.register(clips, model(), out=run, analysis=analysis, question="Where?", prediction="Early.", **ROLES)
    assert getattr(er, analysis)(clips, model(), out=run).status == "registered"


class Tokens(torch.nn.Module):
    """Frames of 10 ms, then a CLS token with attention or else a GRU, and a head that reads only their summary."""

    def __init__(self, recurrent=False):
        super().__init__()
        torch.manual_seed(0)
        self.embed, self.head, self.relu = torch.nn.Linear(160, 8), torch.nn.Linear(8, 2), torch.nn.ReLU()
        attending = torch.nn.TransformerEncoderLayer(8, 1, 8, batch_first=True)
        self.mix = torch.nn.GRU(8, 4, batch_first=True, bidirectional=True) if recurrent else attending

    def forward(self, audio):
        frames = self.relu(self.embed(self.relu(30 * audio.unfold(1, 160, 160))))
        if isinstance(self.mix, torch.nn.GRU):
            return self.head(self.mix(frames)[1].transpose(0, 1).flatten(1))
        return self.head(self.mix(torch.cat([torch.zeros(1, 1, 8), frames], dim=1))[:, 0])


def shares_of(model, **plan):
    cells = er.trace(noises(seconds=(0.4, 0.4)), model, stretches=2, **ROLES, **plan).data["cells"]
    return {cell["place"]: round(cell["share"], 2) for cell in cells}


def test_a_summary_token_is_no_stretch_of_time(any_gap):
    network = {"module": Tokens(), "layers": ["mix"], "labels": ["loud", "soft"]}
    assert shares_of(er.from_torch(**network)) == {"whole": 1}
    assert shares_of(told := er.from_torch(**network, summary_tokens=1)) == {"0": 0, "1": 0, "whole": 1}
    assert len(er.activations(noises(1), told).times("loud-0", "mix")) == 50


def test_a_change_reaches_a_recurrent_layers_last_state(any_gap):
    assert shares_of(er.from_torch(Tokens(recurrent=True), ["mix"], labels=["loud", "soft"]))["whole"] == 1


def test_a_change_reaches_a_head_that_sums_hidden_states(any_gap):
    config = transformers.AutoConfig.from_pretrained(tiny_copy("wav2vec2"), use_weighted_layer_sum=True)
    network = transformers.Wav2Vec2ForSequenceClassification(config)
    last = f"wav2vec2.encoder.layers.{config.num_hidden_layers - 1}"
    model, audio = er.from_torch(network, [last]), noises(1).audio("loud-0")
    before = model.output(audio).logits
    with er.Intervention.silence(model, last, to=np.arange(config.hidden_size)):
        assert not torch.allclose(model.output(audio).logits, before, atol=1e-3)


@pytest.mark.parametrize("prepare", [lambda a: a[None, :16_000], lambda a: np.pad(a, (0, -len(a) % 8_000))[None]])
def test_frames_of_a_cropped_or_padded_clip_are_not_spread_over_it(prepare):
    clips = noises(1, seconds=(1.1, 1.36))
    assert np.isnan(er.activations(clips, er.from_torch(Tokens(), ["embed"], prepare)).times("soft-0", "embed")).all()
    assert np.isnan(er.activations(clips, er.from_torch(Tokens(), ["embed"], prepare)).times("loud-0", "embed")).all()
    told = er.activations(clips, er.from_torch(Tokens(), ["embed"], prepare, frame_seconds={"embed": 0.01}))
    times = told.times("soft-0", "embed")
    assert len(times) in (100, 136) and np.allclose(times, (np.arange(len(times)) + 0.5) / 100)


def test_listening_under_a_patch_asks_before_it_trims():
    whole, model = noises(), spectral()
    clips = er.ClipSet(whole.table, lambda name: np.pad(whole.audio(name), (8_000, 0)))
    with er.Intervention.patch(model, "first", clips.audio("loud-0")):
        with pytest.raises(er.InputError, match="trim=False"):
            er.listen(clips, model)
        patched = er.listen(clips, model, trim=False)["second"][0]
    assert np.allclose(patched, er.listen(clips, model, trim=False)["second"][0], atol=1e-5)


def test_partners_say_the_same_sentence_however_the_table_is_sorted(tmp_path):
    clips = noises(4)
    table = clips.table.assign(speaker=list("aaaabbbb"), sentence=list("xyyxxyyx"))
    given = {"clips": er.ClipSet(table, clips.audio), "model": spectral(), "out": tmp_path / "run"}
    er.register(**given, analysis="trace", question="Where?", prediction="Early.", layers=["first"], **ROLES)
    result = er.trace(**given)
    sentences = table.set_index("clip_id")["sentence"][result.clips["clip_id"]].to_numpy()
    assert (sentences[::2] == sentences[1::2]).all() and list(result.data["recovered"]) == ["first"]


def test_a_repair_is_fitted_without_the_tested_speakers():
    clips = er.make_clips(MATCHED_WHISTLES).select(take="0")
    first = er.repair(clips, planted("blocked"), random_directions=19).data
    is_tested = dict(zip(clips.table["clip_id"], clips.table["source"].isin(first["tested_on"]), strict=True))
    louder = er.ClipSet(clips.table, lambda name: clips.audio(name) * (3 if is_tested[name] else 1))
    second = er.repair(louder, planted("blocked"), random_directions=19, positive="whistle", negative="plain").data

    def fitted(data):
        return [
            data["unrepaired"]["threshold"],
            *((each["setting"], each["threshold"]) for each in data["repairs"].values()),
        ]

    assert fitted(first) == fitted(second) and first["clips"] != second["clips"]


@pytest.mark.parametrize("model", ["whisper", "chat"])
def test_models_that_write_are_repaired_and_silenced_from_the_command_line(model, tmp_path, resonance):
    table = er.make_clips(MATCHED_WHISTLES).select(take="0", room=list("012345")).save(tmp_path / "clips")
    folder = "openai/whisper-tiny" if model == "whisper" else constructed(hears=True, reads=True)
    given = "--clips", table, "--model", folder, "--positive", "whistle", "--negative", "plain", "--options", "y", "n"
    given += ("--window", "clip") * (model == "whisper")
    resonance("repair", *given, "--random-directions", 19, "--json", "repair.json")
    repairs = json.loads((tmp_path / "repair.json").read_text())["repairs"]
    assert list(repairs) == ["amplify", "contrast", "back-patch"]
    assert all(each["disturbance"] and each["verdict"] != "selective" for each in repairs.values())
    if model == "chat":
        resonance("units", *given, "--layer", "lm_0", "--top", 1, "--json", "units.json", "--page", "units.html")
        units = json.loads((tmp_path / "units.json").read_text())
        assert units["units"][0]["unit"] == 0 and units["silencing"]["removed"]["share"] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: er.activations(noises(), spectral(), "third"), "Unknown layer 'third'.*'first'"),
        (lambda: er.activations(noises(), spectral())["absent", "first"], "no clip 'absent'"),
        (lambda: er.activations(noises(), spectral(), on="text"), "no text positions"),
        (lambda: er.trace(noises(), spectral(), layers=["third"], **ROLES), "Unknown layer"),
        (lambda: er.trace(noises(), spectral(), stretches=0, **ROLES), "1 to 64"),
        (lambda: er.trace(noises().select(clip_id=["loud-0", "soft-1"]), spectral(), **ROLES), "'pair' column"),
        (lambda: er.trace(noises(), "log-mel", options=["a", "b"], **ROLES), "only listens"),
        (lambda: er.units(noises(6), spectral(), layer="third", **ROLES), "Unknown layer"),
        (lambda: er.trace(noises(), spectral(), stretches=2.5, **ROLES), "whole number"),
        (lambda: er.trace(noises(), spectral(), knockout_layers=2, **ROLES), "needs as many"),
        (lambda: er.trace(noises(), er.from_torch(Spectral(), ["first"]), **ROLES), "Give `labels`"),
        (lambda: shares_of(er.from_torch(Tokens(), ["relu"], labels=["loud", "soft"])), "ran twice"),
        (lambda: er.Intervention.silence(spectral(), "first", to="mean"), "finite number"),
        (lambda: er.Intervention.silence(spectral(), "first", start_seconds="0.5"), "as numbers"),
        (lambda: er.units(noises(5), spectral(), **ROLES), "takes six"),
        (lambda: er.repair(noises(6), spectral(), unrelated=["Why?"], **ROLES), "question . reply"),
        (lambda: er.repair(noises(6), spectral(), random_directions=5, **ROLES), "19 to"),
        (lambda: er.Intervention.patch(spectral(), "first", noises().audio("loud-0"), units=[6]), "no unit 6"),
        (lambda: er.Intervention.patch(spectral(), "head", noises().audio("loud-0"), end_seconds=0.2), "no known time"),
    ],
)
def test_a_bad_request_names_its_cause(call, words):
    with pytest.raises(er.InputError, match=words):
        call()
