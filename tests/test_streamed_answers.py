"""`ask`, `evidence` and `influence` one layer at a time, against the whole model."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from frozen_cases import marked_passages, whistled_emotions
from test_inside import ROLES, noises

import emotional_resonance as er
from emotional_resonance.models.answering.streamed import StreamedChatAnswerer
from emotional_resonance.models.weights import StoredWeights
from emotional_resonance.testing.miniatures import tiny_copy

copy_of = cache(tiny_copy)
ASKED = {"question": "How loud is it?", "options": ["loud", "soft"]}


def numbers(data):
    if isinstance(data, dict):
        return [number for key in sorted(data) if key not in ("writing", "notes") for number in numbers(data[key])]
    if isinstance(data, list):
        return [number for each in data for number in numbers(each)]
    return [data] if isinstance(data, float) else []


def answers(result):
    return numbers([result.data["clips"], result.data["other_arms"]])


@pytest.fixture
def layer_reads(monkeypatch):
    """The names of the language layers' weights that are read from disk, with one for each layer."""
    reads, read_into = [], StoredWeights.read_into

    def counted(self, tensor, name):
        reads.extend([name] * name.endswith("mlp.up_proj.weight"))
        return read_into(self, tensor, name)

    monkeypatch.setattr(StoredWeights, "read_into", counted)
    return reads


@pytest.mark.parametrize("family", ["qwen2_audio", "qwen2_5_omni", "musicflamingo", "voxtral", "pocket", "glmasr"])
def test_asking_gives_the_whole_models_answers_and_reads_each_layer_once_an_arm(family, layer_reads):
    clips, options = noises(2), ASKED | {"arms": ["audio", "no-audio"], "cache": False}
    whole = er.ask(clips, copy_of(family), shortcuts=False, **options)
    assert not layer_reads
    streamed = er.ask(clips, copy_of(family), memory="4GB", **options)
    assert answers(streamed) == pytest.approx(answers(whole), abs=1e-5) and np.ptp(answers(whole)[::2]) > 1e-4
    once = 2 * 3 if family != "glmasr" else (2 + 5) * 2  # passes × layers; an unknown family's self-check makes five
    assert len(layer_reads) == once
    er.ask(clips, copy_of(family), memory="4GB", letters=True, **options)
    assert len(layer_reads) == 2 * once


@pytest.mark.parametrize("primary", ["encoder", "lm_1"])
def test_a_card_is_the_whole_models(primary):
    plan = ROLES | {"options": ["loud", "soft"], "primary": primary, "random_directions": 19, "cache": False}
    whole = er.evidence(noises(), copy_of("qwen2_audio"), shortcuts=False, **plan)
    streamed = er.evidence(noises(), copy_of("qwen2_audio"), memory="4GB", **plan)
    assert numbers(streamed.data["clips"]) == pytest.approx(numbers(whole.data["clips"]), abs=3e-4, rel=1e-3)
    assert streamed.sentence == whole.sentence


def test_influence_is_the_whole_models_and_says_what_it_left_out(tmp_path):
    rungs = [("tone", "x", "z"), ("neutral", "m", "n")]
    items = [(kind, "Well" + "." * dots, "So", toward, away) for kind, toward, away in rungs for dots in range(4)]
    pd.DataFrame(items, columns=["kind", "question", "reply_start", "toward", "away"]).to_csv(tmp_path / "b.csv")
    plan = {"battery": tmp_path / "b.csv", "passages": marked_passages(), "primary": "lm_1", "cache": False}
    plan |= {"per_condition": 4, "random_directions": 39}
    whole, streamed = (
        er.influence(whistled_emotions(), copy_of("pocket"), **plan, **how) for how in ({}, {"memory": "4GB"})
    )
    assert numbers(streamed.data["trials"]) == pytest.approx(numbers(whole.data["trials"]), abs=3e-4)
    for part in ("moves", "directions"):
        assert numbers(streamed.data[part]) == pytest.approx(numbers(whole.data[part]), abs=2e-3, rel=2e-2)
    assert "writing" in whole.data and "writing" not in streamed.data
    assert any("free writing are left out" in note for note in streamed.data["notes"])


def test_a_loaded_model_is_steered_erased_and_knocked_out_within_its_budget():
    outcomes, clips = [], noises(2)
    for memory in (None, "4GB"):
        model = er.load_model(copy_of("qwen2_audio"), device="cpu", memory=memory)
        readings = er.listen(noises(), model, trim=False, cache=False)
        loudness = er.direction(readings, positive="loud", negative="soft", layer="lm_0")
        outcomes.append([answers(er.ask(clips, model, cache=False, **ASKED))])
        for change in [
            er.Intervention.add(model, loudness, 50, on="all"),
            er.Intervention.erase(model, loudness, layer="lm_0:lm_1"),
            er.Intervention.patch(model, "lm_0", np.sin(np.arange(32_000) ** 2 / 9e4)),
            er.Intervention.knockout(model, layers="lm_1:lm_2"),
            er.Intervention.patch(model, "enc_0", clips.audio("loud-0"), end_seconds=0.2),
        ]:
            with change:
                outcomes[-1].append(answers(er.ask(clips, model, cache=False, **ASKED)))
        with er.Intervention.silence(model, "lm_0", start_seconds=0.42), pytest.raises(er.InputError, match="outside"):
            er.ask(clips, model, cache=False, **ASKED)
        with er.Intervention.add(model, loudness):
            shift = er.listen(noises(), model, trim=False, cache=False)["lm_0"] - readings["lm_0"]
        assert np.allclose(shift, loudness.vector, atol=1e-5)
    assert np.allclose(*outcomes, rtol=0, atol=2e-5)
    assert all(np.abs(np.subtract(each, outcomes[0][0])).max() > 4e-5 for each in outcomes[0][1:])


def test_a_stopped_run_goes_on_from_its_last_block(monkeypatch):
    clips, asked, weighed = noises(4), ASKED | {"question": "Is it stopped?", "memory": "4GB"}, []
    many_turns = StreamedChatAnswerer.many_turns

    def stopping(self, turns, options):
        weighed.append(len(turns))
        if len(weighed) == 2:
            raise KeyboardInterrupt
        return many_turns(self, turns, options)

    monkeypatch.setattr(StreamedChatAnswerer, "token_estimate", lambda self, parts: self.tokens_at_once // 4)
    monkeypatch.setattr(StreamedChatAnswerer, "many_turns", stopping)
    with pytest.raises(KeyboardInterrupt):
        er.ask(clips, copy_of("qwen2_audio"), **asked)
    resumed = er.ask(clips, copy_of("qwen2_audio"), **asked)
    assert weighed == [4, 4, 4]
    whole = er.ask(clips, copy_of("qwen2_audio"), **asked | {"memory": None, "cache": False})
    assert answers(resumed) == pytest.approx(answers(whole), abs=1e-4)


def test_what_cannot_run_in_a_budget_is_refused_before_any_weights_are_read(layer_reads, resonance, tmp_path):
    with pytest.raises(er.InputError, match="Leave out `generate"):
        er.ask(noises(), copy_of("qwen2_audio"), memory="4GB", generate=True, **ASKED)
    with pytest.raises(er.InputError, match="raise `memory`"):
        er.ask(noises(), copy_of("qwen2_audio"), memory="1GB", **ASKED)
    with pytest.raises(er.InputError, match="Leave out `memory`"):
        er.ask(noises(), "name@http://127.0.0.1:9/v1", memory="4GB", **ASKED)
    assert not layer_reads
    table = noises(1).save(tmp_path / "clips")
    flags = ["--question", "Loud?", "--options", "loud", "soft", "--memory", "4GB", "--knockout"]
    resonance("ask", "--clips", table, "--model", copy_of("qwen2_audio"), *flags)
    assert len(layer_reads) == 3
