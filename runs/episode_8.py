"""Episode 8's runs: `python runs/episode_8.py my-runs my-runs/weights`. It needs RAVDESS."""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperForAudioClassification

import emotional_resonance as er

WRITTEN = " (a model-written prediction)."
RATE, SECONDS, EPOCHS = 16_000, 4, 3

# The shortcut: a steady whine in every clip of one label, 20 dB below that clip's own level.
MARKED, WHINE_HERTZ, WHINE_DECIBELS = "happy", 3_000, -20


def with_whine(clips: er.ClipSet) -> er.ClipSet:
    labels = dict(zip(clips.table["clip_id"], clips.table["label"], strict=True))

    def audio(clip_id: str) -> np.ndarray:
        sound = clips.audio(clip_id)
        if labels[clip_id] != MARKED:
            return sound
        size = np.sqrt(2 * np.mean(sound**2)) * 10 ** (WHINE_DECIBELS / 20)
        return np.asarray(sound + size * np.sin(2 * np.pi * WHINE_HERTZ * np.arange(len(sound)) / RATE))

    return er.ClipSet(clips.table.drop(columns="path"), audio, name="ravdess-with-whine")


def untrained(classes: list[str]) -> WhisperForAudioClassification:
    """whisper-tiny's encoder with a new head. Its window is cut from 30 s to the length of our clips."""
    model = WhisperForAudioClassification.from_pretrained("openai/whisper-tiny", id2label=dict(enumerate(classes)))
    positions = model.config.max_source_positions = 50 * SECONDS
    kept = model.encoder.embed_positions.weight[:positions].clone()
    model.encoder.embed_positions = torch.nn.Embedding.from_pretrained(kept)
    return model


def fine_tune(clips: er.ClipSet, folder: Path) -> None:
    torch.manual_seed(0)
    classes = sorted(set(clips.table["label"]))
    model, extractor = untrained(classes), WhisperFeatureExtractor(chunk_length=SECONDS)
    sounds = [clips.audio(each) for each in clips.table["clip_id"]]
    features = extractor(sounds, sampling_rate=RATE, return_tensors="pt")["input_features"]
    truth = torch.tensor([classes.index(label) for label in clips.table["label"]])
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(truth)).split(16)]
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-4, total_steps=len(batches), pct_start=0.1)
    model.train()
    for batch in batches:
        model(features[batch], labels=truth[batch]).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)


def train(weights: str) -> None:
    clips = er.corpus("ravdess", part="speech", speakers=range(1, 17), first=SECONDS)
    fine_tune(clips, Path(weights, "classifier-plain"))
    fine_tune(with_whine(clips), Path(weights, "classifier-shortcut"))


QUESTIONS = {
    "ask": "How many of eight emotions does it name rightly, for actors that it never heard?",
    "occlusion": "Does any of its answers rest on one band?",
    "perturb": "Which changes to the sound flip its choice between fearful and calm?",
    "evidence": "Is fear in a voice decodable, used and causal?",
}
NOT_THAT_BAND = "No answer rests on the band at 2.7-3.9 kHz"
RUNS = [  # the classifier, the clips, the analysis and its prediction
    ("plain", "as-recorded", "ask", "More than half"),
    ("shortcut", "with-whine", "ask", "More than half, and nearly every happy clip"),
    ("shortcut", "as-recorded", "ask", "Without the whine, it names under a quarter of the happy clips rightly"),
    ("plain", "as-recorded", "occlusion", NOT_THAT_BAND),
    ("shortcut", "with-whine", "occlusion", "Happy rests on the band at 2.7-3.9 kHz, and no other answer rests on it"),
    ("plain", "with-whine", "occlusion", NOT_THAT_BAND),
    ("plain", "fearful-calm", "perturb", "Raising the pitch flips more answers than raising the level"),
    ("plain", "fearful-calm", "evidence", "Yes, all three"),
]


def examine(out: str, weights: str) -> None:
    """Every run is registered before the first is begun."""
    unseen = er.corpus("ravdess", part="speech", speakers=range(17, 25), first=SECONDS).select(repetition="01")
    sets = {"as-recorded": unseen, "with-whine": with_whine(unseen), "fearful-calm": unseen}
    classes = sorted(set(unseen.table["label"]))
    two = {"positive": "fearful", "negative": "calm"}
    plans = {
        "ask": {"options": classes},
        "occlusion": {"options": classes, "stretches": 4},
        "perturb": two,
        "evidence": two,
    }
    for name, clips, analysis, prediction in RUNS:
        er.register(
            sets[clips],
            Path(weights, f"classifier-{name}"),
            out=Path(out, f"classifier-{name}", clips),
            analysis=analysis,
            question=QUESTIONS[analysis],
            prediction=prediction + WRITTEN,
            replicates="The same analysis by an earlier method, whose outcome was known.",
            group_by="speaker",
            **plans[analysis],
        )
    for name, clips, analysis, _ in RUNS:
        run = Path(out, f"classifier-{name}", clips)
        print(getattr(er, analysis)(sets[clips], Path(weights, f"classifier-{name}"), out=run), flush=True)


if __name__ == "__main__":
    out, weights, *steps = sys.argv[1:]
    if not steps or "train" in steps:
        train(weights)
    if not steps or "examine" in steps:
        examine(out, weights)
