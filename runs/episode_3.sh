#!/bin/sh
# Needs the corpora in RESONANCE_DATA, and the roughness, volume and tempo runs of episode_2.sh.
set -eu
out="${1:?Name a folder for the runs, such as my-runs}"
base="$out/whisper-base-clip-window"

resonance corpus ravdess --part speech --out clips/ravdess.csv
resonance corpus emodb --out clips/emodb.csv
resonance corpus emopia --first 10 --out clips/emopia.csv

listen() {
  resonance extract --window clip "$@"
}
listen --model openai/whisper-base --clips clips/ravdess.csv --pool 0.5 --out "$base/ravdess"
resonance decode "$base/ravdess" --reference neutral --also-hold-out sentence --erase level all
listen --model openai/whisper-base --clips clips/emodb.csv --out "$base/emodb"
resonance decode "$base/emodb" --reference neutral --erase level all
listen --model openai/whisper-base --clips clips/emopia.csv --out "$base/emopia"
resonance decode "$base/emopia" --erase level all
resonance decode "$base/emopia" --target arousal
resonance decode "$base/emopia" --target valence
resonance transfer "$base/emodb" "$base/ravdess" "$base/emopia" --positive angry angry Q2 --negative sad sad Q3
resonance transfer "$base/ravdess" "$base/roughness" "$base/volume" "$base/tempo" \
  --positive fearful fear fear fear --negative calm

listen --model openai/whisper-base --clips clips/ravdess.csv --match-level --out "$base/ravdess-level-matched"
resonance decode "$base/ravdess-level-matched" --reference neutral
listen --model openai/whisper-small --clips clips/ravdess.csv --out "$out/whisper-small-clip-window/ravdess"
resonance decode "$out/whisper-small-clip-window/ravdess" --reference neutral
