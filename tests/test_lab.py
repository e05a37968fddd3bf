"""The widgets, clicked inside a real JupyterLab."""

import os
import re
import secrets
import shutil
import subprocess
import textwrap
from contextlib import contextmanager

import nbformat
import pytest
from browsing import click_at, microphone, seconds_of
from conftest import BIN, ROOT, unused_port, wait_for
from playwright.sync_api import expect

import emotional_resonance as er

RUN = ROOT / "runs/whisper-tiny/volume"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real JupyterLab's port and token. It serves every test's folder."""
    port, token, home = unused_port(), secrets.token_hex(), tmp_path_factory.mktemp("jupyter")
    flags = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0", "--allow-root"]
    flags += ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    own = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    env = os.environ | own | {"JUPYTER_TOKEN": token}
    with subprocess.Popen([BIN / "jupyter-lab", *flags], cwd=tmp_path_factory.getbasetemp(), env=env) as process:
        try:
            wait_for(f"http://127.0.0.1:{port}/api")
            yield port, token
        finally:
            process.terminate()


# Each widget takes 2.5 s to load, as on a page that is busy drawing. anywidget gives up on one after 2 s,
# and it must work all the same.
GAVE_UP = "error: [anywidget] Failed to initialize model."
SLOW_LOADING = """
    const createObjectURL = URL.createObjectURL;
    URL.createObjectURL = blob => {
        if (blob.type === "text/javascript") for (const end = Date.now() + 2500; Date.now() < end; );
        return createObjectURL(blob);
    };
"""


@pytest.fixture
def lab(browser_page, server, tmp_path):
    """Runs some cells in JupyterLab, and gives the page."""
    port, token = server

    @contextmanager
    def run(cells, flags=(), loads_slowly=False):
        if cells:  # with none, the saved notebook is only opened
            written = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
            written.metadata.kernelspec = {"display_name": "python3", "language": "python", "name": "python3"}
            nbformat.write(written, tmp_path / "try.ipynb")
        with browser_page({"width": 1300, "height": 6000}, flags) as page:
            page.add_init_script(SLOW_LOADING if loads_slowly else "")
            page.goto(f"http://127.0.0.1:{port}/doc/tree/{tmp_path.name}/try.ipynb?token={token}")
            page.wait_for_function(
                "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
                timeout=90_000,
            )
            if cells:
                page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
            yield page
            page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")

    return run


def test_explore_responds_in_jupyterlab(lab):
    first = f"import emotional_resonance as er\nresult = er.load_result({str(RUN)!r})\nresult"
    with lab([first, "result.sounds()", "er.explore(result)"]) as page:
        shown, sounds, explorer = (page.locator(".jp-CodeCell .jp-OutputArea").nth(index) for index in range(3))
        expect(shown.locator(".js-plotly-plot")).to_contain_text("At which layers can volume be decoded?")
        expect(shown).to_contain_text(er.load_result(RUN).sentence)
        expect(sounds.locator("audio")).to_have_count(2)
        assert seconds_of(sounds.locator("audio").first) == pytest.approx(3, abs=0.2)

        paper = explorer.locator(".js-plotly-plot", has_text="Which clips were wrong")
        click_at(paper, "enc_1", "G_oct4_pattern1_fear")
        expect(explorer.locator(".er-verdict")).to_contain_text(re.compile("G_oct4_pattern1_fear is fear.*enc_1"))
        expect(explorer).to_contain_text("Its partner: G_oct4_pattern1_calm")
        expect(explorer).to_contain_text("What became of G_oct4_pattern1_fear?")
        expect(explorer.locator("audio")).to_have_count(2)
        assert [round(seconds_of(audio)) for audio in explorer.locator("audio").all()] == [3, 3]

        explorer.get_by_label("Showing").select_option("enc_3")
        expect(explorer).to_contain_text("score at enc_3")

        explorer.get_by_text("Listen blind").click()
        expect(explorer).to_contain_text("Clip 1 of 12")
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        page.reload()  # with the kernel still running
        expect(explorer.locator(".er-verdict")).to_contain_text("was taken for")
        assert set(page.problems) <= {GAVE_UP}


def test_a_double_click_answers_one_trial_and_the_misses_can_be_heard(lab):
    with lab([f"import emotional_resonance as er\ner.listening_test(result={str(RUN)!r}, trials=4)"]) as page:
        test = page.locator(".er-blind")
        for trial in range(4):
            expect(test).to_contain_text(f"Clip {trial + 1} of 4")
            test.get_by_role("button", name="calm").dblclick(delay=120)
        expect(test).to_contain_text(re.compile("You named 2 of 4.* whisper-tiny"))
        expect(test.locator(".er-misses")).to_have_text(re.compile("(Clip .* is fear. You said calm.){2}"))
        assert seconds_of(test.locator("audio").first) == pytest.approx(3, abs=0.01)
        test.get_by_role("button", name="Go again").click()
        expect(test).to_contain_text("Clip 1 of 4")

        # The next sound fails to load, as when a browser lacks its codec.
        page.evaluate("""() => {
            const {load} = HTMLMediaElement.prototype;
            HTMLMediaElement.prototype.load = function () { HTMLMediaElement.prototype.load = load; this.onerror(); };
        }""")
        for trial in (1, 3, 4):
            expect(test).to_contain_text(f"Clip {trial} of 4")
            test.get_by_role("button", name="calm").click(delay=400)
        expect(test).to_contain_text(re.compile(r"You named \d of 3.* 1 more could not be played"))
        assert set(page.problems) <= {GAVE_UP}


def test_a_widget_says_when_its_kernel_has_restarted(lab):
    with lab([f"import emotional_resonance as er\ner.explore({str(RUN)!r})"]) as page:
        paper = page.locator(".er-results .js-plotly-plot", has_text="Which clips were wrong")
        expect(paper).to_be_visible()
        expect(page.locator(".js-plotly-plot:visible", has_text="At which layers")).to_have_count(1)
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        expect(page.get_by_role("alert").filter(has_text="Run this cell again")).to_be_visible()
        click_at(paper, "enc_1", "G_oct4_pattern1_fear")
        expect(page.locator(".er-results")).to_contain_text("The kernel has stopped or restarted")
        expect(page.locator(".er-results")).not_to_contain_text("Fetching the sound")


def test_the_tutorial_draws_from_a_cold_start_on_a_busy_page_and_keeps_its_outputs(lab, tmp_path):
    tutorial = nbformat.read(ROOT / "nbs/tutorial.ipynb", 4)
    cells = [cell.source for cell in tutorial.cells if cell.cell_type == "code"]
    cells.append(f"er.explore_benchmark({str(ROOT / 'tests/promises/format-1/questions.csv')!r})")
    with lab([*cells, "er.listening_test('tempo')"], loads_slowly=True) as page:
        explorer = page.locator(".er-results").first
        expect(explorer).to_contain_text("The clips behind the numbers", timeout=400_000)
        for title in ("At which layers", "How do the clips spread", "Which clips were wrong", "Its score"):
            plot = explorer.locator(".js-plotly-plot", has_text=title)
            expect(plot.locator(".scatterlayer .point, .heatmaplayer image").first).to_be_visible()
        expect(page.locator(".er-blind")).to_contain_text("Clip 1 of 12")
        assert GAVE_UP in page.problems
        sentence = explorer.locator(".er-report strong").first.inner_text()
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    saved = (tmp_path / "try.ipynb").read_text(encoding="utf-8")
    assert "jupyter.widget" not in saved and len(saved) < 500_000
    with lab([]) as page:
        reopened = page.locator(".jp-OutputArea", has_text="Run this cell to use its controls")
        expect(reopened).to_have_count(3)
        expect(reopened.first).to_contain_text(sentence)
        still = reopened.first.locator("img[src^='data:image/png']")  # plotly shows this until it is pointed at
        expect(still).to_be_visible()
        assert still.bounding_box()["height"] > 300
        expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)
        expect(page.locator(".jp-Notebook")).not_to_contain_text("Error displaying widget")


def test_the_live_voice_hears_the_microphone_in_jupyterlab(lab, speech):
    other = f"er.explore_benchmark({str(ROOT / 'tests/promises/format-1/questions.csv')!r})"
    with lab(
        ["import emotional_resonance as er\ner.live_voice()", other], microphone(speech["neutral"]), loads_slowly=True
    ) as page:
        live = page.locator(".er-live")
        live.get_by_role("button", name="Calibrate (6 s)").click(timeout=120_000)
        expect(live).to_contain_text("Calibrated")
        expect(live).to_contain_text("54% of acted English clips")
        live.get_by_label("Judge a file").set_input_files(speech["angry"])
        expect(live.locator("[data-id=history]")).to_contain_text("angry.wav")
        expect(live).to_contain_text("pitch_vs_baseline_st")
        expect(live.locator("progress")).to_have_count(5)
        expect(page.locator(".er-explorer .er-cards")).to_have_css("display", "grid")  # each widget keeps its style
        expect(live.locator(".er-halves")).to_have_css("display", "grid")
        assert set(page.problems) == {GAVE_UP}


def test_the_benchmark_explorer_filters_and_plays_in_jupyterlab(lab):
    made = "sets = [er.make_clips(name).select(key='C') for name in ('tempo', 'volume')]"
    with lab(
        [f"import emotional_resonance as er\n{made}\ner.explore_benchmark(er.export_benchmark(*sets, out='b'))"]
    ) as page:
        explorer = page.locator(".er-explorer")
        explorer.get_by_role("checkbox", name="volume").check()
        expect(explorer).to_contain_text("12 of 24 questions")
        explorer.get_by_role("button", name="Play").first.click()
        assert seconds_of(explorer.locator("audio")) == pytest.approx(3, abs=0.2) and set(page.problems) <= {GAVE_UP}


def test_play_asks_before_it_fetches_a_whole_archive(lab, tmp_path):
    er.make_clips("tempo").select(key="C", octave="oct3").save(tmp_path / "sounds")
    shutil.make_archive(tmp_path / "data", "zip", tmp_path / "sounds")
    cells = """
        import huggingface_hub, os, pandas as pd, emotional_resonance as er
        from emotional_resonance.models.checkpoints import HubFile
        os.environ["RESONANCE_CACHE"] = "cache"
        huggingface_hub.list_repo_files = lambda *_, **__: ["data.zip"]
        huggingface_hub.hf_hub_download = lambda *_, **__: open("fetched", "w") and "data.zip"
        HubFile.size = lambda _: 0.2e9
        row = {"qid": 1, "bench": "own", "question": "Fast?", "answer": "no", "url": '["C_oct3_bpm70_calm.wav"]'}
        er.explore_benchmark(er.Benchmark(pd.DataFrame([row])), audio="hub:lab/large")
    """
    with lab([textwrap.dedent(cells)]) as page:
        card = page.locator(".er-explorer article")
        card.get_by_role("button", name="Play").click()
        expect(card).to_contain_text("all the benchmark's audio (0.2 GB)")
        card.get_by_role("button", name="Cancel").click()
        card.get_by_role("button", name="Play").click()
        expect(card).to_contain_text("0.2 GB")
        assert not (tmp_path / "fetched").exists()
        card.get_by_role("button", name="Download").click()
        assert seconds_of(card.locator("audio")) == pytest.approx(3, abs=0.2) and set(page.problems) <= {GAVE_UP}
