"""Whole analyses on made-up states whose answer is known: what a user is told, and what is stored."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import emotional_resonance as er

MOODS = np.array(["calm", "fear", "sad"])
NUMBER = np.arange(144)


@pytest.fixture
def draw():
    return np.random.default_rng(0)


def clips_of(seconds=0.05, gains=1, first=0, **columns):
    """Noises, each of which starts with its own number."""
    table = pd.DataFrame(columns)
    seconds, gains = np.broadcast_to(seconds, len(table)), np.broadcast_to(gains, len(table))

    def audio(clip_id):
        row = int(clip_id)
        sound = np.random.default_rng(first + row).normal(0, 0.02 * gains[row], round(16_000 * seconds[row]))
        sound[0] = row / 4_096
        return sound

    return er.ClipSet(table.assign(clip_id=table.index), audio)


class Given(er.Listener):
    def __init__(self, chosen, name="given"):
        self.chosen, self.name = chosen, name

    def states(self, audio):
        return {"encoder": self.chosen[round(audio[0] * 4_096)]}


class Told(er.Answerer):
    def __init__(self, chosen):
        self.chosen = chosen

    def logprobs(self, parts, options):
        return self.chosen[round(parts[0][0] * 4_096)]


def heard(states, out=None, **columns):
    return er.listen(clips_of(**columns), Given(states), out=out)


def shown(result):
    return " ".join(str(result).split())


def test_naming_the_commoner_label_passes_nothing(draw):
    readings = heard(draw.normal(size=(144, 600)), label=MOODS[(NUMBER % 12 == 0) * 1], source=NUMBER // 12)
    test, probe = er.hearing_test(readings), er.probe(readings)
    for figures in (test.data["layers"]["encoder"], probe.data["layers"]["encoder"]["test"]):
        assert figures["accuracy"] > 0.9 and figures["verdict"] == "fail"
    assert "50% (balanced)" in test.sentence and "50% (balanced)" in probe.sentence
    assert er.layer_trace(test).data[-2].y[0] == pytest.approx(0.5, abs=0.02)


def test_a_probe_that_knows_the_speakers_does_not_pass(draw):
    speaker = NUMBER // 12
    states = draw.normal(size=(12, 32))[speaker] + 0.2 * draw.normal(size=(144, 32))
    readings = heard(states, label=MOODS[speaker % 2], source="one corpus", speaker=speaker)
    result = er.probe(readings, group_by="clip_id", speaker_dependent=True)
    assert result.layers.loc["encoder", "test.verdict"] == "unclear" and "speaker-dependent" in result.sentence


@pytest.mark.parametrize(("groups", "verdict"), [(2, "unclear"), (6, "unclear"), (8, "pass")])
def test_a_perfect_score_passes_only_with_enough_groups(draw, groups, verdict):
    states = draw.normal(size=(144, 4)) + 9 * (NUMBER % 2)[:, None]
    result = er.hearing_test(heard(states, label=MOODS[NUMBER % 2], speaker=NUMBER // 2 % groups))
    assert result.layers.loc["encoder", "verdict"] == verdict
    assert ("too few groups" in result.sentence) == (verdict == "unclear")
    assert ("≤0.016" in shown(result)) == (verdict == "pass")  # 2 of 128 flips


def test_a_score_that_is_not_told_from_chance_never_passes(draw):
    for _ in range(10):
        readings = heard(draw.normal(size=(28, 2)), label=MOODS[NUMBER[:28] % 2], source=NUMBER[:28] // 4)
        result = er.hearing_test(readings, fail_below=0.5, pass_above=0.51)
        assert result.sentence.startswith("Heard") or result.layers.loc["encoder", "verdict"] in ("fail", "unclear")


def test_an_audit_of_two_speakers_cannot_tell():
    fear, speaker = NUMBER[:40] % 2, NUMBER[:40] // 20
    audit = er.audit(clips_of(0.1, 10 ** (fear * (7 + 2 * speaker) / 20), label=MOODS[fear], speaker=speaker))
    assert audit.data["audit"]["level"]["differs"] is None
    assert "a gap in level +8" in shown(audit).replace("+7.9", "+8") and "no steady difference in level" not in shown(
        audit
    )


def test_a_rating_is_what_its_guesses_give(draw):
    rating = draw.normal(size=12)[NUMBER // 12] + draw.normal(size=144)
    columns = {"valence": rating, "speaker": NUMBER // 12}
    flat, real = (
        er.decode(heard(states, **columns), target="valence", permutations=39)
        for states in (np.ones((144, 3)), rating[:, None] + draw.normal(size=(144, 3)))
    )
    assert flat.data["nested"]["correlation"] == 0 and "not clearly above chance" in flat.sentence
    assert real.data["nested"]["correlation"] == pytest.approx(real.clips["truth"].corr(real.clips["guess"]), abs=1e-3)


def test_a_clips_length_is_not_found_in_its_moments(draw):
    """Fear ends half way through the third moment, and calm at the end of it. A state is noise and its position."""
    fear = NUMBER % 2
    frames = draw.normal(size=(144, 6, 8)) + draw.normal(0, 5, (6, 8))
    clips = clips_of(0.3 - 0.05 * fear, label=MOODS[fear], source=NUMBER // 12)
    readings = er.listen(clips, Given([each[: 6 - short] for each, short in zip(frames, fear, strict=True)]), pool=0.1)
    arrival = er.decode(readings, permutations=0, erase=[]).data["arrival"]
    assert len(arrival["alone"]) == 2 and max(arrival["alone"] + arrival["so_far"]) < 0.65


def test_ask_says_when_its_groups_are_too_few(draw):
    mood = NUMBER % 3
    model = Told(4 * np.eye(3)[mood] + draw.normal(size=(144, 3)))
    few, enough = (
        er.ask(clips_of(label=MOODS[mood], speaker=NUMBER // 3 % count), model, question="Which?", options=list(MOODS))
        for count in (3, 8)
    )
    assert "cannot be tested" in few.sentence and "too few groups" in shown(few)
    assert "follow the label" in enough.sentence and "≤0.016" in shown(enough)
    with pytest.raises(er.InputError, match="its own settings"):
        er.ask(clips_of(label=MOODS[mood]), model, question="Which?", options=list(MOODS), window="clip")


def test_a_sorted_manifest_changes_no_score(draw, tmp_path):
    states = draw.normal(size=(144, 4)) + (NUMBER % 2)[:, None]
    before = er.hearing_test(heard(states, tmp_path / "run", label=MOODS[NUMBER % 2], source=NUMBER // 12))
    manifest = json.loads((tmp_path / "run.manifest.json").read_text())
    manifest["clips"].sort(key=lambda clip: clip["label"])
    (tmp_path / "run.manifest.json").write_text(json.dumps(manifest))
    assert er.hearing_test(tmp_path / "run").scores.equals(before.scores)


def test_results_are_all_compared_and_say_when_they_are_stale(draw, tmp_path, capsys):
    columns = {"label": MOODS[NUMBER % 2], "source": NUMBER // 12}
    one, two = (heard(draw.normal(size=(144, 4)), tmp_path / name, **columns) for name in ("one", "two"))
    made = [er.hearing_test(one), er.decode(one, permutations=0), er.transfer(one, two), er.hearing_test(two)]
    assert sorted(each.path for each in er.compare(tmp_path)) == sorted(each.path for each in made)
    assert (
        all({"clip_id", "audio_sha256"} <= set(each.clips) for each in made) and "stale" not in capsys.readouterr().err
    )

    er.listen(clips_of(**columns), Given(np.ones((144, 4)), "another"), out=tmp_path / "two", overwrite=True)
    assert ["is stale" in shown(er.load_result(each.path)) for each in made] == [False, False, True, True]
    assert "is stale" in shown(er.compare(tmp_path / "two"))


def test_rescore_corrects_what_it_can_and_names_the_rest(resonance, tmp_path):
    stored = shutil.copytree(ROOT / "tests/promises/format-1", tmp_path / "stored")
    before = {path: path.read_bytes() for path in stored.rglob("*.json")}
    assert "older method" in resonance("compare", "stored/run").stdout

    said = " ".join(resonance("rescore", "stored").stdout.split())
    assert "Was:" in said and "emodb.npz" in said
    assert all(path.read_bytes() == content for path, content in before.items())
    assert "method corrected after registration" in shown(er.load_result(stored / "run"))
    assert "flutter-rate.npz" in resonance("rescore", "stored/results/flutter-rate", status=2).stderr
