"""`agreement` at Emotify's size, beside a `decode` of each target: nine targets, 400 tracks, seven layers 512 wide."""

import time

import numpy as np
import pandas as pd

import emotional_resonance as er

draw = np.random.default_rng(0)
felt, heard = draw.normal(size=(400, 9)), np.repeat(np.arange(400), 21)
names = [f"scale_{at}" for at in range(9)]
votes = pd.DataFrame(felt[heard] + 2 * draw.normal(size=(8_400, 9)), columns=names).assign(clip_id=heard)
tracks = votes.groupby("clip_id").mean().assign(source=np.arange(400) // 3, genre=np.arange(400) // 100)
layers = {f"enc_{at}": felt @ draw.normal(size=(9, 512)) + 9 * draw.normal(size=(400, 512)) for at in range(7)}
bands = np.cumsum(draw.normal(size=(400, 236)), axis=1)
readings = er.Readings.from_arrays(layers, tracks.reset_index(), baselines={"bands": bands})

start = time.perf_counter()
er.agreement(readings, votes, beyond=["genre"])
ours = time.perf_counter() - start
er.decode(readings, target=names[0], erase=["genre"], permutations=0)
theirs = 9 * (time.perf_counter() - start - ours)
print(f"agreement: {ours:.0f} s; nine decodings, scaled up from one: {theirs:.0f} s, {theirs / ours:.1f} times as long")
