"""Checkpoints, the hub, servers and benchmark files, each as a stand-in that behaves as its makers describe."""

import json
import shutil
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from recordings import RATE, hum, sound_file, sound_files, text_file

import emotional_resonance as er
from emotional_resonance.models.listeners import Settings
from emotional_resonance.models.loader import answerer_for
from emotional_resonance.models.pretrained import LazyModel
from emotional_resonance.records.answers import Memo
from emotional_resonance.testing.miniatures import tiny_copy
from emotional_resonance.testing.stand_ins import completion, serve_folder, stand_in


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESONANCE_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def qwen():
    return tiny_copy("qwen2_audio")


# Checkpoints


def test_a_fine_tuned_whisper_classifier_gives_its_encoders_states():
    config = transformers.WhisperConfig(d_model=12, encoder_layers=2, encoder_ffn_dim=16, num_labels=4)
    (model := transformers.WhisperForAudioClassification(config).eval()).save_pretrained("tuned")
    (extractor := transformers.WhisperFeatureExtractor()).save_pretrained("tuned")
    mel = extractor(hum(), sampling_rate=RATE, return_tensors="pt").input_features
    plain = model.encoder(mel).last_hidden_state[0, :50].mean(0).detach().numpy()
    assert np.allclose(er.listen(sound_file("a.wav", subtype="FLOAT"), "tuned")["encoder"][0], plain, atol=1e-4)
    with pytest.raises(er.InputError, match="no class 'a'"):
        er.ask("a.wav", "tuned", options=["a", "b"])


@pytest.mark.parametrize("beside_its_base", [True, False])
def test_an_adapter_is_never_ignored(beside_its_base, qwen):
    shutil.copytree(qwen, "tuned") if beside_its_base else Path("tuned").mkdir()
    text_file("tuned/adapter_config.json", '{"peft_type": "LORA"}')
    with pytest.raises(er.InputError, match="merge_and_unload"):
        er.load_model("tuned")


@pytest.mark.parametrize("text", ['{"note": "réglé"}', "[" * 5_000 + "]" * 5_000, "{"])
def test_a_damaged_processor_file_is_a_message(text):
    text_file((folder := tiny_copy("whisper")) / "preprocessor_config.json", text, "cp1252")
    with pytest.raises(er.InputError, match="tiny-whisper"):
        er.load_model(folder)


def test_no_kernel_is_fetched_from_the_hub(qwen):
    with mock.patch.object(transformers.PreTrainedModel, "set_use_kernels") as asked:
        er.listen(sound_file("a.wav"), qwen)
    assert [call.args[0] for call in asked.call_args_list] == [False]


@pytest.fixture
def hub(qwen, monkeypatch):
    """A hub whose one model has all its weights in a file of 16.5 GB. The download of that file fails."""

    def download(repository, name, **_):
        if name == "model.safetensors":
            raise LocalEntryNotFoundError("Please check your connection.")
        if not (qwen / name).exists():
            raise EntryNotFoundError(name)
        return qwen / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url: mock.Mock(size=16_500_000_000))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").absolute()))
    monkeypatch.setattr(
        "emotional_resonance.models.checkpoints.Checkpoint.source", {"pretrained_model_name_or_path": qwen}
    )
    monkeypatch.setattr("shutil.disk_usage", lambda _: mock.Mock(free=free["bytes"]))
    return (free := {"bytes": 1e12})


@pytest.mark.parametrize("layers", ["encoder", "all"])
def test_a_failed_download_is_not_blamed_on_the_checkpoint(hub, layers, capfd):
    with pytest.raises(er.InputError, match=r"download of model\.safetensors .* failed.*connection"):
        er.listen(sound_file("a.wav"), "lab/model", layers=layers)
    assert "Downloading 16.50 GB" in capfd.readouterr().err


def test_the_disk_is_checked_against_the_real_files(hub):
    hub["bytes"] = 10e9
    disk = er.preflight("lab/model", device="cpu", layers="encoder").data["checks"]["disk"]
    assert disk["outcome"] == "FAILED" and "17.5 GB needed" in disk["detail"]
    with pytest.raises(er.InputError, match=r"needs 16\.5 GB"):
        er.listen(sound_file("a.wav"), "lab/model", layers="encoder")


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
@pytest.mark.parametrize("family", ["qwen2_audio", "whisper", "text"])
def test_a_full_gpu_is_a_message_wherever_a_model_runs(family, error, qwen, monkeypatch):
    monkeypatch.setenv("RESONANCE_KERNEL", "torch")  # as on every GPU
    name = {"text": "HuggingFaceTB/SmolLM2-135M-Instruct", "whisper": "openai/whisper-tiny"}.get(family, qwen)
    answerer, parts = answerer_for(name, Settings(), None, "cpu"), ["Why?"] if family == "text" else [hum()]
    with mock.patch.object(LazyModel, "_load", side_effect=error), pytest.raises(er.InputError, match="does not fit"):
        answerer.logprobs(parts, ["a", "b"])
    with mock.patch("torch.nn.Linear.forward", side_effect=error):
        for attempt in (lambda: answerer.logprobs(parts, ["a", "b"]), lambda: answerer.generate(parts)):
            with pytest.raises(er.InputError, match="does not fit"):
                attempt()


@pytest.mark.slow
def test_replicating_sets_the_original_switches_and_says_what_differs(capfd):
    seen, forward = set(), torch.nn.Conv1d.forward

    def noting(*given):
        seen.add((torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.allow_tf32))
        return forward(*given)

    with mock.patch("torch.nn.Conv1d.forward", noting):
        er.study(tiny_copy("wav2vec2"), sets=["volume"], replicate=True)
    assert seen == {(True, False)} and not torch.are_deterministic_algorithms_enabled()
    assert "48 kHz" in capfd.readouterr().err


# Servers


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr("emotional_resonance.models.services.client.sleep", (waited := []).append)
    return waited


def failure(status, message, **more):
    return status, {"error": {"message": message, **more}}


def pick(url):
    server = er.Endpoint("model", url)
    return server.place_of_choice(server.logprobs(["Which?"], ["calm", "fearful"]))


@pytest.mark.parametrize(
    "refusal",
    [failure(403, "You are not allowed to request logprobs from this model"), failure(400, "Logprobs is not enabled")],
)
def test_a_server_that_refuses_odds_is_asked_without_them(refusal):
    with stand_in(lambda body: refusal if "logprobs" in body else completion("B")) as (url, _):
        assert pick(url) == 1


def test_a_budget_that_runs_out_with_a_400_is_raised():
    def reasoning_model(body):
        if "max_tokens" in body:
            return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if body["max_completion_tokens"] < 500:
            return failure(400, "Could not finish the message because max_tokens or model output limit was reached.")
        return completion("B")

    with stand_in(reasoning_model) as (url, requests):
        assert pick(url) == 1 and len(requests) == 3


IN_A_CHOICE = {"choices": [{"message": {"content": ""}, "finish_reason": "error", "error": {"code": 502}}]}


@pytest.mark.parametrize("late", [IN_A_CHOICE, {"error": {"code": 503, "message": "The provider is down."}}])
def test_an_error_with_status_200_is_tried_again_and_never_kept(late, waits):
    script = [(200, late)] * 5 + [completion("B")]
    with stand_in(lambda body: script.pop(0)) as (url, _):
        with pytest.raises(er.ServiceError, match="failed 4 times"):
            pick(url)
        assert not list(Path("cache").rglob("*.npz"))
        assert pick(url) == 1 and not script


def test_an_error_that_an_older_release_cached_is_asked_again():
    with stand_in(lambda body: completion("B")) as (url, requests):
        server = er.Endpoint("model", url)
        request = [str(server.server_url), json.dumps(server._request(["Hello"], 5, odds=False))]
        Memo(server.recorded_description)(request, lambda: {"reply": json.dumps(IN_A_CHOICE)})
        assert server.generate(["Hello"], 5) == server.generate(["Hello"], 5) == "B" and len(requests) == 1


@pytest.mark.parametrize("details, least", [([{"retryDelay": "45s"}], 135), ([], 61)])
def test_a_rate_limit_is_waited_out(details, least, waits):
    script = [failure(429, "Resource exhausted.", details=details)] * 3 + [completion("A")]
    with stand_in(lambda body: script.pop(0)) as (url, _):
        assert pick(url) == 0 and sum(waits) >= least


def test_a_remote_decider_from_end_to_end(speech, resonance):
    with stand_in(lambda body: completion("A", {"A": -0.1, "B": -3})) as (url, requests):
        given = ["--baseline", speech["neutral"], "--decider", f"ears@{url}", "--takes", "audio", "--json", "out.json"]
        assert "remote" in resonance("voice", "measure", speech["angry"], *given).stderr
    assert json.loads(Path("out.json").read_text())["choice"] == "angry"
    assert "input_audio" in str(requests[0]) and "pitch_vs_baseline_st" in str(requests[0])


# Benchmarks


def questions(urls, **columns):
    table = pd.DataFrame({"url": urls, "question": "Which?", "answer": "high", "distractors": '["low"]', **columns})
    return er.Benchmark(table.assign(qid=[f"q{at}" for at in range(len(urls))]))


def test_hosted_audio_from_end_to_end_with_a_server_that_needs_sound(capfd):
    def audio_model(body):
        if "input_audio" not in str(body):
            return failure(400, "This model requires that either input content or output modality contain audio.")
        return completion("A")

    with zipfile.ZipFile("clips.zip", "w") as zipped:
        for file in sound_files("1.wav", "2.wav"):
            zipped.write(file)
    with serve_folder(Path.cwd()) as host, stand_in(audio_model) as (url, _):
        given = {"benchmark": questions(["1.wav", "2.wav"]), "model": f"ears@{url}", "audio": f"{host}/clips.zip"}
        with pytest.raises(er.InputError, match="the arm no-audio"):
            er.run_benchmark(**given)
        assert er.run_benchmark(**given, arms="text").data["arms"]["text"]["n"] == 2
    assert "on 2 clips, 2.0 s in all" in capfd.readouterr().err


def test_a_model_that_judges_itself_is_loaded_once_and_another_judge_takes_the_device(qwen):
    sound_files("audio/1.wav")
    given = {"arms": "open", "audio": "audio", "device": "cpu", "cache": False}
    with mock.patch.object(LazyModel, "_load", autospec=True, side_effect=LazyModel._load) as loaded:
        er.run_benchmark(questions(["1.wav"]), qwen, judge=qwen, **given)
        assert loaded.call_count == 1
        er.run_benchmark(questions(["1.wav"]), qwen, judge=shutil.copytree(qwen, "other"), **given)
    assert [call.args[0].wanted for call in loaded.call_args_list] == ["cpu"] * 3


def test_training_rows_are_known_by_their_files_name():
    Path("aha").mkdir()
    for name in ("train", "test"):
        text_file(f"aha/{name}.json", json.dumps([{"audio": "a.wav", "prompt": name, "chosen": "a", "rejected": "b"}]))
    made = er.normalize_benchmark("aha", "aha")
    assert list(made.table["question"]) == ["test"] and "train.json were left out" in made.notes[0]
    assert "name a split" in er.normalize_benchmark("aha", shutil.copy("aha/test.json", "all.json")).notes[0]


def test_pitchbench_is_read_from_its_parquet_folders(qwen):
    sounds = [{"bytes": file.read_bytes(), "path": "same.wav"} for file in sound_files("1.wav", "2.wav", "3.wav")]
    for subset, columns in {
        "pair": {"audio_1": sounds[:1], "audio_2": sounds[1:2]},
        "single": {"audio": sounds[2:]},
    }.items():
        Path("raw", subset).mkdir(parents=True)
        pd.DataFrame({"prompt_midi": "Which?", "gt_midi": 60, **columns}).to_parquet(f"raw/{subset}/test-00000.parquet")
    table = er.normalize_benchmark("pitchbench", "raw", out="made/q.csv").table
    assert list(table["category_1_subset"]) == ["pair", "single"]
    unpacked = [Path("made/audio", name).read_bytes() for urls in table["url"] for name in json.loads(urls)]
    assert unpacked == [each["bytes"] for each in sounds]
    for source in ("made/q.csv", er.normalize_benchmark("pitchbench", "raw")):
        assert er.run_benchmark(source, qwen, arms="open", judge=qwen).data["arms"]["open"]["n"] == 2


def test_song_describers_names_and_a_bare_task_column_are_understood():
    sound_file("audio/00/415600.2min.mp3")
    questions(["sdd:415600"], question_task="Name its pitch.").save("q.csv")
    with stand_in(lambda body: completion("A")) as (url, requests):
        assert (
            er.run_benchmark("q.csv", f"ears@{url}", arms="imperative").data["plan"]["task_column"] == "question_task"
        )
    assert "Name its pitch." in str(requests[0])


def test_a_bundle_that_would_fill_the_disk_is_not_fetched(hub, monkeypatch):
    hub["bytes"] = 20e9
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda *_, **__: ["data.zip"])
    with stand_in(lambda body: completion("A")) as (url, _), pytest.raises(er.InputError, match=r"needs 33\.0 GB"):
        er.run_benchmark(questions(["1.wav"]), f"ears@{url}", audio="hub:lab/large", limit=1)
