"""The one-file viewer, opened from disk in Chromium."""

import shutil

import numpy as np
import pytest
import soundfile as sf
from browsing import DESKTOP, PHONE, browser_page, click_at, point_at, scrolls_sideways, seconds_of
from conftest import ROOT, run_resonance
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
    run_resonance(folder, "viewer", *runs, "--out", "page.html", env={"PYTHONPATH": str(folder)})
    return folder / "page.html"


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_viewer_draws_responds_and_plays(five_tests, viewport):
    assert five_tests.stat().st_size < 15e6
    volume = er.load_result(ROOT / "runs/whisper-tiny/volume")
    with browser_page(viewport) as page:
        page.goto(five_tests.as_uri())
        expect(page.locator("#board")).to_contain_text("(published)")
        click_at(page.locator("#board"), "volume", "whisper-tiny")
        expect(page.locator("#summary")).to_contain_text(volume.sentence)
        expect(page.locator("#journey .heatmaplayer image")).to_have_count(2)
        assert [seconds_of(audio) for audio in page.locator("audio").all()] == pytest.approx([3, 3], abs=0.2)

        click_at(page.locator("#scratch"), "enc_1", "G_oct4_pattern1_fear")
        score = volume.scores.loc["G_oct4_pattern1_fear", "enc_1"]
        expect(page.locator("#verdict")).to_contain_text("G_oct4_pattern1_fear is fear. At enc_1")
        assert page.locator("#journey").evaluate("plot => plot.data.at(-1).x") == [score]
        expect(page.locator("#player0")).to_be_hidden()  # it is not in the sample

        click_at(page.locator("#trace"), "enc_3", volume.layers.loc["enc_3", "accuracy"])
        expect(page.locator("#verdict")).to_contain_text("At enc_3")
        page.check("#overlay")
        expect(page.locator("#trace .legend")).to_contain_text("wav2vec2-base-960h")
        assert not scrolls_sideways(page) and not page.problems


def test_users_text_stays_text(tmp_path):
    result = hostile_run(tmp_path)
    written = er.write_viewer(result, out=tmp_path / "page.html", title=HOSTILE)
    with browser_page() as page:
        page.goto(written.as_uri())
        page.select_option("#clip", str(int(page.input_value("#clip")) + 1))  # the partner, whose label is the text
        for place in ("h1", "#summary", "#verdict", "#player0", "#run"):
            expect(page.locator(place)).to_contain_text(HOSTILE)
        plot = page.locator("#scratch")
        point_at(plot, 0, 0)
        expect(plot.locator(".hovertext")).to_contain_text(HOSTILE)
        assert not page.locator("img, svg a").count() and page.evaluate("window.injected") is None
        assert not page.problems


def test_the_original_studys_files_show_what_they_hold(resonance, tmp_path):
    write_run(tmp_path)
    write_result(tmp_path, "alone")
    resonance("viewer", "old", "alone.result.json", "--out", "page.html")
    with browser_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        expect(page.locator("#scratch .heatmaplayer image")).to_have_count(1)  # the run was scored
        expect(page.locator("#sample")).to_contain_text("left out")
        page.select_option("#run", "1")
        expect(page.locator("#summary")).to_contain_text("137 of 144")
        expect(page.locator("#clips")).to_be_hidden()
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
    assert sounds("--include-audio") == 6
    sf.write(tmp_path / "0.flac", np.zeros(100), 16_000)  # no longer what the model heard
    assert sounds("--include-audio", "--clips", "takes.csv") == 5


def test_hearing_tests_and_a_card_share_a_page_and_a_comparison(resonance, tmp_path):
    runs = [
        ROOT / "runs" / name for name in ("whisper-tiny/volume", "whisper-base/volume", "whisper-tiny/fearful-speech")
    ]
    said = resonance("compare", *runs, "--json", "out.json").stdout
    assert "lead, in points" in said and "Evidence of" in said
    resonance("viewer", *runs, "--out", "page.html")
    with browser_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        expect(page.locator("#board")).to_contain_text("whisper-base")
        expect(page.locator(".er-plot.js-plotly-plot").first).to_contain_text("Does adding the direction")
        assert not page.problems
