"""The widgets, clicked inside a real JupyterLab."""

import os
import secrets
import subprocess
from contextlib import contextmanager

import nbformat
import pytest
from browsing import browser_page, click_at, microphone, seconds_of
from conftest import BIN, ROOT, wait_for
from playwright.sync_api import expect

import emotional_resonance as er

RUN = ROOT / "runs/whisper-tiny/volume"


@pytest.fixture
def lab(tmp_path, free_port):
    """Runs some cells in a real JupyterLab, and gives the page."""
    port, token = free_port, secrets.token_hex()

    @contextmanager
    def run(cells, flags=()):
        written = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        written.metadata.kernelspec = {"display_name": "python3", "language": "python", "name": "python3"}
        nbformat.write(written, tmp_path / "try.ipynb")
        with browser_page({"width": 1300, "height": 3200}, flags) as page:
            page.goto(f"http://127.0.0.1:{port}/doc/tree/try.ipynb?token={token}")
            page.wait_for_function(
                "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
                timeout=90_000,
            )
            page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
            yield page

    flags = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
    flags += ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"] + ["--allow-root"] * (
        os.geteuid() == 0
    )
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / f".{name}") for name in ("CONFIG", "DATA", "RUNTIME")}
    env = os.environ | own | {"JUPYTER_TOKEN": token}
    with subprocess.Popen([BIN / "jupyter-lab", *flags], cwd=tmp_path, env=env) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/api")
            yield run
        finally:
            server.terminate()


def test_explore_responds_in_jupyterlab(lab):
    first = f"import emotional_resonance as er\nresult = er.load_result({str(RUN)!r})\nresult"
    with lab([first, "result.sounds()", "er.explore(result)"]) as page:
        shown, sounds, explorer = (page.locator(".jp-CodeCell .jp-OutputArea").nth(index) for index in range(3))
        expect(shown.locator(".js-plotly-plot")).to_contain_text("At which layers can volume be decoded?")
        expect(shown).to_contain_text(er.load_result(RUN).sentence)
        expect(sounds.locator("audio")).to_have_count(2)
        assert seconds_of(sounds.locator("audio").first) == pytest.approx(3, abs=0.2)

        expect(explorer.locator(".js-plotly-plot")).to_have_count(3)
        paper = explorer.locator(".js-plotly-plot", has_text="Which clips were wrong")
        click_at(paper, "enc_1", "G_oct4_pattern1_fear")
        expect(explorer).to_contain_text("G_oct4_pattern1_fear is fear. At enc_1")
        expect(explorer).to_contain_text("Its partner: G_oct4_pattern1_calm")
        expect(explorer).to_contain_text("What became of G_oct4_pattern1_fear?")
        assert [round(seconds_of(audio)) for audio in explorer.locator("audio:visible").all()] == [3, 3]

        explorer.get_by_label("Layer").select_option("enc_3")
        expect(explorer).to_contain_text("score at enc_3")

        explorer.get_by_text("Listen blind").click()
        for trial in range(12):
            expect(explorer).to_contain_text(f"Clip {trial + 1} of 12")
            explorer.get_by_role("button", name="calm").click()
        expect(explorer).to_contain_text("On the same clips, the detector on whisper-tiny named")
        assert not page.problems


def test_the_live_voice_hears_the_microphone_in_jupyterlab(lab, speech):
    other = f"er.explore_benchmark({str(ROOT / 'tests/promises/format-1/questions.csv')!r})"
    with lab(["import emotional_resonance as er\ner.live_voice()", other], microphone(speech["neutral"])) as page:
        live = page.locator(".er-live")
        live.get_by_role("button", name="Calibrate (6 s)").click(timeout=120_000)
        expect(live).to_contain_text("Calibrated")
        live.get_by_label("Judge a file").set_input_files(speech["angry"])
        expect(live.locator("[data-id=history]")).to_contain_text("angry.wav")
        expect(live).to_contain_text("pitch_vs_baseline_st")
        expect(live.locator("progress")).to_have_count(5)
        expect(page.locator(".er-explorer .er-cards")).to_have_css("display", "grid")  # each widget keeps its style
        expect(live.locator(".er-halves")).to_have_css("display", "grid")
        assert not page.problems


def test_the_benchmark_explorer_filters_and_plays_in_jupyterlab(lab):
    made = "sets = [er.make_clips(name).select(key='C') for name in ('tempo', 'volume')]"
    with lab(
        [f"import emotional_resonance as er\n{made}\ner.explore_benchmark(er.export_benchmark(*sets, out='b'))"]
    ) as page:
        explorer = page.locator(".er-explorer")
        explorer.get_by_role("checkbox", name="volume").check()
        expect(explorer).to_contain_text("12 of 24 questions")
        explorer.get_by_role("button", name="Play").first.click()
        assert seconds_of(explorer.locator("audio")) == pytest.approx(3, abs=0.2) and not page.problems
