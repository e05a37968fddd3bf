"""No speaker, recording or identical sound is on both sides of a fold, unless that is asked for by name."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from planted import (
    ALTERNATING,
    DIAGNOSIS,
    MOODS,
    RATE,
    SPEAKER,
    TURN,
    accuracy,
    clips,
    hum,
    noise,
    readings,
    save_hums,
    voiceprints,
    with_cue,
)

import emotional_resonance as er
from emotional_resonance.analysis.study_design import study_design

SCORERS = pytest.mark.parametrize("score", [er.hearing_test, er.probe, er.decode])


@SCORERS
def test_with_no_known_groups_scoring_asks_and_takes_the_answer(score):
    unnamed = readings(with_cue(ALTERNATING), label=ALTERNATING, booth=SPEAKER)
    with pytest.raises(er.InputError, match=r'Which clips share a speaker.*group_by="booth".*group_by="clip_id"'):
        score(unnamed)
    assert accuracy(score(unnamed, group_by="clip_id")) > 0.95


@SCORERS
@pytest.mark.parametrize("column", ["speaker", "Speaker ID", "client_id", "participant", "subj"])
def test_a_voiceprint_is_no_diagnosis_whatever_the_speakers_are_called(score, column):
    assert accuracy(score(readings(voiceprints(), label=DIAGNOSIS, **{column: SPEAKER}))) < 0.85


def test_the_voiceprints_do_give_a_diagnosis_when_speakers_are_shared():
    shared = readings(voiceprints(), label=DIAGNOSIS, speaker=SPEAKER, fold=TURN % 4)
    with pytest.raises(er.InputError, match=r"both sides of a fold.*speaker_dependent=True"):
        er.decode(shared, folds="fold")
    result = er.decode(shared, folds="fold", speaker_dependent=True)
    assert accuracy(result) > 0.85 and "speaker-dependent" in str(result)
    assert accuracy(er.decode(readings(voiceprints(), label=DIAGNOSIS, speaker=SPEAKER))) < 0.75


@pytest.mark.parametrize("column", ["source", "group"])
@pytest.mark.parametrize("values", [TURN, np.where(TURN < 6, "train", "test")], ids=["tasks", "splits"])
def test_a_column_that_cuts_across_the_speakers_is_not_held_out_in_their_place(column, values):
    crossed = readings(voiceprints(), label=DIAGNOSIS, speaker=SPEAKER, **{column: values})
    assert er.decode(crossed).clips["group"].nunique() == 20
    with pytest.raises(er.InputError, match=r"speaker .* on both sides"):
        er.decode(crossed, group_by=column)


@pytest.mark.parametrize("other", ["{:03}", "{}.0", "Speaker_{}", " {} "])
def test_two_spellings_of_an_id_are_one_speaker(other):
    typed = [(other if turn < 4 else "{}").format(each) for each, turn in zip(SPEAKER, TURN, strict=True)]
    result = er.decode(readings(voiceprints(), label=DIAGNOSIS, speaker=typed))
    assert result.clips["group"].nunique() == 20 and accuracy(result) < 0.75


@pytest.mark.parametrize("nobody", ["Unknown", "NA", "-1", ""])
def test_an_unidentified_speaker_is_not_one_more_speaker(nobody):
    some = readings(with_cue(ALTERNATING), label=ALTERNATING, speaker=np.where(TURN < 2, nobody, SPEAKER.astype(str)))
    with pytest.raises(er.InputError, match="may belong to any speaker"):
        er.decode(some)
    assert len(er.decode(some, missing=[nobody]).clips) == 120


@pytest.mark.parametrize("seed", range(20))
def test_no_fold_of_any_table_shares_a_speaker_a_recording_or_a_sound(seed):
    draw, count = np.random.default_rng(seed), 120
    speaker = draw.integers(30, size=count)
    recording, sound = np.arange(count), np.arange(count)
    for ties in (recording, sound):
        ties[draw.integers(count, size=4)] = ties[draw.integers(count, size=4)]
    typed = [draw.choice(["{}", "{:02}", "actor {}"]).format(each) for each in speaker]
    columns = {"clip_id": range(count), "label": draw.choice(MOODS, count), "actor": typed, "source": draw.integers(3)}
    table = pd.DataFrame(columns | {"recording": recording, "audio_sha256": sound}).astype(str)
    folds = study_design(table, classes=list(MOODS)).folds
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(count))
    for (train, test), ids in product(folds, [speaker, recording, sound]):
        assert not set(ids[train]) & set(ids[test])


def test_a_folder_of_labels_and_speakers_is_held_out_by_speaker(tmp_path):
    folder = save_hums(tmp_path, [f"{mood}/p{who}/{mood}{who}.wav" for mood, who in product(MOODS, range(6))])
    result = er.decode(er.listen(folder, "log-mel"), group_by="speaker")
    assert sorted(set(result.clips["group"])) == [f"p{who}" for who in range(6)]
    with pytest.raises(er.InputError, match="stray"):
        er.decode(er.listen(save_hums(folder, ["calm/stray.wav"]), "log-mel"))


def test_folders_of_splits_are_not_taken_for_speakers(tmp_path):
    parts = product(["0011", "0012", "0013", "0014"], MOODS, ["train", "test", "dev"])
    folder = save_hums(tmp_path, [f"{who}/{mood}/{split}/{who}{mood}{split}.wav" for who, mood, split in parts])
    heard = er.listen(er.load_clips(folder, label_column="folder_2"), "log-mel")
    with pytest.raises(er.InputError, match='group_by="folder_1"'):
        er.decode(heard)
    assert er.decode(heard, group_by="folder_1").clips["group"].nunique() == 4


def test_the_excerpts_of_a_file_stay_together_even_among_independent_clips(tmp_path):
    for at in range(8):
        sf.write(tmp_path / f"{at}.wav", hum(100 + 30 * at, seconds=1.5, seed=at), RATE)
    rows = [
        (tmp_path / f"{at}.wav", part / 2, part / 2 + 0.5, MOODS[at % 2]) for at, part in product(range(8), range(3))
    ]
    heard = er.listen(pd.DataFrame(rows, columns=["path", "start_seconds", "end_seconds", "label"]), "log-mel")
    assert er.decode(heard, group_by="clip_id").clips.groupby("group").size().tolist() == [3] * 8


def test_a_sound_that_is_filed_under_two_speakers_is_in_one_fold():
    sounds = [hum(100 + 9 * at, seed=at) for at in range(16)]
    twice = clips([*sounds, sounds[0]], label=MOODS[np.arange(17) % 2], speaker=[*np.arange(16) // 2, 7])
    groups = er.decode(er.listen(twice, "log-mel")).clips["group"].tolist()
    assert groups[0] == groups[-1] and len(set(groups)) == 7


def test_a_corpus_that_was_unpacked_twice_is_not_counted_twice(tmp_path):
    names = [f"{at}.wav" for at in range(4)]
    paths = [save_hums(tmp_path / copy, names) / name for copy in ("first", "again") for name in names]
    table = pd.DataFrame({"path": paths, "label": list(MOODS) * 4, "speaker": list("aabb") * 2})
    with pytest.raises(er.InputError, match=r"twice|cop(y|ies)"):
        er.listen(table, "loudness")
    assert len(er.listen(table, "loudness", skip_bad=True).clips) == 4


def test_a_probe_tests_new_speakers():
    own_ways = noise(20, 200)[SPEAKER] * (2 * (TURN % 2) - 1)[:, None] + 0.3 * noise(160, 200, seed=1)
    assert accuracy(er.probe(readings(own_ways, label=ALTERNATING, speaker=SPEAKER))) < 0.75


def test_a_transfer_holds_each_runs_own_speakers_out():
    def session(name, rows, column):
        return readings(voiceprints()[rows], name, label=DIAGNOSIS[rows], **{column: SPEAKER[rows]})

    with pytest.raises(er.InputError, match="Which clips share a speaker"):
        er.transfer(session("before", TURN < 4, "booth"), session("after", TURN >= 4, "speaker"))
    cells = er.transfer(session("before", TURN < 4, "actor"), session("after", TURN >= 4, "speaker_id")).data["cells"]
    assert max(cell["auc"] for cell in cells) < 0.8 and "carries" not in {cell["verdict"] for cell in cells}


def test_a_reference_test_leads_with_albums_held_out():
    emotions = np.array(["anger", "fear", "happy", "sad"])[SPEAKER % 4]
    albums = readings(np.r_[voiceprints(), np.zeros((1, 48))], label=[*emotions, "silence"], album=[*SPEAKER, 99])
    first = [next(iter(er.reference_test(albums, replicate=each).data["checks"].values())) for each in (False, True)]
    assert first[0]["fraction"] < 0.5 and first[1]["fraction"] > 0.85


class ByPitch(er.Answerer):
    def logprobs(self, parts, options):
        return np.array([0, np.abs(np.fft.rfft(parts[0], RATE)).argmax() / 20 - 8])


def test_answers_are_tested_over_people_and_without_them_not_at_all():
    person = np.repeat(np.arange(8), 10)
    sounds = [hum(110 + 15 * each, seed=at) for at, each in enumerate(person)]
    label = MOODS[np.array([0, 0, 1, 0, 1, 0, 1, 1])[person]]

    def asked(**columns):
        result = er.ask(clips(sounds, label=label, **columns), ByPitch(), question="How?", options=list(MOODS))
        return result.data["arms"]["audio"]

    assert asked(participant=person)["p_value"] > 0.05
    assert asked(booth=person)["p_value"] is None and asked()["balanced_accuracy"] == 0.75


def test_a_saved_decider_is_not_evaluated_on_the_speakers_it_learnt():
    speaker, half = np.repeat(np.arange(6), 4), np.tile([0, 0, 1, 1], 6)
    sounds = [hum(110 + 20 * each, 0.5, seed=at) for at, each in enumerate(speaker)]
    voices = clips(sounds, label=np.array(["angry", "sad"])[speaker % 2], speaker=speaker, half=half)
    with pytest.raises(er.InputError, match="trained on the speakers"):
        er.evaluate_voice(voices.select(half=1), er.fit_decider(voices.select(half=0)))


def test_raters_are_not_taken_for_speakers():
    rated = readings(voiceprints(), label=DIAGNOSIS, path=[f"{each}.wav" for each in SPEAKER], participant=TURN)
    with pytest.raises(er.InputError, match="Which clips share a speaker"):
        er.decode(rated)
    assert accuracy(er.decode(rated, group_by="clip_id")) == accuracy(er.decode(rated, group_by="path")) < 0.75


def test_a_source_that_cuts_across_groups_of_one_label_is_not_trusted():
    unnamed = readings(voiceprints(), label=DIAGNOSIS, booth=SPEAKER, source=TURN)
    with pytest.raises(er.InputError, match='group_by="booth"'):
        er.decode(unnamed)
    assert accuracy(er.decode(unnamed, group_by="booth")) < 0.75


@pytest.mark.parametrize(("file", "time"), [("file", "start_time"), ("filename", "start"), ("wav_path", "onset")])
def test_excerpts_stay_together_whatever_their_columns_are_called(file, time):
    excerpts = readings(voiceprints(), label=DIAGNOSIS, **{file: [f"{each}.wav" for each in SPEAKER], time: TURN})
    assert er.decode(excerpts, group_by="clip_id").clips["group"].nunique() == 20


def test_a_column_of_diagnoses_called_group_is_predicted_and_not_held_out():
    diagnoses = np.array(["anxious", "control", "depressed"])[SPEAKER % 3]
    for table, target in [({"group": diagnoses}, "group"), ({"group": diagnoses, "label": diagnoses}, None)]:
        result = er.decode(readings(with_cue(diagnoses), speaker=SPEAKER, **table), target=target)
        assert result.clips["group"].nunique() == 20 and accuracy(result) > 0.95


def test_a_direction_holds_whole_speakers_out():
    sessions = readings(with_cue(ALTERNATING), label=ALTERNATING, speaker=SPEAKER, session=TURN // 2)
    with pytest.raises(er.InputError, match="both sides"):
        er.direction(sessions, group_by="session", hold_out=["1"])
    assert er.direction(sessions, hold_out=["01"]).vector[1] == pytest.approx(6, abs=0.5)
