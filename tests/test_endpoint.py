"""The OpenAI-compatible client against a real server: `transformers serve`, with SmolLM2."""

import subprocess

import pytest
from conftest import BIN, strict_json, wait_for

import emotional_resonance as er
from emotional_resonance.models.answerers import lettered_question
from emotional_resonance.models.listeners import Settings
from emotional_resonance.models.loader import answerer_for

pytestmark = pytest.mark.slow
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def url(free_port):
    flags = ["--host", "127.0.0.1", "--port", str(free_port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([BIN / "transformers", "serve", MODEL, *flags]) as server:
        try:
            wait_for(f"http://127.0.0.1:{free_port}/health")
            yield f"http://127.0.0.1:{free_port}/v1"
        finally:
            server.terminate()


def test_a_served_model_answers_as_it_does_here(url, resonance, tmp_path):
    served, here = er.Endpoint(MODEL, url), answerer_for(MODEL, Settings(), None, "cpu")
    question = ["What is the capital of France?"]
    assert served.generate(question, 8) == here.generate(question, 8) and "Paris" in served.generate(question, 8)

    er.make_clips("volume").select(key="C", octave="oct3", variant="pattern0").save(tmp_path / "clips")
    asked = ["--question", question[0], "--options", "Paris", "Berlin", "--arms", "no-audio", "--json", "out.json"]
    said = resonance("ask", "--clips", "clips", "--model", f"{MODEL}@{url}", *asked).stderr
    found = strict_json(tmp_path / "out.json")
    reply = here.generate([lettered_question(question[0], ["Paris", "Berlin"])], 16)
    (named,) = [at for at, city in enumerate(["Paris", "Berlin"]) if city in reply]
    assert "up to 2 calls" in said and [clip["asked"][0]["pick"] for clip in found["clips"]] == [named] * 2
    assert "127.0.0.1" not in str(found)
