"""The voice commands, and the live page in Chromium with a recording as its microphone."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile as sf
from browsing import DESKTOP, PHONE, microphone, scrolls_sideways
from conftest import BIN, ROOT, data_folder, spawn_resonance, strict_json
from hostile import HOSTILE
from playwright.sync_api import expect

import emotional_resonance as er
from emotional_resonance.testing.stand_ins import completion, stand_in
from emotional_resonance.voice.judgement import RULE_ACCURACY
from emotional_resonance.voice.training import planted_voices


def test_measure_writes_the_gate_and_the_features(resonance, tmp_path):
    for name, hertz in {"calm": 120, "clip": 240}.items():
        sf.write(tmp_path / f"{name}.wav", np.sin(2 * np.pi * hertz * np.arange(44_100) / 44_100) / 2, 44_100)
    resonance("voice", "measure", "clip.wav", "--baseline", "calm.wav", "--json", "out.json", "--panels", "p.jpg")
    found = strict_json(tmp_path / "out.json")
    assert found["gate"] == "silence" and found["probabilities"] is None and len(found["features"]) == 24
    assert found["features"]["pitch_vs_baseline_st"] == pytest.approx(12, abs=0.05) and (tmp_path / "p.jpg").is_file()
    assert "does not exist" in resonance("voice", "measure", "lost.wav", status=2).stderr


@pytest.mark.slow
def test_the_rules_stated_accuracy_is_that_of_its_runs():
    for language, run in [("German", "emodb-rule"), ("English", "english-rule")]:
        found = er.load_result(ROOT / "runs/voice" / run).data
        assert RULE_ACCURACY[language] == round(found["setups"][found["primary"]]["accuracy"], 2)


def test_two_first_runs_at_once_compile_librosa_only_once(tmp_path):
    sf.write(tmp_path / "clip.wav", np.sin(2 * np.pi * 240 * np.arange(16_000) / 16_000) / 2, 16_000)

    def files_compiled_by(name):
        env = {"NUMBA_CACHE_DIR": "compiled", "NUMBA_DEBUG_CACHE": "1", "RESONANCE_CACHE": str(tmp_path / name)}
        done = spawn_resonance(
            tmp_path, "voice", "measure", "clip.wav", "--panels", f"{name}.jpg", "--json", f"{name}.json", env=env
        )
        assert strict_json(tmp_path / f"{name}.json")["features"]["pitch_median_hz"] == pytest.approx(240, abs=1)
        return done.stdout.count("data saved to")

    with ThreadPoolExecutor() as pool:
        waited, compiled = sorted(pool.map(files_compiled_by, ["first", "second"]))
    assert waited == 0 < compiled


def test_a_manifest_is_registered_evaluated_and_learnt_from(resonance, tmp_path):
    table = er.load_clips(planted_voices().save(tmp_path / "xx/clips")).table
    table = table.assign(file=table["clip_id"] + ".wav", emotion=table["label"])[["file", "emotion", "speaker"]]
    table[table.index % 12 > 0].to_csv(tmp_path / "xx/manifest.csv", index=False)
    table[::12][["file", "speaker"]].to_csv(tmp_path / "xx/baselines.csv", index=False)
    plan = ["--clips", "xx", "--decider", "classifier", "--out", "runs/xx"]
    resonance("voice", "register", *plan, "--question", "Does it?", "--prediction", "It does.")
    resonance("voice", "evaluate", *plan, "--json", "out.json", "--page", "page.html")
    found = strict_json(tmp_path / "out.json")
    assert found["status"] == "registered" and found["setups"]["features"]["accuracy"] > 0.8
    assert "66 clips" in resonance("voice", "fit", "--clips", "xx/manifest.csv", "--out", "mine.json").stdout
    assert er.load_decider(tmp_path / "mine.json").labels == ["angry", "sad", "neutral"]


def test_a_spent_quota_stops_with_a_message_and_no_token(resonance, tmp_path):
    planted_voices().select(speaker="0").save(tmp_path / "clips")
    token, spent = "a-made-up-token-for-this-test", (429, {"error": {"code": "insufficient_quota"}})
    with stand_in(lambda body: completion("A") if len(requests) < 4 else spent) as (url, requests):
        flags = ["--clips", "clips", "--decider", f"m@{url}"]
        said = resonance("voice", "evaluate", *flags, status=1, env={"RESONANCE_API_KEY": token}).stderr
    assert "up to 66 calls" in said and "quota" in said and token not in said
    assert len(requests) == 4 and requests[0]["authorization"] == f"Bearer {token}"


@pytest.fixture(scope="module")
def served():
    with subprocess.Popen(
        [BIN / "resonance", "voice", "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            said = []
            for line in server.stderr:
                if found := re.search(r"http://\S+", line):
                    break
                said.append(line)
            else:
                pytest.fail(f"The server ended with status {server.wait()}: {''.join(said)}")
            yield found[0]
        finally:
            server.terminate()


def test_the_live_page_calibrates_listens_and_takes_a_file(browser_page, served, speech):
    with browser_page(DESKTOP, microphone(speech["neutral"])) as page:
        page.goto(served)
        status, history = page.get_by_role("status"), page.locator("[data-id=history] tr")
        expect(page.locator("main")).to_contain_text("Nothing leaves this machine")
        page.get_by_role("button", name="Calibrate (6 s)").click()
        expect(status).to_contain_text("Calibrated")
        true_pitch = er.measure_voice(speech["neutral"]).data["features"]["pitch_median_hz"]
        assert int(re.search(r"\d+", status.inner_text())[0]) == pytest.approx(true_pitch, rel=0.08)

        page.get_by_role("button", name="Listen").click()
        expect(history).to_have_count(3)  # the header and two windows
        page.get_by_role("button", name="Stop").click()
        calm = float(history.nth(1).locator("td").last.inner_text())
        expect(page.locator("[data-id=features] tr")).to_have_count(20)
        assert page.locator("img").evaluate("image => image.naturalWidth") == 960

        dropped = page.evaluate_handle(
            """([bytes, name]) => {
                const held = new DataTransfer();
                held.items.add(new File([new Uint8Array(bytes)], name));
                return held;
            }""",
            [list(speech["angry"].read_bytes()), HOSTILE],
        )
        page.locator("main").dispatch_event("drop", {"dataTransfer": dropped})
        expect(history.nth(1)).to_contain_text(HOSTILE)
        assert float(history.nth(1).locator("td").last.inner_text()) > calm + 1
        assert page.evaluate("window.injected") is None and not page.problems


def calibrate(page, file):
    page.get_by_label("Calibrate from a file").set_input_files(file)
    expect(page.get_by_role("status")).to_contain_text("Calibrated")


def test_a_second_tab_leaves_the_first_ones_baseline_alone(browser_page, served, speech):
    with browser_page(DESKTOP) as first, browser_page(DESKTOP) as second:
        for page, voice in [(first, "neutral"), (second, "angry")]:
            page.goto(served)
            expect(page.locator("[data-id=baseline]")).to_contain_text("no baseline yet")
            calibrate(page, speech[voice])
        first.get_by_label("Judge a file").set_input_files(speech["neutral"])
        expect(first.locator("[data-id=verdict]")).to_contain_text("neutral")
        pitch = er.measure_voice(speech["neutral"]).data["features"]["pitch_median_hz"]
        expect(first.locator("[data-id=baseline]")).to_contain_text(f"{pitch:.0f} Hz")


def test_a_file_that_is_chosen_while_the_page_is_busy_waits_its_turn(browser_page, served, speech):
    with browser_page(DESKTOP) as page:
        page.goto(served)
        calibrate(page, speech["neutral"])
        held = []
        page.route("**/judge", lambda route: route.continue_() if held else held.append(route))
        with page.expect_request("**/judge"):
            page.get_by_label("Judge a file").set_input_files(speech["neutral"])
        page.get_by_label("Judge a file").set_input_files(speech["angry"])
        page.get_by_label("Calibrate from a file").set_input_files(speech["neutral"])
        held[0].continue_()
        expect(page.locator("[data-id=history] td:first-child")).to_have_text(["History", "angry.wav", "neutral.wav"])
        expect(page.get_by_role("status")).to_contain_text("Calibrated")
        assert not page.problems


def test_the_live_page_does_not_judge_typing_and_fits_a_phone(browser_page, served, tmp_path):
    times = np.arange(64_000) / 16_000
    sf.write(
        tmp_path / "keys.wav", np.random.default_rng(0).normal(0, 0.1, 64_000) * np.exp(-(times % 0.23) * 150), 16_000
    )
    with browser_page(PHONE, microphone(tmp_path / "keys.wav")) as page:
        page.goto(served)
        page.get_by_role("button", name="Listen").click()
        expect(page.locator("[data-id=verdict]")).to_have_text("No speech. Not judged.")
        assert not page.locator("[data-id=history] tr, progress").count() and not scrolls_sideways(page)
        page.get_by_label("Judge a file").set_input_files(
            {"name": "big.wav", "mimeType": "audio/wav", "buffer": bytes(9_000_000)}
        )
        expect(page.get_by_role("status")).to_contain_text("over 8 MB")
        assert not page.problems


def test_calm_files_calibrate_the_page_as_they_do_the_command(browser_page, served):
    clips = er.corpus("ravdess", data_folder("ravdess")).select(label="calm", speaker="03")
    files = [clips.source_files[clip_id] for clip_id in clips.table["clip_id"][:3]]
    pitches = [er.measure_voice(file).data["features"]["pitch_median_hz"] for file in files]
    with browser_page(DESKTOP) as page:
        page.goto(served)
        page.get_by_label("Calibrate from a file").set_input_files(files[0])
        expect(page.get_by_role("status")).to_have_text(f"Calibrated: your calm pitch is {pitches[0]:.0f} Hz.")
        page.get_by_label("Calibrate from a file").set_input_files(files)
        expect(page.get_by_role("status")).to_contain_text(
            f"3 of 3 files: your calm pitch is {np.mean(pitches):.0f} Hz"
        )


def test_each_of_several_files_is_judged_or_mentioned(browser_page, served, speech, tmp_path):
    sf.write(tmp_path / "quiet.wav", np.zeros(32_000), 16_000)
    (tmp_path / "notes.txt").write_text("no sound")
    with browser_page(PHONE) as page:
        page.goto(served)
        calibrate(page, speech["neutral"])
        choose, history = page.get_by_label("Judge a file").set_input_files, page.locator("[data-id=history] tbody tr")
        choose([speech["angry"], tmp_path / "notes.txt", tmp_path / "quiet.wav"])
        expect(history).to_contain_text(
            [re.compile("quiet.wav.*Silence"), "cannot be read", re.compile("angry.wav.*%")]
        )
        expect(page.locator("[data-id=source]")).to_have_text("quiet.wav")
        expect(page.get_by_text("Measurements")).to_be_hidden()
        expect(page.get_by_role("status")).to_contain_text("notes.txt: ")

        def tied(route):
            route.fulfill(json=route.fetch().json() | {"tied": ["angry", "happy"]})

        page.route("**/judge", tied, times=1)
        choose(speech["angry"])
        expect(page.locator("[data-id=verdict]")).to_contain_text("A tie between angry and happy")

        page.route("**/judge", lambda route: route.abort())
        choose(speech["neutral"])
        expect(page.get_by_role("status")).to_contain_text("The server has stopped. Start it again")
        expect(page.locator("[data-id=verdict]")).to_be_hidden()
        assert not scrolls_sideways(page)
