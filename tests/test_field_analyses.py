"""The analyses that speech-emotion papers run, each beside scikit-learn's or a planted answer."""

import numpy as np
import pandas as pd
import pytest
from conftest import strict_json
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import emotional_resonance as er
from emotional_resonance.testing.constructed import WHISTLES
from emotional_resonance.testing.miniatures import tiny_classifier

LABELS = ["angry", "calm", "happy", "sad"]
MEANS = {"detector": "difference-of-means", "permutations": 0}


def corpus(seed=0, effect=1.5, names=LABELS, prefix="s"):
    """Nine speakers. Each layer knows two of the four labels."""
    draw, classes = np.random.default_rng(seed), np.arange(144) % 4
    frame = pd.DataFrame({"label": np.array(names)[classes], "speaker": [f"{prefix}{at // 16}" for at in range(144)]})
    frame = frame.assign(fold=np.arange(144) // 48, rating=classes + draw.normal(size=144))
    states = draw.normal(size=(144, 8)) + effect * np.eye(8)[2 * classes]
    return frame, {"early": states[:, :4], "late": states[:, 4:]}


def readings(model="arrays", **options):
    frame, arrays = corpus(**options)
    return er.Readings.from_arrays(arrays, frame, model=model)


def nearest_mean():
    return make_pipeline(StandardScaler(), NearestCentroid())


def guesses(result, layer):
    return np.array(result.data["labels"])[result.data["outcomes"]["layers"][layer]]


def test_own_folds_are_scikit_learns_predefined_split():
    frame, arrays = corpus()
    result = er.decode(readings(), folds="fold", **MEANS)
    theirs = cross_val_predict(nearest_mean(), arrays["late"], frame["label"], cv=PredefinedSplit(frame["fold"]))
    assert np.array_equal(guesses(result, "late"), theirs)
    assert "Each of the 3 folds" in str(result) and "Warning" not in str(result)


def test_a_split_scores_its_test_clips_alone_and_says_if_it_shares_a_speaker():
    frame, arrays = corpus()
    frame["split"] = np.repeat(["train", "dev", "test"], [88, 0, 56])
    frame.loc[:7, "split"] = "dev"
    result = er.decode(
        er.Readings.from_arrays(arrays, frame), folds="split", speaker_dependent=True, also_hold_out=[], **MEANS
    )
    train, test = (frame["split"] == part for part in ("train", "test"))
    theirs = nearest_mean().fit(arrays["late"][train], frame["label"][train]).predict(arrays["late"][test])
    score = balanced_accuracy_score(frame["label"][test], theirs)
    assert result.data["layers"]["late"]["balanced_accuracy"] == pytest.approx(score) and len(result.clips) == 56
    assert "speaker-dependent" in " ".join(result.data["notes"]) and "speaker-dependent" in result.sentence
    assert result.display_blocks(rich=True)


def test_a_split_that_tests_few_speakers_never_says_no():
    frame, arrays = corpus(effect=0)
    frame["split"] = np.repeat(["train", "test"], [112, 32])
    assert "rule out luck" in er.decode(er.Readings.from_arrays(arrays, frame), folds="split").sentence


def test_all_layers_side_by_side_beat_each_alone():
    frame, arrays = corpus(effect=3)
    result = er.decode(readings(effect=3), primary="all", **MEANS)
    joined = np.hstack(list(arrays.values()))
    theirs = cross_val_predict(nearest_mean(), joined, frame["label"], groups=frame["speaker"], cv=LeaveOneGroupOut())
    assert np.array_equal(guesses(result, "all"), theirs) and result.data["nested"]["chosen"] == {"all": 9}
    assert er.hearing_test(readings(effect=3), primary="all", positive="angry", negative="sad").primary == "all"


@pytest.mark.parametrize(
    "estimator",
    [make_pipeline(StandardScaler(), SVC()), SVC(decision_function_shape="ovo"), KNeighborsClassifier(4)],
)
def test_an_estimator_names_what_it_would_name_itself(estimator):
    frame, arrays = corpus()
    result = er.decode(readings(), detector=estimator, permutations=0)
    theirs = cross_val_predict(
        estimator, arrays["late"], frame["label"], groups=frame["speaker"], cv=LeaveOneGroupOut()
    )
    assert np.array_equal(guesses(result, "late"), theirs)


def test_a_search_is_tuned_on_whole_training_speakers():
    frame, arrays = corpus()
    grid, states, labels = {"n_neighbors": [1, 5, 25]}, arrays["late"], frame["label"]
    result = er.decode(
        readings(), detector=GridSearchCV(KNeighborsClassifier(), grid, cv=3), folds="fold", permutations=0
    )
    for train, test in PredefinedSplit(frame["fold"]).split():
        search = GridSearchCV(KNeighborsClassifier(), grid, cv=GroupKFold(3))
        search.fit(states[train], labels[train], groups=frame["speaker"][train])
        assert np.array_equal(guesses(result, "late")[test], search.predict(states[test]))


def test_an_estimator_chooses_its_layer_inside_the_folds_and_has_a_null():
    frame, arrays = corpus(effect=3)
    layers = {"known": np.hstack(list(arrays.values())), "noise": np.random.default_rng(1).normal(size=(144, 4))}
    result = er.decode(
        er.Readings.from_arrays(layers, frame), detector=NearestCentroid(), folds="fold", permutations=39
    )
    assert result.data["nested"]["chosen"] == {"known": 3}
    assert (result.layers["p_value"] <= 0.05).tolist() == [True, False]


def test_a_regressor_decodes_a_rating_and_a_classifier_cannot():
    result = er.decode(readings(effect=6), target="rating", primary="all", detector=LinearRegression(), permutations=0)
    assert result.data["nested"]["correlation"] == pytest.approx(np.sqrt(1.25 / 2.25), abs=0.1)
    with pytest.raises(er.InputError, match="Give a regressor"):
        er.decode(readings(), target="rating", detector=LogisticRegression())
    with pytest.raises(er.InputError, match="Give a classifier"):
        er.decode(readings(), detector=LinearRegression())


def test_a_mapping_merges_labels():
    result = er.decode(readings(), mapping={"Calm": "sad"}, **MEANS)
    assert result.data["labels"] == ["angry", "happy", "sad"] and sum(result.clips["truth"] == "sad") == 72


def test_many_labels_transfer_under_other_names(tmp_path, resonance):
    foreign = {"seed": 1, "effect": 3, "names": ["Wut", "calm", "Freude", "sad"], "prefix": "t"}
    readings(effect=3).save(tmp_path / "one")
    readings(**foreign).save(tmp_path / "two")
    asked = ["transfer", "one", "two", "--labels", "angry", "happy", "sad", "--primary", "all"]
    assert "--mapping" in resonance(*asked, status=2).stderr
    resonance(*asked, "--mapping", "wut=angry", "freude=happy", "--json", "out.json")
    (ours, arrays), (theirs, others) = corpus(effect=3), corpus(**foreign)
    used = ours["label"] != "calm"
    fitted = NearestCentroid().fit(np.hstack(list(arrays.values()))[used], ours["label"][used])
    score = balanced_accuracy_score(ours["label"][used], fitted.predict(np.hstack(list(others.values()))[used]))
    across = strict_json(tmp_path / "out.json")["cells"][1]
    assert across["balanced_accuracy"] == pytest.approx(score) and across["verdict"] == "carries"
    assert len(theirs[used]) == np.sum(across["confusion"])
    er.write_viewer(tmp_path / "out.json", out=tmp_path / "page.html")


def test_compare_tests_two_models_on_the_same_clips():
    weak, strong, other = (
        er.decode(readings(model, seed=seed, effect=effect), primary="all", **MEANS)
        for model, seed, effect in [("weak", 0, 1), ("strong", 1, 3), ("as weak", 2, 1)]
    )
    comparison = er.compare(weak, strong, other)
    ahead, level = comparison.data["leads"]
    gain = strong.data["nested"]["balanced_accuracy"] - weak.data["nested"]["balanced_accuracy"]
    assert ahead["difference"] == pytest.approx(gain) and (ahead["verdict"], level["verdict"]) == ("ahead", "unclear")
    assert "p corrected" in str(comparison) and comparison.display_blocks(rich=True)


def test_a_speakers_label_gets_a_verdict_for_each_speaker():
    draw, speakers = np.random.default_rng(0), np.arange(30).repeat(4)
    is_ill = np.arange(30) % 3 == 0
    frame = pd.DataFrame(
        {"speaker": [f"{each:02}" for each in speakers], "label": np.where(is_ill[speakers], "ill", "well")}
    )
    states = draw.normal(size=(120, 3)) + draw.normal(size=(30, 3))[speakers] + is_ill[speakers, None]
    run = er.Readings.from_arrays({"voice": states}, frame)
    result = er.hearing_test(run, positive="ill", negative="well")
    said = result.scores["voice"].to_numpy().reshape(30, 4).mean(axis=1) > 0
    for name, label in [("sensitivity", True), ("specificity", False)]:
        rate = result.data["by_group"][name]["ill"]
        assert rate["right"] / rate["of"] == recall_score(is_ill, said, pos_label=label)
    assert "sensitivity" in str(result) and len(er.decode(run).data["by_group"]["verdicts"]) == 30
    assert "by_group" not in er.decode(readings(), **MEANS).data


class Frames(er.Listener):
    name, revision = "frames", "1"

    def states(self, audio):
        return {"encoder": audio[: len(audio) // 8 * 8].reshape(-1, 8)}


def whistles():
    return er.make_clips(WHISTLES).select(room=range(8), take=0)


def test_mean_and_deviation_pooling():
    clips = whistles()
    pooled = er.listen(clips, Frames(), pool="mean-sd")
    frames = Frames().states(clips.audio(pooled.clips["clip_id"][0]))["encoder"]
    assert np.allclose(pooled["encoder"][0], np.r_[frames.mean(axis=0), frames.std(axis=0)], atol=1e-6)
    with pytest.raises(er.InputError, match="cannot be steered"):
        er.direction(pooled)
    with pytest.raises(er.InputError, match="differ in 'pool'"):
        er.transfer(pooled, er.listen(clips, Frames()))


def test_further_baselines_are_scored_and_kept_and_change_no_identity(tmp_path):
    plain = er.listen(whistles(), "loudness", out=tmp_path / "run")
    er.listen(whistles(), "loudness", out=tmp_path / "run", baselines=["chroma", Frames()])
    again = er.listen(whistles(), "loudness", out=tmp_path / "run", baselines="prosody")
    assert again.manifest["identity"] == plain.manifest["identity"]
    assert np.array_equal(again.controls("baseline")["frames"], er.listen(whistles(), Frames())["encoder"])
    baselines = er.hearing_test(again).data["baselines"]
    assert set(baselines) == {"loudness", "log-mel", "modulation", "prosody", "chroma", "frames"}
    assert baselines["chroma"]["auc"] == er.hearing_test(er.listen(whistles(), "chroma")).layers.loc["encoder", "auc"]
    with pytest.raises(er.InputError, match="Unknown baseline"):
        er.listen(whistles(), "loudness", baselines=["egemaps"])


def test_arrays_can_bring_their_own_baseline():
    frame, arrays = corpus(effect=3)
    run = er.Readings.from_arrays(
        {"model": np.hstack(list(arrays.values()))}, frame, baselines={"half": arrays["late"]}
    )
    assert "better than every baseline, of which the best is half" in er.decode(run).sentence


def test_all_layers_and_own_folds_can_be_registered(tmp_path):
    clips, model = whistles(), tiny_classifier("wav2vec2", ["plain", "whistle"])
    clips = er.ClipSet(clips.table.assign(fold=np.arange(len(clips)) // 6), clips.audio)
    plan = {"analysis": "decode", "primary": "all", "folds": "fold", "group_by": "room", "mapping": ["plain=hum"]}
    er.register(clips, model, out=tmp_path / "run", question="Is it there?", prediction="Yes.", **plan)
    result = er.decode(er.listen(clips, model, out=tmp_path / "run", cache=False))
    assert result.status == "registered" and result.primary == "all" and result.data["labels"] == ["hum", "whistle"]


def test_occlusion_and_cka_of_a_classifier_from_the_command_line(tmp_path, resonance):
    whistles().select(room=range(4)).save(tmp_path / "clips")
    given = ["--clips", "clips/clips.csv", "--model", tiny_classifier("wav2vec2", ["plain", "whistle"])]
    resonance("occlusion", *given, "--bands", 3, "--stretches", 2, "--json", "out.json", "--page", "page.html")
    found = strict_json(tmp_path / "out.json")
    assert found["plan"]["options"] == ["plain", "whistle"] and np.shape(found["maps"][0]["patches"]) == (3, 2)
    er.listen(tmp_path / "clips/clips.csv", given[3], out=tmp_path / "run")
    assert "(CKA) of 1.00" in " ".join(resonance("cka", "run", "run").stdout.split())


def test_a_split_may_test_the_ratings_of_one_speaker():
    frame, arrays = corpus()
    run = er.Readings.from_arrays(arrays, frame.assign(split=np.repeat(["train", "test"], [128, 16])))
    result = er.decode(run, target="rating", folds="split")
    assert result.data["nested"]["interval"] is None and er.compare(result, result).data["leads"][0]["interval"] is None


def test_cka_against_two_runs_of_one_name_keeps_both(tmp_path):
    first = readings().save(tmp_path / "run")
    assert er.cka(first, readings(seed=1)).path != er.cka(first, readings(seed=2)).path


def test_labels_may_be_numbers_and_weights_follow_them():
    frame, arrays = corpus(names=[1, 2, 3, 4])
    run, weighted = er.Readings.from_arrays(arrays, frame), LogisticRegression(class_weight={1: 10})
    result = er.decode(run, labels=[1, 2, 3, 4], reference=1, detector=weighted, permutations=0)
    theirs = cross_val_predict(weighted, arrays["late"], frame["label"], groups=frame["speaker"], cv=LeaveOneGroupOut())
    assert np.array_equal(guesses(result, "late"), theirs.astype(str))
    assert er.hearing_test(run.select(Label=[1, 2]), positive=1, negative=2).data["plan"]["positive"] == "1"
    assert "detector ridge" in str(er.compare(er.decode(run, treat_as="classes", permutations=0), result))


def test_two_runs_features_are_lined_up_or_refused():
    frame, arrays = corpus(effect=3)
    first, turned = (er.Readings.from_arrays(each, frame) for each in (arrays, dict(reversed(arrays.items()))))
    cells = er.transfer(first, turned, labels=LABELS, primary="all").data["cells"]
    assert cells[1]["balanced_accuracy"] == cells[0]["balanced_accuracy"] > 0.8
    features = pd.DataFrame(arrays["late"], columns=list("abcd"))
    with pytest.raises(er.InputError, match="another order"):
        er.transfer(
            *(er.Readings.from_arrays({"x": each}, frame) for each in (features, features.iloc[:, ::-1])), labels=LABELS
        )


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: er.decode(readings(), folds=5), "name of one column"),
        (lambda: er.decode(readings(), normalize_by=["speaker", "fold"]), "`normalize_by` cannot be this list"),
        (lambda: er.decode(readings(), detector=SVC(class_weight={0: 2})), "Give it the labels"),
        (lambda: er.transfer(readings(), readings(), labels=LABELS, detector=LinearRegression()), "Give a classifier"),
        (lambda: er.listen(whistles(), SVC()), "from_torch"),
    ],
)
def test_likely_slips_are_named(attempt, words):
    with pytest.raises(er.InputError, match=words):
        attempt()
