"""How long a click on a filter takes with 20,000 questions, against 1,000, from the click to the new layout."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import emotional_resonance as er

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import chromium_pages

CLICKS = """() => [...document.querySelectorAll("[type=checkbox]")].slice(0, 12).flatMap(box => [0, 1].map(() => {
    const start = performance.now();
    box.click();
    document.body.offsetHeight;
    return performance.now() - start;
}))"""

draw, medians = np.random.default_rng(0), []
for count in (1_000, 20_000):
    table = pd.DataFrame(
        {"qid": range(count), "question": "What can be heard?", "answer": "a", "distractors": '["b", "c"]'}
    )
    table["seconds"], table["piec"] = draw.uniform(1, 60, count), draw.choice(["perceptual", "contextual"], count)
    for column, levels in [("bench", 8), ("category_1_a", 20), ("category_2_b", 200)]:
        table[column] = draw.integers(levels, size=count)
    table["action_content"] = [json.dumps([[f"verb {each}", "x"]]) for each in draw.integers(50, size=count)]
    with tempfile.TemporaryDirectory() as folder, chromium_pages() as open_page, open_page() as page:
        page.goto(er.write_explorer(er.Benchmark(table), out=Path(folder, "page.html")).as_uri())
        times = page.evaluate(CLICKS)
    medians.append(np.median(times))
    print(f"{count:,} questions: {medians[-1]:.0f} ms a click (slowest {max(times):.0f} ms)")
print(f"Twenty times the questions take {medians[1] / medians[0]:.1f} times as long.")
