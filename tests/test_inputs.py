"""Messy sound files, folders and tables are read rightly, or refused with their cause."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile as sf
import soxr
from conftest import ROOT, strict_json
from recordings import RATE, decibels, hum, midi_file, sound_file, sound_files, text_file, through_ffmpeg

import emotional_resonance as er
from emotional_resonance.cli.main import main
from emotional_resonance.experiments.moved.battery import load_battery
from emotional_resonance.experiments.moved.passages import load_passages
from emotional_resonance.models.baselines import control_features
from emotional_resonance.stats.permutation import permutation_null


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capfd):
    """Runs a command in this process, and gives all that it printed."""

    def run(line, status=0):
        capfd.readouterr()
        ended = main(line.split())
        said = " ".join("".join(capfd.readouterr()).split())
        assert ended == status and "Traceback" not in said, said
        return said

    return run


def samples(path, **options):
    clips = er.load_clips(path, **options)
    return clips.audio(clips.table["clip_id"][0])


def labels(source, **options):
    return sorted(set(er.load_clips(source, **options).table["label"]))


# The length of a sound


@pytest.mark.parametrize("suffix", ["mp3", "ogg"])
def test_files_that_were_joined_are_read_to_the_end(suffix):
    parts = [sound_file(f"{seconds}.{suffix}", hum(seconds)).read_bytes() for seconds in (1, 3, 2)]
    Path(f"all.{suffix}").write_bytes(b"".join(parts))
    assert len(samples(f"all.{suffix}")) / RATE == pytest.approx(6, abs=0.3)


def test_a_variable_rate_mp3_needs_no_header():
    audio = np.concatenate([np.random.default_rng(0).normal(0, 0.2, RATE), hum(5) / 100])
    raw = sound_file("whole.mp3", audio, bitrate_mode="VARIABLE").read_bytes()
    assert b"Xing" in raw
    Path("bare.mp3").write_bytes(raw.replace(b"Xing", b"\0\0\0\0"))
    assert len(samples("bare.mp3")) / RATE == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("size", [0, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_streamed_wav_keeps_every_sample(size):
    raw = bytearray(sound_file("clean.wav", hum(3)).read_bytes())
    raw[4:8] = raw[40:44] = size.to_bytes(4, "little")
    Path("streamed.wav").write_bytes(raw)
    assert np.array_equal(samples("streamed.wav"), sf.read("clean.wav", dtype="float32")[0])


@pytest.mark.parametrize("suffix, rate", [("wav", 44_100), ("flac", 48_000), ("ogg", 22_050), ("mp3", 16_000)])
def test_an_ordinary_file_is_its_channels_averaged_and_resampled(suffix, rate, command):
    sf.write(f"a.{suffix}", np.outer(hum(3), [1.1, 0.9]), rate)
    with sf.SoundFile(f"a.{suffix}") as file:
        plain = soxr.resample(file.read(file.frames, dtype="float32").mean(axis=1), rate, RATE)
    assert np.array_equal(samples(f"a.{suffix}"), plain)
    assert "Warning" not in command(f"check --clips a.{suffix}")


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "mp3", "au", "rf64", "w64", "nist"])
def test_a_file_that_was_cut_short_is_refused(suffix, command):
    raw = sound_file(f"a.{suffix}", hum(6)).read_bytes()
    Path(f"a.{suffix}").write_bytes(raw[: len(raw) // 2])
    assert "less sound than its header" in command(f"check --clips a.{suffix}", status=2)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "au", "caf", "rf64", "w64", "m4a"])
def test_files_that_cannot_be_joined_are_refused(suffix, command):
    file = through_ffmpeg("a.m4a", hum(), "aac") if suffix == "m4a" else sound_file(f"a.{suffix}")
    assert "Warning" not in command(f"check --clips {file}")
    file.write_bytes(2 * file.read_bytes())
    assert re.search("joined byte to byte|is damaged", command(f"check --clips {file}", status=2))


@pytest.mark.parametrize("suffix", ["wav", "aiff", "au"])
def test_sound_past_the_header_is_refused_and_tags_are_not(suffix, command):
    whole = sound_file(f"a.{suffix}").read_bytes()
    for tag in (b"ID3\3\0\0\0\0\x40\0" + bytes(range(256)) * 32, b"<notes>" + b" take two," * 500, bytes(4_096)):
        Path(f"a.{suffix}").write_bytes(whole + tag)
        assert len(samples(f"a.{suffix}")) == RATE
    Path(f"a.{suffix}").write_bytes(whole + whole[100:])
    assert "holds more sound" in command(f"check --clips a.{suffix}", status=2)


@pytest.mark.parametrize("suffix", ["ogg", "caf"])
def test_a_cut_file_with_no_length_at_its_start_is_refused(suffix, command):
    raw = sound_file(f"a.{suffix}", np.random.default_rng(0).normal(0, 0.1, 8 * RATE)).read_bytes()
    Path(f"a.{suffix}").write_bytes(raw[: len(raw) // 2])
    assert "is damaged" in command(f"check --clips a.{suffix}", status=2)


def test_an_opus_file_may_skip_as_much_as_its_format_allows():
    raw = bytearray(sound_file("a.opus", hum(3), format="OGG", subtype="OPUS").read_bytes())
    head = raw.index(b"OpusHead")
    raw[head + 10 : head + 12], raw[22:26], checksum = b"\xff\xff", bytes(4), 0
    for byte in raw[: head + 19]:  # the first page's, as RFC 3533 gives it
        checksum ^= byte << 24
        for _ in range(8):
            checksum = (checksum << 1 ^ 0x04C11DB7 * (checksum >> 31)) & 0xFFFFFFFF
    raw[22:26] = checksum.to_bytes(4, "little")
    Path("a.opus").write_bytes(raw)
    assert len(samples("a.opus")) / RATE == pytest.approx(3 - 65_535 / 48_000, abs=0.02)


def test_a_tag_in_another_encoding_spoils_no_sound():
    raw = through_ffmpeg("a.m4a", hum(2), "aac", title="d_j_ vu").read_bytes()
    Path("a.m4a").write_bytes(raw.replace(b"d_j_ vu", "déjà vu".encode("cp1252")))
    assert len(samples("a.m4a")) / RATE == pytest.approx(2, abs=0.15)


def note(ticks):
    return b"\x00\x90\x40\x50" + ticks + b"\x80\x40\x00"


@pytest.mark.parametrize(
    "division, events",
    [
        (50, b"\x00\xff\x59\x02\x09\x03" + note(b"\x64")),  # a key of nine sharps, in no known mode
        (50, b"\x00\xff\x58\x01\x04" + note(b"\x64")),  # a time signature that is cut short
        (0xE704, note(b"\x64")),  # 25 SMPTE frames a second, of 4 ticks each
    ],
)
def test_odd_midi_lasts_as_long_as_its_notes_and_their_ringing(division, events):
    assert len(samples(midi_file("a.mid", division, events))) / RATE == pytest.approx(2, abs=0.01)


def test_a_very_long_smpte_file_is_refused(command):
    midi_file("a.mid", 0xE704, note(b"\xff\xff\xff\x7f"))
    assert "the limit is 1800 s" in command("check --clips a.mid", status=2)


# Channels and levels


@pytest.mark.parametrize("gains", [[0, 1], [1, 0.001], [0, 0, 1, 0, 0, 0], [1, 1, 0, 0]])
def test_dead_channels_do_not_lower_the_level(gains):
    sound_file("a.wav", np.outer(hum(), gains), subtype="FLOAT")
    assert np.array_equal(samples("a.wav"), hum())
    assert np.allclose(samples("a.wav", channel="mean"), np.mean(gains) * hum(), atol=1e-6)


def test_channels_that_cancel_are_asked_about_and_one_can_be_chosen(command):
    sound_file("a.wav", np.outer(hum(), [1, -0.9]), subtype="FLOAT")
    for route in ["check --clips a.wav", "extract --clips a.wav --model loudness --out one", "voice measure a.wav"]:
        assert "--channel loudest" in command(route, status=2)
    command("extract --clips a.wav --model loudness --out two --channel loudest")
    assert er.load_readings("two")["encoder"][0, 0] == pytest.approx(20 * np.log10(hum().std()), abs=0.02)
    assert "none numbered 7" in command("check --clips a.wav --channel 7", status=2)


def test_a_call_with_a_speaker_on_each_side_is_asked_about(command):
    sound_file("a.wav", np.concatenate([np.outer(hum(), [1, 0]), np.outer(hum(), [0, 1])]))
    assert "their average is too quiet" in command("check --clips a.wav", status=2)


def test_matching_the_level_hides_no_silence(command):
    sound_file("a.wav", hum() / 10_000, subtype="FLOAT")
    assert "silent" in command("check --clips a.wav --match-level", status=2)


@pytest.mark.parametrize("offset", [0.2, -0.01])
def test_a_dc_offset_is_removed(offset):
    sound_file("a.wav", hum() + offset, subtype="FLOAT")
    assert np.allclose(samples("a.wav"), hum(), atol=1e-4)


@pytest.mark.parametrize("gain, words", [(0, "silent"), (2**15, "beyond full scale")])
def test_a_muted_clip_and_floats_at_integer_scale_are_bad_clips(gain, words, command):
    sound_file("set/sad/a.wav", gain * hum(), subtype="FLOAT"), sound_file("set/sad/b.wav", 9 * hum(), subtype="FLOAT")
    assert words in command("extract --clips set --model loudness --out run", status=2)
    heard = er.listen("set", "loudness", skip_bad=True)
    assert list(heard.clips["clip_id"]) == ["b"] and words in heard.manifest["skipped"][0]["reason"]


def test_a_quiet_recording_is_no_fault(command):
    sound_file("a.wav", np.outer(hum(), [0.012, 0.008]))
    assert "Warning" not in command("check --clips a.wav")
    assert decibels(samples("a.wav")) == pytest.approx(-40, abs=0.2)


# Folders


def test_a_metadata_table_gives_the_labels(command):
    sound_files("set/data/1.wav", "set/data/2.wav", "set/data/3.wav")
    text_file("set/metadata.csv", "file_name,label\ndata/1.wav,calm\ndata/2.wav,angry\n")
    said = command("check --clips set")
    assert "of metadata.csv: angry 1, calm 1" in said and "does not list it: 'data/3.wav'" in said
    text_file("set/metadata.csv", "file_name,mood\ndata/1.wav,calm\ndata/2.wav,angry\n")
    assert "holds 'metadata.csv'. Are the labels there" in command("check --clips set", status=2)
    assert labels("set", label_column="mood") == ["angry", "calm"]


def test_no_file_vanishes_from_a_folder(command):
    sound_files("set/a/1.wav", "set/b/2.au"), sound_file("set/b/3.sph", hum(2), format="NIST")
    through_ffmpeg("set/b/4.mp4", hum(), "aac"), text_file("set/b/5.xyz", "?"), text_file("set/b/6.mp3", "")
    said = command("check --clips set", status=2)
    assert "set: 4 clips" in said and "b/5.xyz" in said and "6.mp3 is an empty file" in said
    command("check --clips set --skip-bad --json found.json")
    found = strict_json("found.json")
    assert found["labels"] == {"a": 1, "b": 3} and [each["clip"] for each in found["skipped"]] == ["b/6.mp3"]
    assert found["seconds"] == pytest.approx(5, abs=0.15)


def test_hidden_and_misencoded_names_are_told_of(command):
    sound_files("set/a/1.wav", "set/b/2.wav", "set/b/...and then.wav", "set/.c/3.wav")
    shutil.copy("set/a/1.wav", os.fsdecode(b"set/a/col\xe8re.wav"))
    said = command("check --clips set", status=2)
    assert "older encoding" in said and "'.c/3.wav'" in said and "...and then.wav" in said


def as_an_ordinary_user(*command):
    """Root may enter any folder, so as root the command runs without that right."""
    if os.geteuid() == 0:
        rights = "-dac_override,-dac_read_search"
        prefix = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}"]
        if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("Permissions do not bind root, and setpriv cannot drop that right here.")
        command = (*prefix, *command)
    return subprocess.run(command, capture_output=True, text=True)


CLOSED_PLACES = """
import emotional_resonance as er
print(er.check_clips("set").data["skipped"])
readings, rules = er.listen("set/a", "loudness", out="open/run"), er.Rulebook("x", question="q", answer="a", audio="u")
for attempt in [
    lambda: er.listen("shut/clips.csv", "loudness"),
    lambda: er.listen("set/a", "shut/model"),
    lambda: er.listen("set/a", "loudness", out="shut/run"),
    lambda: er.load_readings("shut/run"),
    lambda: er.load_result("shut/run"),
    lambda: er.load_direction("shut/d.json"),
    lambda: er.load_benchmark("shut/b.csv"),
    lambda: er.load_decider("shut/d.json"),
    lambda: er.compare("shut/runs"),
    lambda: er.rescore("shut/runs"),
    lambda: er.corpus("emodb", "shut/emodb"),
    lambda: er.fit_decider("shut/manifest.csv"),
    lambda: er.measure_voice("shut/a.wav"),
    lambda: er.pack("open/run", "shut/run.zip"),
    lambda: er.unpack("shut/run.zip", "open"),
    lambda: er.load_clips("set/a").save("shut/clips"),
    lambda: er.export_benchmark("volume", out="shut/bench"),
    lambda: er.normalize_benchmark(rules, "shut/raw.json"),
    lambda: er.normalize_benchmark(rules, "raw.json", out="shut/b.csv"),
    lambda: er.emotion_directions("any", passages="shut/p.csv"),
]:
    try:
        attempt()
    except er.InputError as error:
        assert "shut" in str(error), error
    else:
        raise AssertionError("not refused")
"""


def test_a_folder_that_may_not_be_entered_is_named():
    sound_files("set/a/1.wav", "set/b/2.wav"), text_file("raw.json", '[{"q": "?", "a": "x", "u": "1.wav"}]')
    Path("set/b").chmod(0o000), Path("shut").mkdir(0o444)
    done = as_an_ordinary_user(sys.executable, "-c", CLOSED_PLACES)
    Path("set/b").chmod(0o755)
    assert done.returncode == 0, done.stderr
    assert "set/b" in done.stdout and "cannot be read" in done.stdout


# Tables


@pytest.mark.parametrize("opened", [[1], [1, 3], [4]])
def test_a_stray_quote_is_text_between_tabs_and_is_refused_between_commas(opened):
    files = sound_files(*(f"{at}.wav" for at in range(5)))
    texts = [f'"Line {at}' if at in opened else f"Line {at}" for at in range(5)]
    rows = [["path", "text", "votes"], *([str(file), text, "2"] for file, text in zip(files, texts, strict=True))]
    table = er.load_clips(text_file("t.txt", "".join("\t".join(row) + "\n" for row in rows))).table
    assert list(table["text"]) == texts and set(table["votes"]) == {"2"}
    with pytest.raises(er.InputError, match=f"Line {opened[0] + 2} of"):
        er.load_clips(text_file("t.csv", Path("t.txt").read_text().replace("\t", ",")))


def test_two_stray_quotes_round_uneven_rows_swallow_none():
    sound_files("1.wav", "2.wav", "3.wav", "4.wav")
    text_file("t.csv", 'path,text,note\n1.wav,a\n2.wav,"b,x\n3.wav,c\n4.wav,d",x\n')
    with pytest.raises(er.InputError, match="Line 3 of"):
        er.load_clips("t.csv")


def test_a_second_header_or_sheet_is_asked_about(command):
    sound_files("1.wav", "2.wav"), text_file("t.csv", "path,label\n1.wav,a\npath,label,note\n2.wav,b,x\n")
    assert "another on line 3" in command("check --clips t.csv", status=2)
    with pd.ExcelWriter("t.xlsx") as book:
        for name in "12":
            pd.DataFrame({"path": [f"{name}.wav"]}).to_excel(book, sheet_name=f"day {name}")
    assert "--sheet 'day 1'" in command("check --clips t.xlsx", status=2)
    assert list(er.load_clips("t.xlsx", sheet="day 2").table["clip_id"]) == ["2"]
    assert "Write ./" in command("check --clips ~$t.xlsx", status=2)


def test_proper_quotes_need_no_word(command):
    texts = ["Two\nlines", '"No," she said.', "a\tb"]
    pd.DataFrame({"path": sound_files("1.wav", "2.wav", "3.wav"), "text": texts}).to_csv("t.tsv", sep="\t", index=False)
    assert list(er.load_clips("t.tsv").table["text"]) == texts and "quot" not in command("check --clips t.tsv")


WORDS = {
    "gbk": ["害怕", "平静"],
    "shift_jis": ["恐れ", "穏やか"],
    "cp1251": ["страх", "покой"],
    "cp1252": ["effrayé", "apaisé"],
}


def saved(name, rows, encoding):
    return text_file(name, "".join(",".join(row) + "\r\n" for row in rows), encoding)


@pytest.mark.parametrize("encoding", WORDS)
def test_an_encoding_is_never_guessed_and_every_reader_takes_one(encoding, command):
    words, _ = WORDS[encoding], sound_files("clips/1.wav", "clips/2.wav")
    saved("t.csv", [["path", "label"], ["clips/1.wav", words[0]], ["clips/2.wav", words[1]]], encoding)
    unaided = command("extract --clips t.csv --model loudness --out run", status=2)
    assert "CSV UTF-8" in unaided and "--encoding" in unaided
    assert f"{words[0]} 1" in command(f"check --clips t.csv --encoding {encoding}")

    saved("b.csv", [["kind", "question", "toward", "away"], *[["risk", "?", *words]] * 3], encoding)
    assert set(load_battery("b.csv", encoding).items["toward"]) == {words[0]}
    saved("p.csv", [["text", "emotion"], *[[words[0], name] for name in ["neutral", *words] * 3]], encoding)
    assert set(load_passages("p.csv", encoding)["emotion"]) == {"neutral", *words}

    saved(
        "manifest.csv",
        [["file", "emotion", "speaker"], *[[f"{at + 1}.wav", words[at], "a"] for at in (0, 1)]],
        encoding,
    )
    command(f"voice fit --clips manifest.csv --encoding {encoding} --out d.json")
    assert set(strict_json("d.json")["labels"]) == set(words)

    saved("raw.csv", [["question", "answer", "audio_path"], [*words, "1.wav"]], encoding)
    command(f"bench normalize mmar --raw raw.csv --encoding {encoding} --out q.csv")
    text_file("again.csv", Path("q.csv").read_text(encoding="utf-8-sig"), encoding)
    assert list(er.load_benchmark("again.csv", encoding=encoding).table["question"]) == [words[0]]


def test_a_wrong_encoding_is_refused(command):
    sound_files("1.wav"), saved("t.csv", [["path", "label"], ["1.wav", "害怕"]], "gbk")
    assert "not text in the encoding utf-8" in command("check --clips t.csv --encoding utf-8", status=2)
    assert "Unknown encoding" in command("check --clips t.csv --encoding chinese-excel", status=2)


def test_a_very_wide_table_is_refused(command):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1"] = "path", "far"
    book.save("t.xlsx"), saved("t.csv", [["path", *map(str, range(10_001))]], "utf-8")
    for name in ("t.xlsx", "t.csv"):
        assert "10,000 columns" in command(f"check --clips {name}", status=2)


def test_deep_json_is_refused_by_name(command):
    for depth in (300, 5_000):
        text_file("deep.json", '{"name": ' + "[" * depth + "]" * depth + "}")
        assert "deep.json" in command("bench normalize deep.json --raw none --out q.csv", status=2)
        assert "deep.json" in command("bench normalize mmar --raw deep.json --out q.csv", status=2)


def test_escape_codes_never_reach_the_terminal(command):
    names = [f"\x1b[2J{name}" for name in ("calm", "angry")]
    files = sound_files(*(f"{at}.wav" for at in range(8)))
    pd.DataFrame({"path": files, "label": names * 4, "source": list("aabbccdd")}).to_csv("t.csv", index=False)
    said = command("extract --clips t.csv --model loudness --out run") + command("decode run")
    said += command("hearing-test run --positive other", status=2)
    assert "\x1b" not in said and r"\x1b[2Jcalm" in said and set(er.load_readings("run").clips["label"]) == set(names)


# Interruptions and limits


def test_a_pipe_is_written_to_and_not_replaced(command):
    sound_files("a.wav"), os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    command("check --clips a.wav --json pipe")
    assert json.loads(os.read(reader, 10_000))["clips"] == 1 and Path("pipe").is_fifo()
    os.close(reader)


def test_a_full_temporary_disk_is_called_that(command):
    sound_files("set/a/1.wav", "set/b/2.wav")
    with mock.patch("tempfile.TemporaryFile", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        said = command("extract --clips set --model loudness --out run --skip-bad", status=2)
    assert "TMPDIR" in said and tempfile.gettempdir() in said and "cannot be used" not in said


INTERRUPTED = """
import os, pathlib, signal, threading
from emotional_resonance.sound.io import read_audio, wav_bytes
from emotional_resonance.sound.changes import _change_speed
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with Ctrl-C ignored
audio = read_audio(file := pathlib.Path("a.flac"))
{work}
for delay in list(range(1, 25)) * 10:
    try:
        threading.Timer(delay / 500, os.kill, [os.getpid(), signal.SIGINT]).start()
        for _ in range(2_000):
            {work}
    except KeyboardInterrupt:
        continue
    raise SystemExit("Ctrl-C was swallowed.")
"""


@pytest.mark.parametrize("work", ["wav_bytes(read_audio(file))", "_change_speed(audio[:4_000], 1.1)"])
def test_ctrl_c_is_not_lost_inside_a_codec_or_a_filter(work):
    sound_file("a.flac", hum(5))
    done = subprocess.run([sys.executable, "-c", INTERRUPTED.format(work=work)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_baselines_of_a_long_clip_need_a_few_times_its_size():
    audio = hum(600)
    assert peak_bytes(lambda: control_features("long", audio)) < 6 * audio.nbytes  # 0.7 GB at 30 minutes


def test_many_permutations_of_many_clips_are_never_all_in_memory():
    truth, groups = np.arange(6_000) % 2, np.arange(6_000) // 100
    counted = []
    peak = peak_bytes(
        lambda: counted.extend(each.shape[1] for each in permutation_null(truth, groups, 30_000, 0).blocks())
    )
    assert sum(counted) == 30_001 and peak < 0.7e9  # they would fill 1.4 GB


# What is said before a model loads


@pytest.mark.parametrize(
    "route",
    [
        "extract --model loudness --out run",
        "register --model loudness --out run --question q --prediction p",
        "audit",
        "make-pairs --change level=6 --out pairs",
        "perturb --model loudness --changes level=6 noise=15",
        "voice fit --out d.json",
        "voice evaluate",
        "bench export --out bench --question q",
    ],
)
def test_every_route_says_once_what_it_found(route, command):
    sound_files(*(f"set/{label}/{speaker}/1.wav" for label in ("angry", "sad") for speaker in "abc"))
    two_labels = " --positive angry --negative sad" if route.startswith(("register", "audit", "perturb")) else ""
    said = command(f"{route} --clips set{two_labels}")
    assert said.count("Labels, from") == 1 and "s in all" in said and ": 3 ('a', 'b', 'c')" in said


def test_a_loop_in_python_describes_its_clips_once(capfd):
    sound_files(*(f"looped/{label}/{speaker}/1.wav" for label in ("angry", "sad") for speaker in "xyz"))
    for model in ("loudness", "log-mel"):
        er.listen("looped", model)
    assert capfd.readouterr().err.count("Labels, from") == 1


# High voices


@pytest.mark.parametrize("hertz", [110, 550, 800, 1_103, 1_400, 1_880])
def test_a_voice_is_measured_at_its_own_pitch(hertz, capfd):
    assert er.measure_voice(hum(1, hertz)).data["features"]["pitch_median_hz"] == pytest.approx(hertz, rel=0.02)
    assert "Warning" not in capfd.readouterr().err


def test_a_pitch_beyond_the_tracker_is_named(capfd):
    er.measure_voice(hum(1, 2_300))
    assert "above 2000 Hz" in capfd.readouterr().err


def test_a_stored_decider_is_shown_the_features_that_it_learnt_from(capfd):
    stored, scream = ROOT / "tests/promises/format-1/classifier.json", hum(1, 800)
    features = er.measure_voice(scream, decider=stored).data["features"]
    assert features["pitch_median_hz"] == pytest.approx(400, rel=0.02) and "above 600 Hz" in capfd.readouterr().err
    head = next(each for each in strict_json(stored)["heads"] if set(each["features"]) <= set(features))
    by_hand = np.array([features[name] for name in head["features"]]) @ head["weights"] + head["bias"]
    decider = er.load_decider(stored)
    assert np.allclose(decider.logprobs([scream], decider.labels), by_hand)

    text_file("new.json", json.dumps(strict_json(stored) | {"features_version": 2}))
    assert er.measure_voice(scream, decider="new.json").data["features"]["pitch_median_hz"] > 780


def test_folders_that_go_by_speaker_first_are_noticed_and_can_be_named(tmp_path):
    draw = np.random.default_rng(0)
    for speaker in ("Ada", "Bruno", "Chloé"):
        for emotion in ("joy", "rage", "sorrow"):
            (tmp_path / speaker / emotion).mkdir(parents=True)
            sf.write(tmp_path / speaker / emotion / "take.wav", draw.normal(0, 0.05, 4_000), 16_000)

    def decoded(**columns):
        return str(er.decode(er.listen(er.load_clips(tmp_path, **columns), "log-mel"), permutations=0))

    with pytest.raises(er.InputError, match="Which level of folders"):
        decoded()
    meant = decoded(label_column="folder_2", group_column="folder_1")
    assert "Labels: 'joy', 'rage', 'sorrow'. Grouped by source ('Ada'" in meant and "look like" not in meant
    with pytest.raises(er.InputError, match=r"folder_1 \('Ada'\), folder_2 \('joy'\)"):
        er.load_clips(tmp_path, label_column="emotion")
