"""Music and its listeners: Emotify, long recordings, `agreement`, `explain` and rated transfers."""

import shutil
import tracemalloc
import zipfile
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from conftest import strict_json
from scipy.stats import pearsonr

import emotional_resonance as er
from emotional_resonance.models.listeners import pooled_activations
from emotional_resonance.testing.miniatures import tiny_copy
from emotional_resonance.testing.refusals import refused

SCALES = ("amazement solemnity tenderness nostalgia calmness power joyful_activation tension sadness").split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noise(seconds, seed=0):
    swell = np.linspace(0.02, 0.3, round(16_000 * seconds))
    return (swell * np.random.default_rng(seed).normal(size=len(swell))).astype(np.float32)


def tagged_mp3(path, artist, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as file:
        file.metadata["artist"] = artist
        stream = file.add_stream("mp3", 16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(noise(0.5, seed)[None], format="fltp", layout="mono")
        frame.sample_rate = 16_000
        for packet in [*stream.encode(frame), *stream.encode()]:
            file.mux(packet)


def made_up_emotify(root):
    """Tracks 1, 2, 101 and 400, of which track N has N % 3 + 2 responses and one tick of tension."""
    lines = ["track id, genre, " + ", ".join(SCALES) + ", mood, age"]
    for track, genre, artist in [
        (1, "classical", "Ann"),
        (2, "classical", "Ann"),
        (101, "rock", "Bö"),
        (400, "pop", "C"),
    ]:
        tagged_mp3(root / "emotifymusic" / genre / f"{(track - 1) % 100 + 1}.mp3", artist, track)
        lines += [f"{track},{genre},0,0,0,0,1,0,0,{int(at == 0)},0,3,21" for at in range(track % 3 + 2)]
    (root / "data.csv").write_text("\n".join(lines))
    return root


def test_emotify_has_its_artists_shares_and_votes(tmp_path):
    clips = er.corpus("emotify", made_up_emotify(tmp_path / "data"), out="tracks.csv")
    assert clips.table["source"].tolist() == ["Ann", "Ann", "Bö", "C"]
    assert clips.source_files["400"].parts[-2:] == ("pop", "100.mp3")
    assert np.allclose(clips.table["tension"].astype(float), [1 / 3, 1 / 4, 1 / 4, 1 / 3], atol=1e-4)
    assert list(clips.votes) == ["clip_id", *SCALES] and len(clips.votes) == len(pd.read_csv("tracks.votes.csv")) == 14
    assert set(clips.select(genre="classical").votes["clip_id"]) == {"1", "2"}

    (tmp_path / "data/emotifymusic/rock/1.mp3").unlink()
    with refused("1.mp3"):
        er.corpus("emotify", tmp_path / "data")
    assert "101" not in set(er.corpus("emotify", tmp_path / "data", skip_bad=True).votes["clip_id"])
    with refused("no individual responses"):
        _ = er.make_clips("tempo").votes


def test_emotify_downloads_its_sound_and_its_table(tmp_path, monkeypatch):
    makers = made_up_emotify(tmp_path / "makers")
    with zipfile.ZipFile(makers / "emotifymusic.zip", "w") as archive:
        for file in makers.rglob("*.mp3"):
            archive.write(file, file.relative_to(makers / "emotifymusic"))

    def from_disk(url, checksum, name, folder, downloader):
        return shutil.copy(makers / url.rsplit("/", 1)[-1], Path(folder, name))

    monkeypatch.setattr("pooch.retrieve", from_disk)
    assert len(er.corpus("emotify", tmp_path / "fetched", download=True).votes) == 14


def sounds(**audio):
    return er.ClipSet(pd.DataFrame({"clip_id": list(audio), "label": "any"}), audio.get)


def test_a_long_recording_is_the_mean_of_plain_transformers_windows():
    folder, audio = tiny_copy("whisper"), noise(70)
    readings = er.listen(sounds(long=audio, short=audio[:32_000]), folder, trim=False)

    encoder = transformers.WhisperModel.from_pretrained(folder).encoder
    features, frames = transformers.AutoFeatureExtractor.from_pretrained(folder), []
    for window in np.split(audio, [480_000, 960_000]):
        with torch.no_grad():
            states = encoder(features(window, sampling_rate=16_000, return_tensors="pt").input_features)
        frames.append(states.last_hidden_state[0, : len(window) // 320].numpy())
    assert np.allclose(readings["encoder"][0], np.concatenate(frames).mean(axis=0), atol=1e-4)
    assert readings.manifest["listener"]["long_clips"] == {"count": 1, "window_seconds": 30}

    with refused("longer than the 30 s window"):
        er.ask(sounds(long=audio), tiny_copy("qwen2_audio"), question="Is it?", options=["yes", "no"])
    table = pd.DataFrame({"clip_id": range(16), "label": ["a", "b"] * 8, "speaker": np.arange(16) // 2})
    clips = er.ClipSet(table, lambda clip_id: noise(31, int(clip_id)))
    with refused("longer than the 30 s window"):
        er.evidence(clips, tiny_copy("qwen2_audio"), question="Which?", options=["a", "b"], out="card")
    assert not Path("card.npz").exists()


class Wide(er.Listener):
    name, revision, shortest, longest = "wide", "1", 8_000, 16_000

    def states(self, audio):
        assert self.shortest <= len(audio) <= self.longest
        return {"encoder": np.repeat(np.abs(audio[::16, None]), 500, axis=1)}


def test_memory_does_not_grow_with_a_clips_length():
    peaks = []
    for audio in (noise(3.2), noise(60.2)):
        tracemalloc.start()
        pooled_activations(Wide(), "long", audio, "mean-sd")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_a_registered_run_of_long_clips_says_so_in_its_methods():
    table = pd.DataFrame({"clip_id": range(16), "label": ["a", "b"] * 8, "speaker": np.arange(16) // 2})
    clips = er.ClipSet(table, lambda clip_id: noise(2.5, int(clip_id)))
    er.register(clips, Wide(), out="run", question="?", prediction="None.", permutations=0)
    result = er.hearing_test(er.listen(clips, Wide(), out="run"))
    assert result.status == "registered" and "(16) were read in consecutive windows of 1 s" in result.methods()


class Study:
    """300 tracks, whose tension is their genre, one of 60 smooth acoustic bands, and something subtle."""

    def __init__(self, seed=0):
        self.draw = draw = np.random.default_rng(seed)
        artists = np.sort(draw.integers(90, size=300))
        self.genres, self.subtle = np.eye(4)[artists % 4], draw.normal(size=(300, 1))
        self.bands = np.cumsum(draw.normal(size=(300, 60)), axis=1) / np.sqrt(np.arange(1, 61))
        tension = self.genres @ [-1.3, -0.5, 0.5, 1.3] + self.bands[:, 20] + self.subtle[:, 0]
        heard = np.repeat(np.arange(300), draw.integers(2, 25, 300))
        self.votes = pd.DataFrame({"clip_id": heard, "tension": tension[heard] + 2 * draw.normal(size=len(heard))})
        self.tracks = pd.DataFrame({"clip_id": range(300), "source": artists, "genre": artists % 4 + 1})
        self.tracks["tension"] = self.votes.groupby("clip_id")["tension"].mean()

    def model(self, *held, blur=1.0):
        held = np.hstack(held)
        states = held @ self.draw.normal(size=(held.shape[1], 96)) + blur * self.draw.normal(size=(300, 96))
        return er.Readings.from_arrays({"encoder": states}, self.tracks, baselines={"bands": self.bands})

    def verdict(self, readings):
        result = er.agreement(readings, self.votes, beyond=["genre"])
        return result.data["targets"]["tension"]["beyond"]["verdict"]


@pytest.mark.parametrize("seed", range(2))
def test_only_a_model_that_holds_more_is_said_to_add(seed):
    study = Study(seed)
    copies = [
        study.model(study.genres),
        study.model(study.bands, blur=0.01),
        study.model(study.bands, study.genres, blur=8),
        study.model(
            study.bands[:, 20:21], blur=5
        ),  # the one band that matters, which a probe of all 60 finds less well
    ]
    assert [study.verdict(each) for each in copies] == ["unclear"] * 4
    assert study.verdict(study.model(study.bands[:, 20:21], study.genres, study.subtle)) == "yes"


def test_a_targets_figures_do_not_depend_on_the_others_or_on_the_votes_order():
    study = Study()
    readings, votes = study.model(study.subtle), study.votes.assign(other=study.draw.normal(size=len(study.votes)))
    alone = er.agreement(readings, study.votes).data["targets"]["tension"]
    together = er.agreement(readings, votes.sample(frac=1, random_state=0)).data["targets"]
    assert np.allclose(*([each[key] for key in ("r", "ceiling", "p_value")] for each in (alone, together["tension"])))
    assert np.isclose(together["tension"]["p_corrected"], 2 * alone["p_value"], atol=0)
    assert together["other"]["verdict"] == together["other"]["beyond"]["verdict"] == "no claim"


def test_votes_that_do_not_fit_the_clips():
    study = Study()
    readings, votes = study.model(study.subtle), study.votes
    with refused("not in this run", "'999'"):
        er.agreement(readings, pd.concat([votes, votes[:1].assign(clip_id=999)]))
    with refused("'tension'", "'very'", "must be a number"):
        er.agreement(readings, votes.astype(object).replace({votes["tension"][5]: "very"}))
    with refused("none for 'sad'"):
        er.agreement(readings, votes.assign(sad=votes["tension"].where(votes["clip_id"] > 0)))
    with refused("No clip has two listeners"):
        er.agreement(readings, votes.drop_duplicates("clip_id"))

    with refused("no response"):
        er.agreement(readings, votes[:0])
    votes.assign(clip_id=votes["clip_id"].astype(float), never=0).to_csv("votes.csv", index=False)
    from_file = er.agreement(readings, "votes.csv").data["targets"]
    assert np.isclose(from_file["tension"]["r"], er.agreement(readings, votes).data["targets"]["tension"]["r"])
    assert from_file["never"]["verdict"] == "no claim"

    some = er.agreement(readings, votes[votes["clip_id"] >= 20])
    kept = readings.select(clip_id=[str(each) for each in range(20, 300)])
    assert some.data["targets"] == er.agreement(kept, votes[votes["clip_id"] >= 20]).data["targets"]
    assert "20 clips were left out" in str(some)


class Level(er.Listener):
    name, revision = "level", "1"

    def states(self, audio):
        return {"encoder": np.log(np.abs(audio).reshape(-1, 8))}


def test_the_commands_follow_a_registration_that_fixes_the_votes(resonance):
    table = pd.DataFrame({"clip_id": range(24), "artist": np.arange(24) // 2, "loud": np.arange(24) % 5})
    clips = er.ClipSet(table, lambda clip_id: noise(0.2, int(clip_id)) * (1 + int(clip_id) % 5) / 5)
    votes = pd.DataFrame({"clip_id": np.arange(72) % 24, "power": np.arange(72) % 24 % 5 + np.arange(72) % 7 / 9})
    votes.to_csv("votes.csv", sep=";", decimal=",", index=False)
    er.register(clips, Level(), out="run", analysis="agreement", votes=votes, question="?", prediction="Yes.")
    er.listen(clips, Level(), out="run")

    resonance("agreement", "run", "votes.csv", "--json", "same.json")
    assert strict_json("same.json")["status"] == "registered"
    assert er.agreement("run", votes[1:]).status == "exploratory"
    assert (
        "cues explain" in resonance("explain", "run", "--target", "loud", "--cues", "level", "--permutations", 9).stdout
    )


def test_erase_takes_the_cues_that_explain_does():
    study = Study()
    readings = study.model(study.genres, blur=0.5)
    score = er.decode(readings, target="tension", erase=["genre"], permutations=0).data["layers"]["encoder"]
    assert score["correlation"] > 0.4 and abs(score["erased"]["genre"]["correlation"]) < 0.2
    assert er.explain(readings, target="tension", cues=["genre"], permutations=0).data["cues"]["genre"]["share"] > 0.9


def test_a_probe_of_two_labels_is_explained_and_a_probe_of_nothing_is_not():
    readings = er.listen(er.make_clips("tempo").select(octave="oct4"), "modulation")
    parts = er.explain(readings, cues=["onsets", "mode"], permutations=0).data
    assert [each["verdict"] for each in parts["cues"].values()] == ["yes", "unclear"]

    study = Study()
    deaf = er.explain(study.model(study.bands[:, :1] * 0), target="tension", cues=["genre"], permutations=0)
    assert deaf.data["cues"]["genre"]["verdict"] == "no claim" and "not shown to work" in deaf.sentence


def test_a_direction_of_labels_ranks_a_rating():
    draw, axis = np.random.default_rng(0), np.eye(1, 20)
    fearful, tension = np.arange(96) % 2, draw.normal(size=120)
    heard = pd.DataFrame({"label": np.array(["calm", "fearful"])[fearful], "speaker": np.arange(96) // 8})
    rated = pd.DataFrame({"tension": tension, "source": [f"band {at // 3}" for at in range(120)]})
    voices, music = (
        er.Readings.from_arrays(
            {"encoder": draw.normal(size=(len(table), 20)) + 3 * truth[:, None] * axis}, table, name=name
        )
        for name, table, truth in [("voices", heard, fearful), ("music", rated, tension)]
    )
    result = er.transfer(voices, music, positive="fearful", target="tension")
    states = voices["encoder"]
    vector = (states[fearful == 1].mean(axis=0) - states[fearful == 0].mean(axis=0)) / states.var(axis=0)
    assert np.isclose(result.data["cells"][1]["correlation"], pearsonr(music["encoder"] @ vector, tension).statistic)
    assert [cell["verdict"] for cell in result.data["cells"]] == ["carries"] * 4
    assert er.transfer(voices, music, positive="calm", target="tension").data["cells"][1]["verdict"] == "reversed"

    layers = {f"enc_{at}": draw.normal(size=(120, 20)) + 3 * tension[:, None] * axis for at in range(7)}
    by_layer = er.transfer(er.Readings.from_arrays(layers, rated), between="layer", target="tension")
    assert {cell["verdict"] for cell in by_layer.data["cells"]} == {"carries"}

    with refused("positive="):
        er.transfer(voices, music, target="tension")
    with refused("No run has the column 'tenson'"):
        er.transfer(voices, music, positive="fearful", target="tenson")
