"""Real corpora, where `RESONANCE_DATA` has them, and people's own files through the commands."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile as sf
from conftest import data_folder, strict_json

import emotional_resonance as er


def test_ravdess_has_the_published_counts(resonance, tmp_path):
    said = resonance(
        "corpus", "ravdess", "--root", data_folder("ravdess"), "--part", "speech", "--out", "lists/clips.csv"
    )
    table = er.load_clips(tmp_path / "lists/clips.csv").table
    assert "CC BY-NC-SA 4.0" in said.stderr and not pd.read_csv(tmp_path / "lists/clips.csv")["path"][0].startswith("/")
    assert table.groupby("speaker").size().tolist() == [60] * 24
    counts = table["label"].value_counts()
    assert counts.pop("neutral") == 96 and counts.tolist() == [192] * 7


def test_emodb_and_emopia_agree_with_their_makers_lists():
    emodb = er.corpus("emodb", data_folder("emodb")).table.set_index("clip_id")
    assert emodb["speaker"].nunique() == 10
    assert emodb.loc[["03a01Fa", "03a01Wa", "03a01Nc"], "label"].tolist() == ["happy", "angry", "neutral"]

    emopia = er.corpus("emopia", data_folder("emopia"), first=10)
    labels = pd.read_csv(next(data_folder("emopia").rglob("label.csv")), index_col="ID")["4Q"]
    songs = pd.read_csv(next(data_folder("emopia").rglob("metadata_by_song.csv")))["songID"]
    assert (emopia.table["label"] == [f"Q{labels[clip]}" for clip in emopia.table["clip_id"]]).all()
    assert len(emopia) == len(labels) and emopia.table["song"].nunique() == len(songs)
    audio = emopia.audio("Q1_0vLPYiPN7qY_0")
    assert len(audio) == 160_000 and 0.01 < np.abs(audio).max() < 1


@pytest.fixture
def films(tmp_path):
    """The real rating tables, with noise for audio. The louder an excerpt's noise, the higher its rated energy."""
    root, draw = tmp_path / "films", np.random.default_rng(0)
    shutil.copytree(data_folder("soundtracks"), root, copy_function=shutil.copyfile)
    root.chmod(0o755)
    for number in (1, 2):
        (root / f"Set{number}").mkdir(exist_ok=True)
        ratings = pd.read_csv(root / f"mean_ratings_set{number}.csv").rename(columns=str.lower)
        for row in ratings.itertuples():
            noise = draw.normal(0, 0.003 * 1.5**row.energy, 4_000)
            sf.write(root / f"Set{number}/{row.number:03}.mp3", noise, 16_000)
    return root


@pytest.mark.slow
def test_the_film_music_recipe(resonance, tmp_path, films):
    second = er.corpus("soundtracks", films, part="set2").table
    tracks = pd.read_csv(films / "set2_tracklist.csv")
    assert len(second) <= len(tracks.drop_duplicates(["Album name", "Track", "Min:Sec"])) < len(tracks)
    assert "set2_010" in set(second["clip_id"]) and "set2_095" not in set(second["clip_id"])

    resonance("corpus", "soundtracks", "--root", films, "--per-label", 20, "--out", "films.csv")
    table = pd.read_csv(tmp_path / "films.csv")
    labelled = table.dropna(subset="label")
    highest = labelled[["anger", "fear", "happy", "sad", "tender"]].idxmax(axis=1)
    assert (highest.str[:3] == labelled["label"].str[:3]).all() and labelled["label"].value_counts().max() == 20
    assert table["album"][table["album"].str.contains("of a Lady")].nunique() == 1

    run = ["--clips", "films.csv", "--model", "log-mel", "--out", "run"]
    resonance("register", *run, "--analysis", "decode", "--question", "Which emotion?", "--prediction", "By level.")
    resonance("extract", *run)
    resonance("decode", "run", "--json", "labels.json")
    assert "20 highest" in strict_json(tmp_path / "run.decode.registration.json")["clips"]["rule"][0]
    found = strict_json(tmp_path / "labels.json")
    assert found["status"] == "registered" and len(found["labels"]) == 5 and "Eerola" in " ".join(found["notes"])
    assert {clip["group"] for clip in found["clips"]} == set(labelled["album"])

    resonance("decode", "run", "--target", "energy", "--json", "energy.json")
    encoder = strict_json(tmp_path / "energy.json")["layers"]["encoder"]
    assert encoder["correlation"] > 0.99 and encoder["erased"]["level"]["correlation"] < 0.5

    resonance("corpus", "soundtracks", "--root", films, "--margin", 1, "--out", "films.csv", "--overwrite")
    resonance("extract", *run, "--overwrite")
    assert "not those registered" in " ".join(resonance("decode", "run", "--permutations", 0).stdout.split())


def test_a_workbook_of_mixed_recordings(resonance, tmp_path):
    draw, book = np.random.default_rng(0), openpyxl.Workbook()
    book.active.append(["Recordings, spring"])
    book.active.append(["File", "Mood", "Who", "Valence"])
    for take in range(16):
        name, rate = f"声 {take}.{['WAV', 'flac', 'mp3', 'ogg'][take % 4]}", [22_050, 48_000][take // 8]
        seconds, loud = 5 if take == 3 else 1, take % 2
        sf.write(tmp_path / name, draw.normal(0, 0.02 + 0.1 * loud, (seconds * rate, 2)), rate)
        book.active.append([name, ["NA", "=cross"][loud] if take != 5 else "=Cross", f"00{take // 2}", f"{loud},5"])
        book.active.cell(take + 3, 2).data_type = "s"
    book.active.append(["gone.wav", "NA", "000"])
    (tmp_path / "broken.m4a").write_text("not sound")
    book.active.append(["broken.m4a", "NA", "000"])
    book.save(tmp_path / "takes.xlsx")

    command = ["extract", "--clips", "takes.xlsx", "--label-column", "mood", "--out", "run"]
    refusal = resonance(*command, "--model", "no/model-is-looked-up", status=2).stderr
    assert "gone.wav" in refusal and "broken.m4a" in refusal
    assert "--group-column" in resonance(*command, "--model", "log-mel", "--skip-bad").stderr
    resonance(*command, "--model", "log-mel", "--skip-bad", "--group-column", "Who", "--cut", 2, "--overwrite")
    manifest = strict_json(tmp_path / "run.manifest.json")
    assert [each["clip"] for each in manifest["skipped"]] == ["Line 19", "Line 20"]
    assert [clip["source"] for clip in manifest["clips"] if clip["recording"] == "声 3"] == ["001"] * 3

    assert "missing value" in resonance("decode", "run", status=2).stderr
    resonance("decode", "run", "--missing", "--json", "out.json")
    found = strict_json(tmp_path / "out.json")
    assert found["labels"] == ["=cross", "NA"] and found["nested"]["balanced_accuracy"] == 1
    assert "2 bad rows" in " ".join(found["notes"])
    assert "correlation" in resonance("decode", "run", "--target", "Valence").stdout


def test_the_second_episodes_rule_on_the_real_ratings(films, resonance, tmp_path):
    resonance("corpus", "soundtracks", "--root", films, "--part", "ep02", "--out", "films.csv")
    table = pd.read_csv(tmp_path / "films.csv")
    assert table["label"].value_counts().to_dict() == dict.fromkeys(
        ["angry", "fearful", "happy", "sad", "tender"], 20
    ) | {"neutral": 15}
    emotions = table[["anger", "fear", "happy", "sad", "tender"]].set_axis(
        ["angry", "fearful", "happy", "sad", "tender"], axis=1
    )
    clear = table.index[table["pick"] == "clear"]
    assert len(clear) == 75 and all(emotions.loc[at, table["label"][at]] == emotions.loc[at].max() for at in clear)
    assert emotions[table["label"] == "neutral"].max(axis=None) <= 4
    later = pd.read_csv(films / "mean_ratings_set2.csv")
    strongest = later["link"][later["TARGET"].str.endswith("_HIGH")]
    assert len(strongest) == 25 and not table["clip_id"].isin([f"set1_{each:03}" for each in strongest]).any()

    resonance("add-references", "--clips", "films.csv", "--seconds", 1, "--out", "clips")
    resonance("extract", "--clips", "clips/clips.csv", "--model", "log-mel", "--out", "run")
    assert "all_five_clear" in resonance("reference-test", "run", "--permutations", 19).stdout
