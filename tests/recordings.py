"""Small sound files and tables, made as people's tools make them."""

import struct
from pathlib import Path

import av
import numpy as np
import soundfile as sf

RATE = 16_000


def hum(seconds=1.0, hertz=170.0):
    times = np.arange(round(seconds * RATE)) / RATE
    harmonics = [k for k in range(1, 6) if k * hertz < RATE / 2]
    tone = sum(np.sin(2 * np.pi * k * hertz * times) / k for k in harmonics)
    return (0.15 * tone * (0.6 - 0.4 * np.cos(2 * np.pi * 2 * times))).astype(np.float32)


def sound_file(name, audio=None, **form):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    sf.write(name, hum() if audio is None else audio, RATE, **form)
    return Path(name)


def sound_files(*names):
    return [sound_file(name, hum(hertz=140 + 15 * at)) for at, name in enumerate(names)]


def through_ffmpeg(name, audio, codec, title=None, **options):
    with av.open(str(name), "w", options=options) as container:
        if title:
            container.metadata["title"] = title
        stream = container.add_stream(codec, rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(audio[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return Path(name)


def text_file(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def midi_file(name, division, events):
    track = events + b"\x00\xff\x2f\x00"
    Path(name).write_bytes(b"MThd" + struct.pack(">IHHH", 6, 0, 1, division) + b"MTrk" + len(track).to_bytes(4) + track)
    return Path(name)


def decibels(audio):
    return 10 * np.log10(np.mean(np.square(audio, dtype=float)) / np.mean(np.square(hum(), dtype=float)))
