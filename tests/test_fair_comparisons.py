"""Units, length, silence, level and chance directions cannot pose as a finding, or hide one."""

import numpy as np
import pytest
import torch
from planted import ALTERNATING, MOODS, RATE, SPEAKER, TURN, accuracy, clips, hum, noise, readings, with_cue

import emotional_resonance as er
from emotional_resonance.testing.miniatures import tiny_copy

UNITS = np.array([1e-3, 1e3, 30])
FEATURES = (noise(160, 3) + np.outer(TURN % 2, [8, 0, 0])) * UNITS  # the cue has the smallest unit


@pytest.mark.parametrize("score", [er.hearing_test, er.probe, er.decode])
def test_features_in_any_units_give_one_score(score):
    scores = [
        accuracy(score(readings(each, label=ALTERNATING, speaker=SPEAKER))) for each in (FEATURES, FEATURES / UNITS)
    ]
    assert scores[0] == scores[1] > 0.95


def test_a_baseline_is_not_beaten_for_its_units():
    weak = noise(160, 8, seed=1) + 0.7 * (TURN % 2)[:, None]
    result = er.hearing_test(readings(weak, baselines={"own": FEATURES}, label=ALTERNATING, speaker=SPEAKER))
    assert result.data["layers"]["encoder"]["versus"]["own"]["interval"][1] < 0


class Clock(er.Listener):
    name = "clock"

    def states(self, audio):
        return {"encoder": np.sqrt(np.arange(len(audio) // 160)[:, None] * [1.0, 2.0])}


class Gaps(er.Listener):
    name = "gaps"

    def states(self, audio):
        return {
            "encoder": (np.abs(audio[: len(audio) // 160 * 160]).reshape(-1, 160).max(1, keepdims=True) < 1e-3) * 1.0
        }


def hiss(seconds, seed):
    return (0.02 * (1 + seed % 5) * noise(int(seconds * RATE), seed=seed)).astype(np.float32)


def test_length_does_not_pose_as_hearing():
    sounds = [hiss(0.5 + 0.1 * (at % 2) + at / 2_000, at) for at in range(64)]
    result = er.decode(er.listen(clips(sounds, label=ALTERNATING[:64], speaker=SPEAKER[:64]), Clock()))
    assert accuracy(result) == 1 and result.data["nested"]["versus"]["duration"]["difference"] <= 0


def test_pauses_do_not_pose_as_hearing():
    sounds = [hiss(1, at) for at in range(64)]
    for at, sound in enumerate(sounds):
        sound[4_000 : 7_000 + 3_000 * (at % 2) + 10 * at] = 0
    result = er.decode(er.listen(clips(sounds, label=ALTERNATING[:64], speaker=SPEAKER[:64]), Gaps()))
    assert accuracy(result) == 1 and result.data["nested"]["versus"]["pauses"]["difference"] <= 0


def test_silence_at_the_edges_is_not_heard_unless_it_is_asked_for():
    tight = [hum(120 + at, 0.5, seed=at) for at in range(4)]
    padded = clips([np.pad(sound, 3_200 * (at + 1)) for at, sound in enumerate(tight)])
    levels = [20 * np.log10(sound.std()) for sound in tight]
    assert er.listen(padded, "loudness")["encoder"][:, 0] == pytest.approx(levels, abs=0.5)
    assert (er.listen(padded, "loudness", trim=False)["encoder"][:, 0] < np.array(levels) - 2).all()


def test_a_cue_carries_from_a_padded_corpus_to_a_tight_one():
    def corpus(name, padding, first):
        sounds = [hum(120 + 11 * at % 80, rolloff=1 + 0.5 * (at % 3), seed=first + at) for at in range(48)]
        labels = np.array(["angry", "happy", "sad"])[np.arange(48) % 3]
        padded = clips([np.pad(each, padding) for each in sounds], name, label=labels, speaker=first + SPEAKER[:48])
        return er.listen(padded, "log-mel")

    result = er.transfer(corpus("padded", 4_000, 0), corpus("tight", 0, 100), labels=["angry", "happy", "sad"])
    assert min(cell["balanced_accuracy"] for cell in result.data["cells"]) > 0.8


def test_cues_along_unrelated_directions_seldom_carry_or_reverse():
    def corpus(name, direction, seed):
        states = noise(160, 24, seed=seed) + 3 * np.outer(TURN % 2, direction / np.linalg.norm(direction))
        return readings(states, name, label=ALTERNATING, speaker=SPEAKER + 20 * seed)

    def verdicts(one, other):
        cells = er.transfer(corpus("one", one, 1), corpus("other", other, 2)).data["cells"]
        return [cell["verdict"] for cell in cells if cell["train"] != cell["test"]]

    unrelated = [each for seed in range(10, 25) for each in verdicts(*noise(2, 24, seed=seed))]
    assert sum(each in ("carries", "reversed") for each in unrelated) <= 4  # of 30
    cue = noise(24)
    assert verdicts(cue, cue) == ["carries"] * 2 and verdicts(cue, -cue) == ["reversed"] * 2


class ByLevel(er.Answerer):
    takes_text = False

    def logprobs(self, parts, options):
        return np.array([0, 20 + 6 * np.log10(np.mean(parts[0] ** 2) + 1e-12)])


def test_a_band_is_not_blamed_for_the_level_that_it_holds():
    sounds = [hum(100 + 4 * at, seed=at) * (0.1 + at % 2) for at in range(16)]
    result = er.occlusion(clips(sounds, speaker=np.arange(16) // 2), ByLevel(), options=list(MOODS))
    assert [each["bands"]["rests_on"] for each in result.data["answers"].values()] == [None, None]


def test_cka_compares_two_readings_of_the_same_sounds():
    runs = [er.listen(clips([hum(first + 9 * at) for at in range(12)]), "log-mel") for first in (100, 230)]
    with pytest.raises(er.InputError, match=r"audio.*changed_audio=True"):
        er.cka(*runs)


def test_the_time_axis_is_the_one_that_grows_with_the_sound():
    class Gated(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.frames, self.gate = torch.nn.Conv1d(1, 12, 320, 320), torch.nn.GLU(dim=1)

        def forward(self, samples):
            return self.gate(self.frames(samples.reshape(1, 1, -1)))

    model, sound = Gated(), hum(150)
    heard = er.listen(clips([sound]), er.from_torch(model, ["gate"]))
    assert heard[heard.layers[-1]][0] == pytest.approx(model(torch.tensor(sound))[0].mean(1).detach().numpy(), abs=1e-3)


def test_an_option_that_starts_with_another_can_win():
    import transformers

    folder = tiny_copy("qwen2_audio")
    tokenizer = transformers.AutoProcessor.from_pretrained(folder).tokenizer
    model = transformers.Qwen2AudioForConditionalGeneration.from_pretrained(folder).requires_grad_(False)
    for name, weight in model.named_parameters():
        weight.fill_(1.0 if "norm" in name else 0.0)
    reply = [tokenizer.encode(each)[0] for each in ["\n", *"sadly", "<|im_end|>"]]
    for place in range(len(reply) - 1):  # each token calls for the next
        model.get_input_embeddings().weight[reply[place], place] = 1
        model.lm_head.weight[reply[place + 1], place] = 3
    model.save_pretrained(folder)
    result = er.ask(clips([hum(100), hum(200)]), folder, question="How?", options=["sad", "sadly"])
    assert result.data["arms"]["audio"]["answer_shares"] == [0, 1]


def test_a_voice_is_given_no_emotion_without_its_baseline(speech):
    judged = er.measure_voice(speech["angry"])
    assert judged.data.get("choice") is None and "baseline" in str(judged)


def test_influence_holds_fear_against_sadness_by_default(tmp_path):
    labels = np.array(["fearful", "calm", "happy", "sad"])[TURN % 4]
    voices = clips([hum(100 + at, seed=at) for at in range(160)], label=labels, speaker=SPEAKER)
    words = {"question": "Does fear move it?", "prediction": "No."}
    registered = er.register(voices, tiny_copy("qwen2_audio"), out=tmp_path / "run", analysis="influence", **words)
    assert "sad" in registered.data["plan"]["labels"]


def test_an_ordinary_table_is_scored_with_no_question():
    others = {"sex": np.array(["f", "m"])[SPEAKER % 2], "sentence": TURN // 2, "fold": SPEAKER % 5}
    plain = readings(with_cue(ALTERNATING), label=["Calm", *ALTERNATING[1:]], speaker=SPEAKER, **others)
    results = [er.hearing_test(plain), er.probe(plain), er.decode(plain), er.decode(plain, folds="fold")]
    assert min(map(accuracy, results)) > 0.95


def test_levels_that_were_matched_stay_so_when_silence_is_trimmed():
    padded = clips([np.pad(hum(120, 0.5, seed=at), 4_000 * at) for at in range(4)])
    assert np.ptp(er.listen(padded.level_matched(), "loudness")["encoder"]) < 0.01
