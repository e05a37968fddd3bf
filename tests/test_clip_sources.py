"""Corpora are taken as they come: in other folders, in cells, in segments and in other formats."""

import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from recordings import RATE, hum, sound_file, sound_files, text_file

import emotional_resonance as er

NAMES, LABELS = ["ann_1", "bo_2", "cy_3"], ["calm", "tense", "calm"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def listed(name, paths):
    Path(name).parent.mkdir(exist_ok=True)
    pd.DataFrame({"file": paths, "label": LABELS}).to_csv(name, index=False)
    return name


def in_cells(files):
    return pd.DataFrame({"audio": [{"bytes": file.read_bytes(), "path": file.name} for file in files], "label": LABELS})


def as_samples(files):
    cells = [{"array": sf.read(file, dtype="int16")[0], "sampling_rate": 16e3, "path": file.name} for file in files]
    return in_cells(files).assign(audio=cells, md5=b"\x01\x02")


def dataset(files):
    """What `datasets.Dataset` shows of itself."""
    frame = in_cells(files).assign(label=[0, 1, 0])
    return SimpleNamespace(to_pandas=frame.copy, features={"label": SimpleNamespace(names=["calm", "tense"])})


def json_lines(files):
    rows = [{"audio_filepath": str(file), "label": label} for file, label in zip(files, LABELS, strict=True)]
    return text_file("train.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


SOURCES = {
    "names without a suffix": lambda files: er.load_clips(listed("set/sound/t.csv", NAMES)),
    "audio in a subfolder": lambda files: er.load_clips(listed("set/t.csv", [file.name for file in files])),
    "audio elsewhere": lambda files: er.load_clips(listed("lists/t.csv", NAMES), audio="set"),
    "another machine's paths": lambda files: er.load_clips(listed("set/t.csv", [rf"D:\old\{n}.wav" for n in NAMES])),
    "samples in cells": lambda files: er.load_clips(as_samples(files)),
    "metadata.jsonl": lambda files: json_lines(files).rename("set/metadata.jsonl") and er.load_clips("set"),
    "JSON Lines": lambda files: er.load_clips(json_lines(files)),
    "bytes in cells": lambda files: er.load_clips(in_cells(files)),
    "Parquet": lambda files: in_cells(files).to_parquet("t.parquet") or er.load_clips("t.parquet"),
    "a dataset": lambda files: er.load_clips(dataset(files)),
    "labels.csv": lambda files: listed("set/labels.csv", [f"sound/{n}.wav" for n in NAMES]) and er.load_clips("set"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_kind_of_source_gives_the_same_clips(source):
    files = sound_files(*(f"set/sound/{name}.wav" for name in NAMES))
    clips, plain = SOURCES[source](files), er.load_clips(files)
    assert clips.table[["clip_id", "label"]].to_dict("list") == {"clip_id": NAMES, "label": LABELS}
    assert all(np.array_equal(clips.audio(name), plain.audio(name)) for name in NAMES)
    assert sorted(clips.table) == ["clip_id", "label", "path"]


def test_a_missing_file_is_not_replaced_by_its_backup():
    sound_files("set/ann_1.wav", "set/bo_2.wav", "set/backup/cy_3.wav")
    with pytest.raises(er.InputError, match="cy_3 does not exist"):
        er.load_clips(listed("set/t.csv", NAMES))


def test_a_corpus_is_heard_from_its_own_table_and_keeps_renamed_copies():
    names = ["03-01-04-01-01-01-01.wav", "03-01-05-01-01-01-01 (1).wav", "03-01-05-01-01-01-02 - Copy.wav"]
    sound_files(*(f"../ravdess/actors/{name}" for name in names))
    clips = er.corpus("ravdess", "../ravdess", first=30)
    assert len(clips) == 3
    assert np.array_equal(er.listen(clips.table, "loudness")["encoder"], er.listen(clips, "loudness")["encoder"])


def test_crema_ds_twins_are_left_out():
    sound_files("set/1006_TIE_HAP_XX.wav", "set/1006_TIE_NEU_XX.wav", "set/1006_TIE_SAD_XX.wav")
    assert list(er.corpus("crema-d", "set").table["label"]) == ["sad"]


def seconds_of(source, **options):
    clips = er.load_clips(source, **options)
    return [len(clips.audio(clip_id)) / RATE for clip_id in clips.table["clip_id"]]


def test_audformats_segments_are_cut():
    sound_file("talk.wav", hum(6))
    times = [pd.to_timedelta(each, unit="s") for each in ([0.5, 2], [1.75, np.nan])]
    segments = pd.DataFrame({"label": LABELS[:2]}, pd.MultiIndex.from_arrays([["talk.wav"] * 2, *times]))
    segments.rename_axis(["file", "start", "end"]).to_csv("t.csv")
    assert seconds_of(segments.rename_axis(["file", "start", "end"])) == seconds_of("t.csv") == [1.25, 4]


@pytest.mark.parametrize(
    "columns, cells, unit",
    [
        ("start,end", "2,5", "seconds"),
        ("Onset (s),Offset (s)", "2,5", "seconds"),
        ("start.time,end.time", "2000,5000", "milliseconds"),
        ("utterance_start_offset,utterance_end_offset", "2,5", "seconds"),
        ("from_s,duration_ms", "2,3000", "seconds"),
        ("start_seconds,duration", "2,3", "seconds"),
        ("StartTime,EndTime", "0:02,0:05.0", "seconds"),
    ],
)
def test_times_under_other_names_are_asked_about(columns, cells, unit):
    sound_file("talk.wav", hum(6)), text_file("t.csv", f"path,{columns}\ntalk.wav,{cells}\n")
    with pytest.raises(er.InputError, match="Do they choose a part"):
        er.load_clips("t.csv")
    assert seconds_of("t.csv", times=unit) == [3] and seconds_of("t.csv", times="ignore") == [6]


def test_an_end_far_beyond_its_file_is_refused():
    sound_file("talk.wav", hum(6)), text_file("t.csv", "path,start_seconds,end_seconds\ntalk.wav,0,500\n")
    with pytest.raises(er.InputError, match="has no excerpt"):
        er.listen("t.csv", "loudness")


@pytest.mark.parametrize(
    "layout, source",
    [("{split}/{label}", None), ("Actor_0{at}/{label}", "Actor_00"), ("data/{label}/speaker{at}", "speaker0")],
)
def test_levels_that_are_plainly_no_labels_are_passed_over(layout, source):
    places = [{"split": split, "at": at} for at, split in enumerate(["train", "test"])]
    sound_files(*(f"set/{layout.format(label=label, **place)}/1.wav" for place in places for label in ("dog", "cat")))
    table = er.load_clips("set").table
    assert sorted(table["label"]) == ["cat", "cat", "dog", "dog"] and min(table.get("source", [None])) == source


@pytest.mark.parametrize("tops", [["p01", "p02"], ["my corpus"]])
def test_a_level_that_may_be_no_labels_is_asked_about(tops):
    sound_files(*(f"set/{top}/{label}/1.wav" for top in tops for label in ("Wut", "Freude")))
    with pytest.raises(er.InputError, match="Which level"):
        er.load_clips("set")


def test_ordinary_cells_and_a_codebook_are_not_taken_for_more_tables():
    sound_files("a.wav")
    table = pd.DataFrame([{"path": "a.wav", "text": "Yes\nno, no, no, never", "modality": "audio", "format": "wav"}])
    table.to_csv("t.csv", index=False)
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"column": ["path", "text"], "meaning": ["the file", "the words"]}).to_excel(book, index=False)
        table.to_excel(book, sheet_name="clips", index=False)
    assert all(er.load_clips(name).table.drop(columns="clip_id").equals(table) for name in ("t.csv", "t.xlsx"))


def test_a_flat_folder_says_how_to_give_labels(capfd):
    sound_files("set/1.wav", "set/2.wav")
    er.listen("set", "loudness")
    assert "a folder for each label" in capfd.readouterr().err


def test_an_archive_is_to_be_unpacked_and_many_bad_rows_make_a_short_error():
    zipfile.ZipFile("set.zip", "w").close()
    with pytest.raises(er.InputError, match="Unpack it"):
        er.load_clips("set.zip")
    with pytest.raises(er.InputError, match="500 of 500") as refusal:
        er.load_clips([f"{at}.wav" for at in range(500)])
    assert len(str(refusal.value)) < 1_000
