#!/bin/sh
set -eu
out="${1:?Name a folder for the runs, such as my-runs}"
base="$out/whisper-base-clip-window"

resonance study --model openai/whisper-base --window clip --twin --out "$out" \
  --sets roughness volume tempo tempo-matched note-count volume-smooth roughness-instruments
resonance transfer "$base/roughness" "$base/volume" "$base/tempo"
resonance transfer "$base/roughness-instruments" --between instrument
resonance transfer "$base/volume" --between layer
resonance thresholds --model openai/whisper-base --window clip --twin --detector ridge --out "$out"

mode_test() {
  run="$out/$1/chords-instruments"
  shift
  resonance extract --clips chords-instruments --out "$run" "$@"
  resonance mode-test "$run"
}
mode_test whisper-base-clip-window --model openai/whisper-base --window clip --twin
mode_test whisper-tiny-clip-window --model openai/whisper-tiny --window clip
mode_test wav2vec2-base-960h --model facebook/wav2vec2-base-960h
