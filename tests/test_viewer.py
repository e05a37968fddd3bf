"""The one-file viewer, opened from disk in Chromium."""

import re
import shutil

import numpy as np
import pytest
import soundfile as sf
from browsing import DESKTOP, PHONE, click_at, point_at, scrolls_sideways, seconds_of
from conftest import ROOT, spawn_resonance
from hostile import HOSTILE, Spectrum, hostile_run
from original_study import write_result, write_run
from playwright.sync_api import expect

import emotional_resonance as er


@pytest.fixture(scope="module")
def five_tests(tmp_path_factory):
    """A page made from result files alone, where no model or synthesiser can be imported."""
    folder = tmp_path_factory.mktemp("viewer")
    for model in ("whisper-tiny", "whisper-base", "wav2vec2-base-960h"):
        (folder / model).mkdir()
        for result in (ROOT / "runs" / model).glob("*.result.json"):
            shutil.copy(result, folder / model)
    for heavy in ("torch", "transformers", "fluidsynth"):
        (folder / f"{heavy}.py").write_text("raise SystemExit('a heavy library was imported')")
    runs = ["whisper-tiny", "whisper-base", "wav2vec2-base-960h"]
    spawn_resonance(folder, "viewer", *runs, "--out", "page.html", env={"PYTHONPATH": str(folder)})
    return folder / "page.html"


def plot_of(page, words):
    return page.locator(".js-plotly-plot", has_text=words)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_viewer_draws_responds_and_plays(browser_page, five_tests, viewport):
    assert five_tests.stat().st_size < 15e6
    volume = er.load_result(ROOT / "runs/whisper-tiny/volume")
    with browser_page(viewport) as page:
        page.goto(five_tests.as_uri())
        verdict, journey = page.locator(".er-verdict"), page.locator(".er-chosen .er-plot")
        click_at(plot_of(page, "(published)"), "volume", "whisper-tiny")
        expect(page.locator(".er-report")).to_contain_text(volume.sentence)
        expect(journey.locator(".heatmaplayer image")).to_have_count(2)
        assert [seconds_of(audio) for audio in page.locator("audio").all()] == pytest.approx([3, 3], abs=0.2)
        expect(page.locator(".er-clips")).to_contain_text(re.compile("6 of the 144 clips. .* --include-audio"))

        paper, clip = plot_of(page, "Which clips were wrong"), "G_oct4_pattern1_fear"
        score = volume.scores.loc[clip, "enc_1"]
        point_at(paper, "enc_1", clip)
        expect(paper.locator(".hovertext")).to_contain_text(f"score {score}".replace("-", "−"))
        click_at(paper, "enc_1", clip)
        expect(verdict).to_contain_text(re.compile(f"{clip} is fear.*enc_1: score {score}"))
        assert journey.evaluate("plot => plot.data.at(-1).x") == [score]
        expect(page.locator(".er-player").first).to_contain_text("not in this page")

        click_at(paper, "(log-mel)", clip)
        score = volume.data["baseline_scores"]["log-mel"][list(volume.scores.index).index(clip)]
        expect(verdict).to_contain_text(f"(log-mel: score {score})")

        click_at(plot_of(page, "At which layers").first, "enc_3", volume.layers.loc["enc_3", "accuracy"])
        expect(page.get_by_role("status")).to_contain_text(f"{volume.layers.loc['enc_3', 'correct']} right")
        page.get_by_text("Beside the other runs").click()
        expect(page.locator("details .legend")).to_contain_text("wav2vec2-base-960h")
        assert not scrolls_sideways(page) and not page.problems


def test_back_returns_to_the_earlier_result_and_one_sound_plays_at_a_time(browser_page, five_tests):
    with browser_page() as page:
        page.goto(five_tests.as_uri())
        chooser, report = page.get_by_label("Result", exact=True), page.locator(".er-report")
        for name in ("volume, whisper-tiny", "tempo, whisper-base"):
            chooser.select_option(label=f"Hearing test: {name}")
            expect(report).to_contain_text("Hearing test of {} on {}".format(*name.split(", ")))
        for step in (page.go_back, page.reload):
            step()
            expect(report).to_contain_text("Hearing test of volume on whisper-tiny")
            expect(chooser).to_have_value("Hearing test: volume, whisper-tiny")

        page.locator(".er-list tbody tr").first.click()
        expect(page.locator("audio").first).to_have_js_property("paused", False)
        page.locator("audio").last.evaluate("audio => audio.play()")
        assert page.locator("audio").evaluate_all("all => all.map(audio => audio.paused)") == [True, False]


def test_an_overlaid_line_does_not_cross_layers_that_its_model_lacks():
    runs = [ROOT / "runs" / model / "volume" for model in ("whisper-tiny", "wav2vec2-base-960h", "whisper-base")]
    chart = er.layer_trace(*runs)
    order = list(chart.layout.xaxis.categoryarray)
    for trace in chart.data:
        if "lines" in trace.mode:  # the shuffle bands too
            places = sorted({order.index(layer) for layer in trace.x})
            assert places == list(range(places[0], places[-1] + 1)), trace.name


def test_users_text_stays_text(browser_page, tmp_path):
    result = hostile_run(tmp_path)
    written = er.write_viewer(result, out=tmp_path / "page.html", title=HOSTILE)
    with browser_page() as page:
        page.goto(written.as_uri())
        page.get_by_label("really", exact=True).select_option(label=HOSTILE)
        for place in ("h1", ".er-report", ".er-verdict", ".er-player", ".er-list", ".er-map .legend"):
            expect(page.locator(place).first).to_contain_text(HOSTILE)
        plot = plot_of(page, "Which clips were wrong")
        point_at(plot, 0, 0)
        expect(plot.locator(".hovertext")).to_contain_text(HOSTILE)
        assert not page.locator("img, svg a").count() and page.evaluate("window.injected") is None
        assert not page.problems


def test_the_original_studys_files_show_what_they_hold(browser_page, resonance, tmp_path):
    write_run(tmp_path)
    write_result(tmp_path, "alone")
    resonance("viewer", "old", "alone.result.json", "--out", "page.html")
    with browser_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        expect(plot_of(page, "Which clips were wrong").locator(".heatmaplayer image")).to_have_count(1)  # it was scored
        expect(page.locator(".er-clips")).to_contain_text("the sound of 0 of")
        page.get_by_label("Result", exact=True).select_option(index=1)
        expect(page.locator(".er-report")).to_contain_text("137 of 144")
        expect(page.locator("main")).to_contain_text("This result lists no clips")
        assert not page.problems


def test_recordings_are_left_out_unless_asked_for(resonance, tmp_path):
    draw, rows = np.random.default_rng(0), ["path,label,source"]
    for take in range(8):
        sf.write(tmp_path / f"{take}.flac", draw.normal(0, 0.02 * (1 + take % 2), 22_050), 22_050)
        rows.append(f"{take}.flac,{'ab'[take % 2]},{take // 2}")
    (tmp_path / "takes.csv").write_text("\n".join(rows))
    er.listen(tmp_path / "takes.csv", Spectrum(), out=tmp_path / "run")

    def sounds(*flags):
        resonance("viewer", "run", "--out", "page.html", *flags)
        return (tmp_path / "page.html").read_text(encoding="utf-8").count("data:audio/mpeg")

    assert sounds() == 0 and "mp3" not in str(er.load_result(tmp_path / "run").data["examples"]["0"].keys())
    assert sounds("--include-audio") == 8
    sf.write(tmp_path / "0.flac", np.zeros(100), 16_000)  # no longer what the model heard
    assert sounds("--include-audio", "--clips", "takes.csv") == 7


def test_hearing_tests_and_a_card_share_a_page_and_a_comparison(browser_page, resonance, tmp_path):
    runs = [
        ROOT / "runs" / name for name in ("whisper-tiny/volume", "whisper-base/volume", "whisper-tiny/fearful-speech")
    ]
    said = resonance("compare", *runs, "--json", "out.json").stdout
    assert "lead, in points" in said and "Evidence of" in said
    resonance("viewer", *runs, "--out", "page.html")
    with browser_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        expect(plot_of(page, "Which cues")).to_contain_text("whisper-base")
        page.get_by_label("Result", exact=True).select_option(index=2)
        expect(page.locator(".er-report .js-plotly-plot").first).to_contain_text("Does adding the direction")
        assert not page.problems
