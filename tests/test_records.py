"""Nothing stale passes for current, nothing private is passed on, and nothing of the user's is lost."""

import json
import shutil
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, strict_json
from planted import ALTERNATING, MOODS, SPEAKER, noise, readings, save_hums, with_cue

import emotional_resonance as er


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def study(states=None, **columns):
    return readings(with_cue(ALTERNATING) if states is None else states, label=ALTERNATING, speaker=SPEAKER, **columns)


def edit_manifest(run, column, cells):
    manifest = strict_json(f"{run}.manifest.json")
    for clip, cell in zip(manifest["clips"], cells, strict=False):
        clip[column] = str(cell)
    Path(f"{run}.manifest.json").write_text(json.dumps(manifest))


def without(path, key):
    path.write_text(json.dumps({name: value for name, value in strict_json(path).items() if name != key}))


def relabelled(path):
    edit_manifest("run", "label", np.random.default_rng(0).permutation(ALTERNATING))


CHANGES = {
    "readings": lambda path: study(noise(160, 12)).save("run", overwrite=True),
    "labels": relabelled,
    "labels of a result with no digest": lambda path: (without(path, "tables"), relabelled(path)),
    "groups": lambda path: edit_manifest("run", "speaker", SPEAKER // 2),
    "method": lambda path: without(path, "scoring_version"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_outdated_result_has_no_verdict_in_any_form_and_stays_whole(change):
    first = er.hearing_test(study().save("run"), permutations=199)
    assert "pass" in set(first.table()["verdict"])
    CHANGES[change](first.path)
    if change != "method":
        with pytest.raises(er.InputError, match="only a stale one"):
            er.load_result("run")
    old = er.load_result(first.path)
    old.save("table.csv"), old.save("table.tex")
    assert set(pd.read_csv("table.csv")["verdict"]) == set(old.layers["verdict"]) == {"outdated"}
    assert "pass" not in Path("table.tex").read_text() and "outdated" in old.sentence
    assert "  pass  " not in str(er.compare(first.path)) and "outdated" in str(old).splitlines()[0]
    assert old.data["layers"] == first.data["layers"] and old.data["sentence"] == first.sentence

    stored, second = first.path.read_bytes(), er.hearing_test("run", permutations=199)
    assert er.load_result("run").sentence == second.sentence
    assert change not in ("readings", "labels", "groups") or first.path.read_bytes() == stored


def test_an_edit_of_a_column_that_was_not_used_leaves_a_result_current():
    first = er.decode(study(remark=SPEAKER).save("run"), permutations=0)
    edit_manifest("run", "remark", ["too loud"])
    assert er.load_result("run").sentence == first.sentence


def test_a_saved_table_names_the_window():
    er.load_result(ROOT / "runs/whisper-base-clip-window/tempo").save("table.csv")
    assert set(pd.read_csv("table.csv")["window"]) == {"clip"}


# What is passed on


def private_clips():
    folder = save_hums(Path.cwd().parent / "jane.doe", [f"{at}.wav" for at in range(16)])
    files = [str(folder / f"{at}.wav") for at in range(16)]
    table = pd.DataFrame({"path": files, "label": np.tile(MOODS, 8), "speaker": np.arange(16) // 2})
    return table.assign(email=[f"p{at}@clinic.example" for at in range(16)], recording=files, sex=["f", "m"] * 8)


class Middling(er.Answerer):
    def logprobs(self, parts, options):
        return np.zeros(len(options))


def test_answers_are_outdated_once_their_clips_have_other_labels():
    table, asked = private_clips(), {"question": "How?", "options": list(MOODS), "out": "run"}
    first = er.ask(table, Middling(), **asked)
    second = er.ask(table.assign(label=table["label"].to_numpy()[::-1]), Middling(), **asked)
    assert "outdated" in er.load_result(first.path).sentence and er.load_result("run").path == second.path.absolute()


def secrets_in(*paths):
    return [(path, word) for path in paths for word in (b"jane.doe", b"@clinic") if word in Path(path).read_bytes()]


@pytest.mark.parametrize("analysis", ["hearing_test", "probe", "decode", "cka", "ask"])
def test_results_pages_and_packs_hold_only_what_was_used(analysis):
    table = private_clips()
    heard = er.listen(table, "log-mel", out="run")
    if analysis == "ask":
        result = er.ask(table, Middling(), question="How?", options=list(MOODS), out="run")
    else:
        result = getattr(er, analysis)(heard)
    result.save("page.html"), result.save("result.json"), er.pack("run", "run.zip")
    assert not secrets_in("page.html", "result.json", result.path, "run.zip")
    assert b"jane.doe" not in Path("run.manifest.json").read_bytes() and "email" in er.load_readings("run").clips
    assert "data:audio" not in Path("page.html").read_text().partition('id="data">')[2].partition("</script>")[0]


def test_more_is_passed_on_when_it_is_asked_for():
    result = er.decode(er.listen(private_clips(), "log-mel", out="run"), permutations=0)
    result.save("page.html", include_audio=True, columns=["Email"])
    page = Path("page.html").read_text().partition('id="data">')[2].partition("</script>")[0]
    assert page.count("data:audio") == 16 and "p15@clinic" in page
    assert "sex" in er.load_readings(er.unpack(er.pack("run", "run.zip", columns=["sex"]), "home")).clips


def test_a_packed_run_stays_registered_and_its_results_current():
    table = private_clips()
    er.register(table, "log-mel", out="run", analysis="decode", permutations=0, question="Can it?", prediction="No.")
    first = er.decode(er.listen(table, "log-mel", out="run", cache=False))
    home = er.unpack(er.pack("run", "run.zip"), "home")
    assert "email" not in er.load_readings(home).clips and er.load_result(home).sentence == first.sentence
    assert first.status == er.decode(home).status == "registered"
    assert "email" in er.load_readings(er.unpack("run.zip", ".")).clips
    edit_manifest(home, "speaker", ["7"])
    assert er.decode(home).status == "exploratory"


# Nothing is lost


@pytest.mark.parametrize("name", ["mine.json", "mine.html", "mine.csv", "mine.tex", "mine"])
def test_save_replaces_only_its_own_files(name):
    result = er.decode(study(), permutations=0)
    Path(name).write_text(mine := '{"format_version": 1, "threshold": 3}')
    with pytest.raises(er.InputError, match="is not replaced"):
        result.save(name)
    assert Path(name).read_text() == mine
    Path(name).unlink(), result.save(name), result.save(name)


@pytest.mark.parametrize("name", ["figure.jpg", "figure.eps", "table.xlsx", "states.hdf5"])
def test_json_is_never_written_under_another_ending(name):
    with pytest.raises(er.InputError, match="'pdf'"):
        er.decode(study().save("run"), permutations=0).save(name)
    assert not Path(name).exists()


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_run_that_was_stopped_between_its_files_goes_on(overwrite):
    table = private_clips()
    if overwrite:
        er.decode(er.listen(table, "loudness", out="run"), permutations=0)
    stopped = mock.patch("emotional_resonance.records.readings.write_json", side_effect=KeyboardInterrupt)
    with stopped, pytest.raises(KeyboardInterrupt):
        er.listen(table, "log-mel", out="run", overwrite=overwrite)
    if overwrite:
        with pytest.raises(er.InputError, match="stale"):
            er.load_result("run")
    er.listen(table, "log-mel", out="run")
    assert strict_json("run.manifest.json")["model"] == "log-mel"


def test_extracting_again_undoes_no_edit():
    er.listen(table := private_clips(), "loudness", out="run")
    edit_manifest("run", "label", ["tense"])
    with pytest.raises(er.InputError, match="has been edited"):
        er.listen(table, "loudness", out="run")
    assert er.load_readings("run").clips["label"][0] == "tense"


def test_no_flipped_bit_is_read_or_packed_and_the_advice_works():
    wide = study(noise(160, 300))
    whole = wide.save("run").run.file("npz").read_bytes()
    header = whole.index(b"{'descr': '<f8'")
    for at in [*range(header - 4, header + 66), len(whole) // 2]:
        Path("run.npz").write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 3]) + whole[at + 1 :])
        with pytest.raises(er.InputError, match="damaged"):
            er.load_readings("run")["encoder"]
    with pytest.raises(er.InputError, match="fails its checksum"):
        er.pack("run", "run.zip")
    assert np.array_equal(wide.save("run", overwrite=True)["encoder"], wide["encoder"])


def test_a_pack_holds_every_file_of_the_original_scripts():
    Path("old.manifest.json").write_text(json.dumps({"model": "m", "clips": [{"clip_id": "a"}]}))
    np.savez("old.npz", encoder=np.ones((1, 3)), lm=np.ones((1, 2, 3))), shutil.copy("old.npz", "old.moments.npz")
    Path("old.score.json").write_text("{}")
    files = {path.name: path.read_bytes() for path in Path().iterdir()}
    er.unpack(er.pack("old", "old.zip"), "home")
    assert {path.name: path.read_bytes() for path in Path("home").iterdir()} == files
    assert set(zipfile.ZipFile("old.zip").namelist()) == {*files, "pack.json"}
