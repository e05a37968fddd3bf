"""A cache never gives the states or answers of other layers, other weights, another model, or a hooked one."""

import json
import re

import numpy as np
import pytest
import torch
from planted import MOODS, clips, hum
from torch import nn

import emotional_resonance as er
from emotional_resonance.testing.miniatures import tiny_copy
from emotional_resonance.testing.stand_ins import completion, stand_in

ASKED = {"question": "How?", "options": list(MOODS)}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RESONANCE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def hums():
    return clips([hum(100 + 9 * at) for at in range(8)], label=np.tile(MOODS, 4), speaker=np.arange(8) // 2)


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Unflatten(1, (1, -1)), nn.Conv1d(1, 6, 400, 160), nn.Conv1d(6, 4, 3))


def by_hand(module, clip_set, scale=1):
    with torch.no_grad():
        sounds = [torch.tensor(scale * clip_set.audio(each))[None] for each in clip_set.table["clip_id"]]
        return np.stack([module(each)[0].mean(dim=1) for each in sounds])


def test_each_layer_and_each_state_of_the_weights_has_its_own_readings(hums, capfd):
    module = network()
    for change in (lambda: None, module[2].bias.data.neg_, module[1].weight.data[3].zero_):
        change()
        for depth in (1, 2):
            model = er.from_torch(module, [str(depth)], revision="1")
            read = er.listen(hums, model, repeat_check=False)[str(depth)]
            assert np.allclose(read, by_hand(module[: depth + 1], hums), atol=1e-6)
    capfd.readouterr()
    er.listen(hums, model)
    assert "took 8 from the cache" in capfd.readouterr().err


def test_another_prepare_is_read_afresh_and_replaces_no_run(hums, tmp_path):
    module = network()
    first, second = (er.from_torch(module, ["2"], lambda a, k=k: k * a[None], revision="1") for k in (1, 50))
    er.decode(er.listen(hums, first, out=tmp_path / "run"), permutations=0)
    assert np.allclose(er.listen(hums, second)["2"], by_hand(module, hums, 50), atol=1e-5)
    with pytest.raises(er.InputError, match="other clips, settings or weights"):
        er.listen(hums, second, out=tmp_path / "run")
    replaced = er.listen(hums, second, out=tmp_path / "run", overwrite=True)
    with pytest.raises(er.InputError, match="stale"):
        er.load_result(tmp_path / "run")
    assert er.listen(hums, second, out=tmp_path / "run").manifest["identity"] == replaced.manifest["identity"]


def test_a_crop_that_spares_the_first_clip_is_still_another_model():
    sounds, module = clips([hum(100, 0.3), hum(150, 2)], label=MOODS), network()
    whole, cropped = (er.from_torch(module, ["2"], lambda a, n=n: a[None, :n], revision="1") for n in (None, 8_000))
    assert not np.array_equal(er.listen(sounds, whole)["2"][1], er.listen(sounds, cropped)["2"][1])


def test_a_model_with_no_revision_may_repeat_its_run_until_it_changes(hums, tmp_path):
    model = er.from_torch(module := network(), ["2"])
    first = er.decode(er.listen(hums, model, out=tmp_path / "run"), permutations=0)
    er.listen(hums, model, out=tmp_path / "run")
    assert er.load_result(tmp_path / "run").sentence == first.sentence
    module[2].bias.data += 1
    with pytest.raises(er.InputError, match="other clips, settings or weights"):
        er.listen(hums, model, out=tmp_path / "run")


@pytest.mark.parametrize("change", ["hook", "weights"])
def test_a_loaded_model_that_was_changed_neither_reads_nor_fills_its_cache(change, hums):
    model = er.load_model(tiny_copy("qwen2_audio"))
    plain, answers = er.listen(hums, model)["lm_1"], er.ask(hums, model, **ASKED).data["clips"]
    layer = model.layer_modules()["encoder"]
    if change == "hook":
        undo = layer.register_forward_hook(lambda part, given, output: -output).remove
    else:
        (undo := next(layer.parameters()).data.neg_)()
    changed = er.listen(hums, model, repeat_check=False)
    assert np.array_equal(changed["lm_1"], er.listen(hums, model, cache=False)["lm_1"])
    assert not np.allclose(changed["lm_1"], plain)
    result = er.ask(hums, model, **ASKED)
    assert result.data["clips"] != answers and "was changed while it ran" in str(result)
    undo()
    assert np.array_equal(er.listen(hums, model)["lm_1"], plain)
    assert er.ask(hums, model, **ASKED).data["clips"] == answers


class Leaning(er.Answerer):
    revision = "1"

    def __init__(self, lean):
        self.lean, self.calls = lean, 0

    def logprobs(self, parts, options):
        self.calls += 1
        return np.array([0.0, self.lean])


def shares(result):
    return result.data["arms"]["audio"]["answer_shares"]


def test_answerers_that_share_a_name_and_a_revision_give_their_own_answers(hums):
    assert shares(er.ask(hums, Leaning(-2), **ASKED)) == [1, 0]
    assert shares(er.ask(hums, Leaning(2), **ASKED)) == [0, 1]
    assert shares(er.ask(hums, again := Leaning(2), **ASKED)) == [0, 1] and again.calls == 1


@pytest.mark.parametrize("says_which", [True, False])
def test_a_server_that_now_has_another_model_is_noticed(says_which, hums):
    served = {"answer": "calm"}

    def reply(body):
        letter = re.findall(rf"([A-Z])\W+{served['answer']}", json.dumps(body))[-1]
        return 200, completion(letter)[1] | ({"model": served["answer"]} if says_which else {})

    with stand_in(reply) as (url, requests):
        er.ask(hums, f"my model@{url}/v1", **ASKED)
        paid = len(requests)
        assert shares(er.ask(hums, f"my model@{url}/v1", **ASKED)) == [1, 0] and len(requests) == paid + 1
        served["answer"] = "tense"
        with pytest.raises(er.InputError, match=r"has changed.*--clear --model 'my model'"):
            er.ask(hums, f"my model@{url}/v1", **ASKED)
        er.cache(clear=True, model="my model")
        assert shares(er.ask(hums, f"my model@{url}/v1", **ASKED)) == [0, 1]
