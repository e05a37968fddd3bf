"""Gating and measuring a 4 s window, against the window's own length and against librosa's default pYIN alone."""

import librosa
import numpy as np
from measuring import timed

import emotional_resonance as er
from emotional_resonance.voice.judgement import gate
from emotional_resonance.voice.setups import Voice

clips = er.corpus("ravdess", part="speech").select(speaker=["01", "02"], label=["angry", "sad"], repetition="01")
times = []
for clip_id in clips.table["clip_id"]:
    spoken = librosa.effects.trim(clips.audio(clip_id), top_db=30)[0]
    window = np.resize(spoken, 64_000)  # speech from end to end, so that nothing is trimmed
    ours = timed(lambda window=window: (gate(window), Voice(window).features))[0]
    plain = timed(
        lambda window=window: librosa.pyin(window, fmin=60, fmax=600, sr=16_000, frame_length=1_024, hop_length=160)
    )[0]
    times.append((ours, plain))
(ours, plain), slowest = np.median(times[1:], axis=0), max(times[1:])[0]
print(f"Gate and features: {ours:.2f} s (slowest {slowest:.2f} s), {4 / ours:.0f} times faster than the sound.")
print(f"librosa's pYIN alone, at its default resolution: {plain:.2f} s, or {plain / ours:.1f} times as long.")
