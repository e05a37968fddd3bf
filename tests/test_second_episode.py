"""The author of the original study can carry on from the files of its second episode."""

import json

import numpy as np
import pytest
from original_study import EMOTIONS, write_score, write_second_episode

import emotional_resonance as er


def named_the_long_way(states, labels, reference):
    """Leave one clip out, as the study describes it."""
    start = states[labels == reference].mean(axis=0)
    music = states[labels == "neutral"].mean(axis=0) - states[labels == "silence"].mean(axis=0)
    named = []
    for clip in np.flatnonzero(np.isin(labels, EMOTIONS)):
        others = np.arange(len(labels)) != clip
        directions = np.array([states[others & (labels == each)].mean(axis=0) - start for each in EMOTIONS])
        if reference != "neutral":
            directions -= np.outer(directions @ music, music) / (music @ music)
        scores = directions @ (states[clip] - start) / np.linalg.norm(directions, axis=1)
        named.append(EMOTIONS[scores.argmax()])
    return np.array(named)


def test_its_run_is_scored_as_it_describes(tmp_path):
    labels, lm, windows = write_second_episode(tmp_path)
    readings = er.load_readings(tmp_path / "ep02")
    assert np.allclose(readings.moments("lm_1")[24, :8], windows[:, 1], atol=0.01)
    assert np.isnan(readings.moments("encoder")[24, 8:]).all()

    found = er.reference_test(readings, replicate=True).data
    for reference in ("silence", "flat_tone", "neutral"):
        for layer in (0, 1):
            right = named_the_long_way(lm[:, layer], labels, reference) == labels[:40]
            checks = found["by_reference"][reference][f"lm_{layer}"]
            assert checks["all_five"]["right"] == right.sum()
            assert checks["all_five_clear"]["right"] == right[np.arange(40) % 8 < 6].sum()
    assert found["primary"] == "lm_1" and found["window_seconds"] == 0.48 and found["climax"]["right"] > 35
    assert found["checks"]["all_five"]["label_shuffle"]["share_at_or_above_observed"] == 0
    highest = max(found["clips"][24]["waves"], key=lambda wave: wave["rise"])
    assert (highest["emotion"], highest["peak_window"]) == ("happy", 4)


def test_other_analyses_still_take_that_run(tmp_path, resonance):
    write_second_episode(tmp_path)
    decoded = er.decode(tmp_path / "ep02", labels=EMOTIONS, primary="lm_1", permutations=0)
    assert "`reference-test` scores them" in " ".join(decoded.data["notes"])
    assert "all_five_clear" in resonance("reference-test", "ep02", "--reference", "neutral").stdout


def test_moments_of_another_run_are_refused(tmp_path):
    write_second_episode(tmp_path)
    arrays = dict(np.load(tmp_path / "ep02.moments.npz"))
    np.savez(tmp_path / "ep02.moments.npz", **arrays | {"window_clip": arrays["window_clip"] // 2})
    with pytest.raises(er.InputError, match="belong together"):
        er.reference_test(tmp_path / "ep02")


def test_its_score_opens_whole_and_is_never_replaced(tmp_path):
    path = write_score(tmp_path)
    written, result = json.loads(path.read_text()), er.load_result(path)
    assert result.primary == "lm_0" and "48/100 (48%)" in str(result) and "55%: not met" in str(result)
    assert result.data["original"] | {key: result.data[key] for key in ("by_reference", "clips")} == written
    er.write_viewer(result, out=tmp_path / "page.html")
    with pytest.raises(er.InputError, match="not replaced"):
        result.save(path)
    path.write_text(json.dumps(written | {"primary": {}}))
    with pytest.raises(er.InputError, match="lacks 'layer'"):
        er.load_result(path)
