"""Tables, figures and methods, as they go into a manuscript."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, strict_json
from frozen_cases import CASES, Sizes, speakers
from hostile import HOSTILE, hostile_run
from PIL import Image
from results import every_result, frozen
from sklearn.naive_bayes import GaussianNB

import emotional_resonance as er

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is missing: run `make latex`")


def compiled(folder, body):
    """The text of a two-column document, and LaTeX's log."""
    start = r"\documentclass[twocolumn]{article}\setlength{\textwidth}{175mm}\begin{document}"
    (folder / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, timeout=120, input=b""
    )
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-2000:]
    return subprocess.check_output(["pdftotext", "-raw", folder / "paper.pdf", "-"], text=True), log


def test_every_table_is_tidy_and_comes_back_from_its_csv(tmp_path):
    for name, result in every_result().items():
        table = result.table()
        keys = list(table.columns[: table.columns.get_loc("value")])
        assert len(table) and not table.duplicated(keys).any(), name
        inside = table.dropna(subset=["value", "low", "high"])
        assert ((inside["low"] <= inside["value"] + 1e-9) & (inside["value"] <= inside["high"] + 1e-9)).all(), name
        result.save(tmp_path / "table.csv")  # over the last one
        again = pd.read_csv(tmp_path / "table.csv")
        assert list(again) == list(table) and np.allclose(again["value"], table["value"], equal_nan=True)


def test_a_table_has_the_figures_that_are_stored():
    decoding = frozen("decode")
    nested, first = decoding.data["nested"], decoding.table().iloc[0]
    assert list(first[["value", "low", "high", "n"]]) == [nested["balanced_accuracy"], *nested["interval"], 120]
    test = frozen("hearing-test")
    row = test.table().set_index(["layer", "measure"]).sort_index().loc[[("encoder", "balanced accuracy")]].iloc[0]
    layer = test.data["layers"]["encoder"]
    assert list(row[["value", "low", "high"]]) == [layer["balanced_accuracy"], *layer["balanced_interval"]]
    assert list(row[["p_value", "verdict"]]) == [layer["p_value"], layer["verdict"]]


@pytest.mark.slow
@needs_latex
def test_every_table_and_paragraph_compiles_and_the_tables_fit(tmp_path):
    results, tables = every_result().values(), []
    for at, result in enumerate(results):
        result.save(tmp_path / f"table{at}.tex")
        tables.append(rf"\input{{table{at}}}\clearpage")
    text, log = compiled(tmp_path, "\n".join(tables))
    assert "Overfull" not in log and "too large" not in log
    assert f"{frozen('decode').data['nested']['balanced_accuracy']:.3f} (" in text
    text, _ = compiled(tmp_path, "\n\n".join(result.methods(latex=True) for result in results))
    assert text.count("Works to cite") == len(results)


@pytest.mark.slow
@needs_latex
def test_users_text_stays_text_in_latex_and_csv(tmp_path):
    result = hostile_run(tmp_path)
    result.data["model"] = model = r"=1+1 \input{secret} 100% #1 a&b ~^ [x] -- |"
    result.data["layers"]["@SUM(1)"] = result.data["layers"]["[1pt]"] = result.data["layers"]["enc_0"]
    result.save(tmp_path / "table.tex")
    text, _ = compiled(tmp_path, r"\input{table}" + result.methods(latex=True))
    words = re.sub(r"\s", "", text)
    for typed in (
        r"\input{secret}100%#1a&b",
        "[x]--|",
        "[1pt]",
        "</script><img",
        "$c${{<envHOME>}}%{x}",
        "[U+97F3]&lt;",
    ):
        assert typed in words

    result.save(tmp_path / "table.csv")
    table = pd.read_csv(tmp_path / "table.csv")
    assert (table["set"][0], table["model"][0]) == (HOSTILE, f"'{model}") and "'@SUM(1)" in set(table["layer"])


def test_only_our_own_files_are_replaced(tmp_path):
    result = frozen("probe")
    theirs = {
        "clips.csv": "path,label\na.wav,calm\n",
        "ratings.CSV": "clip_id,measure,value\na,valence,3\n",
        "clips.tsv": "path\tlabel\n",
        "paper.tex": "\\documentclass{article}",
    }
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(er.InputError, match=r"not replaced|Unknown ending"):
            result.save(tmp_path / name)
        assert (tmp_path / name).read_text() == text
    for name in ("table.tex", "page.html", "result.json", "result.v2") * 2:
        result.save(tmp_path / name)
    assert strict_json(tmp_path / "result.v2") == result.data and "<h1>" in (tmp_path / "page.html").read_text()


def test_the_json_flag_writes_json_under_any_name(resonance, tmp_path):
    er.listen(speakers(4), Sizes(), out=tmp_path / "run")
    resonance("decode", "run", "--permutations", "0", "--json", "out.csv")
    assert strict_json(tmp_path / "out.csv")["analysis"] == "decode"


@pytest.mark.slow
def test_a_figure_is_one_column_wide_in_each_form(tmp_path):
    result = frozen("decode")
    result.save(tmp_path / "figure.pdf", figure="taken for which")
    box = re.search(rb"/MediaBox \[0 0 ([\d.]+)", (tmp_path / "figure.pdf").read_bytes())
    assert float(box[1]) / 72 * 25.4 == pytest.approx(85, abs=1)
    result.save(tmp_path / "figure.svg")
    assert "At which layers can" in "".join(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())
    result.save(tmp_path / "figure.png", width_mm=170)
    picture = Image.open(tmp_path / "figure.png").convert("L")
    assert picture.width == pytest.approx(170 / 25.4 * 600, rel=0.01) and picture.getextrema()[0] < 60


def six_runs():
    models = ("whisper-tiny", "whisper-base", "wav2vec2-base-960h")
    return er.compare(*(ROOT / "runs" / model / cue for model in models for cue in ("volume", "chords")))


def test_a_comparison_has_one_table_and_one_methods_section(tmp_path):
    compared = six_runs()
    table = compared.table()
    assert len(table) == sum(len(each.table()) for each in compared) + len(compared.data["leads"])
    assert len(table.groupby(["result", "set"])) == 6 + len(compared.data["leads"])
    methods = compared.methods()
    assert methods.count("Works to cite") == 1 and all(
        each.data["listener"]["revision"][:12] in methods for each in compared
    )
    compared.save(tmp_path / "all.json")
    assert len(strict_json(tmp_path / "all.json")["results"]) == 6


@pytest.mark.slow
@needs_latex
def test_a_comparison_compiles_to_a_table_of_models_by_corpora(tmp_path):
    compared = six_runs()
    compared.save(tmp_path / "models.tex")
    text, log = compiled(tmp_path, r"\input{models}" + compared.methods(latex=True))
    assert "Overfull \\hbox" not in log.partition("models.tex")[2].partition(")")[0]
    row = next(line for line in text.splitlines() if line.startswith("whisper-tiny "))
    for result in compared.results[:2]:
        layer = result.data["layers"]["encoder"]
        score, low, high = (round(100 * each) for each in (layer["balanced_accuracy"], *layer["balanced_interval"]))
        assert re.search(rf"{score}% \({low}\D{high}%\)", row)


@pytest.mark.slow
def test_six_runs_fit_one_column_in_a_journals_colours_and_font(tmp_path):
    import kaleido

    compared = six_runs()
    for chart in (compared.figure(), er.layer_trace(*compared)):
        assert "depth" in chart.layout.xaxis.title.text
        size = {"format": "svg", "width": 321, "height": 300}
        assert b"wav2vec2" in kaleido.calc_fig_sync(chart.to_dict(), opts=size, kopts={"mathjax": False})
    compared.save(tmp_path / "depth.svg", colours=["#1B9E77"], font="Georgia")
    drawn = (tmp_path / "depth.svg").read_text(encoding="utf-8")
    assert "rgb(27, 158, 119)" in drawn and "Georgia" in drawn and "rgb(0, 114, 178)" not in drawn


@pytest.mark.slow
def test_a_printed_page_does_not_cut_its_figures(browser_page, tmp_path):
    frozen("decode").save(tmp_path / "page.html")
    with browser_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        page.locator(".er-plot .legendtext").first.wait_for()
        wanted = page.locator(".er-report .er-plot").first.locator(".xtick text").last.text_content()
        page.pdf(path=tmp_path / "page.pdf", format="A4")
    words = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "page.pdf", "-"], text=True)
    width = float(re.search(r'<page width="([\d.]+)', words)[1])
    ticks = [float(each) for each in re.findall(rf'xMax="([\d.]+)"[^>]*>{wanted}<', words)]
    assert any(0.6 * width < each < width for each in ticks)  # the last tick is on the paper, at its right


def test_a_missing_browser_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-browser"))
    with pytest.raises(er.InputError, match="plotly_get_chrome"):
        frozen("probe").save(tmp_path / "figure.pdf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("case", CASES)
def test_the_methods_cover_what_a_reviewer_asks(case):
    result = frozen(case)
    paragraph, *_, works = result.methods().split("\n\n")
    asked = {
        "the population": "no claim is made beyond",
        "the origin": "synthesised|Say where the recordings came from",
        "the counts": r"We (analysed|tested on) \d+ (clips|questions)",
        "the revision": f"revision {result.data['listener']['revision'][:12]}",
        "what was held out": "held.out|left out of|without them|gave the training and test",
        "the baselines": "baseline|control",
        "what was permuted": "permut|flipping",
        "what intervals resample": "jackknife|crossed random factors|no confidence interval",
        "the registration": result.data["registration"]["hash"][:12],
        "the code and the call": r"methods version \d.*(the call \w+\(|Give the script)",
    }
    if result.reads_layers:
        asked |= {"the pooling": "averaged over the clip", "the layer": "layer"}
    assert not [item for item, words in asked.items() if not re.search(words, paragraph)]
    assert not re.search(r"(?<![=\[])None(?!\])|\bnan\b", paragraph)
    for authors, year in re.findall(r"([A-Z]\w+(?: & \w+| et al\.)?)(?:,| \() ?((?:19|20)\d\d)\b", paragraph):
        assert f"{authors} ({year})" in works


def test_the_methods_follow_the_less_usual_choices(tmp_path):
    readings = er.listen(speakers(8), Sizes(), out=tmp_path / "run")
    plain = er.decode(readings, group_by="speaker", erase=[], permutations=0).methods()
    assert "erase=[]" in plain and "erased" not in plain and "No permutation test" in plain and "min-p" not in plain
    assert "ratings were reflected" in frozen("decode-ratings").methods()
    assert "jackknife p-value" in frozen("decode").methods() and "tested on" in frozen("decode-split").methods()
    assert "(benchmark, model, changes=['level=6'], limit=20, seed=2)" in frozen("benchmark").methods()

    result = frozen("probe")
    result.data["listener"] |= {"pool": "after", "interventions": [{"kind": "add", "layer": "lm_0", "dose": 2}]}
    result.data |= {"status": "exploratory", "registration": {"hash": "0", "departures": ["It is missing."]}}
    assert all(each in result.methods() for each in ("text tokens after", "(layer lm_0, dose 2)", "It is missing."))


def test_an_older_result_does_not_borrow_todays_methods():
    older = [result for name, result in every_result().items() if name not in CASES]
    assert older and all("resonance rescore" in each.methods() and "jackknife" not in each.methods() for each in older)


@pytest.mark.parametrize("case", ["hearing-test-sklearn", "probe", "decode-split", "transfer-classes", "thresholds"])
def test_the_call_in_the_methods_repeats_the_result(case, tmp_path):
    result = CASES[case](tmp_path / "run")
    assert f"numpy {np.__version__}" in result.methods()
    call = re.search(r"the call (.*) repeats", result.methods())[1].replace("*readings", "readings")
    readings = er.load_readings(tmp_path / "run")
    readings.run = None  # so that its registration fills nothing in
    again = eval(f"er.{call}", {"er": er, "readings": readings, "GaussianNB": GaussianNB})
    assert again.data["plan"] == result.data["plan"] and again.sentence == result.sentence
