#!/bin/sh
set -eu
out="${1:?Name a folder for the runs, such as my-runs}"

for model in openai/whisper-tiny openai/whisper-base facebook/wav2vec2-base-960h; do
  resonance study --model "$model" --out "$out"
done
