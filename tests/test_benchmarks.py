"""The benchmark commands on the makers' real files, and the explorer in Chromium."""

import json

import pandas as pd
import pytest
from browsing import PHONE, scrolls_sideways, seconds_of
from conftest import data_folder, run_resonance, strict_json
from hostile import HOSTILE
from playwright.sync_api import expect

import emotional_resonance as er
from emotional_resonance.testing.stand_ins import completion, stand_in

RAW = {"mmar": "MMAR-meta.json", "mmau": "mmau-test-mini.json"}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    for name, file in RAW.items():
        run_resonance(folder, "bench", "normalize", name, "--raw", data_folder(name) / file, "--out", f"{name}.csv")
        run_resonance(folder, "bench", "audit", f"{name}.csv", "--json", f"{name}.json")
    return folder


@pytest.mark.parametrize("name", RAW)
def test_a_real_file_keeps_every_row_id_and_option(real, name, tmp_path):
    raw, table = strict_json(data_folder(name) / RAW[name]), pd.read_csv(real / f"{name}.csv", keep_default_na=False)
    assert (
        " ".join(table.columns[:9]) == "qid bench focus question answer distractors url input_modality output_modality"
    )
    assert table["qid"].tolist() == [f"{name}_q_{number}" for number in range(1, 1_001)]
    assert [each.lstrip("'") for each in table["source_id"]] == [row["id"] for row in raw]
    assert table["options"].map(json.loads).tolist() == [
        [" ".join(each.split()) for each in row["choices"]] for row in raw
    ]
    again = er.normalize_benchmark(name, data_folder(name) / RAW[name], out=tmp_path / "again.csv")
    assert again.path.read_bytes() == (real / f"{name}.csv").read_bytes()
    assert er.load_benchmark(again.path).table["source_id"].tolist() == [row["id"] for row in raw]


def test_the_audit_finds_the_known_flaws(real):
    mmar, mmau = (strict_json(real / f"{name}.json") for name in RAW)
    assert {flaw: len(ids) for flaw, ids in mmar["flaws"].items()} == {
        "answer is not exactly an option": 6,
        "answer matched loosely": 1,
        "answer matches no option": 5,
        "empty option": 4,
        "several answers": 2,
    }
    counts = mmar["counts"]
    assert (counts["focus"]["music"], counts["category_2_subcategory"]["Emotion and Intention"]) == (323, 60)
    assert counts["category_3_language"][""] == 320 and list(counts["options"]) == list("23456")

    flaws = {flaw: len(ids) for flaw, ids in mmau["flaws"].items()}
    assert (flaws["category was a list"], flaws["repeated option"], flaws["repeated answer"]) == (13, 27, 16)
    assert mmau["strategy"]["first"]["right"] == 395 and mmau["strategy"]["first"]["biased"]
    assert sum(count for name, count in mmau["counts"]["category_2_subcategory"].items() if "Emotion" in name) == 132
    assert mmau["counts"]["focus"]["music"] == 334


def tick(page, facet, value):
    page.get_by_role("group", name=facet, exact=True).locator("label").filter(
        has=page.get_by_text(value, exact=True)
    ).click()


def test_the_real_files_can_be_explored(browser_page, real):
    run_resonance(real, "bench", "explore", "mmar.csv", "mmau.csv", "--out", "page.html")
    with browser_page() as page:
        page.goto((real / "page.html").as_uri())
        totals = page.get_by_role("status")
        expect(totals).to_contain_text("2,000 of 2,000 questions")
        tick(page, "Modality", "music")
        expect(totals).to_contain_text("657 of 2,000")
        tick(page, "Benchmark", "mmar")
        music = [row for row in strict_json(data_folder("mmar") / RAW["mmar"]) if "music" in row["modality"]]
        wrong = sum(each.strip() not in ("", row["answer"].strip()) for row in music for each in row["choices"]) / len(
            music
        )
        expect(totals).to_contain_text("323 of 2,000")
        expect(totals).to_contain_text(f"mean distractors {wrong:.2f}")
        expect(page.locator("article").first).to_contain_text(music[0]["question"])

        expect(page.get_by_text("counts twice")).to_be_visible()

        page.get_by_role("button", name="Clear").click()
        page.get_by_label("Search").fill("Emotion and Intention")
        tick(page, "Benchmark", "mmar")
        expect(totals).to_contain_text("60 of 2,000")

        page.get_by_role("button", name="Clear").click()
        folded = page.get_by_role("group", name="Subcategory")
        expect(folded.get_by_text("Emotion Flip Detection")).to_be_hidden()
        folded.locator("summary").click()
        tick(page, "Subcategory", "Emotion Flip Detection")
        expect(totals).to_contain_text("20 of 2,000 questions · durations unknown")
        page.get_by_role("button", name="Show more").click()
        expect(page.locator("article")).to_have_count(20)
        assert not page.problems


def test_20_000_questions_filter_and_their_text_stays_text(browser_page, tmp_path):
    table = pd.DataFrame({"qid": range(20_000), "bench": "many", "question": HOSTILE, "answer": HOSTILE})
    table["piec"] = ["perceptual", "contextual"] * 10_000
    table["action_content"] = [
        json.dumps([[action, "x"]]) for action in ["count", "name", HOSTILE, "name", "name"]
    ] * 4_000
    table["url"], table["seconds"] = json.dumps(["javascript:window.injected=1//a.wav"]), [2, 6] * 10_000
    with browser_page(PHONE) as page:
        page.goto(er.write_explorer(er.Benchmark(table), out=tmp_path / "page.html", title=HOSTILE).as_uri())
        expect(page.get_by_role("status")).to_contain_text("mean duration 4 s")
        tick(page, "PIEC (model-labelled)", "contextual")
        tick(page, "Action (model-labelled)", "count")
        expect(page.get_by_role("status")).to_contain_text("2,000 of 20,000 questions · mean duration 6 s")
        expect(page.locator(".er-histogram [title$='s: 2000']")).to_have_count(1)
        expect(page.locator("article h3").first).to_have_text(HOSTILE)
        assert not page.locator("img, a, audio").count() and page.evaluate("window.injected") is None
        assert not scrolls_sideways(page) and not page.problems


def test_search_finds_answers_separate_words_and_source_ids_and_flags_filter(browser_page, tmp_path):
    rows = [
        ["Which bird sings at dawn?", "a blackbird", '["a rook"]', "BV1x-77", "[]"],
        ["Which engine is this?", "diesel", '["petrol"]', "BV9z-12", '["answer among the distractors"]'],
    ]
    table = pd.DataFrame(rows, columns=["question", "answer", "distractors", "source_id", "flags"])
    written = er.write_explorer(er.Benchmark(table.assign(qid=[1, 2], bench="own")), out=tmp_path / "page.html")
    with browser_page() as page:
        page.goto(written.as_uri())
        for words, found in [("Blackbird", 0), ("petrol", 1), (" dawn  which ", 0), ("bv9z-12", 1)]:
            page.get_by_label("Search").fill(words)
            expect(page.locator("article h3")).to_have_text([rows[found][0]])
        page.get_by_role("button", name="Clear").click()
        tick(page, "Flagged", "for any reason")
        expect(page.locator("article h3")).to_have_text([rows[1][0]])


def test_our_own_set_is_exported_enhanced_run_and_heard(browser_page, resonance, tmp_path):
    er.make_clips("tempo").select(key=["C", "G"], octave="oct3").save(tmp_path / "clips")
    resonance("bench", "export", "--clips", "clips", "--out", "my bench #1")

    def reply(body):
        return completion('{"question": "How quick is it?", "answer": "so"}' if "Rewrite" in str(body) else "fast")

    with stand_in(reply) as (url, _):
        said = resonance("bench", "enhance", "my bench #1", "--model", f"m@{url}", "--limit", "2").stdout
        plan = ["my bench #1/benchmark_enhanced.csv", "--model", f"m@{url}", "--changes", "noise=9", "--out", "runs/b"]
        resonance("bench", "register", *plan, "--question", "Does it?", "--prediction", "No.")
        resonance("bench", "run", *plan, "--json", "out.json", "--page", "result.html")
    assert "open: 10 left for later, 2 done" in said
    found = strict_json(tmp_path / "out.json")
    assert found["status"] == "registered" and [each["accuracy"] for each in found["arms"].values()] == [0.5] * 3

    table = "my bench #1/benchmark.csv"
    assert "not replaced" in resonance("bench", "audit", table, "--json", table, status=2).stderr
    resonance("bench", "explore", "my bench #1", "--out", "page.html")
    with browser_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        assert seconds_of(page.locator("article audio").first) == 3 and not page.problems
