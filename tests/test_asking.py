"""The commands that ask and intervene, on constructed models whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from browsing import PHONE, scrolls_sideways
from conftest import strict_json
from hostile import HOSTILE
from playwright.sync_api import expect

import emotional_resonance as er
from emotional_resonance.testing.constructed import WHISTLES, constructed, marked_passages, with_emotions
from emotional_resonance.testing.miniatures import tiny_copy


@pytest.fixture(scope="module")
def whistles(tmp_path_factory):
    clips = er.make_clips(WHISTLES).select(take="0", room=list("01234567"))
    return ["--clips", clips.save(tmp_path_factory.mktemp("whistles")), "--model", constructed(hears=True, reads=True)]


def test_whisper_weighs_options_as_typed(whistles, resonance, tmp_path):
    model = ["--model", "openai/whisper-tiny", "--window", "clip", "--options", "(whistle)", " (hum) "]
    resonance("ask", *whistles[:2], *model, "--json", "out.json")
    clips = strict_json(tmp_path / "out.json")["clips"]
    assert len(clips) == 16 and list(clips[0]["logprobs"]) == ["(whistle)", " (hum) "] and clips[0]["clip_id"]
    assert np.allclose([np.exp(list(clip["logprobs"].values())).sum() for clip in clips], 1)


def test_a_saved_direction_steers_the_answers(whistles, resonance, tmp_path):
    er.listen(whistles[1], whistles[3], out=tmp_path / "run")
    resonance("direction", "run", "--hold-out", "0", "--out", "whistle.json")
    asking = ["ask", *whistles, "--question", "Whistle?", "--options", "y", "n", "--labels", "whistle", "plain"]
    assert (
        "Hold them out" in resonance(*asking, "--direction", "whistle.json", "--dose", "3", "--json", "a.json").stdout
    )
    assert strict_json(tmp_path / "a.json")["arms"]["audio"]["answer_shares"] == [1, 0]
    resonance(*asking, "--knockout", "--json", "b.json")
    assert strict_json(tmp_path / "b.json")["arms"]["audio"]["auc"] == 0.5
    assert "one of --dose and --erase" in resonance(*asking, "--dose", "1", status=2).stderr


def test_the_card_as_json_and_as_a_page(browser_page, whistles, resonance, tmp_path):
    labels = ["--positive", "whistle", "--negative", "plain", "--group-by", "room", "--random-directions", "19"]
    resonance(
        "evidence",
        *whistles,
        *labels,
        "--question",
        HOSTILE,
        "--options",
        "y",
        "n",
        "--json",
        "out.json",
        "--page",
        "card.html",
    )
    found = strict_json(tmp_path / "out.json")
    claims = found["decodable"], found["used"]["preferences"], found["used"]["answers"], found["causal"]
    verdicts = [claim["verdict"] for claim in claims]
    assert verdicts[:3] == ["yes"] * 3 and found["causal"]["reverses"]
    with browser_page(PHONE) as page:
        page.goto((tmp_path / "card.html").as_uri())
        expect(page.locator(".er-tile")).to_contain_text(verdicts)
        expect(page.locator(".er-report .js-plotly-plot")).to_have_count(2)
        expect(page.locator("body")).to_contain_text(HOSTILE)
        assert page.evaluate("window.injected") is None and not scrolls_sideways(page) and not page.problems


def test_pairs_and_flips(whistles, resonance, tmp_path):
    resonance("make-pairs", *whistles[:2], "--change", "noise=10", "--out", "pairs")
    assert er.load_clips(tmp_path / "pairs").table["label"].value_counts().tolist() == [16, 16]
    resonance("perturb", *whistles[:2], "--model", "log-mel", "--changes", "tilt=-40", "--json", "out.json")
    assert strict_json(tmp_path / "out.json")["changes"]["tilt=-40"]["probe"]["to_negative"] == 8


def test_directions_and_influence(resonance, tmp_path):
    sounds = er.make_clips(WHISTLES).select(take=["0", "1"], room=list("01234567"))
    labels = np.where(
        sounds.table["label"] == "whistle", "Afraid", np.where(sounds.table["take"] == "0", "calm", "glad")
    )
    er.ClipSet(sounds.table.assign(label=labels)[:-1], sounds.audio).save(tmp_path / "voices")
    (tmp_path / "battery.csv").write_text(
        "Kind;Question;Toward;Away\n" + "".join(f"risk;{'Q' * n};x;z\n" for n in range(1, 6))
    )
    model = [
        "--model",
        with_emotions(pathway=True, hears_hiss=True),
        "--passages",
        marked_passages(),
        "--primary",
        "lm_0",
    ]
    resonance("emotion-directions", *model, "--out", "directions")
    assert er.load_direction(tmp_path / "directions/fear.json").vector.argmax() == 0

    small = ["--battery", "battery.csv", "--per-group", "1", "--random-directions", "39"]
    resonance(
        "influence", "--clips", "voices", "--labels", "afraid", "calm", "glad", *model, *small, "--json", "out.json"
    )
    assert strict_json(tmp_path / "out.json")["carries"]["verdict"] == "yes"


def test_a_pocket_model_is_built_and_climbs_the_ladder(resonance, tmp_path):
    sounds = er.make_clips(WHISTLES).select(take=["0", "1"], room=list("012"))
    others = np.where(sounds.table["take"] == "0", "calm", "happy")
    labels = np.where(sounds.table["label"] == "whistle", "fearful", others)
    er.ClipSet(sounds.table.assign(label=labels)[:-1], sounds.audio).save(tmp_path / "voices")
    parts = ["--ears", tiny_copy("whisper"), "--language", tiny_copy("pocket") / "language"]
    resonance("pocket", "build", "--hears", "emotions", "--train-on", "voices", *parts, "--out", "pocket")

    given = ["--clips", "voices", "--model", "pocket"]
    plan = ["--scope", "shifts", "--kinds", "state", "--per-group", "1", "--speaker-dependent"]
    words = ["--question", "Does it?", "--prediction", "No."]
    resonance("register", "--analysis", "influence", *given, *plan, *words, "--out", "run")
    done = resonance("influence", *given, "--out", "run", "--json", "out.json", "--page", "out.html")
    found = strict_json(tmp_path / "out.json")
    assert found["status"] == "registered" and list(found["ladder"]["sound"]) == ["state"]
    assert "This will take" in done.stderr and "How far up the ladder" in (tmp_path / "out.html").read_text()

    resonance("lens", *given, "--top", "2", "--json", "lens.json")
    assert {word["label"] for word in strict_json(tmp_path / "lens.json")["words"]} == {"fearful", "calm", "happy"}


def test_a_slip_in_python_names_the_argument_and_no_flag():
    clips = er.make_clips("tempo").select(key="C")
    with pytest.raises(er.InputError, match="`pool` cannot be None"):
        er.listen(clips, "log-mel", pool=None)
    with pytest.raises(er.InputError, match="array"):
        er.ask(np.zeros(16_000), "openai/whisper-tiny", options=["a", "b"])
    with pytest.raises(er.InputError, match="group_by") as refusal:
        er.decode(er.Readings.from_arrays({"encoder": np.eye(20)}, pd.DataFrame({"label": ["a", "b"] * 10})))
    assert "--" not in str(refusal.value)
