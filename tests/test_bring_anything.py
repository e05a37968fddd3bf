"""A researcher's own table, features and classifier go wherever the package's own do."""

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import strict_json
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import emotional_resonance as er
from emotional_resonance.testing.constructed import WHISTLES
from emotional_resonance.testing.miniatures import tiny_classifier

TWO = {"positive": "whistle", "negative": "plain"}


def whistles():
    return er.make_clips(WHISTLES).select(room=range(8), take=[0, 1])


def features():
    """The last layer knows the label, and the first does not."""
    draw = np.random.default_rng(0)
    labels = np.tile(["calm", "fearful", "sad"], 32)
    frame = pd.DataFrame({"Label": labels, "Speaker": np.arange(96) // 12, "Room": np.arange(96) // 3 % 2})
    known = draw.normal(size=(96, 6)) + 2.5 * (labels[:, None] == np.array(["calm", "fearful", "sad"] * 2))
    return frame, {"noise": torch.tensor(draw.normal(size=(96, 4))), "known": known}


def test_a_frame_gives_the_clips_of_the_same_table_on_disk(tmp_path, monkeypatch):
    path = whistles().save(tmp_path)
    path.with_suffix(".recipe.json").unlink()
    monkeypatch.chdir(tmp_path)
    frame = pd.read_csv(path).rename(columns={"path": "File", "label": "Label"}).sample(frac=1, random_state=0)
    from_frame, from_file = er.listen(frame, "loudness"), er.listen(path, "loudness")
    assert from_frame.manifest["identity"] == from_file.manifest["identity"]
    with pytest.raises(er.InputError, match="path_column"):
        er.check_clips(frame.drop(columns="File"))


def test_arrays_are_scored_as_scikit_learn_scores_them():
    frame, arrays = features()
    result = er.hearing_test(er.Readings.from_arrays(arrays, frame), positive="fearful", negative="calm")
    rows = frame["Label"] != "sad"
    labels, speakers = frame["Label"][rows], frame["Speaker"][rows]
    guesses = cross_val_predict(
        make_pipeline(StandardScaler(), NearestCentroid()),
        arrays["noise"][rows],
        labels,
        groups=speakers,
        cv=LeaveOneGroupOut(),
    )
    assert result.layers.loc["noise", "accuracy"] == pytest.approx(np.mean(guesses == labels))
    assert result.primary == "known" and result.layers.loc["known", "accuracy"] > 0.9
    assert result.status == "exploratory" and "made elsewhere" in str(result)


def test_every_analysis_of_readings_takes_arrays_and_shows_them(tmp_path):
    frame, arrays = features()
    readings = er.Readings.from_arrays(arrays, frame, model="mine").save(tmp_path / "run")
    two = {"positive": "fearful", "negative": "calm"}
    results = [
        er.decode(tmp_path / "run"),
        er.probe(readings, **two),
        er.hearing_test(readings, **two),
        er.transfer(readings, between="room", **two),
    ]
    assert {each.primary for each in results} == {er.direction(readings, **two).layer} == {"known"}
    assert all(str(er.load_result(each.path)) == str(each) for each in results)
    er.write_viewer(*results, out=tmp_path / "page.html")
    assert "mine" in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(er.InputError, match="no layer 'encoder'"):
        er.decode(readings, primary="encoder")


def test_a_selection_is_those_clips_alone_and_is_exploratory(tmp_path):
    clips, run = whistles(), tmp_path / "run"
    er.register(clips, "log-mel", out=run, question="Is it heard?", prediction="Yes.")
    whole = er.listen(clips, "log-mel", out=run, cache=False)
    part, alone = whole.select(room=range(1, 8)), er.listen(clips.select(room=range(1, 8)), "log-mel")
    assert np.array_equal(part["encoder"], alone["encoder"]) and part.clips.equals(alone.clips)

    result, expected = er.hearing_test(part), er.hearing_test(alone)
    assert all(result.data[key] == expected.data[key] for key in ("layers", "baselines", "audit"))
    assert result.status == "exploratory" and "selected by 'room'" in str(result) and result.path is None
    for name in (each for each in part.manifest["extras"] if each.startswith("sound/")):
        assert np.array_equal(part.stored_array(name), clips.audio(part.clips["clip_id"][int(name[6:])]))
    assert er.hearing_test(whole).status == "registered"
    assert er.hearing_test(part.save(run, overwrite=True)).status == "exploratory"


class Bands(torch.nn.Module):
    """It measures 32 bands, and answers by one of them: the whistle's, or the hum's."""

    def __init__(self, band):
        super().__init__()
        self.bands, self.head = torch.nn.AdaptiveMaxPool1d(32), torch.nn.Linear(32, 2, bias=False)
        self.head.weight.data = torch.stack([torch.zeros(32), torch.eye(32)[band]])

    def forward(self, spectrum):
        return self.head(self.bands(spectrum))


def spectrum(audio):
    return np.log(np.abs(np.fft.rfft(audio))[None, 30:] + 1e-6)


@pytest.mark.parametrize(("band", "verdict"), [(15, "yes"), (0, "not yes")])
def test_a_module_gets_the_whole_card(band, verdict, tmp_path):
    model = er.from_torch(Bands(band), ["bands"], spectrum, labels=["Plain", "Whistle"])
    plan = {"random_directions": 39, "doses": [1], **TWO}
    er.register(whistles(), model, out=tmp_path / "run", analysis="evidence", question="?", prediction="!", **plan)
    card = er.evidence(whistles(), model, out=tmp_path / "run")
    assert card.status == "registered" and card.primary == "bands" and card.data["decodable"]["verdict"] == "yes"
    assert [card.data[claim]["verdict"] == "yes" for claim in ("used", "causal")] == [verdict == "yes"] * 2
    assert "writes no text" in str(card) and "stays fluent" not in str(card)


def test_a_classifiers_folder_needs_no_options(resonance, tmp_path):
    folder = tiny_classifier("wav2vec2", ["other", "Whistle", "Plain"])
    given = ["--clips", whistles().save(tmp_path / "clips"), "--model", folder, "--json", "out.json"]
    resonance("evidence", *given, "--random-directions", "19", "--doses", "1")
    card = strict_json(tmp_path / "out.json")
    assert card["plan"]["options"] == ["Whistle", "Plain"]

    asked = er.ask(whistles(), folder).data
    odds = {clip["clip_id"]: clip["logprobs"]["Whistle"] - clip["logprobs"]["Plain"] for clip in asked["clips"]}
    assert np.allclose([odds[clip["clip_id"]] for clip in card["clips"]], card["log_odds"], atol=1e-4)
    assert asked["plan"]["labels"] == ["other", "whistle", "plain"]
    assert "answer" in er.perturb(whistles(), folder, changes=["level=6"]).data["changes"]["level=6"]
    with pytest.raises(er.InputError, match=r"'ang', 'neu'.*options"):
        er.evidence(whistles(), tiny_classifier("wav2vec2", ["ang", "neu"]))
