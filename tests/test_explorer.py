"""From any number of any kind of result to its clips, and from a clip to its sound."""

import re

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from browsing import PHONE, click_at, scrolls_sideways, seconds_of
from frozen_cases import CASES, Loud, Sizes, speakers
from playwright.sync_api import expect
from results import every_result, frozen
from sklearn.decomposition import PCA

import emotional_resonance as er
from emotional_resonance.findings.clips import ResultClips, open_clips_for_results
from emotional_resonance.findings.pages import clip_map
from emotional_resonance.sound.changes import apply_change


def behind(result, link):
    """The trials that a link stands for, chosen with pandas."""
    outcomes = next(each for each in result.clip_outcomes() if link["outcomes"] in (None, each.name))
    trials = pd.DataFrame([clip or {} for clip in outcomes.clips]).assign(**outcomes.columns)
    for column, values in link["where"].items():
        trials = trials[trials[column].isin(values if isinstance(values, list) else [values])]
    return trials


def points(result, title, key="y"):
    """Each value that a figure draws, with the trials behind it."""
    plot = next(block for block in result.report() if isinstance(block, er.Plot) and title in block.plain())
    found = [
        (value, behind(result, link))
        for trace, links in zip(plot.spec["data"], plot.links, strict=True)
        if links
        for value, link in zip(np.ravel(trace[key]), np.ravel(links), strict=True)
    ]
    assert found
    return found


def balanced_accuracy(trials):
    return (trials["really"] == trials["said"]).groupby(trials["really"]).mean().mean()


@pytest.mark.parametrize(
    ("case", "title"),
    [
        ("hearing-test", "At which layers"),
        ("probe", "At which layers"),
        ("decode", "At which layers"),
        ("decode-split", "At which layers"),
        ("thresholds", "grow with the gap"),
    ],
)
def test_each_point_is_the_score_of_the_clips_behind_it(case, title):
    for value, trials in points(frozen(case), title):
        assert balanced_accuracy(trials) == pytest.approx(value, abs=1e-3)


def test_each_cell_and_bar_counts_the_clips_behind_it():
    for case, title in [("decode", "taken for which"), ("voice-evaluation", "taken for?")]:
        assert all(int(text.split()[0]) == len(trials) for text, trials in points(frozen(case), title, "hovertext"))
    for share, trials in points(frozen("perturb"), "flip a prediction"):
        assert len(trials) == round(90 * abs(share)) and (trials["said"] != trials["said before"]).all()
    for value, trials in points(frozen("transfer-classes"), "carry to another", "z"):
        assert balanced_accuracy(trials) == pytest.approx(value)
    for value, trials in points(frozen("occlusion"), "Which band", "z"):
        assert trials["drop"].mean() == pytest.approx(value, abs=2e-3)
    for value, trials in points(frozen("ask"), "depend on")[:2]:
        assert balanced_accuracy(trials) == pytest.approx(value, abs=1e-3)


def test_the_other_kinds_outcomes_give_their_stored_figures():
    def right(result, name):
        return (behind(result, er.link(name))["outcome"] == "right").mean()

    mode, transfer, benchmark, card = map(frozen, ["mode-test", "transfer", "benchmark", "evidence"])
    model = mode.data["strict"]["model"]
    assert [right(mode, each.name) for each in mode.clip_outcomes()] == [each["accuracy"] for each in model.values()]
    for cell in transfer.data["cells"]:
        assert right(transfer, f"trained on {cell['train']}, tested on {cell['test']}") == cell["accuracy"]
    assert all(right(benchmark, arm) == each["accuracy"] for arm, each in benchmark.data["arms"].items())
    flips = card.data["changes"]["partner patched in"]["flips"]
    assert len(behind(card, er.link("answer, partner patched in", flipped="yes"))) == flips["share"] * flips["n"] > 0

    graded = frozen("influence-graded")
    trials = behind(graded, graded.report()[0].links[0])
    means = trials.groupby(["condition", "source"])["log-odds"].mean().groupby("condition").mean()
    shift = graded.data["shifts"]["sound"]["contrasts"]["calm"]["mean"]
    assert means["fearful"] - means["calm"] == pytest.approx(shift, abs=1e-3)


def test_every_kind_opens_on_a_phone_and_each_table_leads_to_clips(browser_page, tmp_path):
    results = every_result()
    written = er.write_viewer(*results.values(), out=tmp_path / "page.html")
    with browser_page(PHONE) as page:
        for at, (name, result) in enumerate(results.items(), 1):
            page.goto(f"{written.as_uri()}#result={at}")
            expect(page.locator(".er-report")).to_contain_text(result.sentence)
            assert page.locator(".er-report .js-plotly-plot").count() and not scrolls_sideways(page), name
            if name in CASES and name != "cka":  # whose clips are listed in its run's manifest
                for table in page.locator(".er-report table").all():
                    said = table.locator(".er-linked").evaluate_all(
                        """all => all.slice(0, 2).map(each =>
                            (each.click(), document.querySelector("[role=status]").textContent))"""
                    )
                    is_of_text = re.search("direction at|speaker|^term$", table.locator("th").first.text_content())
                    assert is_of_text or (said and not said[0].startswith("0 of")), (name, table.text_content())
        assert not page.problems


def test_a_confusion_is_heard_and_the_map_plays_a_clip(browser_page, tmp_path):
    readings = er.listen(speakers(8).save(tmp_path / "clips"), Sizes())
    result = er.decode(readings, group_by="speaker", permutations=0)
    counts = result.data["nested"]["confusion"]
    truth, guess = np.unravel_index(np.argmax(counts - np.diag(np.diag(counts))), (3, 3))
    labels = result.data["labels"]
    with browser_page() as page:
        page.goto(er.write_viewer(result, out=tmp_path / "page.html", include_audio=True, columns=["variant"]).as_uri())
        click_at(page.locator(".er-plot", has_text="taken for which"), labels[guess], labels[truth])
        expect(page.get_by_role("status")).to_have_text(re.compile(f"^{counts[truth][guess]} of 31 clips: 0 right"))
        expect(page.locator(".er-verdict")).to_contain_text(f"is {labels[truth]}, and was taken for {labels[guess]}")
        assert seconds_of(page.locator("audio")) == pytest.approx(0.25, abs=0.15)

        page.get_by_label("Layer").select_option("enc_0")
        page.get_by_label("Colour by").select_option("variant")
        plot = page.locator(".er-map .er-plot")
        expect(plot.locator(".legendtext")).to_have_text(["a", "b"])
        expect(plot).to_contain_text("at enc_0")
        x, y, hover = plot.evaluate("({data: [, trace]}) => [trace.x[0], trace.y[0], trace.hovertext[0]]")
        click_at(plot, x, y)
        expect(page.locator(".er-verdict")).to_contain_text(hover.partition("<br>")[0])
        expect(page.locator("audio")).to_have_js_property("ended", True)
        assert not page.problems

    drawn = clip_map(ResultClips(result), "encoder")["plot"]["data"][0]
    expected = PCA(2).fit_transform(readings["encoder"].astype(float))
    assert np.allclose(np.abs([drawn["x"], drawn["y"]]).T, np.abs(expected), atol=1e-3 * np.abs(expected).max())


def heard(result, clips=None):
    materials = ResultClips(result, open_clips_for_results([result], clips)[0])
    return {clip["clip_id"]: materials.audio(row) for row, clip in enumerate(materials.clips)}


def test_cut_and_level_matched_recordings_are_found_again_even_if_moved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw = np.random.default_rng(0)
    for take in range(6):
        (folder := tmp_path / "takes" / "ab"[take % 2] / str(take // 2)).mkdir(parents=True)
        sf.write(folder / "take.flac", draw.normal(0, 0.03, 44_100), 44_100)  # all of one name
    clips = er.load_clips("takes", cut=0.5, match_level=True)
    er.decode(er.listen(clips, Sizes(), out="run"), permutations=0)

    def is_whole(found):
        return len(found) == 12 and all(np.array_equal(audio, clips_audio[name]) for name, audio in found.items())

    clips_audio = {name: clips.audio(name) for name in clips.clip_ids}
    assert is_whole(heard(er.load_result("run")))
    (tmp_path / "takes").rename("moved")
    assert all(audio is None for audio in heard(er.load_result("run")).values())
    assert is_whole(heard(er.load_result("run"), "moved"))


def test_a_flipped_answer_plays_before_and_after_its_change(browser_page, tmp_path):
    clips = speakers(4)
    result = er.perturb(clips, Sizes(), positive="fearful", negative="calm", group_by="speaker", changes=["level=6"])
    with browser_page() as page:
        page.goto(er.write_viewer(result, out=tmp_path / "page.html", include_audio=True).as_uri())
        page.locator(".er-report td").nth(1).click()
        flipped = result.data["changes"]["level=6"]["probe"]["clips"]
        expect(page.locator(".er-list tbody td:nth-child(2)")).to_have_text(flipped)
        expect(page.locator(".er-player").last).to_contain_text("After level=6")
        levels = page.locator("audio").evaluate_all(
            """all => Promise.all(all.map(async ({src}) => {
                const bytes = Uint8Array.from(atob(src.split(",")[1]), each => each.charCodeAt(0));
                return Math.hypot(...(await new AudioContext().decodeAudioData(bytes.buffer)).getChannelData(0));
            }))"""
        )
    audio = clips.audio(flipped[0])
    assert levels[1] / levels[0] == pytest.approx(np.std(apply_change(audio, "level=6")) / np.std(audio), rel=0.1)


def test_a_benchmarks_questions_and_a_second_corpus_are_heard(tmp_path):
    clips = speakers(2)
    questions = er.export_benchmark(clips, out=tmp_path / "questions", question="Mood?", focus="speech")
    live = er.run_benchmark(questions, Loud(), out=tmp_path / "exam")
    for found in (heard(live), heard(er.load_result(tmp_path / "exam"), tmp_path / "questions")):
        assert np.array_equal(list(found.values()), [clips.audio(name) for name in clips.table["clip_id"]])

    first, second = (er.listen(each, Sizes()) for each in (speakers(3), speakers(4, "other")))
    found = heard(er.transfer(first, second, positive="fearful", negative="calm", group_by="speaker"))
    assert {name.partition("-")[0] for name, audio in found.items() if audio is not None} == {"uneven", "other"}
