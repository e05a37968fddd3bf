"""The Quarto site, built in a copy of the project with one new episode, and opened in Chromium."""

import os
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote, urldefrag

import pytest
from browsing import DESKTOP, PHONE, click_at, scrolls_sideways, seconds_of
from conftest import BIN, ROOT, run_resonance
from hostile import HOSTILE, hostile_run
from playwright.sync_api import expect

from emotional_resonance.testing.stand_ins import serve_folder

pytestmark = pytest.mark.slow

# The titles and keys that stick out at either side of their figure.
CUT_OFF = """plots => plots.flatMap(plot => {
    const frame = plot.getBoundingClientRect();
    return [...plot.querySelectorAll(".gtitle, .gtitle-subtitle, .xtitle, .legendtext")].filter(text => {
        const box = text.getBoundingClientRect();
        return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1);
    }).map(text => text.textContent);
})"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    copy = tmp_path_factory.mktemp("project")
    for name in ("nbs", "emotional_resonance", "runs", "scripts"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("*.npz"))
    for name in ("settings.ini", "_quarto.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, copy)
    settings = (copy / "_quarto.yml").read_text(encoding="utf-8")
    # The sidebar's last section takes a quarter of every page's time. Its pages are built and checked all the same.
    (copy / "_quarto.yml").write_text(settings.split("      - section: The other notebooks")[0], encoding="utf-8")
    hostile_run(copy / "runs/own")
    run_resonance(copy, "episode", "runs/own/run", "--title", 'My own: "first" <b>try</b>')
    no_model = {"HF_HOME": str(copy / "no-models"), "HF_HUB_OFFLINE": "1"}
    env = os.environ | no_model | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    built = subprocess.run(["sh", "scripts/build_site.sh"], cwd=copy, env=env, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr[-3000:]
    return copy


@pytest.fixture(scope="module")
def site(project):
    """The site's address, under a sub-path as on GitHub Pages."""
    with serve_folder(project) as address:
        yield f"{address}/_docs"


def test_the_readme_is_what_the_home_page_gives(project):
    built, committed = (
        re.findall(r"\w+", (root / "README.md").read_text(encoding="utf-8")) for root in (project, ROOT)
    )
    assert built == committed, "Run `make site`."


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("episode", sorted(path.stem[3:] for path in (ROOT / "nbs/episodes").glob("*.ipynb")))
def test_an_episode_draws_responds_and_plays(browser_page, site, episode, viewport):
    with browser_page(viewport) as page:
        page.goto(f"{site}/episodes/{episode}.html")
        plots = page.locator(".er-plot")
        assert plots.count() >= 1 and page.locator(".er-plot.js-plotly-plot").count() == plots.count()
        assert not plots.evaluate_all(CUT_OFF)
        assert all(seconds_of(audio) > 0.3 for audio in page.locator("audio").all())

        plot = plots.filter(has=page.locator(".legendtoggle")).first
        hidden = "plot => plot.data.some(trace => trace.visible === 'legendonly')"
        assert not plot.evaluate(hidden)
        plot.locator(".legendtoggle").first.click()
        page.wait_for_function(hidden, arg=plot.element_handle())
        assert not scrolls_sideways(page) and not page.problems


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_home_figure_plays_the_mark_that_is_clicked(browser_page, site, viewport):
    with browser_page(viewport) as page:
        page.goto(f"{site}/index.html")
        plot = page.locator(".er-plot")
        click_at(plot, *plot.evaluate("({data}) => [data[3].x[0], data[3].y[0]]"))  # a large mark of a fast pulse
        expect(page.locator(".er-playing")).to_contain_text("Fast, taken for fast.")
        expect(page.locator("audio")).to_have_js_property("ended", True)
        assert seconds_of(page.locator("audio")) == pytest.approx(3, abs=0.2) and not page.problems


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("speaker-independent", "study_design"),
        ("how to cite", "publishing"),
        ("bibtex", "publishing"),
        ("activation patching", "inside"),
        ("GPU", "scaling_up"),
    ],
)
def test_a_search_leads_first_to_the_manual(browser_page, site, words, name):
    with browser_page() as page:
        page.goto(f"{site}/index.html")
        page.locator("#quarto-search button").click()
        page.locator("input.aa-Input").fill(words)
        expect(page.locator("a.search-result-link").first).to_have_attribute("href", re.compile(f"manual/{name}.html"))


def test_a_chapter_shows_its_code_after_the_words_that_explain_it(browser_page, site):
    with browser_page() as page:
        page.goto(f"{site}/experiments/hears/thresholds.html")
        text = page.locator("main").text_content()
        parts = [
            "One listener’s curve",
            "def _threshold_from_states(",
            "ours = _threshold_from_states(",
            "Finer than what?",
            "def thresholds(",
        ]
        assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
        assert "#|" not in text and "import numpy" not in text


def test_the_first_episode_has_its_sounds(browser_page, site):
    with browser_page() as page:
        page.goto(f"{site}/episodes/hearing_test.html")
        assert [round(seconds_of(audio)) for audio in page.locator("audio").all()] == [2, 2, 4, 4, *[3] * 6]


def test_the_hearing_benchmark_can_be_browsed_and_heard(browser_page, site, project):
    with browser_page() as page:
        page.goto(f"{site}/episodes/benchmark.html")
        page.get_by_role("link", name="Browse and hear").click()
        page.get_by_role("checkbox", name="tempo").check()
        expect(page.get_by_role("status")).to_contain_text("36 of 180 questions")
        assert seconds_of(page.locator("audio").first) == pytest.approx(3, abs=0.2) and not page.problems


def test_a_new_episode_is_listed_and_its_text_stays_text(browser_page, site, project):
    with browser_page() as page:
        page.goto(f"{site}/episodes/hearing_test.html")
        page.locator("#quarto-sidebar").get_by_text("My own").click()
        expect(page.locator("h1.title")).to_contain_text("<b>try</b>")
        expect(page.locator("main")).to_contain_text(f"Predicted: {HOSTILE}")
        expect(page.locator(".er-plot.js-plotly-plot")).to_have_count(1)
        assert not page.locator("main img").count() and page.evaluate("window.injected") is None
        assert not page.problems
    (episode,) = project.glob("nbs/episodes/*my_own*")
    for check in (["check"], ["format", "--check"]):  # it would pass the project's own checks
        subprocess.run([sys.executable, "-m", "ruff", *check, episode], cwd=project, check=True)


@pytest.mark.parametrize(
    "name",
    [
        "index",
        "tutorial",
        "manual/models",
        "stimuli",
        "viewer",
        "views/explorer",
        "api/index",
        "api/decoding",
        "api/asking",
        "manual/your_own_analysis",
        "manual/your_own_recordings",
    ],
)
def test_other_pages_load_cleanly(browser_page, site, name):
    with browser_page(PHONE) as page:
        page.goto(f"{site}/{name}.html")
        assert page.locator(".er-plot.js-plotly-plot").count() == page.locator(".er-plot").count()
        assert not scrolls_sideways(page) and not page.problems


def test_an_api_page_has_true_signatures_and_members(browser_page, site):
    with browser_page(PHONE) as page:
        page.goto(f"{site}/api/decoding.html")
        assert " ".join(page.locator("#decode pre").first.inner_text().split()).startswith(
            "decode( readings, *, labels=None,"
        )
        expect(page.locator("#decoderesult")).to_contain_text("The score to quote")
        page.locator("#decoderesult").get_by_text("The keys inside those").click()
        expect(page.locator("#decoderesult").get_by_text("a row for each true class").first).to_be_visible()


def test_no_page_loads_from_outside_or_links_to_nothing(project):
    pages = list((project / "_docs").rglob("*.html"))
    assert len(pages) > 50
    for page in pages:
        text = page.read_text(encoding="utf-8")
        assert not re.findall(r'<(?:script|link|img)[^>]*(?:src|href)="(?:https?:)?//[^"]*', text), page
        assert str(ROOT) not in text and str(project) not in text, page
        for link in re.findall(r'<a [^>]*href="([^":]+)"', text):
            assert (page.parent / unquote(urldefrag(link).url)).exists(), (page, link)
