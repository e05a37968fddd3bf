"""What is predicted is what the user meant, and no clip or class is dropped unasked."""

import numpy as np
import pandas as pd
import pytest
import torch
from planted import ALTERNATING, MOODS, SPEAKER, TURN, accuracy, clips, hum, noise, readings, with_cue
from sklearn.metrics import roc_auc_score

import emotional_resonance as er


def labelled(names):
    labels = np.array(names)[TURN % len(names)]
    return readings(with_cue(labels), label=labels, speaker=SPEAKER)


def test_a_few_whole_numbers_may_be_codes_or_a_rating_so_it_asks():
    coded = readings(with_cue(TURN), emotion=TURN + 1, speaker=SPEAKER)
    with pytest.raises(er.InputError, match="codes for classes, or a rating"):
        er.decode(coded, target="emotion")
    assert accuracy(er.decode(coded, target="emotion", treat_as="classes")) > 0.95
    assert "correlation" in er.decode(coded, target="emotion", treat_as="rating").data["nested"]


def test_fractions_in_the_label_column_are_a_rating():
    rating = np.round(2 * noise(160)) / 2
    result = er.decode(readings(rating[:, None] + 0.2 * noise(160, 3, seed=1), label=rating, speaker=SPEAKER))
    assert result.data["nested"]["correlation"] > 0.95


@pytest.mark.parametrize("score", [er.decode, er.hearing_test])
@pytest.mark.parametrize("placeholder", ["NA", "n/a", "-999", "?"])
def test_a_placeholder_is_asked_about_and_is_no_class(placeholder, score):
    some = readings(with_cue(ALTERNATING), label=np.where(TURN < 2, placeholder, ALTERNATING), speaker=SPEAKER)
    with pytest.raises(er.InputError, match="missing value"):
        score(some)
    assert accuracy(score(some, missing=[placeholder])) > 0.95


@pytest.mark.parametrize("code", [-999, 99, -1])
def test_a_code_for_no_rating_is_not_scored(code):
    rating = np.round(5 + noise(160).clip(-2, 2), 1)
    some = readings(
        rating[:, None] + 0.2 * noise(160, 3, seed=1), valence=np.where(TURN == 0, code, rating), speaker=SPEAKER
    )
    with pytest.raises(er.InputError, match=f"20 clips have '?{code}"):
        er.decode(some, target="valence")
    found = er.decode(some, target="valence", missing=[str(code)]).data["nested"]
    assert found["n"] == 140 and found["correlation"] > 0.95


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["0", "1", "0.0", "1.0"], 2),
        (["calm", "tense", "Calm", "TENSE "], 2),
        (["music", "silence", "speech", "noise"], 4),
    ],
)
def test_every_clip_is_scored_under_the_class_that_was_meant(typed, meant):
    result = er.decode(labelled(typed))
    assert len(result.data["labels"]) == meant and len(result.clips) == 160


def test_chords_that_differ_in_case_are_not_merged():
    chords = ["AM7", "Am7", "EbM", "Ebm"]
    with pytest.raises(er.InputError, match="differ only in case"):
        er.decode(labelled(chords))
    result = er.decode(labelled(chords), labels=chords)
    assert result.data["labels"] == chords and accuracy(result) > 0.95


def test_a_class_of_one_clip_is_named_with_the_way_to_leave_it_out():
    with pytest.raises(er.InputError, match=r'tie.*labels=\["calm", "tense"\]'):
        er.decode(readings(with_cue(ALTERNATING), label=["tie", *ALTERNATING[1:]], speaker=SPEAKER))


def test_two_runs_labels_are_paired_by_meaning():
    def corpus(name, labels, seed):
        return readings(with_cue(TURN % 2, seed), name, label=np.array(labels)[TURN % 2], speaker=SPEAKER + 20 * seed)

    cells = er.transfer(corpus("one", ["bored", "happy"], 1), corpus("two", ["sad", "happy"], 2)).data["cells"]
    assert min(cell["auc"] for cell in cells) > 0.95
    with pytest.raises(er.InputError, match="positive"):
        er.transfer(corpus("one", ["low", "high"], 1), corpus("two", ["quiet", "loud"], 2))


def test_two_data_frames_are_paired_by_their_index():
    ids = pd.Index([f"take {at}" for at in range(160)], name="clip_id")
    features = pd.DataFrame(with_cue(ALTERNATING), ids).sample(frac=1, random_state=0)
    table = pd.DataFrame({"label": ALTERNATING, "speaker": SPEAKER}, ids)
    assert accuracy(er.decode(er.Readings.from_arrays({"features": features}, table))) > 0.95
    with pytest.raises(er.InputError, match="index"):
        er.Readings.from_arrays({"features": features.rename(index={"take 3": "other"})}, table)


def test_a_rating_is_not_decoded_from_itself():
    table = pd.DataFrame(noise(160, 4).round(2), columns=["jitter", "shimmer", "pitch", "arousal"])
    with pytest.raises(er.InputError, match=r"column 3.*what is to be predicted"):
        er.decode(readings(table.to_numpy(), arousal=table["arousal"], speaker=SPEAKER), target="arousal")


@pytest.mark.parametrize("codes", [(False, True), (0, 1), (-1, 1), (0.0, 1.0)])
def test_two_labels_may_be_coded_as_scikit_learn_has_them(codes):
    truth = np.array(codes)[TURN % 2]
    task = er.TwoLabels(truth, SPEAKER)
    scores = er.cross_validate(er.DifferenceOfMeans(), task, noise(160, 4) + (TURN % 2)[:, None]).scores
    figures = task.figures(scores)
    assert figures["auc"] == pytest.approx(roc_auc_score(truth, scores)) and 0.75 < figures["accuracy"] < 0.95


def test_normalising_stops_where_it_would_take_the_label_away():
    labels = MOODS[((TURN == 0) ^ (SPEAKER % 2 == 0)).astype(int)]
    with pytest.raises(er.InputError, match="ormalis"):
        er.decode(readings(with_cue(labels), label=labels, speaker=SPEAKER), normalize_by="speaker")


class AlwaysAngry(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.head = torch.nn.Identity()

    def forward(self, samples):
        return self.head(torch.tensor([[1.0, 0.0, 5.0]]))


def classified(labels):
    sounds = clips(
        [hum(100 + at, seed=at) for at in range(12)], label=labels * (12 // len(labels)), speaker=np.arange(12) // 2
    )
    return er.ask(sounds, er.from_torch(AlwaysAngry(), ["head"], labels=["calm", "sad", "angry"]))


def test_a_classifier_may_give_any_of_its_classes():
    assert classified(["calm", "sad"]).data["arms"]["audio"]["balanced_accuracy"] == 0


def test_a_label_that_a_classifier_lacks_is_named():
    with pytest.raises(er.InputError, match="sadness"):
        classified(["calm", "sadness", "angry"])


def test_a_code_for_no_label_drops_no_speaker_of_that_number():
    coded = readings(with_cue(ALTERNATING), label=np.where(TURN == 7, 9, TURN % 2), speaker=SPEAKER)
    assert len(er.decode(coded, missing=["9"]).clips) == 140


def test_a_real_class_called_none_can_be_kept_while_blank_speakers_are_left_out():
    labels, speakers = np.array(["none", "sad"])[TURN % 2], np.where(TURN < 2, "", SPEAKER.astype(str))
    assert len(er.decode(readings(with_cue(labels), label=labels, speaker=speakers), missing=[""]).clips) == 120


def test_two_runs_unlike_codes_are_not_paired_by_their_digits():
    runs = [readings(with_cue(TURN % 2, at), str(at), label=TURN % 2 + at, speaker=SPEAKER + 20 * at) for at in (0, 1)]
    with pytest.raises(er.InputError, match="Which labels correspond"):
        er.transfer(*runs)
    assert min(cell["auc"] for cell in er.transfer(*runs, positive=[1, 2]).data["cells"]) > 0.95
