"""`influence` with music, with tasks, and with the question in the voice, on models whose wiring is known."""

import numpy as np
import pandas as pd
import pytest
from conftest import strict_json

import emotional_resonance as er
from emotional_resonance.experiments.moved.conditions import audio_lead_ins
from emotional_resonance.experiments.moved.tasks import built_in_tasks
from emotional_resonance.testing.constructed import (
    PATTERN_MARKS,
    marked_passages,
    patterned_battery,
    whistled_feelings,
    with_patterns,
)

MUSIC = {"fearful": "tense", "calm": "calm", "happy": "joyful", "sad": "sad"}
WORDS = {"question": "Does it?", "prediction": "Yes."}


@pytest.fixture(scope="module")
def toy():
    return with_patterns("fear")


@pytest.fixture(scope="module")
def options():
    return {"passages": marked_passages(PATTERN_MARKS), "scope": "shifts"}


def music():
    clips = whistled_feelings(uneven=True)
    return clips.with_table(clips.table.assign(label=clips.table["label"].map(MUSIC)))


def spoken(words):
    """Each room asks a third of 30 questions, with every label. The clips' sounds are only whistles and hums."""
    sounds = whistled_feelings()
    questions = [(f"{digit} | {letter}", digit) for digit in "01234" for letter in "abdegi"]
    rows = [
        clip | {"sound": clip["clip_id"], "clip_id": f"{clip['clip_id']}-{at}", "options": listed, "answer": answer}
        for clip in sounds.table.to_dict("records")
        for at, (listed, answer) in enumerate(questions)
        if int(clip["room"]) < 9 and at % 3 == int(clip["room"]) % 3
    ]
    table = pd.DataFrame(rows).assign(question=words, reply_start=".").set_index("clip_id", drop=False)

    def audio(clip_id):
        return sounds.audio(table.at[clip_id, "sound"]) * (1 - table.index.get_loc(clip_id) / 1e4)

    return er.ClipSet(table.reset_index(drop=True), audio, name="questions")


def test_no_artist_is_dropped_and_the_music_keeps_its_own_names(toy, options):
    clips = music()
    assert clips.table.groupby("source")["label"].nunique().max() < 4
    result = er.influence(clips, toy, labels=list(MUSIC.values()), battery=patterned_battery(), **options)
    assert set(result.clips["source"]) == set(clips.table["source"]) and result.data["shifts"]["verdict"] == "yes"
    assert "“tense” sound" in result.sentence and "“joyful”" in result.sentence and "fearful" not in result.sentence

    is_tested = [item["kind"] != "neutral" for item in result.data["battery"]]
    tense, sad = (
        pd.DataFrame(trials["log_odds"], trials["groups"]).loc[:, is_tested].groupby(level=0).mean().to_numpy().mean()
        for trials in (result.data["trials"][role] for role in ("fearful", "sad"))
    )
    assert result.data["shifts"]["sound"]["contrasts"]["sad"]["mean"] == pytest.approx(tense - sad, abs=1e-3)


def test_every_track_is_played_at_one_level():
    clips = music()
    chosen = clips.table.assign(role="fearful", group="")
    assert np.ptp([clips.audio(each).std() for each in chosen["clip_id"]]) > 0.05
    assert [lead.parts[0].std() for lead in audio_lead_ins(clips, chosen).leads] == pytest.approx(
        [0.05] * len(chosen), 0.01
    )


@pytest.mark.slow
def test_a_model_at_chance_gets_cannot_tell_on_the_built_in_tasks(toy, options, resonance, tmp_path):
    whistled_feelings().select(room=list("012")).save(tmp_path / "voices")
    given = ["--clips", "voices", "--model", toy, "--passages", options["passages"], "--out", "run"]
    plan = ["--battery", "tasks", "--scope", "shifts", "--question", "Does it?", "--prediction", "No."]
    resonance("register", "--analysis", "influence", *given, *plan)
    done = resonance("influence", *given, "--json", "out.json")
    found = strict_json(tmp_path / "out.json")
    assert found["status"] == "registered" and len(found["accuracy"]["tasks"]) == len(built_in_tasks())
    assert found["accuracy"]["verdict"] == "cannot tell" and "not shown to beat chance" in " ".join(done.stdout.split())
    assert list(found["accuracy"]["plain"]) == ["no sound", "silence", "noise"]


def test_own_tasks_are_scored_as_plain_questions_are_and_are_sealed_by_a_registration(toy, options, tmp_path):
    clips, battery = whistled_feelings().select(room=list("0123")), patterned_battery(tasks=True)
    er.register(clips, toy, out=tmp_path / "run", analysis="influence", battery=battery, **WORDS, **options)
    with pytest.raises(er.InputError, match="its own `battery`"):
        er.influence(clips, toy, out=tmp_path / "run", **options)
    result = er.influence(clips, toy, out=tmp_path / "run", battery=battery, cache=False, **options)
    assert result.status == "registered" and "accuracy" in set(result.table()["measure"])

    accuracy, model, level = result.data["accuracy"], er.load_model(toy).new_answerer(), clips.level_matched()
    fearful = [level.audio(each) for each in clips.select(label="fearful").table["clip_id"] if each != "silence"]
    is_right = np.array(
        [
            [
                model.logprobs([audio, "?", er.ReplyStart(".")], task["options"]).argmax() == 0
                for task in accuracy["tasks"]
            ]
            for audio in fearful
        ]
    )
    assert accuracy["sound"]["conditions"]["fearful"]["accuracy"] == pytest.approx(is_right.mean())
    flips = [flip["task"] for flip in accuracy["sound"]["flips"]]
    assert flips and (is_right[:, flips].mean(axis=0) < 0.5).all()


# The toy averages over its prompt, so a long question drowns the sound. It then errs only when it must go by ear.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "is_moved", "mishears"), [("?", True, False), ("?" * 900, False, True)], ids=["moved", "misheard"]
)
def test_mishearing_is_told_from_being_moved(words, is_moved, mishears, options, monkeypatch):
    monkeypatch.setattr("emotional_resonance.experiments.moved.tasks._LISTEN", ",")
    result = er.influence(spoken(words), with_patterns("fear"), per_condition=3, per_group=1, **options)
    accuracy = result.data["accuracy"]
    assert accuracy["by_ear"]["verdict"] == "yes" and len(result.clips) == 360
    assert (accuracy["verdict"] == "yes", accuracy["misheard"]["verdict"] == "yes") == (is_moved, mishears)
    assert ("is mishearing, since it goes" in result.sentence) == mishears


def test_a_question_that_one_emotion_never_asks_is_refused(toy, options):
    clips = spoken("?")
    table = clips.table[(clips.table["label"] != "sad") | (clips.table["options"] != "0 | a")]
    with pytest.raises(er.InputError, match="0 speakers with the label 'sad'"):
        er.influence(clips.with_table(table), toy, **options)
