"""`explore` and the listening test, clicked inside a real JupyterLab."""

import os
import secrets
import socket
import subprocess
import time
import urllib.request

import nbformat
import pytest
from browsing import browser_page, click_at, seconds_of
from conftest import BIN, ROOT
from playwright.sync_api import expect

import emotional_resonance as er

RUN = ROOT / "runs/whisper-tiny/volume"


@pytest.fixture
def notebook(tmp_path):
    """The address of a notebook in a running JupyterLab."""
    cells = [f"import emotional_resonance as er\nresult = er.load_result({str(RUN)!r})\nresult", "result.sounds()"]
    cells += ["er.explore(result)"]
    written = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    written.metadata.kernelspec = {"display_name": "python3", "language": "python", "name": "python3"}
    nbformat.write(written, tmp_path / "try.ipynb")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port, token = free.getsockname()[1], secrets.token_hex()
    flags = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
    flags += ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"] + ["--allow-root"] * (
        os.geteuid() == 0
    )
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / f".{name}") for name in ("CONFIG", "DATA", "RUNTIME")}
    env = os.environ | own | {"JUPYTER_TOKEN": token}
    with subprocess.Popen([BIN / "jupyter-lab", *flags], cwd=tmp_path, env=env) as server:
        try:
            for _ in range(240):
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/api").close()
                    break
                except OSError:
                    time.sleep(0.25)
            yield f"http://127.0.0.1:{port}/doc/tree/try.ipynb?token={token}"
        finally:
            server.terminate()


def test_explore_responds_in_jupyterlab(notebook):
    expect.set_options(timeout=60_000)
    with browser_page({"width": 1300, "height": 3200}) as page:
        page.goto(notebook)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'", timeout=90_000
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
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
